"""Results as rows: one a turn, with its flip; one a conversation, worst first; or one a group."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cept_hf.core.conversation import InputError
from cept_hf.core.records import RESULT_KEYS, Entry, Record, has_summary
from cept_hf.core.valence import VALENCES_KEY, unrated_labels
from cept_hf.writers import spreadsheet
from cept_hf.writers.spreadsheet import Row, own_columns, with_columns

from ..outcomes.breakdown import Group
from ..outcomes.dates import Calendar
from ..outcomes.endings import ending_of, staff_arrivals
from ..outcomes.summary import judged, rank, summary_of
from ..results.cells import COLUMNS, result_cells, trigger_cells
from ..results.flips import turn_at
from .figures import Figures, View

_PEAK_COLUMNS = ("peak_index", "peak_label", "peak_text", "trigger_turns", "trigger_text", "trigger_scores")
_ABOUT_A_TURN = {*"speaker role text emotion triggers start end".split(), *RESULT_KEYS, *COLUMNS}


@dataclass(frozen=True)
class ConversationRow:
    results: Row
    columns: Row  # those that came with the conversation

    @property
    def cells(self) -> Row:
        return with_columns(self.results, self.columns)


def turn_rows(records: Iterable[Record]) -> Iterator[Row]:
    for record in records:
        yield from spreadsheet.turn_rows(_without_results(record), result_cells(record))


def conversation_rows(records: Iterable[Record], calendar: Calendar) -> list[ConversationRow]:
    """Worst first. A column of the turns is the conversation's own if it varies within none."""
    rows, varying = [], set(_ABOUT_A_TURN)
    for record in records:
        constant: Row = {}
        for turn in record["turns"]:
            filled = {key: value for key, value in turn.items() if key not in varying and value not in (None, "")}
            varying |= {key for key, value in filled.items() if constant.setdefault(key, value) != value}
        columns = {key: value for key, value in own_columns(_without_results(record)).items() if key != VALENCES_KEY}
        rows.append((_conversation_cells(record, calendar), columns, constant))
    with contextlib.suppress(InputError):  # dates that can be read in two ways stay as they were written
        days = calendar.days({results["date"] for results, *_ in rows if results["date"]})
        for results, *_ in rows:
            results["date"] = results["date"] and days[results["date"]].isoformat()
    return [
        ConversationRow(results, with_columns(columns, {key: x for key, x in constant.items() if key not in varying}))
        for results, columns, constant in sorted(rows, key=lambda row: rank(row[0]))
    ]


def groups(records: Iterable[Record], view: View) -> list[Group]:
    """Those of each of the view's `by`, or else the one group of all conversations."""
    figures = Figures(view, records)
    if view.by:
        return [group for table in figures.tables() for group in table]
    return [total] if (total := figures.total()) else []


def group_rows(groups: Iterable[Group]) -> Iterator[Row]:
    """With a column for each reason and signal."""
    for group in groups:
        row = {key: round(value, 4) if isinstance(value, float) else value for key, value in group.items()}
        del row["reasons"], row["signals"]
        row |= {f"reason_{name}": count for name, count in group["reasons"].items()}
        yield row | {f"signal_{name}": count for name, count in group["signals"].items()}


def _conversation_cells(record: Record, calendar: Calendar) -> Row:
    summary = summary_of(record)
    ending, worst = ending_of(summary), next(iter(judged(summary)), None)
    row = {
        "conversation_id": record["id"],
        "outcome": ending.outcome,
        "concern": worst["concern"] if worst else 0.0,
        "speaker": worst and worst["speaker"],
        **_peak_cells(record, worst),
        "caused_by": worst and worst["caused_by"],
        "reason": ending.reason,
        "signals": "; ".join(ending.signals) or None,
        "arrived_upset": ending.arrived_upset,
        "date": calendar.written_day(record),
        "staff": "; ".join(staff_arrivals(record, summary)) or None,
    }
    unrated = unrated_labels(record)
    return row | ({"unrated_labels": "; ".join(unrated)} if unrated else {})


def _peak_cells(record: Record, entry: Entry | None) -> Row:
    if entry is None or (peak := entry["peak"]) is None:
        return dict.fromkeys(_PEAK_COLUMNS)
    turn, triggers = turn_at(record, peak["index"]), [turn_at(record, x["index"]) for x in peak["triggers"] or ()]
    said = "\n".join(f"{trigger['speaker']}: {trigger['text']}" for trigger in triggers if trigger["text"])
    indices, scores = trigger_cells(peak["triggers"])
    return dict(zip(_PEAK_COLUMNS, (peak["index"], turn["label"], turn["text"], indices, said, scores)))


def _without_results(record: Record) -> Row:
    results = ("flips", "flip_speakers", *(["summary"] if has_summary(record) else []))
    return {key: value for key, value in record.items() if key not in results}
