"""One conversation as the page's script reads it. Of the input's other columns it has only the time."""

from collections.abc import Sequence
from datetime import datetime

from cept_hf.core.conversation import name_key
from cept_hf.core.labels import label_key
from cept_hf.core.records import Entry, Fields, Record
from cept_hf.core.valence import stored_valences
from cept_hf.readers.columns import NAMES, column_named
from cept_hf.writers.spreadsheet import Row

from ..outcomes.dates import epoch_moment
from ..outcomes.summary import fades, judged, rank
from ..results.flips import unsought_speakers

_LONGEST_RECORDING = 360_000  # seconds


def packed_conversation(record: Record, summary: Sequence[Entry]) -> Row:
    """Its speakers come worst first."""
    valences, unsought = stored_valences(record), unsought_speakers(record)
    counted = {name_key(entry["speaker"]) for entry in judged(summary)}
    entries = {name_key(entry["speaker"]): entry for entry in sorted(summary, key=rank)}
    places = {key: place for place, key in enumerate(entries)}
    return {
        "speakers": [
            _speaker(entry) | {"key": key, "judged": key in counted, "sought": key not in unsought}
            for key, entry in entries.items()
        ],
        "turns": [_turn(turn, places.get(name_key(turn["speaker"]))) for turn in record["turns"]],
        "flips": [
            _explained(flip) | {"from": label_key(flip["previous_label"]), "fades": fades(flip, valences)}
            for flip in record.get("flips", ())
        ],
    }


def _speaker(entry: Entry) -> Row:
    return {
        "name": entry["speaker"] or "Unknown",
        "staff": entry["staff"],
        "outcome": entry["outcome"],
        "concern": entry["concern"],
        "peak": entry["peak"] and _explained(entry["peak"]),
        "reason": entry["reason"],
        "signals": entry["signals"],
        "causedBy": entry["caused_by"],
    }


def _explained(turn: Fields) -> Row:
    triggers = turn["triggers"] and [{"index": x["index"], "score": round(x["score"], 2)} for x in turn["triggers"]]
    return {"index": turn["index"], "triggers": triggers}


def _turn(turn: Fields, speaker: int | None) -> Row:
    packed = {
        "index": turn["index"],
        "speaker": speaker,
        "text": turn["text"],
        "label": turn["label"] and label_key(turn["label"]),
        "score": turn["score"] and round(turn["score"], 2),
        **_when(turn.get(column_named(turn, NAMES["time"]) or "")),
    }
    if turn.get("truncated") is True:
        packed["truncated"] = True
    for name in ("reason", "signal"):
        if label := turn.get(f"{name}_label"):
            score = turn.get(f"{name}_score")
            packed[name] = {"label": label, "score": round(score, 2) if isinstance(score, int | float) else None}
    return packed


def _when(value: object) -> dict[str, str]:
    """A `time` to show, and a `day` if there is one. Moments keep their own zone; those of an epoch are in UTC."""
    text = "" if value is None or value != value else str(value).strip()
    try:
        number = float(text)
    except ValueError:
        try:
            return _moment(datetime.fromisoformat(text)) if ":" in text else {"time": text}
        except ValueError:
            return {"time": text}
    if 0 <= number < _LONGEST_RECORDING:
        hours, minutes, seconds = int(number // 3600), int(number // 60 % 60), int(number % 60)
        return {"time": f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"}
    moment = epoch_moment(number)
    return _moment(moment) if moment else {"time": text}


def _moment(moment: datetime) -> dict[str, str]:
    return {"time": f"{moment:%H:%M:%S}", "day": f"{moment:%Y-%m-%d %Z}".strip()}
