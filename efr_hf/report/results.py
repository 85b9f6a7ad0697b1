"""Checking saved results, and packing them for the page."""

from collections.abc import Mapping
from typing import Any

from cept_hf.conversation import InputError, checked_turns, is_record, name_key
from cept_hf.label_words import label_key
from cept_hf.readers.columns import NAMES, column_named

_UNPLEASANT = set(
    "anger annoyance annoyed anxious confused contempt disappointed disappointment disgust dissatisfied fear "
    "frustrated negative sadness unhappy upset worried".split()
)
_PLEASANT = set("excited grateful joy peaceful pleased positive relieved satisfied".split())


def checked_result(record: Any) -> dict[str, Any]:
    """A record of `efr explain` or `cept predict`, with the fields that the writers read."""
    if not is_record(record):
        raise InputError('results are whole records. Give the pipeline {"id": ..., "turns": turns}, not a bare list.')
    turns, name = checked_turns(record["turns"]), f"conversation {record.get('id')}"
    for index, turn in enumerate(turns):
        if "score" not in turn or not isinstance(turn["score"], int | float | None):
            raise InputError(f"{name}: turn {index} is no result. Run `efr explain FILE -o RESULTS.jsonl` first.")
        turn.update(index=index, label=turn.get("label") or turn.get("emotion"))
    flips = record.get("flips", [])
    if not isinstance(flips, list) or not all(_is_flip(flip, len(turns)) for flip in flips):
        raise InputError(f"{name}: its flips do not fit its turns. Run `efr explain` on it again.")
    return {"id": None, **record, "turns": turns}


def _is_flip(flip: Any, turns: int) -> bool:
    try:
        indices = [flip["index"], flip["previous_index"], *(trigger["index"] for trigger in flip["triggers"])]
        scored = all(0 <= trigger["score"] <= 1 for trigger in flip["triggers"])
        return scored and {"label", "previous_label"} <= flip.keys() and all(i in range(turns) for i in indices)
    except (KeyError, TypeError):
        return False


def valence(label: str) -> int:
    return (label in _PLEASANT) - (label in _UNPLEASANT)


def packed(record: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the page shows: other columns of the input stay out of a file that gets passed on."""
    spellings: dict[str, str] = {}
    return {
        "id": str(record["id"]) + (f" ({record['source']})" if "source" in record else ""),
        "turns": [
            {
                "speaker": spellings.setdefault(name_key(turn["speaker"]), turn["speaker"] or "Unknown"),
                "text": turn["text"],
                "label": turn["label"] and label_key(str(turn["label"])),
                "score": turn["score"] and round(turn["score"], 2),
                "time": _time(turn),
            }
            for turn in record["turns"]
        ],
        "flips": [
            {
                "index": flip["index"],
                "from": label_key(str(flip["previous_label"])),
                "to": label_key(str(flip["label"])),
                "triggers": [{"index": x["index"], "score": round(x["score"], 2)} for x in flip["triggers"]],
            }
            for flip in record.get("flips", [])
        ],
    }


def _time(turn: Mapping[str, Any]) -> str:
    time = turn.get(column_named(turn, NAMES["time"]) or "")
    if isinstance(time, int | float) and 0 <= time < 360_000:  # seconds into a recording
        hours, minutes, seconds = int(time // 3600), int(time // 60 % 60), int(time % 60)
        return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return "" if time is None else str(time)
