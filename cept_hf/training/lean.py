"""Speed-ups of training that leave the arithmetic as it is."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from peft.helpers import disable_input_dtype_casting


@contextlib.contextmanager
def lean_training(model: Any, args: Any) -> Iterator[None]:
    """Autocast would cast each frozen weight to bfloat16 at every step, so that is done once.

    On a CPU the backward pass of eager attention is faster than sdpa's.
    """
    casts = args.bf16 and model.has_plain_weights
    frozen = [module.get_base_layer().weight for module in model.modules() if hasattr(module, "get_base_layer")]
    originals = [(weight, weight.data.cpu()) for weight in frozen if casts and weight.dtype == torch.float32]
    attention = model.backbone.config._attn_implementation
    for weight, original in originals:
        weight.data = original.to(weight.device, torch.bfloat16)
    if args.device.type == "cpu":
        model.backbone.set_attn_implementation("eager")
    try:
        with disable_input_dtype_casting(model, active=casts):
            yield
    finally:
        model.backbone.set_attn_implementation(attention)
        for weight, original in originals:
            weight.data = original.to(weight.device)
