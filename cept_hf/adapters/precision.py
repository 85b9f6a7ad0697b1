"""Making a model fast to run."""

import copy
from typing import TypeVar

import torch

from .model import AdapterModel

Model = TypeVar("Model", bound=AdapterModel)


def has_native_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def fastest_dtype(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if has_native_bf16(device) else torch.float32


def speed_up(model: Model, dtype: torch.dtype | None = None) -> Model:
    """Merge LoRA and cast the model, in place: to `dtype`, else to bfloat16 where the hardware has it."""
    if model.has_plain_weights:
        model.merge_lora(dtype or fastest_dtype(model.device))
    if model.device.type == "cpu" and model.dtype == torch.bfloat16:
        model.backbone.set_attn_implementation("eager")  # 10 to 20% faster there than sdpa
    return model.eval()


def merged_for_inference(model: Model) -> Model:
    """A fast copy of a model in training. Where a copy may not fit, as on a GPU, the model itself."""
    return speed_up(copy.deepcopy(model)) if model.device.type == "cpu" and model.has_plain_weights else model.eval()
