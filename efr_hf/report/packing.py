"""Results as the page's script reads them. Other columns of the input stay out of a file that gets passed on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from cept_hf.core.conversation import name_key
from cept_hf.core.labels import label_key
from cept_hf.core.records import Fields, Record
from cept_hf.core.valence import MIXED, NEUTRAL, PLEASANT, UNPLEASANT, stored_valences, valence_of
from cept_hf.readers.columns import NAMES, column_named

from ..outcomes.summary import fades, judged, rank, summary_of
from .results import unsought_speakers

_VALENCE_ORDER = (UNPLEASANT, NEUTRAL, MIXED, None, PLEASANT)
_LONGEST_RECORDING = 360_000  # seconds
_EPOCH_SECONDS = (6e8, 4.2e9)  # 1989 to 2103


def packed(records: Sequence[Record]) -> dict[str, Any]:
    """The conversations, worst first, and each label's spelling and valence."""
    pairs = [(_conversation(record, name), judged(summary_of(record))) for record, name in zip(records, _ids(records))]
    pairs.sort(key=lambda pair: rank(pair[1][0]) if pair[1] else (1, 0))
    return {"conversations": [conversation for conversation, _ in pairs], "labels": _labels(records)}


def _ids(records: Sequence[Fields]) -> Iterator[str]:
    """An address names a conversation by its id, so no two may share one."""
    taken, repeats = set(), Counter[str]()
    for record in records:
        given = "conversation" if record["id"] in (None, "") else str(record["id"])
        name = given = given + (f" ({record['source']})" if "source" in record else "")
        while name in taken:
            repeats[given] += 1
            name = f"{given} ({repeats[given] + 1})"
        taken.add(name)
        yield name


def _labels(records: Sequence[Record]) -> list[dict[str, Any]]:
    labels: dict[str, dict[str, Any]] = {}
    for record in records:
        valences = stored_valences(record)
        names = [turn["label"] for turn in record["turns"] if turn["label"]]
        names += [flip[end] for flip in record.get("flips", ()) for end in ("previous_label", "label")]
        for name in dict.fromkeys(names):
            label = labels.setdefault(label_key(name), {"key": label_key(name), "name": name, "valence": None})
            label["valence"] = label["valence"] or valence_of(name, valences)
    return sorted(labels.values(), key=lambda label: (_VALENCE_ORDER.index(label["valence"]), label["key"]))


def _conversation(record: Record, name: str) -> dict[str, Any]:
    summary, valences, unsought = summary_of(record), stored_valences(record), unsought_speakers(record)
    counted = {name_key(entry["speaker"]) for entry in judged(summary)}
    worst_first = sorted(summary, key=rank)
    places = {name_key(entry["speaker"]): place for place, entry in enumerate(worst_first)}
    return {
        "id": name,
        "speakers": [
            {
                "key": key,
                "name": entry["speaker"] or "Unknown",
                "staff": entry["staff"],
                "judged": key in counted,
                "sought": key not in unsought,
                "outcome": entry["outcome"],
                "concern": entry["concern"],
                "peak": entry["peak"] and _explained(entry["peak"]),
            }
            for key, entry in zip(places, worst_first)
        ],
        "turns": [_turn(turn, places.get(name_key(turn["speaker"]))) for turn in record["turns"]],
        "flips": [
            _explained(flip) | {"from": label_key(flip["previous_label"]), "fades": fades(flip, valences)}
            for flip in record.get("flips", ())
        ],
    }


def _explained(turn: Mapping[str, Any]) -> dict[str, Any]:
    triggers = turn["triggers"] and [{"index": x["index"], "score": round(x["score"], 2)} for x in turn["triggers"]]
    return {"index": turn["index"], "triggers": triggers}


def _turn(turn: Fields, speaker: int | None) -> dict[str, Any]:
    return {
        "index": turn["index"],
        "speaker": speaker,
        "text": turn["text"],
        "label": turn["label"] and label_key(turn["label"]),
        "score": turn["score"] and round(turn["score"], 2),
        **_when(turn.get(column_named(turn, NAMES["time"]) or "")),
    }


def _when(value: Any) -> dict[str, str]:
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
    for per_second in (1, 1e3, 1e6, 1e9):
        if _EPOCH_SECONDS[0] < number / per_second < _EPOCH_SECONDS[1]:
            return _moment(datetime.fromtimestamp(number / per_second, UTC))
    return {"time": text}


def _moment(moment: datetime) -> dict[str, str]:
    return {"time": f"{moment:%H:%M:%S}", "day": f"{moment:%Y-%m-%d %Z}".strip()}
