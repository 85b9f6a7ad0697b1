"""Making a model fast to run."""

from collections.abc import Callable
from typing import TypeVar

import torch

from .int8 import has_int8, linear_layers, use_int8
from .model import AdapterModel

Model = TypeVar("Model", bound=AdapterModel)

# What int8's agreement with float32 is measured on. In narrower layers, rounding takes as long as it saves.
_INT8_FAMILIES = ("roberta", "xlm-roberta", "llama")
_INT8_WIDTHS = range(512, 1025)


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


def use_int8_if_faster(model: AdapterModel, run_sample: Callable[[], object]) -> None:
    """Have a merged model in float32 multiply in integers, in place. They are fitted to what `run_sample` feeds it."""
    gains = (
        model.backbone.config.model_type in _INT8_FAMILIES
        and model.get_input_embeddings().embedding_dim in _INT8_WIDTHS
    )
    if gains and model.dtype == torch.float32 and model.has_plain_weights and has_int8(model.device):
        body = model.backbone.base_model
        use_int8(body, linear_layers(body), run_sample)
