"""The files of a checkpoint. With LoRA they are our own few weights, and a standard PEFT adapter in `adapter/`."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from transformers.utils import (
    ADAPTER_CONFIG_NAME,
    ADAPTER_SAFE_WEIGHTS_NAME,
    CONFIG_NAME,
    SAFE_WEIGHTS_INDEX_NAME,
    SAFE_WEIGHTS_NAME,
    cached_file,
)

from .base_models import Settings
from .migrations import BACKBONE, embedded_adapter

# At the root, an adapter's config would make pipeline() take the base model's config for ours.
ADAPTER_FOLDER = "adapter"
_ADAPTER_FILES = (f"{ADAPTER_FOLDER}/{ADAPTER_CONFIG_NAME}", f"{ADAPTER_FOLDER}/{ADAPTER_SAFE_WEIGHTS_NAME}")
_MODEL_FILES = (CONFIG_NAME, SAFE_WEIGHTS_NAME, SAFE_WEIGHTS_INDEX_NAME, "model-?????-of-?????.safetensors")
_ADAPTER_SETTINGS = "adapter_config"  # a key in the metadata of a training checkpoint's weights

Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class StoredWeights:
    ours: Weights
    adapter: Weights
    adapter_settings: Settings
    has_peft_names: bool = True  # else the adapter's weights are named as in the model's state dict


def read_weights(name: str, source: Settings) -> StoredWeights:
    """Read a folder or a Hub repository, of any format. `source` holds the download options."""

    def find(file_name: str) -> Path:
        return Path(str(cached_file(name, file_name, **source)))

    path = find(SAFE_WEIGHTS_NAME)
    weights = load_file(path)
    ours, of_backbone = _split(weights)
    if embedded := embedded_adapter(json.loads(find(CONFIG_NAME).read_bytes()), weights):
        return StoredWeights(ours, *embedded)
    with safe_open(path, "pt") as file:
        if settings := (file.metadata() or {}).get(_ADAPTER_SETTINGS):
            return StoredWeights(ours, of_backbone, json.loads(settings), has_peft_names=False)
    settings_file, weights_file = map(find, _ADAPTER_FILES)
    return StoredWeights(ours, load_file(weights_file), json.loads(settings_file.read_bytes()))


def write_weights(folder: Path, peft_model: Any, state: Weights, adapter_dtype: torch.dtype | None) -> None:
    """Store `state`, the state dict of a model whose backbone is `peft_model`, less the base model's weights."""
    weights, of_backbone = _split(state)
    metadata = {"format": "pt"}
    settings_file, weights_file = (folder / name for name in _ADAPTER_FILES)
    card = folder / ADAPTER_FOLDER / "README.md"
    had_card = card.exists()
    peft_model.save_pretrained(card.parent, state_dict=of_backbone, save_embedding_layers=False)
    if not had_card:
        card.unlink()  # PEFT's blank form; the checkpoint's card is at the root
    if adapter_dtype:
        save_file(cast_weights(load_file(weights_file), adapter_dtype), weights_file, metadata)
    # Of a training checkpoint's weights, Trainer resumes from, restores and pushes this file alone.
    if re.fullmatch(r"checkpoint-\d+", folder.name):
        trained = [name for name, weight in peft_model.named_parameters() if weight.requires_grad or ".lora_" in name]
        weights |= {BACKBONE + name: of_backbone[name] for name in trained}
        metadata[_ADAPTER_SETTINGS] = settings_file.read_text(encoding="utf-8")
    save_file(weights, folder / SAFE_WEIGHTS_NAME, metadata)


def copy_model_files(source: Path, target: Path) -> None:
    """Copy a saved model's config and weights, and no other file of its folder."""
    has_adapter = json.loads((source / CONFIG_NAME).read_bytes())["lora"]
    for pattern in _MODEL_FILES + _ADAPTER_FILES if has_adapter else _MODEL_FILES:
        for path in source.glob(pattern):
            copy = target / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def cast_weights(state: Weights, dtype: torch.dtype) -> Weights:
    """A copy in which tied weights are still one tensor, and so are stored once."""
    distinct = {(value.data_ptr(), value.shape): value for value in state.values()}
    cast = {key: value.to(dtype, copy=True) if value.is_floating_point() else value for key, value in distinct.items()}
    return {name: cast[value.data_ptr(), value.shape] for name, value in state.items()}


def _split(state: Weights) -> tuple[Weights, Weights]:
    ours = {key: value for key, value in state.items() if not key.startswith(BACKBONE)}
    return ours, {key.removeprefix(BACKBONE): value for key, value in state.items() if key not in ours}
