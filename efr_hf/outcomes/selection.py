"""Choosing the conversations to read: the worst, or those with a reason, a signal or a cause."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from cept_hf.core.conversation import InputError, name_key
from cept_hf.core.records import Entry, Record

from ..flips import name_keys
from .endings import ending_of
from .summary import judged, rank, summary_of

ANY_STAFF = "staff"


@dataclass
class Selection:
    """A conversation must meet each condition that is given, and of several reasons or signals any one."""

    top: int | None = None
    caused_by: str | None = None  # `staff`, or a name
    reasons: Sequence[str] = ()
    signals: Sequence[str] = ()
    seen: int = 0
    kept: int = 0
    labels_seen: set[str] = field(default_factory=set)  # of reasons and signals

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise InputError(f"--top must be at least 1, not {self.top}.")

    @property
    def narrows(self) -> bool:
        return bool(self.top or self.caused_by or self.reasons or self.signals)

    def chosen(self, records: Iterable[Record]) -> Iterator[Record]:
        """With `top`, worst first; else in their own order."""
        matching: Iterable[Record] = filter(self._matches, records) if self.narrows else records
        if self.top:
            matching = heapq.nsmallest(self.top, matching, key=lambda record: worst_first(summary_of(record)))
        for record in matching:
            self.kept += 1
            yield record

    def description(self) -> str:
        """What was chosen, once `chosen` has run."""
        conditions = ["the worst"] if self.top else []
        for kind, labels in (("reason", self.reasons), ("signal", self.signals)):
            if labels:
                conditions.append(f"with the {kind} {' or '.join(labels)}")
        if self.caused_by:
            conditions.append(f"likely caused by {self.caused_by}")
        return f"Only {self.kept:,} of {self.seen:,} conversations: {', '.join(conditions)}."

    def _matches(self, record: Record) -> bool:
        self.seen += 1
        summary = summary_of(record)
        ending = ending_of(summary)
        reasons, signals = name_keys(ending.reason), name_keys(ending.signals)
        self.labels_seen |= reasons | signals
        for wanted, labels in ((self.reasons, reasons), (self.signals, signals)):
            if wanted and labels.isdisjoint(name_keys(wanted)):
                return False
        return not self.caused_by or self._has_the_cause(summary)

    def _has_the_cause(self, summary: Sequence[Entry]) -> bool:
        names = {name_key(self.caused_by)}
        if names == {ANY_STAFF}:
            names = {name_key(entry["speaker"]) for entry in summary if entry["staff"]}
        return any(entry["caused_by"] and name_key(entry["caused_by"]) in names for entry in judged(summary)[:1])


def worst_first(summary: Sequence[Entry]) -> tuple[float, int]:
    """Sorts conversations by their summaries."""
    return min(map(rank, judged(summary)), default=(1, 0))
