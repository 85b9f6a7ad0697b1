"""Who was upset, why, and whether it was put right. A feeling lasts until something shows that it has passed."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import cast, get_args

from cept_hf.core.conversation import has_words, name_key
from cept_hf.core.labels import label_key
from cept_hf.core.records import Entry, Fields, Flip, Outcome, Peak, Record, Trigger, TurnRecord, Valence, has_summary
from cept_hf.core.valence import HOSTILE_WORDS, NEUTRAL, PLEASANT, UNPLEASANT, stored_valences, valence_of

from ..configuration_efr import EfrConfig
from ..flips import score_of
from .staff import find_staff

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)  # worst first
UNCLEAR = "unclear"
THREATS = ("legal", "leaving")

_MILDER = 0.75  # what worry or sadness weighs, where anger weighs 1
_MOST_MILD_WEIGHT = 3.0  # so that no amount of worry outweighs a threat
_SIGNAL_WEIGHTS = {"legal": 4.0, "leaving": 4.0, "escalation": 1.0}
_NEAR_TIE = 0.05  # of turns this close in weight, the latest is the peak: a feeling that is repeated has grown
_SURE_REASON = 0.6


def summarise(record: Record, staff: Collection[str] | None = None) -> list[Entry]:
    """An entry for each speaker of a whole record, in order of appearance. It needs no model.

    Args:
        record: labelled `turns`, and `flips` if they were looked for.
        staff: the `name_key` of each of the staff, if `find_staff` is not to tell.
    """
    valences, staff_keys = stored_valences(record), find_staff(record["turns"]) if staff is None else staff
    triggers = {flip["index"]: flip["triggers"] for flip in record.get("flips", ())}
    spoken = [turn for turn in record["turns"] if has_words(turn)]
    answered_at = _first_answers(spoken)
    by_speaker: dict[str, list[TurnRecord]] = {name_key(t["speaker"]): [] for t in record["turns"] if t["speaker"]}
    for turn in spoken:
        by_speaker.setdefault(name_key(turn["speaker"]), []).append(turn)
    names = {name_key(turn["speaker"]): turn["speaker"] for turn in reversed(record["turns"])}
    summary = []
    for speaker, turns in by_speaker.items():
        is_staff = speaker in staff_keys
        signals = {} if is_staff else {t["index"]: signal for t in turns if (signal := t.get("signal_label"))}
        unpleasant = [turn for turn in turns if valence_of(turn["label"], valences) == UNPLEASANT]
        threats = [turn for turn in turns if signals.get(turn["index"]) in THREATS]
        outcome = _outcome(turns, unpleasant + threats, signals, valences)
        entry = Entry(
            speaker=names[speaker],
            staff=is_staff,
            outcome=outcome,
            concern=_concern(outcome, unpleasant, set(signals.values())),
            peak=_peak(unpleasant or threats, triggers),
            reason=_reason(unpleasant) or (UNCLEAR if threats else None),
            signals=list(dict.fromkeys(signals.values())),
            arrived_upset=any(turn["index"] < answered_at[speaker] for turn in unpleasant + threats),
            caused_by=None,
        )
        entry["caused_by"] = blamed(entry, record["turns"])
        summary.append(entry)
    return summary


def blamed(entry: Entry, turns: Sequence[Fields], threshold: float = EfrConfig.blame_threshold) -> str | None:
    """Who else spoke the peak's likeliest trigger, if its score reaches `threshold`. `turns` may lack the start."""
    if not (triggers := entry["peak"] and entry["peak"]["triggers"]):
        return None
    likeliest = max(triggers, key=lambda trigger: trigger["score"])
    place = likeliest["index"] - (turns[-1]["index"] + 1 - len(turns))
    if place < 0 or likeliest["score"] < threshold or name_key(turns[place]["speaker"]) == name_key(entry["speaker"]):
        return None
    return turns[place]["speaker"]


def summary_of(record: Record) -> list[Entry]:
    """A record's summary. Whatever it was saved without is worked out now."""
    stored = record["summary"] if has_summary(record) else []
    if stored and all(entry.keys() >= Entry.__annotations__.keys() for entry in stored):
        return stored
    by_speaker = {name_key(entry["speaker"]): entry for entry in stored}
    return [entry | by_speaker.get(name_key(entry["speaker"]), entry) for entry in with_summary(record)["summary"]]


def earlier_sides(record: Fields) -> dict[str, bool]:
    """Whether each speaker is staff by the record's summary, if it has one."""
    return {name_key(entry["speaker"]): entry["staff"] for entry in record["summary"]} if has_summary(record) else {}


def with_summary(record: Record, staff: Collection[str] | None = None) -> Record:
    """`record` with a new summary. An earlier one lends its peaks' triggers and, unless `staff` is given, its staff."""
    earlier = record["summary"] if has_summary(record) else []
    summary = summarise(record, find_staff(record["turns"], earlier=earlier_sides(record)) if staff is None else staff)
    explained = {
        entry["peak"]["index"]: entry for entry in earlier if entry["peak"] and entry["peak"]["triggers"] is not None
    }
    for entry in summary:
        if entry["peak"] and (same := explained.get(entry["peak"]["index"])) and same["peak"]:
            entry["peak"]["triggers"] = same["peak"]["triggers"]
            entry["caused_by"] = same["caused_by"] if "caused_by" in same else blamed(entry, record["turns"])
    users_own = {"input_summary": record["summary"]} if record.get("summary") and not earlier else {}
    return cast(Record, {**record, **users_own, "summary": summary})


def peaks(summary: Sequence[Entry]) -> list[Peak]:
    return [entry["peak"] for entry in summary if entry["peak"]]


def judged(summary: Sequence[Entry]) -> list[Entry]:
    """Those whose feelings decide a conversation's outcome and rank, worst first: all but staff, or else everyone."""
    return sorted([entry for entry in summary if not entry["staff"]] or summary, key=rank)


def rank(entry: Fields) -> tuple[float, int]:
    """Sorts the worst first."""
    return -entry["concern"], OUTCOMES.index(entry["outcome"])


def fades(flip: Flip, valences: Mapping[str, Valence]) -> bool:
    """Whether a flip is a return to neutral for no reason: the feeling is no longer shown, but may last."""
    return valence_of(flip["label"], valences) == NEUTRAL and not flip["triggers"]


def _first_answers(turns: Sequence[TurnRecord]) -> dict[str, float]:
    """For each speaker, the index at which someone else first speaks after them."""
    answers: dict[str, float] = defaultdict(lambda: float("inf"))
    for turn, following in zip(turns, turns[1:]):
        if (speaker := name_key(turn["speaker"])) != name_key(following["speaker"]):
            answers.setdefault(speaker, following["index"])
    return answers


def _outcome(
    turns: Sequence[TurnRecord],
    setbacks: Sequence[TurnRecord],
    signals: Mapping[int, str],
    valences: Mapping[str, Valence],
) -> Outcome:
    last_setback = max((turn["index"] for turn in setbacks), default=-1)
    later = [turn for turn in turns if turn["index"] > last_setback]
    is_pleased = any(valence_of(turn["label"], valences) == PLEASANT for turn in later)
    if not setbacks:
        return "pleased" if is_pleased else "calm"
    is_resolved = any(signals.get(turn["index"]) == "resolved" for turn in later)
    return "recovered" if is_pleased or is_resolved else "upset"


def _is_hostile(turn: TurnRecord) -> bool:
    return label_key(turn["label"]) in HOSTILE_WORDS


def _weight(turn: TurnRecord) -> float:
    return score_of(turn) * (1.0 if _is_hostile(turn) else _MILDER)


def _concern(outcome: Outcome, unpleasant: Sequence[TurnRecord], signals: set[str]) -> float:
    """Over a half while the feeling lasts, and under it once it has passed. Each unpleasant turn adds less."""
    hostile = sum(_weight(turn) for turn in unpleasant if _is_hostile(turn))
    mild = sum(_weight(turn) for turn in unpleasant if not _is_hostile(turn))
    weight = hostile + min(mild, _MOST_MILD_WEIGHT) + sum(_SIGNAL_WEIGHTS.get(signal, 0) for signal in signals)
    lasting = 0.5 if outcome == "upset" else 0.0
    return round(lasting + 0.5 * weight / (weight + 1), 4)


def _peak(turns: Sequence[TurnRecord], triggers: Mapping[int, list[Trigger]]) -> Peak | None:
    if not turns:
        return None
    most = max(map(_weight, turns))
    turn = next(turn for turn in reversed(turns) if _weight(turn) >= most - _NEAR_TIE)
    return Peak(index=turn["index"], label=turn["label"], triggers=triggers.get(turn["index"]))


def _reason(unpleasant: Sequence[TurnRecord]) -> str | None:
    """The reason that weighs most, or `unclear` if the model was sure of it in no turn."""
    weights: dict[str, float] = defaultdict(float)
    sure = set()
    for turn in unpleasant:
        if reason := turn.get("reason_label"):
            score = turn.get("reason_score") or 1.0
            weights[reason] += _weight(turn) * score
            if score >= _SURE_REASON:
                sure.add(reason)
    if not weights:
        return None
    heaviest = max(weights, key=weights.__getitem__)
    return heaviest if heaviest in sure else UNCLEAR
