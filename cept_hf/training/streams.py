"""Iterable data sets, which may have no end and so are worked on a part at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from torch.utils.data import IterableDataset

from ..batching import chunks

_PART = 256


class MappedStream(IterableDataset[Any]):
    """What `change` makes of each part of `source`, read anew in each epoch."""

    def __init__(self, source: Iterable[Any], change: Callable[[list[Any]], Iterable[Any]]) -> None:
        self.source, self.change = source, change

    def __iter__(self) -> Iterator[Any]:
        for part in chunks(((item, 1) for item in self.source), _PART):
            yield from self.change(part)

    def set_epoch(self, epoch: int) -> None:
        if hasattr(self.source, "set_epoch"):  # a shuffled stream takes its order from this
            self.source.set_epoch(epoch)
