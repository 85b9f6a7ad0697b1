"""A language model's output layer, cut down to the few words that we read."""

import contextlib
from collections.abc import Sequence

import torch
from torch import nn


class OutputRows(nn.Linear):
    """Computes one logit for each of `words`: the mean of its tokens' logits.

    It shares the whole layer's parameters under the same names, so weight tying and checkpoints are unaffected.
    """

    def __init__(self, layer: nn.Linear, words: Sequence[Sequence[int]]) -> None:
        super().__init__(layer.in_features, layer.out_features, bias=False, device="meta")
        with _in_memory(layer):
            self.weight, self.bias = layer.weight, layer.bias
        self.token_ids = [token_id for word in words for token_id in word]
        self.word_lengths = [len(word) for word in words]

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        # In bfloat16, logits near 16 would be rounded to steps of 0.125.
        with torch.autocast(input.device.type, enabled=False):
            bias = None if self.bias is None else self._per_word(self.bias)
            rows = self._per_word(self.weight)
            return nn.functional.linear(input.to(rows), rows, bias).to(input.device)

    def _per_word(self, parameter: torch.Tensor) -> torch.Tensor:
        return torch.stack([rows.mean(0) for rows in parameter[self.token_ids].float().split(self.word_lengths)])


def _in_memory(layer: nn.Module) -> contextlib.AbstractContextManager[object]:
    """Fetch the layer's weights, if a `device_map` has offloaded them."""
    try:  # inside `try`, accelerate is no requirement of remote code; without it nothing is offloaded
        from accelerate.utils import align_module_device
    except ImportError:
        return contextlib.nullcontext()
    return align_module_device(layer)
