"""Who was upset, why, and whether it was put right. A feeling lasts until something shows that it has passed."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

from cept_hf.core.conversation import Turn, has_words, name_key
from cept_hf.core.labels import label_key
from cept_hf.core.valence import HOSTILE_WORDS, NEUTRAL, PLEASANT, UNPLEASANT, stored_valences, valence_of

from ..flips import Flip, score_of
from .staff import find_staff

OUTCOMES = ("upset", "recovered", "calm", "pleased")  # worst first

# A whole record's key for the speakers whose flips were looked for, where those were not all.
SPEAKERS_KEY = "flip_speakers"

_MILDER = 0.75  # what worry or sadness weighs, where anger weighs 1
_NEAR_TIE = 0.05  # of turns this close in weight, the latest is the peak: a feeling that is repeated has grown


class Peak(TypedDict):
    """A speaker's most unpleasant turn. `triggers` is None where they were not looked for."""

    index: int
    label: str
    triggers: Sequence[Mapping[str, Any]] | None


class Entry(TypedDict):
    """How a conversation went for one speaker."""

    speaker: str | None
    staff: bool
    outcome: str
    concern: float
    peak: Peak | None


_FIELDS = Entry.__annotations__.keys()


def summarise(record: Mapping[str, Any], staff: Collection[str] | str | None = None) -> list[Entry]:
    """An entry for each speaker of a whole record, in order of appearance. It needs no model.

    Args:
        record: labelled `turns`, and `flips` if they were looked for.
        staff: names or roles of staff, beside those that a role or a usual name shows. Empty means nobody.
    """
    valences, staff_keys = stored_valences(record), find_staff(record["turns"], staff)
    triggers = {flip["index"]: flip["triggers"] for flip in record.get("flips", ())}
    summary: list[Entry] = []
    for speaker, turns in _by_speaker(record["turns"]).items():
        weights = [(turn, _weight(turn)) for turn in turns if _valence(turn, valences) == UNPLEASANT]
        outcome = _outcome(turns, valences, triggers)
        summary.append(
            {
                "speaker": turns[0]["speaker"],
                "staff": speaker in staff_keys,
                "outcome": outcome,
                "concern": _concern(outcome, sum(weight for _, weight in weights)),
                "peak": _peak(weights, triggers),
            }
        )
    return summary


def has_summary(record: Mapping[str, Any]) -> bool:
    """Whether a record's `summary` is ours. A ticket may have come with its own."""
    summary = record.get("summary")
    return isinstance(summary, list) and all(isinstance(x, Mapping) and x.keys() >= _FIELDS for x in summary)


def summary_of(record: Mapping[str, Any]) -> list[Entry]:
    """A record's summary, worked out now if it was saved without one."""
    return record["summary"] if has_summary(record) and record["summary"] else summarise(record)


def with_summary(record: Mapping[str, Any], staff: Collection[str] | str | None = None) -> dict[str, Any]:
    """`record` with a new summary. An earlier one lends its staff, unless `staff` is given, and its peaks' triggers."""
    earlier = record["summary"] if has_summary(record) else []
    if earlier and staff is None:
        staff = [entry["speaker"] for entry in earlier if entry["staff"]]
    summary = summarise(record, staff)
    explained = {peak["index"]: peak["triggers"] for peak in peaks(earlier)}
    for peak in peaks(summary):
        if peak["triggers"] is None:
            peak["triggers"] = explained.get(peak["index"])
    own = {"input_summary": record["summary"]} if record.get("summary") and not earlier else {}
    return {**record, **own, "summary": summary}


def peaks(summary: Sequence[Entry]) -> list[Peak]:
    return [entry["peak"] for entry in summary if entry["peak"]]


def possible_recoveries(record: Mapping[str, Any], flips: Sequence[Flip], summary: Sequence[Entry]) -> list[Flip]:
    """The returns to neutral whose triggers decide a conversation's outcome. `summary` is made without flips."""
    valences, turns = stored_valences(record), _by_speaker(record["turns"])
    upset = [turns[name_key(entry["speaker"])] for entry in judged(summary) if entry["outcome"] == "upset"]
    later = [turn for own in upset for turn in _after_last_unpleasant(own, valences)]
    neutral = {turn["index"] for turn in later if _valence(turn, valences) == NEUTRAL}
    return [flip for flip in flips if flip["index"] in neutral]


def judged(summary: Sequence[Entry]) -> list[Entry]:
    """Those whose feelings decide a conversation's outcome and rank, worst first: all but staff, or else everyone."""
    return sorted([entry for entry in summary if not entry["staff"]] or summary, key=rank)


def rank(entry: Mapping[str, Any]) -> tuple[float, int]:
    """Sorts the worst first."""
    return -entry["concern"], OUTCOMES.index(entry["outcome"])


def fades(flip: Flip, valences: Mapping[str, str]) -> bool:
    """Whether a flip is a return to neutral for no reason: the feeling is no longer shown, but may last."""
    return valence_of(flip["label"], valences) == NEUTRAL and not flip["triggers"]


def _by_speaker(turns: Sequence[Turn]) -> dict[str, list[Turn]]:
    groups: dict[str, list[Turn]] = {}
    for turn in turns:
        if turn["speaker"] or has_words(turn):
            groups.setdefault(name_key(turn["speaker"]), []).append(turn)
    return groups


def _valence(turn: Turn, valences: Mapping[str, str]) -> str | None:
    return valence_of(turn["label"], valences) if has_words(turn) else None


def _after_last_unpleasant(turns: Sequence[Turn], valences: Mapping[str, str]) -> Sequence[Turn]:
    places = [place for place, turn in enumerate(turns) if _valence(turn, valences) == UNPLEASANT]
    return turns[places[-1] + 1 :] if places else turns


def _outcome(turns: Sequence[Turn], valences: Mapping[str, str], triggers: Mapping[int, Any]) -> str:
    later = _after_last_unpleasant(turns, valences)
    pleased = any(_valence(turn, valences) == PLEASANT for turn in later)
    if len(later) == len(turns):
        return "pleased" if pleased else "calm"
    calmed = any(_valence(turn, valences) == NEUTRAL and triggers.get(turn["index"]) for turn in later)
    return "recovered" if pleased or calmed else "upset"


def _weight(turn: Turn) -> float:
    return score_of(turn) * (1.0 if label_key(turn["label"]) in HOSTILE_WORDS else _MILDER)


def _concern(outcome: str, weight: float) -> float:
    """Over a half while the feeling lasts, and under it once it has passed. Each unpleasant turn adds less."""
    return round(0.5 * (outcome == "upset") + 0.5 * weight / (weight + 1), 4)


def _peak(weights: Sequence[tuple[Turn, float]], triggers: Mapping[int, Any]) -> Peak | None:
    if not weights:
        return None
    most = max(weight for _, weight in weights)
    turn = next(turn for turn, weight in reversed(weights) if weight >= most - _NEAR_TIE)
    return {"index": turn["index"], "label": turn["label"], "triggers": triggers.get(turn["index"])}
