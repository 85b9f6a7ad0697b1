"""A masked language model's last layer, worked out only where it is read."""

from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel

# After the attention of their last layer, no token sees another.
NARROWING_FAMILIES = ("bert", "roberta", "xlm-roberta")


def narrow_last_layer(model: PreTrainedModel) -> None:
    """Let `model` take `read_at`: the positions `[batch, n]` to which its logits are then cut down.

    That saves two thirds of the last layer, which is a ninth of a model of six layers.
    """
    body: Any = model.base_model
    body.encoder.layer[-1].attention.register_forward_hook(_narrowed, with_kwargs=True)


def at_positions(values: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    # With take_along_dim, an export would hold for one shape alone.
    return values.gather(1, positions[..., None].expand(-1, -1, values.shape[-1]))


def _narrowed(
    attention: nn.Module, args: object, kwargs: dict[str, torch.Tensor], output: tuple[torch.Tensor, ...]
) -> tuple[torch.Tensor, ...]:
    return (at_positions(output[0], kwargs["read_at"]), *output[1:]) if "read_at" in kwargs else output
