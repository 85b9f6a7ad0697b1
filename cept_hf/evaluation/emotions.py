"""The report on an emotion model: scores, their intervals, each class and the confusions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.conversation import Conversation, InputError
from ..core.labels import IGNORED, label_ids
from .metrics import (
    Array,
    bootstrap_interval,
    calibration_error,
    class_f1,
    confusion_matrix,
    confusion_scores,
    headline_scores,
)


@dataclass(frozen=True)
class Evaluation:
    labels: Sequence[str]
    probabilities: Array  # [labelled turns, labels]
    references: Array
    dialogues: Array  # the number of each turn's dialogue

    def scores(self) -> dict[str, float]:
        return headline_scores(self.probabilities.argmax(1), self.references, self.labels)

    def report(self, metric: str = "weighted_f1") -> dict[str, Any]:
        size, predictions = len(self.labels), self.probabilities.argmax(1)
        by_dialogue = np.zeros((self.dialogues.max() + 1, size, size), dtype=int)
        np.add.at(by_dialogue, (self.dialogues, self.references, predictions), 1)
        confusion = by_dialogue.sum(0)
        majority = confusion_matrix(np.full_like(predictions, confusion.sum(1).argmax()), self.references, size)
        return {
            "metric": metric,
            "scores": confusion_scores(confusion, self.labels),
            "interval": bootstrap_interval(by_dialogue, lambda counts: confusion_scores(counts, self.labels)[metric]),
            "calibration_error": calibration_error(self.probabilities.max(1), predictions == self.references),
            "class_f1": dict(zip(self.labels, class_f1(confusion).tolist())),
            "majority_scores": confusion_scores(majority, self.labels),
            "majority_class_f1": dict(zip(self.labels, class_f1(majority).tolist())),
            "confusion": confusion.tolist(),
        }


def known_label_ids(conversations: Sequence[Conversation], labels: Sequence[str]) -> tuple[Array, Array]:
    """For every turn, its label's index (or IGNORED) and the number of its dialogue."""
    ids = []
    for conversation in conversations:
        try:
            ids.append(label_ids(conversation["turns"], labels))
        except InputError as error:
            raise InputError(f"conversation {conversation['id']}: {error}") from None
    if all(label == IGNORED for own in ids for label in own):
        raise InputError("no turn has a known emotion. --emotion-column names their column.")
    return np.concatenate(ids), np.repeat(np.arange(len(ids)), [len(own) for own in ids])


def evaluate_pipeline(pipeline: Any, conversations: Sequence[Conversation]) -> Evaluation:
    labels = pipeline.labels
    references, dialogues = known_label_ids(conversations, labels)
    turns = [turn for record in pipeline(conversations, top_k=None) for turn in record["turns"]]
    probabilities = np.array([[turn["scores"][label] for label in labels] for turn in turns])
    known = references != IGNORED
    return Evaluation(labels, probabilities[known], references[known], dialogues[known])
