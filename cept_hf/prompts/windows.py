"""Which turns a prompt holds, and which a model must read to label only some."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    shown: range
    scored: range


def one_pass_windows(lengths: Sequence[int], budget: int, live: bool) -> list[Window]:
    """Cover the turns with windows of at most `budget` tokens, so that each turn is scored once.

    Neighbours share at most a quarter of the budget. Live windows use all of that as past context; others split it,
    so that turns on both sides of a cut have some.
    """
    spans: list[range] = []
    stop = 0
    while stop < len(lengths):
        start, used = stop, 0
        overlap = min(budget // 4, budget - lengths[stop])
        while spans and start - 1 > spans[-1].start and used + lengths[start - 1] <= overlap:
            start -= 1
            used += lengths[start]
        used += lengths[stop]
        stop += 1
        while stop < len(lengths) and used + lengths[stop] <= budget:
            used += lengths[stop]
            stop += 1
        spans.append(range(start, stop))
    cuts = [left.stop if live else (right.start + left.stop + 1) // 2 for left, right in zip(spans, spans[1:])]
    bounds = [0, *cuts, len(lengths)]
    return [Window(span, range(bounds[number], bounds[number + 1])) for number, span in enumerate(spans)]


def context_window(lengths: Sequence[int], target: int, past: int | None, future: int | None, budget: int) -> range:
    """The turns around `target` that fit in `budget` tokens. The farthest are the first to go."""
    first = 0 if past is None else max(0, target - past)
    last = len(lengths) - 1 if future is None else min(len(lengths) - 1, target + future)
    start = stop = target
    while start > first or stop <= last:
        backwards = start > first and (stop > last or target - (start - 1) <= stop - target)
        budget -= lengths[start - 1 if backwards else stop]
        if budget < 0:
            break
        start, stop = (start - 1, stop) if backwards else (start, stop + 1)
    return range(start, stop)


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
