"""Speed-ups of training, which are undone when it ends."""

import contextlib
from collections.abc import Callable, Iterator

import torch
from peft.helpers import disable_input_dtype_casting
from transformers import TrainingArguments

from ..adapters.int8 import linear_layers, use_int8
from ..adapters.model import AdapterModel


@contextlib.contextmanager
def lean_training(model: AdapterModel, args: TrainingArguments) -> Iterator[None]:
    """Autocast would cast each frozen weight to bfloat16 at every step, so that is done once.

    On a CPU the backward pass of eager attention is faster than sdpa's.
    """
    casts = args.bf16 and model.has_plain_weights
    frozen = [
        module.get_base_layer().weight for module in model.backbone.modules() if hasattr(module, "get_base_layer")
    ]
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


@contextlib.contextmanager
def int8_training(model: AdapterModel, run_sample: Callable[[], object]) -> Iterator[None]:
    """Multiply by the frozen weights under the adapter in integers, forwards and backwards."""
    frozen = {name: layer for name, layer in linear_layers(model).items() if name.endswith(".base_layer")}
    use_int8(model, frozen, run_sample)
    try:
        yield
    finally:
        for name, layer in frozen.items():
            model.set_submodule(name, layer)
