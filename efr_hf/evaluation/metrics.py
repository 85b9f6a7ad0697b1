"""Trigger scores as EDiReF defines them: F1 of the class "trigger", pooled over all turns."""

from collections.abc import Collection, Sequence

import datasets
import evaluate
import numpy as np

from cept_hf.core.conversation import name_key
from cept_hf.evaluation.metrics import Array, class_f1, confusion_matrix

from ..corpora.instances import Instance


def trigger_confusion(instance: Instance, predicted: Collection[int]) -> Array:
    """[[true negatives, false positives], [false negatives, true positives]] over the turns up to the flip."""
    hits = len(instance.triggers.intersection(predicted))
    false, missed = len(predicted) - hits, len(instance.triggers) - hits
    return np.array([[instance.index + 1 - hits - false - missed, false], [missed, hits]])


def confusion_f1(confusion: Array) -> float:
    return float(class_f1(confusion)[1])


def trigger_f1(instances: Sequence[Instance], predictions: Sequence[Collection[int]]) -> float:
    return confusion_f1(np.sum([trigger_confusion(*pair) for pair in zip(instances, predictions, strict=True)], 0))


def previous_turn_rule(instances: Sequence[Instance]) -> list[set[int]]:
    """The baseline to beat: the turn before the flip is its one trigger."""
    return [{instance.index - 1} if instance.index else set() for instance in instances]


def previous_turn_and_flip_rule(instances: Sequence[Instance]) -> list[set[int]]:
    """The other baseline: the turn before the flip, and the flip itself."""
    return [{*before, instance.index} for instance, before in zip(instances, previous_turn_rule(instances))]


def first_turn_rule(instances: Sequence[Instance]) -> list[set[int]]:
    """The baseline for support: the speaker's first turn, in which they told their grievance."""
    firsts = []
    for instance in instances:
        speaker = name_key(instance.turns[instance.index]["speaker"])
        firsts.append({next(n for n, turn in enumerate(instance.turns) if name_key(turn["speaker"]) == speaker)})
    return firsts


def trigger_scores(confusion: Array) -> dict[str, float]:
    return {
        "f1": confusion_f1(confusion),
        "precision": float(confusion[1, 1] / max(confusion[:, 1].sum(), 1)),
        "recall": float(confusion[1, 1] / max(confusion[1].sum(), 1)),
        "non_trigger_f1": float(class_f1(confusion)[0]),
        "accuracy": float(confusion.trace() / confusion.sum()),
    }


class TriggerMetric(evaluate.Metric):
    """The trigger scores as an `evaluate` module, which needs no network. Each turn is a 0 or a 1.

    Example:
        >>> TriggerMetric().compute(predictions=[1, 1, 0], references=[0, 1, 0])["precision"]
        0.5
    """

    def _info(self) -> evaluate.MetricInfo:
        marks = datasets.Value("int32")
        return evaluate.MetricInfo(
            description="F1, precision and recall of emotion flip triggers.",
            citation="",
            features=datasets.Features({"predictions": marks, "references": marks}),
        )

    def _compute(self, predictions: list[int], references: list[int]) -> dict[str, float]:
        return trigger_scores(confusion_matrix(predictions, references, 2))
