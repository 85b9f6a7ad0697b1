"""Breakdowns as tables for the terminal."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from rich.table import Table
from rich.text import Text

from cept_hf.core.records import Record
from cept_hf.writers.terminal import console_for, plain_table, printable

from ..outcomes.breakdown import ALL, REASON, SMALL_BELOW, Group
from .figures import Figures, View

_HEADINGS = ("Conver-\nsations", "Left\nupset", "95%\nrange", "Arrived\nupset", "Became\nupset", "Recovered")


def write_group_tables(records: Iterable[Record], stream: TextIO, view: View) -> None:
    """The total, and a table for each of the view's `by`."""
    figures, console = Figures(view, records), console_for(stream)
    if (total := figures.total()) is None:
        return
    tables = figures.tables() or [[total]]
    headline = f"{total['upset']:,} of {total['conversations']:,} ({_percent(total['upset_share'])}%) left upset"
    console.print(Text(headline, "bold"))
    for groups in tables:
        console.print()
        console.print(_outcomes_table(groups))
        if groups[0]["by"] != REASON and (groups[0]["reasons"] or groups[0]["signals"]):
            console.print()
            console.print(_reasons_table(groups))
    if any(group["small"] for groups in tables for group in groups):
        console.print(Text(f"\n* Under {SMALL_BELOW} conversations: too few to compare.", "dim"))


def _outcomes_table(groups: Sequence[Group]) -> Table:
    table = _table_of(groups)
    for heading in _HEADINGS:
        table.add_column(heading, justify="right", no_wrap=True)
    for group in groups:
        table.add_row(
            _name(group),
            f"{group['conversations']:,}",
            f"{group['upset']:,} ({_percent(group['upset_share'])}%)",
            f"{_percent(group['upset_low'])}–{_percent(group['upset_high'])}%",
            *(f"{count:,}" for count in (group["arrived_upset"], group["became_upset"], group["recovered"])),
            style="dim" if group["small"] else None,
        )
    return table


def _reasons_table(groups: Sequence[Group]) -> Table:
    table = _table_of(groups)
    table.add_column("Reasons", overflow="fold")
    table.add_column("Signals", overflow="fold")
    for group in groups:
        table.add_row(_name(group), _listed(group["reasons"]), _listed(group["signals"]))
    return table


def _table_of(groups: Sequence[Group]) -> Table:
    table = plain_table()
    table.add_column(Text(printable("" if groups[0]["by"] == ALL else groups[0]["by"])), overflow="fold")
    return table


def _name(group: Group) -> Text:
    name = group["key"] or (ALL if group["by"] == ALL else "(none)")
    return Text(printable(f"{name} *" if group["small"] else name))


def _listed(counts: Mapping[str, int]) -> Text:
    ranked = sorted(counts.items(), key=lambda pair: -pair[1])
    return Text(printable(", ".join(f"{name} {count:,}" for name, count in ranked if count)))


def _percent(share: float) -> int:
    """A half is rounded up, as on the page."""
    return math.floor(100 * share + 0.5)
