"""The report on a trigger model, given the flips and their emotions."""

import functools
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cept_hf.evaluation.metrics import bootstrap_interval

from ..instances import Instance
from ..modeling_efr import EfrForTriggers
from ..reasoning.consistency import SelfConsistency
from ..reasoning.decoding import run_jobs
from ..reasoning.prompts import Prompter
from ..reasoning.sampling import Sampler, vote
from .metrics import confusion_f1, previous_turn_rule, trigger_confusion, trigger_scores

Predictions = Sequence[Collection[int]]


def predict_triggers(
    model: EfrForTriggers,
    prompter: Prompter,
    instances: Sequence[Instance],
    method: SelfConsistency | int,
    seed: int = 0,
    blank_text: bool = False,
) -> tuple[Predictions, float]:
    """Each instance's triggers and the mean number of samples. `method` is a way to vote, or one greedy variant."""
    questions = [instance.question(model.config.window_turns) for instance in instances]
    if blank_text:
        questions = [replace(q, candidates=tuple(replace(turn, text="") for turn in q.candidates)) for q in questions]
    asked = [prompter.ask(question) for question in questions]
    if isinstance(method, int):
        job = functools.partial(Sampler(model.config.yes_biases, model.config.right_bias).answer, variant=method)
        return [sample.triggers for sample in run_jobs(model, asked, job)], 1.0
    results = run_jobs(model, asked, functools.partial(vote, rule=method, seed=seed))
    found = [{trigger["index"] for trigger in result["triggers"]} for result in results]
    return found, float(np.mean([result["num_samples"] for result in results]))


def trigger_report(instances: Sequence[Instance], predictions: Predictions, earlier: Predictions) -> dict[str, Any]:
    return {
        "model": _scores(instances, predictions),
        "previous_turn_rule": _scores(instances, previous_turn_rule(instances)),
        "by_flip": _by_flip(instances, predictions),
        "error_changes": _error_changes(instances, predictions, earlier),
    }


def _scores(instances: Sequence[Instance], predictions: Predictions) -> dict[str, Any]:
    """With the confusion matrix of the paper's Table 4."""
    by_dialogue: dict[Any, Any] = {}
    for instance, predicted in zip(instances, predictions, strict=True):
        by_dialogue[instance.dialogue] = by_dialogue.get(instance.dialogue, 0) + trigger_confusion(instance, predicted)
    counts = np.array(list(by_dialogue.values()))
    interval = bootstrap_interval(counts, confusion_f1)
    return {**trigger_scores(counts.sum(0)), "interval": interval, "confusion": counts.sum(0).tolist()}


def _by_flip(instances: Sequence[Instance], predictions: Predictions) -> list[dict[str, Any]]:
    """Table 5: how often each kind of flip occurs, and how often all of its triggers are right."""
    flips, right = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for instance, predicted in zip(instances, predictions):
        question = instance.question(1)
        kind = (question.previous_label, question.candidates[0].label)
        flips[kind] += 1
        right[kind] += instance.triggers == set(predicted)
    return [{"from": old, "to": new, "flips": flips[old, new], "right": right[old, new]} for old, new in sorted(flips)]


def _error_changes(instances: Sequence[Instance], now: Predictions, earlier: Predictions) -> dict[str, Any]:
    """A column of Table 6: each kind of error, and how many an earlier system had that are gone, or had not."""

    def errors(predictions: Predictions) -> list[set[tuple[int, int]]]:
        true = {(number, turn) for number, instance in enumerate(instances) for turn in instance.triggers}
        said = {(number, turn) for number, predicted in enumerate(predictions) for turn in predicted}
        return [said - true, true - said]

    return {
        kind: {"errors": len(new), "removed": len(old - new), "introduced": len(new - old)}
        for kind, new, old in zip(("false_positives", "false_negatives"), errors(now), errors(earlier))
    }
