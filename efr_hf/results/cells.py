"""A record's flips and summary as cells of the row-a-turn CSV file, and the record again from those cells."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from cept_hf.core.conversation import InputError, Turn, name_key
from cept_hf.core.labels import label_key
from cept_hf.core.records import Entry, Fields, Flip, Record, Trigger, is_result
from cept_hf.core.valence import VALENCES_KEY
from cept_hf.writers.spreadsheet import SAVED_LABEL, Row

from ..outcomes.staff import STAFF_COLUMN
from ..outcomes.summary import blamed, summarise, summary_of
from .edits import edit_as_emotion
from .flips import turn_at, unsought_speakers, with_unsought

NOT_SOUGHT = "not looked for"
NO_TRIGGER = "none"

_FLIP_COLUMNS = ("flip_from", "flip_previous_index", "trigger_turns", "trigger_scores")
_SPEAKER_COLUMNS = ("speaker_outcome", STAFF_COLUMN)
_PEAK_COLUMNS = ("peak_trigger_turns", "peak_trigger_scores", "peak_caused_by")
COLUMNS = (*_FLIP_COLUMNS, *_SPEAKER_COLUMNS, *_PEAK_COLUMNS, SAVED_LABEL, VALENCES_KEY)
_NESTED_COLUMNS = ("scores", "reason_scores", "signal_scores", VALENCES_KEY)


def result_cells(record: Record) -> Iterator[Row]:
    """For each turn, its flip and what the summary says of its speaker."""
    flips, unsought = {flip["index"]: flip for flip in record.get("flips", ())}, unsought_speakers(record)
    entries = {name_key(entry["speaker"]): entry for entry in summary_of(record)}
    for turn in record["turns"]:
        speaker = name_key(turn["speaker"])
        cells: Row = dict.fromkeys(_FLIP_COLUMNS if "flips" in record else ())
        cells |= dict.fromkeys((*_SPEAKER_COLUMNS, *_PEAK_COLUMNS))
        if flip := flips.get(turn["index"]):
            flip_cells = (flip["previous_label"], flip["previous_index"], *trigger_cells(flip["triggers"]))
            cells.update(zip(_FLIP_COLUMNS, flip_cells))
        elif "flips" in record and speaker in unsought:
            cells["trigger_turns"] = NOT_SOUGHT
        if entry := entries.get(speaker):
            cells.update(zip(_SPEAKER_COLUMNS, (entry["outcome"], entry["staff"])))
            if (peak := entry["peak"]) and peak["index"] == turn["index"]:
                cells.update(zip(_PEAK_COLUMNS, (*trigger_cells(peak["triggers"]), entry["caused_by"])))
        yield cells


def trigger_cells(triggers: Sequence[Trigger] | None) -> tuple[str, str]:
    """The indices and the scores. With "; " between them, no locale reads two as one number or a date."""
    if triggers is None:
        return NOT_SOUGHT, ""
    indices = "; ".join(str(trigger["index"]) for trigger in triggers)
    return indices or NO_TRIGGER, "; ".join(f"{trigger['score']:.2f}" for trigger in triggers if trigger["score"])


def is_from_csv(conversation: Fields) -> bool:
    if not conversation["turns"] or "models" in conversation or "flips" in conversation:
        return False
    first = conversation["turns"][0]
    return is_result(first) and not first.keys().isdisjoint((SAVED_LABEL, "speaker_outcome", "truncated"))


def record_from_cells(conversation: Fields) -> Record:
    """The record that a conversation of our CSV file was written from. An edited label is the turn's `emotion`."""
    rows = [_with_values(turn) for turn in conversation["turns"]]
    record = cast(Record, {**conversation, "turns": rows})
    if valences := rows[0].get(VALENCES_KEY):
        record[VALENCES_KEY] = valences
    # Where rows were added or taken out, the indices in the cells would mean other turns.
    indices = [row.get("index") for row in rows]
    is_whole = isinstance(indices[0], int) and indices == list(range(indices[0], indices[0] + len(rows)))
    if not is_whole:
        for index, row in enumerate(rows):
            row["index"] = index
    try:
        if is_whole and "flip_from" in rows[0]:
            record = _with_flips(record, rows)
        if "speaker_outcome" in rows[0]:
            record["summary"] = summarise(record)
            for entry in record["summary"] if is_whole else ():
                _fill_in(entry, record)
    except ValueError as error:
        raise InputError(
            f"conversation {record.get('id')}: a cell of its flips or triggers was changed ({error}). Put it back, "
            "or delete the columns flip_from and speaker_outcome."
        ) from None
    turns = [{key: value for key, value in row.items() if key not in COLUMNS} for row in rows]
    return cast(Record, {**record, "turns": turns})


def _with_values(turn: Turn) -> Turn:
    row = {key: value for key, value in turn.items() if value or key not in _NESTED_COLUMNS}
    for column in _NESTED_COLUMNS:
        with contextlib.suppress(KeyError, TypeError, ValueError):
            row[column] = json.loads(row[column])
    if str(row.get("index")).isdecimal():
        row["index"] = int(row["index"])
    if "truncated" in row:
        row["truncated"] = str(row["truncated"]).lower() == "true"
    return edit_as_emotion(row, row[SAVED_LABEL]) if SAVED_LABEL in row else row


def _with_flips(record: Record, rows: Sequence[Turn]) -> Record:
    flips = [
        Flip(
            index=row["index"],
            previous_index=int(row.get("flip_previous_index") or ""),
            speaker=row["speaker"],
            previous_label=row["flip_from"],
            label=row["label"],
            triggers=_triggers(row, "trigger") or [],
        )
        for row in rows
        if row["flip_from"]
    ]
    if not all(_fits_the_labels(flip, record) for flip in flips):
        return record
    record = {**record, "flips": flips}
    marked = {name_key(row["speaker"]) for row in rows if row.get("trigger_turns") == NOT_SOUGHT}
    return with_unsought(record, marked if SAVED_LABEL in rows[0] else unsought_speakers(record))


def _fits_the_labels(flip: Flip, record: Record) -> bool:
    if flip["previous_index"] >= flip["index"]:
        return False
    previous_label = turn_at(record, flip["previous_index"]).get("label", flip["previous_label"])
    return label_key(previous_label or "") == label_key(flip["previous_label"]) != label_key(flip["label"])


def _fill_in(entry: Entry, record: Record) -> None:
    """Add to an entry what the labels alone do not tell."""
    if (peak := entry["peak"]) is None:
        return
    row = turn_at(record, peak["index"])
    if "peak_trigger_scores" in row or peak["triggers"] is None:
        peak["triggers"] = _triggers(row, "peak_trigger")
    entry["caused_by"] = row["peak_caused_by"] or None if "peak_caused_by" in row else blamed(entry, record["turns"])
    # Results may have been rated by a rule that saw a recovery in a flip's trigger.
    if (row["speaker_outcome"], entry["outcome"]) == ("recovered", "upset") and record.get("flips"):
        entry["outcome"], entry["concern"] = "recovered", round(entry["concern"] - 0.5, 4)


def _triggers(row: Mapping[str, object], prefix: str) -> list[Trigger] | None:
    """A trigger whose score the file lacks has the score 0, which is never shown."""
    indices, scores = (str(row.get(f"{prefix}_{part}", "")) for part in ("turns", "scores"))
    if indices in ("", NOT_SOUGHT, NO_TRIGGER):
        return [] if indices == NO_TRIGGER else None
    places = [int(index) for index in indices.split(";")]
    shares = [float(score.replace(",", ".")) for score in scores.split(";")] if scores else [0.0] * len(places)
    return [Trigger(index=index, score=score) for index, score in zip(places, shares, strict=True)]
