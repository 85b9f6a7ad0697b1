"""Results as rows: one a turn, with its flip, or one a conversation, worst first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from cept_hf.core.conversation import name_key
from cept_hf.core.records import Entry, Record, has_summary
from cept_hf.core.valence import unrated_labels
from cept_hf.writers import write_json, write_json_lines
from cept_hf.writers.spreadsheet import Row, own_columns, turn_rows, with_columns, write_rows

from ..outcomes.summary import judged, peaks, rank, summary_of
from .results import turn_at

NOT_SOUGHT = "not looked for"

_FLIP_COLUMNS = ("flip_from", "flip_previous_index", "trigger_turns", "trigger_scores")
_SUMMARY_COLUMNS = ("speaker_outcome", "peak_trigger_turns")
_PEAK_COLUMNS = ("peak_index", "peak_label", "peak_text", "trigger_turns", "trigger_text")
_ABOUT_A_TURN = {
    *"index speaker role text label score scores truncated emotion triggers start end".split(),
    *_FLIP_COLUMNS,
    *_SUMMARY_COLUMNS,
}
_NOBODY: Entry = {
    "speaker": None,
    "staff": False,
    "outcome": "calm",
    "concern": 0.0,
    "peak": None,
    "reason": None,
    "signals": [],
    "arrived_upset": False,
    "caused_by": None,
}


@dataclass(frozen=True)
class ConversationRow:
    results: Row
    own: Row  # the columns that came with the conversation

    @property
    def cells(self) -> Row:
        return with_columns(self.results, self.own)


def write_turns_csv(records: Iterable[Record], stream: TextIO) -> None:
    write_rows(lambda: (row for record in records for row in _turn_rows(record)), stream)


def write_conversations_csv(records: Iterable[Record], stream: TextIO) -> None:
    rows = conversation_rows(records)
    write_rows(lambda: (row.cells for row in rows), stream)


def write_conversations_json(records: Iterable[Record], stream: TextIO) -> None:
    write_json((row.cells for row in conversation_rows(records)), stream)


def write_conversations_json_lines(records: Iterable[Record], stream: TextIO) -> None:
    write_json_lines((row.cells for row in conversation_rows(records)), stream)


def conversation_rows(records: Iterable[Record]) -> list[ConversationRow]:
    """Worst first. A column of the turns is the conversation's own if it varies within none."""
    rows, varying = [], set(_ABOUT_A_TURN)
    for record in records:
        constant: Row = {}
        for turn in record["turns"]:
            filled = {key: value for key, value in turn.items() if key not in varying and value not in (None, "")}
            varying |= {key for key, value in filled.items() if constant.setdefault(key, value) != value}
        rows.append((_conversation_cells(record), own_columns(_without_results(record)), constant))
    return [
        ConversationRow(results, with_columns(own, {key: x for key, x in constant.items() if key not in varying}))
        for results, own, constant in sorted(rows, key=lambda row: rank(row[0]))
    ]


def _conversation_cells(record: Record) -> Row:
    worst = next(iter(judged(summary_of(record))), _NOBODY)
    row = {"conversation_id": record["id"], "outcome": worst["outcome"], "concern": worst["concern"]}
    row |= {"speaker": worst["speaker"], **dict.fromkeys(_PEAK_COLUMNS)}
    if peak := worst["peak"]:
        turn, causes = turn_at(record, peak["index"]), [turn_at(record, x["index"]) for x in peak["triggers"] or ()]
        said = "\n".join(f"{cause['speaker']}: {cause['text']}" for cause in causes if cause["text"])
        row |= zip(_PEAK_COLUMNS, (peak["index"], turn["label"], turn["text"], _indices(peak["triggers"]), said))
    unrated = unrated_labels(record)
    return row | ({"unrated_labels": "; ".join(unrated)} if unrated else {})


def _turn_rows(record: Record) -> Iterator[Row]:
    flips, summary = {flip["index"]: flip for flip in record.get("flips", ())}, summary_of(record)
    outcomes = {name_key(entry["speaker"]): entry["outcome"] for entry in summary}
    peak_triggers = {peak["index"]: _indices(peak["triggers"]) for peak in peaks(summary)}

    def cells(index: int) -> Row:
        outcome = outcomes.get(name_key(turn_at(record, index)["speaker"]))
        flip_cells = _flip_cells(flips.get(index)) if "flips" in record else {}
        return flip_cells | dict(zip(_SUMMARY_COLUMNS, (outcome, peak_triggers.get(index))))

    return turn_rows(_without_results(record), cells)


def _flip_cells(flip: Mapping[str, Any] | None) -> Row:
    if flip is None:
        return dict.fromkeys(_FLIP_COLUMNS)
    scores = "; ".join(f"{trigger['score']:.2f}" for trigger in flip["triggers"])
    cells = (flip["previous_label"], flip["previous_index"], _indices(flip["triggers"]), scores)
    return dict(zip(_FLIP_COLUMNS, cells))


def _indices(triggers: Sequence[Mapping[str, Any]] | None) -> str:
    # With "; " between them, no locale reads two indices as a number or a date.
    return NOT_SOUGHT if triggers is None else "; ".join(str(trigger["index"]) for trigger in triggers) or "none"


def _without_results(record: Record) -> dict[str, Any]:
    results = ("flips", "flip_speakers", *(["summary"] if has_summary(record) else []))
    return {key: value for key, value in record.items() if key not in results}
