"""Data sets that are read a part at a time, and may have no end."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from torch.utils.data import IterableDataset

from ..pipelines.batching import chunks

Source = TypeVar("Source")
Changed = TypeVar("Changed")

_PART = 256


class MappedStream(IterableDataset[Changed], Generic[Source, Changed]):
    """What `change` makes of each part of `source`, read anew in each epoch."""

    def __init__(self, source: Iterable[Source], change: Callable[[list[Source]], Iterable[Changed]]) -> None:
        self.source, self.change = source, change

    def __iter__(self) -> Iterator[Changed]:
        for part in chunks(((item, 1) for item in self.source), _PART):
            yield from self.change(part)

    def set_epoch(self, epoch: int) -> None:
        if hasattr(self.source, "set_epoch"):  # a shuffled stream takes its order from this
            self.source.set_epoch(epoch)
