"""The rows of a review sheet: predictions, and beside them the known columns for someone to correct."""

import heapq
import random
from collections.abc import Iterable, Iterator
from typing import cast

from cept_hf.core.conversation import Conversation, InputError, has_words, name_key
from cept_hf.core.labels import NO_ANSWER
from cept_hf.core.records import Entry, Peak, Record, Trigger, TurnRecord
from cept_hf.corpora.review import CHECKED, PREDICTED_OUTCOME
from cept_hf.writers.spreadsheet import Row

from ..corpora.instances import marked_triggers
from ..outcomes.staff import STAFF_COLUMN
from ..outcomes.summary import OUTCOMES, judged, peaks, summary_of
from .cells import NO_TRIGGER

# The readers know our CSV files by the first six.
COLUMNS = (
    *("conversation_id", "index", "speaker", "text", "label", "score", "emotion", "reason_label", "reason"),
    *("signal_label", "signal", "trigger_turns", "triggers", PREDICTED_OUTCOME, "outcome", CHECKED),
    *("is_peak", "predicted_reason", "caused_by", STAFF_COLUMN, "emotion_model", "trigger_model"),
)


def sample_of(records: Iterable[Record], size: int, seed: int) -> list[Record]:
    """A random sample in random order, so that any first part of it is a fair sample too."""
    chance = random.Random(seed)
    spoken = (record for record in records if any(map(has_words, record["turns"])))
    return heapq.nsmallest(size, spoken, key=lambda _: chance.random())


def review_rows(records: Iterable[Record]) -> Iterator[Row]:
    names = set()
    for record in records:
        name = "conversation" if record["id"] is None else str(record["id"])
        while name in names:  # else two conversations would be read back as one
            name += "+"
        names.add(name)
        for row in _conversation_rows(record):
            yield dict.fromkeys(COLUMNS) | row | {"conversation_id": name}


def _conversation_rows(record: Record) -> Iterator[Row]:
    """Turns with no words are left out, and the rest are numbered from 0, as a labelled file's are."""
    turns, summary = [turn for turn in record["turns"] if has_words(turn)], summary_of(record)
    places = {turn["index"]: place for place, turn in enumerate(turns)}
    triggers = {x["index"]: x["triggers"] for x in [*record.get("flips", ()), *peaks(summary)]}
    worst, models = judged(summary)[0], record.get("models", {})
    staff = {name_key(entry["speaker"]) for entry in summary if entry["staff"]}
    for place, turn in enumerate(turns):
        row: Row = {"index": place, "speaker": turn["speaker"], "text": turn["text"]}
        row["score"] = turn["score"] and round(turn["score"], 2)
        row["label"] = row["emotion"] = turn["label"]
        row["reason_label"] = row["reason"] = turn.get("reason_label")
        if "signal_label" in turn:
            row["signal_label"] = row["signal"] = turn["signal_label"] or NO_ANSWER
        if (named := triggers.get(turn["index"])) is not None:
            cell = "; ".join(str(places[x["index"]]) for x in named if x["index"] in places)
            row["trigger_turns"] = row["triggers"] = cell or NO_TRIGGER
        row[STAFF_COLUMN] = name_key(turn["speaker"]) in staff
        if worst["peak"] and worst["peak"]["index"] == turn["index"]:
            row |= {"is_peak": "yes", "predicted_reason": worst["reason"], "caused_by": worst["caused_by"]}
        if place == 0:
            row[PREDICTED_OUTCOME] = row["outcome"] = worst["outcome"]
            row |= {"emotion_model": models.get("emotions"), "trigger_model": models.get("triggers")}
        yield row


def predictions_in(conversation: Conversation) -> Record:
    """What the models said of a conversation that was read from a review sheet, as far as it is scored."""
    rows = conversation["turns"]
    turns = []
    for place, row in enumerate(rows):
        turn = {"index": place, "speaker": row["speaker"], "text": row["text"], "label": row.get("label") or ""}
        turn["reason_label"] = row.get("reason_label") or None
        if signal := row.get("signal_label"):
            turn["signal_label"] = None if signal == NO_ANSWER else signal
        turns.append(cast(TurnRecord, turn))
    outcome = next((row[PREDICTED_OUTCOME] for row in rows if row.get(PREDICTED_OUTCOME)), None)
    if outcome not in OUTCOMES or [str(row.get("index")) for row in rows] != [str(turn["index"]) for turn in turns]:
        raise InputError(
            f"conversation {conversation['id']}: a row of it is gone, or its {PREDICTED_OUTCOME} was changed. Put that "
            f"back, or empty its {CHECKED!r}."
        )
    calm = Entry(
        speaker=None,
        staff=False,
        outcome="calm",
        concern=0,
        peak=None,
        reason=None,
        signals=[],
        arrived_upset=False,
        caused_by=None,
    )
    worst: Entry = {**calm, "outcome": outcome}
    for place, row in enumerate(rows):
        if row.get("is_peak"):
            worst["speaker"], worst["peak"] = row["speaker"], _peak(row, place)
            worst["reason"], worst["caused_by"] = row.get("predicted_reason") or None, row.get("caused_by") or None
    staff = {row["speaker"] for row in rows if str(row.get(STAFF_COLUMN)).lower() == "true"}
    summary = [worst, *(cast(Entry, {**calm, "speaker": name, "staff": True}) for name in staff)]
    return Record(id=conversation["id"], turns=turns, summary=summary)


def _peak(row: Row, place: int) -> Peak:
    peak = Peak(index=place, label=row["label"], triggers=None)
    if row.get("trigger_turns") not in (None, ""):
        named = marked_triggers({"emotion": row["label"], "triggers": row["trigger_turns"]}, place)
        peak["triggers"] = [Trigger(index=index, score=1.0) for index in sorted(named)]
    return peak
