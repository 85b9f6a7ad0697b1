"""Counting how conversations ended, by a column, an agent, a reason or a period. Memory grows only with the groups."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from cept_hf.core.conversation import InputError, name_key
from cept_hf.core.intervals import wilson_interval
from cept_hf.core.records import Entry, Record

from ..results.checks import Results, checked_results
from .columns import column_arrivals, column_names
from .dates import PERIODS, Calendar, period_of
from .endings import Ending, ending_of, endings_from, staff_arrivals
from .summary import UNCLEAR, summary_of

ALL, AGENT, REASON = "all", "agent", "reason"
SMALL_BELOW = 10  # conversations

Key = str | None  # None is the group of the conversations that have no value


class Group(TypedDict):
    """`arrived_upset` and `became_upset` add up to `upset` and `recovered`."""

    by: str
    key: Key
    conversations: int
    upset: int
    upset_share: float
    upset_low: float
    upset_high: float
    arrived_upset: int
    became_upset: int
    recovered: int
    calm: int
    pleased: int
    small: bool
    reasons: dict[str, int]
    signals: dict[str, int]


def breakdown(results: Results, by: str, date_order: str | None = None, time_column: str | None = None) -> list[Group]:
    """How conversations ended, a group at a time.

    Args:
        results: whole records of either pipeline, or saved ones from `read_conversations`. A generator is streamed.
        by: a column of the input, `agent`, `reason`, `day`, `week` or `month`.
        date_order: `dmy` or `mdy`, where the dates do not show how to read 01/02/2025.
        time_column: the column of the dates, if it has no usual name.

    Returns:
        The groups: periods in order, reasons by their count, and others worst first with the small ones last.

    Example:
        >>> results = read_conversations("examples/data/month-results.jsonl")
        >>> [group["key"] for group in breakdown(results, by="month")]
        ['2026-03']
    """
    tally = Tally(by, Calendar(date_order, time_column))
    for record in checked_results(results):
        tally.add(record, summary_of(record))
    return tally.groups()


@dataclass
class Tally:
    """One breakdown, as it is counted. Unless `reads_columns` is off, a column named `agent` or `week` comes first."""

    by: str
    calendar: Calendar = Calendar()
    reads_columns: bool = True
    has_column: bool = False
    endings: defaultdict[Key, Counter[Ending]] = field(default_factory=lambda: defaultdict(Counter))
    _spellings: dict[str, str] = field(default_factory=dict)
    _first_columns: list[str] | None = None

    def add(self, record: Record, summary: Sequence[Entry]) -> dict[Key, Ending]:
        """Count a conversation. Returns where it was counted and as what, under the keys of `endings`."""
        if self._first_columns is None:
            self._first_columns = column_names(record)
        endings = {self._spelling(key): ending for key, ending in self._endings(record, summary).items()}
        for key, ending in endings.items():
            self.endings[key][ending] += 1
        return endings

    def group_keys(self) -> dict[Key, Key]:
        """For each key of `endings`, that of its group: a day, as it was written, belongs to a period."""
        if not self.is_by_period:
            return {key: key for key in self.endings}
        days = self.calendar.days([key for key in self.endings if key])
        return {key: key and period_of(days[key], self.by) for key in self.endings}

    @property
    def is_by_period(self) -> bool:
        return self.by in PERIODS and not self.has_column

    def groups(self) -> list[Group]:
        if self.endings and self.reads_columns and not self.has_column and not any(self.endings):
            refuse_missing(self.by, self._first_columns or [])
        by_group: defaultdict[Key, Counter[Ending]] = defaultdict(Counter)
        overall = Counter[Ending]()
        for key, group_key in self.group_keys().items():
            by_group[group_key].update(self.endings[key])
            overall.update(self.endings[key])
        reasons, signals = _reasons(overall), _signals(overall)
        reason_names = sorted(reasons, key=lambda reason: (reason == UNCLEAR, -reasons[reason], reason))
        signal_names = sorted(signals, key=lambda signal: (-signals[signal], signal))
        groups = [_group(self.by, key, endings, reason_names, signal_names) for key, endings in by_group.items()]
        return sorted(groups, key=self._place)

    def _endings(self, record: Record, summary: Sequence[Entry]) -> Mapping[Key, Ending]:
        whole = ending_of(summary)
        arrivals = column_arrivals(record, self.by) if self.reads_columns and self.by != REASON else None
        if arrivals is not None:
            self.has_column = True
        elif self.by == AGENT:
            arrivals = staff_arrivals(record, summary)
        elif self.by == REASON:
            return {whole.reason: whole}
        elif self.by in PERIODS:
            return {self.calendar.written_day(record): whole}
        return dict(endings_from(record, summary, arrivals).items()) if arrivals else {None: whole}

    def _spelling(self, key: Key) -> Key:
        """`Billing` and `billing` are one group."""
        return key and self._spellings.setdefault(name_key(key), key)

    def _place(self, group: Group) -> tuple[bool, bool, float, str]:
        is_last, name = group["key"] is None, group["key"] or ""
        if self.is_by_period:
            return is_last, False, 0, name
        if self.by == REASON:
            return is_last, name == UNCLEAR, -group["conversations"], name
        # A group ranks by the share that it surely has. Small ones are not ranked, and follow by their size.
        return is_last, group["small"], -(group["conversations"] if group["small"] else group["upset_low"]), name


def refuse_missing(by: str, columns: Sequence[str]) -> None:
    """Say that no conversation has what `by` names. It is no fault to have no staff, or no reason."""
    if by in PERIODS:
        raise InputError(f"no conversation has a date, so none has a {by}. Name its column with --time-column.")
    if by not in (AGENT, REASON):
        choices = ", ".join(dict.fromkeys([*columns, AGENT, REASON, *PERIODS]))
        raise InputError(f"no conversation has a column {by!r} to group by. Choose from: {choices}.")


def _reasons(endings: Counter[Ending]) -> Counter[str]:
    return _added((ending.reason, count) for ending, count in endings.items())


def _signals(endings: Counter[Ending]) -> Counter[str]:
    return _added((signal, count) for ending, count in endings.items() for signal in ending.signals)


def _added(counts: Iterable[tuple[str | None, int]]) -> Counter[str]:
    totals = Counter[str]()
    for name, count in counts:
        if name:
            totals[name] += count
    return totals


def _group(by: str, key: Key, endings: Counter[Ending], reason_names: list[str], signal_names: list[str]) -> Group:
    outcomes = _added((ending.outcome, count) for ending, count in endings.items())
    total, reasons, signals = endings.total(), _reasons(endings), _signals(endings)
    low, high = wilson_interval(outcomes["upset"], total)
    return Group(
        by=by,
        key=key,
        conversations=total,
        upset=outcomes["upset"],
        upset_share=outcomes["upset"] / total,
        upset_low=low,
        upset_high=high,
        arrived_upset=sum(count for ending, count in endings.items() if ending.arrived_upset),
        became_upset=sum(count for ending, count in endings.items() if ending.became_upset),
        recovered=outcomes["recovered"],
        calm=outcomes["calm"],
        pleased=outcomes["pleased"],
        small=total < SMALL_BELOW,
        reasons={name: reasons[name] for name in reason_names},
        signals={name: signals[name] for name in signal_names},
    )
