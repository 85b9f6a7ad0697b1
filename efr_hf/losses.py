"""The loss on a prompt's choices."""

import torch

from cept_hf.modeling_cept import IGNORED


def choice_loss(odds: torch.Tensor, labels: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    """The mean over groups of `log(1 + sum(exp(odds))) - mean(odds of the choices labelled 1)`.

    That is the cross-entropy of a softmax over a group's choices and "none of them", whose logit is 0. For a group of
    one choice it is the binary cross-entropy. All arguments are `[batch, choices]`; `labels` are 1, 0 or -100.
    """
    members = _members(labels, groups)
    rivals = odds[:, None].masked_fill(~members, -torch.inf)
    total = torch.nn.functional.pad(rivals, (0, 1)).logsumexp(-1)
    chosen = members & (labels == 1)[:, None]
    wanted = (odds[:, None] * chosen).sum(-1) / chosen.sum(-1).clamp(min=1)
    return (total - wanted).sum() / count_groups(labels, groups)


def count_groups(labels: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    return _members(labels, groups).any(-1).sum()


def _members(labels: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    """`[batch, group, choice]`: is the choice taught, and in the group?"""
    numbers = torch.arange(groups.shape[1], device=groups.device)
    return (groups[:, None] == numbers[:, None]) & (labels != IGNORED)[:, None]
