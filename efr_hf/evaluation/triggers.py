"""The report on a trigger model, given the flips and their emotions."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cept_hf.core.conversation import name_key
from cept_hf.core.records import Fields, TriggerFields
from cept_hf.evaluation.metrics import Array, bootstrap_interval

from ..corpora.instances import Instance
from ..modeling_efr import EfrForTriggers
from ..outcomes.staff import find_staff
from ..reasoning.consistency import SelfConsistency
from ..reasoning.decoding import run_jobs
from ..reasoning.dialogue import Calibration
from ..reasoning.prompts import Prompter
from ..reasoning.questions import paper_questions
from ..reasoning.sampling import greedy, vote
from .metrics import (
    confusion_f1,
    first_turn_rule,
    previous_turn_and_flip_rule,
    previous_turn_rule,
    trigger_confusion,
    trigger_scores,
)

Predictions = Sequence[Collection[int]]


class Part(NamedTuple):
    """A part of the data that is scored by itself: some flips, and the turns from some distance back."""

    has: Callable[[Instance], bool]
    min_distance: int = 0


PARTS = {
    "to_an_emotion": Part(lambda instance: instance.is_flip and not instance.is_neutral),
    "feelings_that_are_no_flips": Part(lambda instance: not instance.is_flip and not instance.is_neutral),
    "unpleasant_after_the_first_turn": Part(
        lambda instance: instance.is_unpleasant and instance.previous_index is not None
    ),
    "to_neutral": Part(lambda instance: instance.is_neutral),
    "earlier_turns_only": Part(lambda instance: True, min_distance=1),
    "two_or_more_turns_back": Part(lambda instance: True, min_distance=2),
}
_BLAME_SCORES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9)
_SCORE_BANDS = ((0.0, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 1.0))


def predict_triggers(
    model: EfrForTriggers,
    prompter: Prompter,
    instances: Sequence[Instance],
    method: SelfConsistency | int,
    seed: int = 0,
    blank_text: bool = False,
) -> list[TriggerFields]:
    """Each instance's triggers. `method` is a way to vote, or one greedy prompt variant."""
    questions = prompter.questions([instance.place for instance in instances])
    if blank_text:
        questions = [replace(q, candidates=tuple(replace(turn, text="") for turn in q.candidates)) for q in questions]
    if isinstance(method, int):
        job = functools.partial(greedy, variant=method, calibration=Calibration.of(model.config))
    else:
        job = functools.partial(vote, rule=method, seed=seed)
    return run_jobs(model, [prompter.ask(question) for question in questions], job)


def named_turns(results: Sequence[TriggerFields]) -> Predictions:
    return [{trigger["index"] for trigger in result["triggers"]} for result in results]


def trigger_report(instances: Sequence[Instance], results: Sequence[TriggerFields], earlier: Predictions) -> Fields:
    """The model beside the rules, on all marked turns and on each of `PARTS` that has a trigger."""
    systems = {
        "model": named_turns(results),
        "previous_turn_rule": previous_turn_rule(instances),
        "previous_turn_and_flip_rule": previous_turn_and_flip_rule(instances),
        "first_turn_rule": first_turn_rule(instances),
    }
    parts = {}
    for name, part in PARTS.items():
        within = {system: _within(part, instances, predictions) for system, predictions in systems.items()}
        if any(instance.triggers for instance in within["model"][0]):
            parts[name] = {system: _scores(*pair) for system, pair in within.items()}
    return {
        **{system: _scores(instances, predictions) for system, predictions in systems.items()},
        "parts": parts,
        "blame": _blame(instances, results),
        "by_score": _by_score(instances, results),
        "by_flip": _by_flip(instances, systems["model"]),
        "error_changes": _error_changes(instances, systems["model"], earlier),
        "mean_samples": float(np.mean([result["num_samples"] for result in results])),
    }


def _within(part: Part, instances: Sequence[Instance], predictions: Predictions) -> tuple[list[Instance], Predictions]:
    """Each instance ends where the part's turns do."""
    kept, named = [], []
    for instance, predicted in zip(instances, predictions, strict=True):
        last = instance.index - part.min_distance
        if part.has(instance) and last >= 0:
            kept.append(replace(instance, index=last, triggers=frozenset(x for x in instance.triggers if x <= last)))
            named.append({turn for turn in predicted if turn <= last})
    return kept, named


def _blame(instances: Sequence[Instance], results: Sequence[TriggerFields]) -> list[dict[str, float]]:
    """Triggers in staff's turns, of others' unpleasant turns. From each score up: how many are right, and found."""
    named, true = [], 0
    for instance, result in zip(instances, results):
        staff = find_staff(instance.turns)
        by_staff = {index for index, turn in enumerate(instance.turns) if name_key(turn["speaker"]) in staff}
        if instance.is_unpleasant and instance.index not in by_staff:
            true += len(instance.triggers & by_staff)
            named += [
                (x["score"], x["index"] in instance.triggers) for x in result["triggers"] if x["index"] in by_staff
            ]
    rows = []
    for lowest in _BLAME_SCORES if named or true else ():
        verdicts = [right for score, right in named if score >= lowest]
        rows.append({"from": lowest, "named": len(verdicts), "right": sum(verdicts), "true": true})
    return rows


def _by_score(instances: Sequence[Instance], results: Sequence[TriggerFields]) -> list[dict[str, float]]:
    """Are scores probabilities? For each band of them, how often a trigger that was named is right."""
    shown = [
        (trigger["score"], trigger["index"] in instance.triggers)
        for instance, result in zip(instances, results)
        for trigger in result["triggers"]
    ]
    rows = []
    for low, high in _SCORE_BANDS:
        if band := [(score, right) for score, right in shown if low < score <= high]:
            score, right = np.mean(band, axis=0).tolist()
            rows.append({"from": low, "to": high, "triggers": len(band), "mean_score": score, "right": right})
    return rows


def _scores(instances: Sequence[Instance], predictions: Predictions) -> Fields:
    """With the confusion matrix of the paper's Table 4."""
    by_dialogue: dict[Hashable, Array] = {}
    for instance, predicted in zip(instances, predictions, strict=True):
        by_dialogue[instance.dialogue] = by_dialogue.get(instance.dialogue, 0) + trigger_confusion(instance, predicted)
    counts = np.array(list(by_dialogue.values()))
    interval = bootstrap_interval(counts, confusion_f1)
    return {**trigger_scores(counts.sum(0)), "interval": interval, "confusion": counts.sum(0).tolist()}


def _by_flip(instances: Sequence[Instance], predictions: Predictions) -> list[Fields]:
    """Table 5: how often each kind of flip occurs, and how often all of its triggers are right."""
    flips, right = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    questions = paper_questions([instance.place for instance in instances], window_turns=1)
    for instance, question, predicted in zip(instances, questions, predictions):
        kind = (question.previous_label, question.flip.label)
        flips[kind] += 1
        right[kind] += instance.triggers == set(predicted)
    return [{"from": old, "to": new, "flips": flips[old, new], "right": right[old, new]} for old, new in sorted(flips)]


def _error_changes(instances: Sequence[Instance], now: Predictions, earlier: Predictions) -> Fields:
    """A column of Table 6: each kind of error, and how many an earlier system had that are gone, or had not."""

    def errors(predictions: Predictions) -> list[set[tuple[int, int]]]:
        true = {(number, turn) for number, instance in enumerate(instances) for turn in instance.triggers}
        said = {(number, turn) for number, predicted in enumerate(predictions) for turn in predicted}
        return [said - true, true - said]

    return {
        kind: {"errors": len(new), "removed": len(old - new), "introduced": len(new - old)}
        for kind, new, old in zip(("false_positives", "false_negatives"), errors(now), errors(earlier))
    }
