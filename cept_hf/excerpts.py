"""What a model must read to label only some turns, at a cost that doesn't grow with the conversation."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass

CONTEXT_TURNS = 8
CONTEXT_TURN_TOKENS = 24


@dataclass(frozen=True)
class Excerpt:
    """The turns from `start` to `stop`. Those before `first_scored` are only context, and are cut short."""

    start: int
    first_scored: int
    stop: int


def excerpts_for(indices: Collection[int]) -> list[Excerpt]:
    """An excerpt for each run of neighbouring turns, in order."""
    numbered = enumerate(sorted(set(indices)))
    runs = [[index for _, index in run] for _, run in itertools.groupby(numbered, lambda pair: pair[1] - pair[0])]
    return [Excerpt(max(run[0] - CONTEXT_TURNS, 0), run[0], run[-1] + 1) for run in runs]


def checked_last(last: int | None) -> int | None:
    if last is not None and (not isinstance(last, int) or isinstance(last, bool) or last < 1):
        raise ValueError(f"last must be None or a whole number of at least 1, not {last!r}.")
    return last


def last_indices(turns: int, last: int | None) -> range:
    return range(0 if last is None else max(turns - last, 0), turns)
