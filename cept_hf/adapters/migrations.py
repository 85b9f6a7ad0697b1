"""Opening checkpoints of earlier formats. Format 3 only added settings and weights to format 2."""

import re
from collections.abc import Mapping

import torch

from .base_models import Settings

BACKBONE, PEFT_MODEL = "backbone.", "backbone.base_model.model."


def current_settings(stored: Settings) -> Settings:
    """A stored config as today's. `lora` once held the adapter's settings, and the paper's layout had no name."""
    layout = {"layout": "paper"} if stored.get("model_type") == "efr" else {}
    kept = {key: value for key, value in stored.items() if key not in ("english_model", "other_model")}  # always null
    return {**layout, **kept, "lora": bool(stored.get("lora"))}


def current_names(state: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Format 1 had no `PeftModel` between our model and the base model."""
    old_prefix = re.compile(f"^(?!{re.escape(PEFT_MODEL)}){re.escape(BACKBONE)}")
    return {old_prefix.sub(PEFT_MODEL, key): value for key, value in state.items()}


def embedded_adapter(
    stored: Settings, state: Mapping[str, torch.Tensor]
) -> tuple[dict[str, torch.Tensor], Settings] | None:
    """The weights and PEFT settings of an adapter that format 1 kept among our own; None for later formats."""
    if stored["format_version"] != 1:
        return None
    of_backbone = {key: value for key, value in current_names(state).items() if key.startswith(BACKBONE)}
    weights = {key.removeprefix(BACKBONE).replace(".default.", "."): value for key, value in of_backbone.items()}
    return weights, {"peft_type": "LORA", **stored["lora"]}
