"""How often whole results agree with someone's judgement: outcomes, emotions, reasons, signals and blame."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

import numpy as np

from cept_hf.core.conversation import Conversation, InputError, has_words, name_key
from cept_hf.core.intervals import wilson_interval
from cept_hf.core.labels import NO_ANSWER, further_label, label_key
from cept_hf.core.records import Entry, Fields, Record
from cept_hf.core.valence import MIXED, NEUTRAL, PLEASANT, valence_of
from cept_hf.evaluation.metrics import Array, bootstrap_interval

from ..corpora.instances import is_marked, marked_triggers
from ..outcomes.summary import OUTCOMES, UNCLEAR, judged, summary_of

Count = tuple[str, int, int]  # a measure, its hits, and its cases

MEASURES = {
    "outcome": "Outcome right",
    "upset_f1": "F1 of upset",
    "recovered_f1": "F1 of recovered",
    "emotion": "Emotion right, of all turns",
    "emotion_f1": "Emotions, micro F1 without neutral",
    "reason": "Reason right, of turns given one",
    "summary_reason": "Conversation's reason right, unless unclear",
    "summary_reason_given": "Conversation's reason not unclear",
    "signal_f1": "Signals, micro F1",
    "blame": "caused_by right",
    "blame_found": "caused_by found, of the true ones",
    "staff_trigger": "Peak's trigger in staff's turn right",
    "staff_trigger_found": "Those found, of the true ones",
}


class Measure(TypedDict):
    value: float
    interval: tuple[float, float]
    cases: int


class UpsetShare(TypedDict):
    known: float
    predicted: float
    difference_interval: tuple[float, float]
    verdict: Literal["over-counted", "under-counted", "no clear difference"]


class OutcomeReport(TypedDict):
    conversations: int
    measures: dict[str, Measure]
    confusion: list[list[int]]  # known outcomes by predicted ones, in the order of OUTCOMES
    upset_share: UpsetShare | None


def outcome_report(conversations: Sequence[Conversation], records: Sequence[Record]) -> OutcomeReport:
    """Compare each conversation's known labels with its record. Intervals are 95%, over conversations."""
    counts = {name: np.zeros((len(records), 2), dtype=int) for name in MEASURES}
    outcomes = []
    for number, (conversation, record) in enumerate(zip(conversations, records, strict=True)):
        if not (speakers := judged(summary_of(record))):
            continue
        if known := known_outcome(conversation):
            outcomes.append((known, speakers[0]["outcome"]))
        for name, hits, cases in _counts(conversation, record, speakers[0]):
            counts[name][number] += (hits, cases)
    pairs = Counter(outcomes)
    return OutcomeReport(
        conversations=len(records),
        measures={name: _measure(rows) for name, rows in counts.items() if rows[:, 1].any()},
        confusion=[[pairs[known, predicted] for predicted in OUTCOMES] for known in OUTCOMES],
        upset_share=_upset_share(np.array(outcomes) == "upset") if outcomes else None,
    )


def known_outcome(conversation: Fields) -> str | None:
    """The conversation's `outcome` or, from a table, the one that its rows give."""
    named = {further_label(holder, "outcome") for holder in (conversation, *conversation["turns"])} - {None}
    if len(named) > 1 or not named <= {*OUTCOMES}:
        raise InputError(
            f"conversation {conversation['id']} has the outcome {' and '.join(sorted(map(str, named)))}. "
            f"Give it one of: {', '.join(OUTCOMES)}."
        )
    return named.pop() if named else None


def _counts(conversation: Conversation, record: Record, worst: Entry) -> Iterator[Count]:
    if outcome := known_outcome(conversation):
        yield "outcome", outcome == worst["outcome"], 1
        yield _f1_count("upset_f1", outcome == "upset" or None, worst["outcome"] == "upset" or None)
        yield _f1_count("recovered_f1", outcome == "recovered" or None, worst["outcome"] == "recovered" or None)
    for known, predicted in zip(conversation["turns"], record["turns"], strict=True):
        if has_words(known):
            yield from _turn_counts(known, predicted)
    spoken = [turn for turn in conversation["turns"] if name_key(turn["speaker"]) == name_key(worst["speaker"])]
    reasons = Counter(reason for turn in spoken if (reason := _known_reason(turn)))
    if reasons and worst["reason"]:
        yield "summary_reason_given", worst["reason"] != UNCLEAR, 1
        if worst["reason"] != UNCLEAR:
            yield "summary_reason", reasons[worst["reason"]] == max(reasons.values()), 1
    yield from _blame_counts(conversation, record, worst)


def _is_untroubled(turn: Fields) -> bool:
    return bool(turn.get("emotion")) and valence_of(turn["emotion"], {}) in (NEUTRAL, PLEASANT, MIXED)


def _known_reason(turn: Fields) -> str | None:
    """Whoever corrects a false alarm in a sheet may leave its reason and its triggers standing."""
    return None if _is_untroubled(turn) else further_label(turn, "reason")


def _turn_counts(known: Fields, predicted: Fields) -> Iterator[Count]:
    if known.get("emotion"):
        true, said = label_key(known["emotion"]), label_key(predicted["label"])
        yield "emotion", true == said, 1
        yield _f1_count("emotion_f1", None if true == "neutral" else true, None if said == "neutral" else said)
    if (reason := _known_reason(known)) and predicted.get("reason_label"):
        yield "reason", reason == predicted["reason_label"], 1
    if (signal := further_label(known, "signal")) and "signal_label" in predicted:
        yield _f1_count("signal_f1", None if signal == NO_ANSWER else signal, predicted["signal_label"] or None)


def _blame_counts(conversation: Conversation, record: Record, worst: Entry) -> Iterator[Count]:
    """Of the peak that was predicted. If its turn is not unpleasant after all, whoever is blamed is blamed wrongly."""
    peak, turns = worst["peak"], conversation["turns"]
    if not peak or peak["triggers"] is None:
        return
    turn = turns[peak["index"]]
    if not is_marked(turn) and not _is_untroubled(turn):
        return
    true = frozenset() if _is_untroubled(turn) else marked_triggers(turn, peak["index"])
    causers = {name_key(turns[index]["speaker"]) for index in true} - {name_key(worst["speaker"])}
    is_right = worst["caused_by"] is not None and name_key(worst["caused_by"]) in causers
    yield "blame", is_right, worst["caused_by"] is not None
    yield "blame_found", is_right, bool(causers)
    staff = {name_key(entry["speaker"]) for entry in summary_of(record) if entry["staff"]}
    named = {x["index"] for x in peak["triggers"] if name_key(turns[x["index"]]["speaker"]) in staff}
    yield "staff_trigger", bool(named & true), bool(named)
    yield "staff_trigger_found", bool(named & true), bool(causers & staff)


def _f1_count(measure: str, true: object, said: object) -> Count:
    """F1 is twice the hits, over all that is true and all that is said. None is the negative class."""
    return measure, 2 if true is not None and true == said else 0, (true is not None) + (said is not None)


def _measure(counts: Array) -> Measure:
    """Resampling would call ten right answers in ten certain, so the interval is never narrower than Wilson's."""
    counts = counts[counts[:, 1] > 0]
    hits, cases = counts.sum(0).tolist()
    low, high = bootstrap_interval(counts, lambda total: total[0] / total[1])
    least_low, least_high = wilson_interval(hits, cases)
    return Measure(value=hits / cases, interval=(min(low, least_low), max(high, least_high)), cases=cases)


def _upset_share(is_upset: Array) -> UpsetShare:
    """`is_upset` has a row a conversation: by the known outcome, and by the predicted one."""
    known, predicted = is_upset.mean(0).tolist()
    differences = np.diff(is_upset.astype(int))[:, 0].tolist()
    over, under, count = differences.count(1), differences.count(-1), len(differences) + 2
    # Bonett and Price's interval (2012) for paired shares, which holds for a handful of conversations too.
    centre = (over - under) / count
    spread = 1.96 * math.sqrt(((over + under + 2) / count - centre**2) / count)
    low, high = max(float(centre - spread), -1.0), min(float(centre + spread), 1.0)
    share = UpsetShare(known=known, predicted=predicted, difference_interval=(low, high), verdict="no clear difference")
    if low > 0 or high < 0:
        share["verdict"] = "over-counted" if low > 0 else "under-counted"
    return share
