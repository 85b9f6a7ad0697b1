"""Speed-ups of training, which are undone when it ends."""

import contextlib
from collections.abc import Callable, Iterator

import torch
from peft.helpers import disable_input_dtype_casting
from torch import nn
from transformers.modeling_layers import GradientCheckpointingLayer

from ..adapters.int8 import Int8Linear, linear_layers, use_int8
from ..adapters.model import AdapterModel


@contextlib.contextmanager
def lean_training(model: AdapterModel, device: torch.device, bf16_base: bool) -> Iterator[None]:
    """Autocast would cast each frozen weight to bfloat16 at every step, so that is done once.

    On a CPU the backward pass of eager attention is faster than sdpa's.
    """
    casts = bf16_base and model.has_plain_weights
    frozen = [
        module.get_base_layer().weight for module in model.backbone.modules() if hasattr(module, "get_base_layer")
    ]
    originals = [(weight, weight.data.cpu()) for weight in frozen if casts and weight.dtype == torch.float32]
    attention = model.backbone.config._attn_implementation
    for weight, original in originals:
        weight.data = original.to(weight.device, torch.bfloat16)
    if device.type == "cpu":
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
    """Multiply by the layers' frozen weights in integers, forwards and backwards."""
    in_layers = {module for layer in _layers(model) for module in layer.modules()}
    frozen = {name: x for name, x in linear_layers(model).items() if x in in_layers and not x.weight.requires_grad}
    use_int8(model, frozen, run_sample)
    try:
        yield
    finally:
        for name, layer in frozen.items():
            model.set_submodule(name, layer)


@contextlib.contextmanager
def compiled_layers(model: AdapterModel) -> Iterator[None]:
    """Run training steps through `torch.compile` layer by layer: one graph serves all, and is soon compiled."""
    layers = _layers(model)[:-1]  # the last may have a hook, which a graph made for another layer would skip
    for layer in layers:
        vars(layer)["forward"] = _compiled_in_training(layer)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


def _layers(model: AdapterModel) -> list[nn.Module]:
    return [module for module in model.modules() if isinstance(module, GradientCheckpointingLayer)]


def _compiled_in_training(layer: nn.Module) -> Callable[..., object]:
    for linear in layer.modules():
        if isinstance(linear, Int8Linear):
            _ = linear.matrix, linear.transposed  # made now, since a graph cannot pack them
    plain = layer.forward
    # Each kind of layer and of batch has its own graph. The compiler's own dropout is slower than torch's.
    compiled = torch.compile(  # type: ignore[call-overload]
        plain, dynamic=True, recompile_limit=24, options={"fallback_random": True}
    )
    return lambda *args, **kwargs: (compiled if layer.training else plain)(*args, **kwargs)
