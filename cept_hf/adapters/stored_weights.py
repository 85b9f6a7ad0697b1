"""The files of a LoRA checkpoint: our own few weights, and a standard PEFT adapter in `adapter/`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers.utils import (
    ADAPTER_CONFIG_NAME,
    ADAPTER_SAFE_WEIGHTS_NAME,
    CONFIG_NAME,
    SAFE_WEIGHTS_NAME,
    cached_file,
)

from .migrations import BACKBONE, embedded_adapter

# At the root, an adapter's config would make pipeline() take the base model's config for ours.
ADAPTER_FOLDER = "adapter"

Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class StoredWeights:
    own: Weights
    adapter: Weights
    adapter_settings: dict[str, Any]


def read_weights(name: str, **source: Any) -> StoredWeights:
    """Read a folder or a Hub repository, of any format. `source` holds the download options."""

    def find(file_name: str) -> Path:
        return Path(str(cached_file(name, file_name, **source)))

    config, weights = json.loads(find(CONFIG_NAME).read_bytes()), load_file(find(SAFE_WEIGHTS_NAME))
    if embedded := embedded_adapter(config, weights):
        return StoredWeights(_split(weights)[0], *embedded)
    settings = json.loads(find(f"{ADAPTER_FOLDER}/{ADAPTER_CONFIG_NAME}").read_bytes())
    adapter = load_file(find(f"{ADAPTER_FOLDER}/{ADAPTER_SAFE_WEIGHTS_NAME}"))
    return StoredWeights(_split(weights)[0], adapter, settings)


def write_weights(folder: Path, peft_model: Any, state: Weights, adapter_dtype: torch.dtype | None) -> None:
    """Store `state`, the state dict of a model whose backbone is `peft_model`, less the base model's weights."""
    own, of_backbone = _split(state)
    card = folder / ADAPTER_FOLDER / "README.md"
    had_card = card.exists()
    peft_model.save_pretrained(card.parent, state_dict=of_backbone, save_embedding_layers=False)
    if not had_card:
        card.unlink()  # PEFT's blank form; the checkpoint's card is at the root
    if adapter_dtype:
        path = card.with_name(ADAPTER_SAFE_WEIGHTS_NAME)
        save_file(cast_weights(load_file(path), adapter_dtype), path, {"format": "pt"})
    if re.fullmatch(r"checkpoint-\d+", folder.name):  # Trainer resumes, and restores its best, from this file alone
        trained = [name for name, weight in peft_model.named_parameters() if weight.requires_grad or ".lora_" in name]
        own |= {BACKBONE + name: of_backbone[name] for name in trained}
    save_file(own, folder / SAFE_WEIGHTS_NAME, {"format": "pt"})


def cast_weights(state: Weights, dtype: torch.dtype) -> Weights:
    """A copy in which tied weights are still one tensor, and so are stored once."""
    distinct = {(value.data_ptr(), value.shape): value for value in state.values()}
    cast = {key: value.to(dtype, copy=True) if value.is_floating_point() else value for key, value in distinct.items()}
    return {name: cast[value.data_ptr(), value.shape] for name, value in state.items()}


def _split(state: Weights) -> tuple[Weights, Weights]:
    own = {key: value for key, value in state.items() if not key.startswith(BACKBONE)}
    return own, {key.removeprefix(BACKBONE): value for key, value in state.items() if key not in own}
