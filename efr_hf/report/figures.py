"""All that a report counts, gathered in one pass for the terminal, CSV, JSON and the page alike."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cept_hf.core.conversation import InputError, name_key
from cept_hf.core.records import Entry, Record

from ..outcomes.breakdown import AGENT, ALL, SMALL_BELOW, Group, Key, Tally
from ..outcomes.dates import Calendar
from ..outcomes.endings import Ending
from ..outcomes.selection import Selection
from ..outcomes.summary import summary_of

_STAFF_NAMED = 12
_ADDRESS_OR_NUMBER = re.compile(r"\S@\w|\d{7}|\+\d[\d ()-]{8}|\d{3}[-. )]+\d{3}[-. ]\d{4}")


@dataclass(frozen=True)
class View:
    """What the user wants to see of the results."""

    by: Sequence[str] = ()
    text: bool = True  # without it: no words, ids or customers' names
    calendar: Calendar = Calendar()
    selection: Selection = field(default_factory=Selection)


class Figures:
    """The total, and a breakdown for each of the view's `by`."""

    def __init__(self, view: View, records: Iterable[Record] = ()) -> None:
        self.view = view
        self._total = Tally(ALL, reads_columns=False)
        self.tallies = [Tally(by, view.calendar) for by in dict.fromkeys(view.by)]
        for record in records:
            self.add(record, summary_of(record))

    def add(self, record: Record, summary: Sequence[Entry]) -> list[dict[Key, Ending]]:
        """Count a conversation. Returns what `Tally.add` does, for each of `tallies`."""
        self._total.add(record, summary)
        counted = [tally.add(record, summary) for tally in self.tallies]
        for tally, keys in zip(self.tallies, counted):
            if not self.view.text and tally.has_column and _are_private(keys, record, summary, tally.by):
                raise _private_column(tally, "holds ids, addresses, or customers' names or words")
        return counted

    def total(self) -> Group | None:
        """None if there was no conversation."""
        return next(iter(self._total.groups()), None)

    def tables(self) -> list[list[Group]]:
        tables = [tally.groups() for tally in self.tallies]
        for tally, groups in zip(self.tallies, tables):
            alone = sum(group["conversations"] == 1 for group in groups)
            names_each = alone >= SMALL_BELOW and 2 * alone > sum(group["conversations"] for group in groups)
            if not self.view.text and tally.has_column and tally.by != AGENT and names_each:
                raise _private_column(tally, "has another value for most conversations, as an id or an address does")
        return tables


def _are_private(keys: Iterable[Key], record: Record, summary: Sequence[Entry], by: str) -> bool:
    values = [key for key in keys if key]
    customers = {name_key(entry["speaker"]) for entry in summary if not entry["staff"]}
    staff = {name_key(entry["speaker"]) for entry in summary if entry["staff"]}
    said = {turn["text"].strip() for turn in record["turns"] if " " in turn["text"].strip()}  # "5" may be both
    if by != AGENT and any(_ADDRESS_OR_NUMBER.search(value) and name_key(value) not in staff for value in values):
        return True
    is_id = len(str(record["id"])) > 2 and str(record["id"]) in values
    return is_id or any(name_key(value) in customers or value in said for value in values)


def _private_column(tally: Tally, fault: str) -> InputError:
    return InputError(f"the column {tally.by!r} {fault}, which --no-text keeps out. Group by another column.")


class StaffCount:
    """Who was taken for staff. Their feelings decide no outcome, so the user must be able to see a mistake."""

    def __init__(self) -> None:
        self._conversations = Counter[str]()
        self._names: dict[str, str] = {}
        self._without_staff = 0

    def add(self, summary: Sequence[Entry]) -> None:
        names = {name_key(entry["speaker"]): entry["speaker"] or "Unknown" for entry in summary if entry["staff"]}
        self._conversations.update(names.keys())
        self._names |= names
        self._without_staff += not names

    def sentence(self) -> str:
        if not self._names:
            return "Nobody was taken for staff, so everyone's feelings count."
        names = ", ".join(self._names[key] for key, _ in self._conversations.most_common(_STAFF_NAMED))
        if len(self._names) > _STAFF_NAMED:
            names += f" and {len(self._names) - _STAFF_NAMED:,} more"
        unstaffed = f"; nobody in {counted(self._without_staff, 'conversation')}" if self._without_staff else ""
        return f"Taken for staff: {names}{unstaffed}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
