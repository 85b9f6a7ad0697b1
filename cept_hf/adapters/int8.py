"""Linear layers in 8-bit integers, on x86 processors."""

import functools
import weakref
from collections.abc import Callable, Mapping
from typing import Protocol

import torch
from torch import nn


def has_int8(device: torch.device) -> bool:
    return (
        device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2")) and torch.backends.mkldnn.is_available()
    )


class _IntegerMatrix:
    """A matrix in integers, with a scale for each row. The one that it is made from is overwritten."""

    def __init__(self, matrix: torch.Tensor) -> None:
        features = torch.cpu.get_capabilities()
        # Without VNNI, products are summed in 16 bits, which only weights of 7 bits cannot overflow.
        top = 127 if features.get("avx512_vnni") or features.get("avx_vnni") else 63
        self.scales = _largest(matrix, 1)[:, 0] / top
        rounded = matrix.div_(self.scales[:, None]).round_()
        self.integers = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8).contiguous(), None)
        self.zero_points = torch.zeros(len(matrix), dtype=torch.long)
        self.row_sums = rounded.sum(1) * self.scales
        self.key = torch.tensor(id(self))
        _MATRICES[id(self)] = self

    def times(self, vectors: torch.Tensor) -> torch.Tensor:
        """`vectors @ matrix.T`. Each vector has its own scale: a shared one would leak later turns into live mode."""
        lowest = vectors.amin(-1, keepdim=True)
        steps = (vectors.amax(-1, keepdim=True) - lowest).clamp(min=1e-20) / 255
        integers = torch.addcdiv(0.5 - lowest / steps, vectors, steps).to(torch.uint8)
        multiply = _opaque_product if torch.compiler.is_compiling() else _product
        return multiply(integers, self.key, self.scales).mul_(steps).addcmul_(lowest, self.row_sums)


# A compiled graph can hold no packed matrix, so it names one by its key.
_MATRICES: weakref.WeakValueDictionary[int, _IntegerMatrix] = weakref.WeakValueDictionary()


def _product(integers: torch.Tensor, key: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    matrix = _MATRICES[int(key)]
    return torch.ops.onednn.qlinear_pointwise(
        integers, 1.0, 0, matrix.integers, scales, matrix.zero_points, None, 1.0, 0, torch.float32, "none", [], ""
    )


_opaque_product = torch.library.custom_op("cept_hf::int8_product", _product, mutates_args=())
_opaque_product.register_fake(lambda integers, key, scales: scales.new_empty(*integers.shape[:-1], len(scales)))


class Int8Linear(nn.Linear):
    """A frozen linear layer that multiplies in integers, and passes gradients on to its input.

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
        self.shifted_bias = weight @ centre if layer.bias is None else weight @ centre + layer.bias.detach()

    @functools.cached_property
    def matrix(self) -> _IntegerMatrix:
        return _IntegerMatrix(self.weight.detach() / self.evening)

    @functools.cached_property
    def transposed(self) -> _IntegerMatrix:
        return _IntegerMatrix(self.weight.detach().T.clone())

    def __getstate__(self) -> dict[str, object]:  # packed weights can be neither copied nor pickled
        return {name: value for name, value in super().__getstate__().items() if not isinstance(value, _IntegerMatrix)}

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return _Int8Product.apply(input, self)


class _Context(Protocol):
    layer: Int8Linear


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: _Context, input: torch.Tensor, layer: Int8Linear) -> torch.Tensor:
        ctx.layer = layer
        return layer.matrix.times(torch.addcmul(layer.shift, input, layer.evening)).add_(layer.shifted_bias)

    @staticmethod
    def backward(ctx: _Context, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return ctx.layer.transposed.times(gradients[0]), None


def _largest(values: torch.Tensor, dim: int) -> torch.Tensor:
    return torch.maximum(values.amax(dim, keepdim=True), -values.amin(dim, keepdim=True)).clamp(min=1e-8)


def linear_layers(module: nn.Module) -> dict[str, nn.Linear]:
    return {name: layer for name, layer in module.named_modules() if type(layer) is nn.Linear}


def use_int8(module: nn.Module, layers: Mapping[str, nn.Linear], run_sample: Callable[[], object]) -> None:
    """Replace these `layers` of `module`, each fitted to its input during `run_sample`."""
    inputs: dict[nn.Module, tuple[torch.Tensor]] = {}
    hooks = [layer.register_forward_pre_hook(inputs.__setitem__) for layer in layers.values()]
    run_sample()
    for hook, (name, layer) in zip(hooks, layers.items()):
        hook.remove()
        module.set_submodule(name, Int8Linear(layer, *inputs[layer]))
