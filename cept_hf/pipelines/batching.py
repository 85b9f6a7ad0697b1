"""Batches with little padding."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import torch

Item = TypeVar("Item")


def batches_by_length(lengths: Sequence[int], max_tokens: int) -> list[list[int]]:
    """Group indices, shortest first, so that a padded batch holds at most `max_tokens` (or one sequence)."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > max_tokens:
            batches.append([])
        batches[-1].append(index)
    return batches


def chunks(weighted: Iterable[tuple[Item, int]], weight: int) -> Iterator[list[Item]]:
    """Cut a stream into lists that each just reach `weight`."""
    chunk, total = [], 0
    for item, item_weight in weighted:
        chunk.append(item)
        total += max(item_weight, 1)
        if total >= weight:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def padded(rows: Sequence[Sequence[float]], value: float, dtype: torch.dtype = torch.long) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], dtype=dtype)
