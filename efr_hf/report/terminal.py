"""Flips and outcomes in the terminal's tables."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from rich.console import Group
from rich.text import Text

from cept_hf.core.conversation import name_key
from cept_hf.core.records import Entry, Record, Trigger
from cept_hf.core.valence import stored_valences
from cept_hf.writers.terminal import console_for, plain_table, printable, turn_table, write_table

from ..outcomes.summary import fades, judged, peaks, summary_of
from ..reasoning.dialogue import LIKELY
from ..results.cells import NOT_SOUGHT
from ..results.flips import unsought_speakers
from .figures import View
from .rows import ConversationRow, conversation_rows

_OUTCOME_STYLES = {"upset": "bold red", "recovered": "cyan", "calm": "", "pleased": "green"}
_QUOTE_CHARACTERS = 200


def write_turns_table(records: Iterable[Record], stream: TextIO) -> None:
    write_table(records, stream, _turns_and_outcomes)


def write_conversations_table(records: Iterable[Record], stream: TextIO, view: View) -> None:
    table = plain_table()
    table.add_column("Conversation", max_width=20, overflow="fold")
    table.add_column("Outcome", no_wrap=True)
    table.add_column("Concern", justify="right", no_wrap=True)
    table.add_column("Peak and its likely trigger", overflow="fold")
    for row in conversation_rows(records, view.calendar):
        name, outcome, concern = (row.results[key] for key in ("conversation_id", "outcome", "concern"))
        details = Text("\n").join(_details(row))
        table.add_row(Text(printable(name)), Text(outcome, _OUTCOME_STYLES[outcome]), f"{concern:.2f}", details)
    console_for(stream).print(table)


def _details(row: ConversationRow) -> Iterator[Text]:
    cells = row.results
    if cells["peak_index"] is not None:
        who = f"#{cells['peak_index']} {cells['speaker'] or 'Unknown'}, {cells['peak_label']}"
        yield Text(printable(f"{who}: {_quote(cells['peak_text'])}"))
        scores = cells["trigger_scores"]
        name = f"{_trigger_name(map(float, scores.split(';')))} ({scores})" if scores else _trigger_name([])
        if cells["trigger_turns"] == str(cells["peak_index"]):
            yield Text(f"↳ {name}: this turn itself", "dim")
        elif cells["trigger_text"]:
            yield Text(f"↳ {name}: {_quote(cells['trigger_text'])}", "bold")
        else:
            yield Text(f"↳ trigger: {cells['trigger_turns']}", "dim")
    if findings := _findings(cells["reason"], cells["signals"], cells["caused_by"]):
        yield Text(printable(findings))
    if "unrated_labels" in cells:
        yield Text(printable(f"not rated: {cells['unrated_labels']}"), "yellow")
    if columns := {key: cells[key] for key in ("date", "staff") if cells[key]} | row.columns:
        yield Text(", ".join(_quote(f"{key}: {value}") for key, value in columns.items()), "dim")


def _findings(reason: str | None, signals: str | None, caused_by: str | None) -> str:
    findings = {"reason:": reason, "signals:": signals, "likely caused by": caused_by}
    return ", ".join(f"{name} {value}" for name, value in findings.items() if value)


def _quote(text: str) -> str:
    shown = printable(text)
    return shown if len(shown) <= _QUOTE_CHARACTERS else f"{shown[:_QUOTE_CHARACTERS]}…"


def _turns_and_outcomes(record: Record) -> Group:
    summary = summary_of(record)
    lines = [_outcome_line(entry) for entry in judged(summary)]
    unsought = unsought_speakers(record)
    if "flips" not in record:
        lines.append(Text(f"Flips were {NOT_SOUGHT}, or are not in this file.", "dim"))
    elif names := [entry["speaker"] or "Unknown" for entry in summary if name_key(entry["speaker"]) in unsought]:
        lines.append(Text(printable(f"The flips of {', '.join(names)} were {NOT_SOUGHT}."), "dim"))
    return Group(turn_table(record, _notes(record, summary)), *lines)


def _outcome_line(entry: Entry) -> Text:
    outcome, peak = entry["outcome"], entry["peak"]
    details = f", concern {entry['concern']:.2f}, peak at #{peak['index']}" if peak else ""
    if findings := _findings(entry["reason"], "; ".join(entry["signals"]), entry["caused_by"]):
        details += f", {printable(findings)}"
    return Text.assemble(printable(entry["speaker"] or "Unknown"), ": ", (outcome, _OUTCOME_STYLES[outcome]), details)


def _notes(record: Record, summary: Sequence[Entry]) -> dict[int, Text]:
    valences = stored_valences(record)
    explained = [peak for peak in peaks(summary) if peak["triggers"] is not None]
    notes = {peak["index"]: Text(f"↳ peak, {_triggers(peak['triggers'])}", "bold") for peak in explained}
    for flip in record.get("flips", ()):
        change = printable(f"{flip['previous_label']} → {flip['label']}")
        fading, caused = Text(f"({change}: fades)", "dim"), Text(f"↳ {change}, {_triggers(flip['triggers'])}", "bold")
        notes[flip["index"]] = fading if fades(flip, valences) else caused
    return notes


def _triggers(triggers: Sequence[Trigger] | None) -> str:
    if not triggers:
        return "no trigger found"
    named = [f"#{x['index']} ({x['score']:.2f})" if x["score"] else f"#{x['index']}" for x in triggers]
    return f"{_trigger_name(x['score'] for x in triggers)}: {', '.join(named)}"


def _trigger_name(scores: Iterable[float]) -> str:
    """A score of 0 is one that the results lack."""
    return "possible trigger" if 0 < max(scores, default=0) < LIKELY else "likely trigger"
