"""Linear layers in 8-bit integers, for processors that multiply those natively but have no bfloat16."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import nn


def has_native_int8(device: torch.device) -> bool:
    """Without VNNI, sums of 8-bit products overflow."""
    features = torch.cpu.get_capabilities()
    has_vnni = features.get("avx512_vnni") or features.get("avx_vnni")
    return device.type == "cpu" and bool(has_vnni) and torch.backends.mkldnn.is_available()


class Int8Linear(nn.Linear):
    """Each token has its own scale: one shared by a tensor would leak later turns into live mode.

    A few input features are far larger than the rest, and would take all the precision. So each is centred and evened
    out by what `sample` shows of it, and the weights make up for that (SmoothQuant, Xiao et al., 2023). The layer's
    own parameters are kept, so that saving is unaffected.
    """

    def __init__(self, layer: nn.Linear, sample: torch.Tensor) -> None:
        super().__init__(layer.in_features, layer.out_features, bias=False, device="meta")
        self.weight, self.bias = layer.weight, layer.bias
        sample, weight = sample.flatten(0, -2), layer.weight.detach()
        centre = sample.mean(0)
        spread = (sample - centre).abs().amax(0)
        self.evening = (_largest(weight, 0)[0] / spread.clamp(min=0.1 * spread.mean())).sqrt()
        self.shift = -centre * self.evening
        self.shifted_bias = torch.addmv(layer.bias.detach(), weight, centre)

    @functools.cached_property
    def packed(self) -> tuple[torch.Tensor, ...]:
        """The integer weights, their scales and zero points, and each row's sum."""
        weight = self.weight.detach() / self.evening
        scales = _largest(weight, 1)[:, 0] / 127
        weight.div_(scales[:, None]).round_()
        integers = torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), None)
        return integers, scales, torch.zeros(self.out_features, dtype=torch.long), weight.sum(1) * scales

    def __getstate__(self) -> dict[str, Any]:  # packed weights can be neither copied nor pickled
        return {name: value for name, value in super().__getstate__().items() if name != "packed"}

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        *weights, row_sums = self.packed
        evened = torch.addcmul(self.shift, input, self.evening)
        lowest = evened.amin(-1, keepdim=True)
        steps = (evened.amax(-1, keepdim=True) - lowest).clamp(min=1e-8) / 255
        integers = torch.addcdiv(0.5 - lowest / steps, evened, steps).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, 0, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.shifted_bias, product, steps).addcmul_(lowest, row_sums)


def _largest(values: torch.Tensor, dim: int) -> torch.Tensor:
    return values.abs().amax(dim, keepdim=True).clamp(min=1e-8)


def use_int8(module: nn.Module, run_sample: Callable[[], Any]) -> None:
    """Replace the linear layers of `module`, each fitted to its input during `run_sample`."""
    layers = {name: layer for name, layer in module.named_modules() if type(layer) is nn.Linear}
    inputs: dict[nn.Module, tuple[torch.Tensor]] = {}
    hooks = [layer.register_forward_pre_hook(inputs.__setitem__) for layer in layers.values()]
    run_sample()
    for hook, (name, layer) in zip(hooks, layers.items()):
        hook.remove()
        module.set_submodule(name, Int8Linear(layer, *inputs[layer]))
