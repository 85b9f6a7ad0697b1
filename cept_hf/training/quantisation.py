"""QLoRA: training an adapter over a base model that is held in 4 or 8 bits."""

from typing import Any

import torch
from transformers import BitsAndBytesConfig, TrainingArguments
from transformers.utils import is_bitsandbytes_available

from ..conversation import InputError


def base_model_options(bits: int | None, dtype: str | None, args: TrainingArguments | None) -> dict[str, Any]:
    """The loading options for a base model of `bits` bits (None: not quantised) and `dtype` (None: float32)."""
    options: dict[str, Any] = {"dtype": getattr(torch, dtype)} if dtype else {}
    if bits is None:
        return options
    if not is_bitsandbytes_available():
        raise InputError("a quantised base model needs bitsandbytes: pip install bitsandbytes")
    args = args or TrainingArguments()
    quantisation = BitsAndBytesConfig(
        load_in_4bit=bits == 4,
        load_in_8bit=bits == 8,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else torch.float32,
    )
    return options | {"quantization_config": quantisation, "device_map": args.device}
