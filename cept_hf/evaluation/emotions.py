"""The report on an emotion model: scores, their intervals, each class and the confusions."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import numpy as np

from ..configuration_cept import CeptConfig
from ..core.conversation import Conversation, InputError
from ..core.labels import DISSATISFIED, EMOTION, IGNORED, NO_ANSWER, further_label, label_ids, scores_key
from ..core.records import Fields, Record
from ..core.valence import UNPLEASANT, checkpoint_valences, valence_of
from ..pipeline_cept import ConversationEmotionPipeline
from .comparison import Change
from .metrics import (
    Array,
    bootstrap_interval,
    calibration_error,
    class_f1,
    confusion_matrix,
    confusion_scores,
    headline_scores,
    roc_auc,
)

logger = logging.getLogger(__name__)

_DISSATISFACTION = ("anger", "disgust", "sadness")


class Report(TypedDict):
    metric: str
    scores: dict[str, float]
    interval: tuple[float, float]  # of the metric
    calibration_error: float
    worst_share_error: float  # the most by which a label's predicted share of the turns is off
    class_f1: dict[str, float]
    majority_scores: dict[str, float]
    majority_class_f1: dict[str, float]
    confusion: list[list[int]]
    further_sets: NotRequired[dict[str, "Report"]]
    changes: NotRequired[dict[str, Change]]  # for each set, against the model that training started from


@dataclass(frozen=True)
class Evaluation:
    labels: Sequence[str]
    probabilities: Array  # [labelled turns, labels]
    references: Array
    dialogues: Array  # the number of each turn's dialogue

    def scores(self) -> dict[str, float]:
        return headline_scores(self.probabilities.argmax(1), self.references, self.labels)

    def report(self, metric: str = "weighted_f1") -> Report:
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
            "worst_share_error": float(np.abs(confusion.sum(0) - confusion.sum(1)).max() / confusion.sum()),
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
    if all(label == IGNORED for labelled in ids for label in labelled):
        raise InputError("no turn has a known emotion. --emotion-column names their column.")
    return np.concatenate(ids), np.repeat(np.arange(len(ids)), list(map(len, ids)))


def evaluate_pipeline(pipeline: ConversationEmotionPipeline, conversations: Sequence[Conversation]) -> Evaluation:
    """The emotions alone."""
    return evaluate_records(pipeline.config, conversations, pipeline(conversations, top_k=None))[EMOTION]


def evaluate_records(
    config: CeptConfig, conversations: Sequence[Conversation], records: Sequence[Record]
) -> dict[str, Evaluation]:
    """For `emotion`, and each further set that the conversations have labels of. `records` have all scores."""
    known, dialogues = known_ids_by_set(conversations, config)
    predicted: list[Fields] = [turn for record in records for turn in record["turns"]]
    evaluations = {}
    for name, labels in config.label_sets.items():
        key = scores_key(name)
        if rows := [row for row in np.flatnonzero(known[name] != IGNORED) if key in predicted[row]]:
            probabilities = np.array([[predicted[row][key][label] for label in labels] for row in rows])
            evaluations[name] = Evaluation(labels, probabilities, known[name][rows], dialogues[rows])
    return evaluations


def known_ids_by_set(conversations: Sequence[Conversation], config: CeptConfig) -> tuple[dict[str, Array], Array]:
    """As `known_label_ids`, for `emotion` and each further set."""
    references, dialogues = known_label_ids(conversations, config.labels)
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    further = {name: _further_ids(turns, name, config) for name in config.further_labels}
    return {EMOTION: references, **further}, dialogues


def _further_ids(turns: Sequence[Fields], set_name: str, config: CeptConfig) -> Array:
    """A reason is scored where records would give it, if the emotion were right: on unpleasant turns."""
    labels, valences = config.further_labels[set_name], checkpoint_valences(config)
    named = [further_label(turn, set_name) for turn in turns]
    if (config.further_sets or {})[set_name]["unpleasant_only"]:
        is_unpleasant = [valence_of(turn.get("emotion"), valences) == UNPLEASANT for turn in turns]
        named = [label if unpleasant else None for label, unpleasant in zip(named, is_unpleasant)]
    if unknown := [label for label in named if label and label not in labels]:
        logger.warning(
            "%d turns have a %s that the model lacks, such as %r, which is not scored.",
            len(unknown),
            set_name,
            unknown[0],
        )
    return np.array([labels.index(label) if label in labels else IGNORED for label in named])


def further_metric(labels: Sequence[str]) -> str:
    """A set that is mostly `none` is scored without it."""
    return "micro_f1_without_neutral" if NO_ANSWER in labels else "accuracy"


def full_report(evaluations: Mapping[str, Evaluation], metric: str) -> Report:
    """The emotions' report, which holds those of the further sets."""
    report = evaluations[EMOTION].report(metric)
    for name, evaluation in evaluations.items():
        if name != EMOTION:
            report.setdefault("further_sets", {})[name] = evaluation.report(further_metric(evaluation.labels))
    return report


def ranking_report(conversations: Sequence[Conversation], records: Sequence[Record]) -> dict[str, float]:
    """The ROC AUC with which anger, disgust and sadness together rank the dissatisfied turns, and its interval."""
    scores, dissatisfied, dialogues = [], [], []
    for number, (conversation, record) in enumerate(zip(conversations, records)):
        for known, predicted in zip(conversation["turns"], record["turns"]):
            if known["emotion"]:
                scores.append(sum(predicted["scores"].get(label, 0) for label in (*_DISSATISFACTION, DISSATISFIED)))
                dissatisfied.append(known["emotion"] == DISSATISFIED)
                dialogues.append(number)

    def resampled(repeats: Array) -> float:
        return roc_auc(np.repeat(scores, repeats[dialogues]), np.repeat(dissatisfied, repeats[dialogues]))

    low, high = bootstrap_interval(np.eye(len(records), dtype=int), resampled)
    return {"roc_auc": resampled(np.ones(len(records), dtype=int)), "low": low, "high": high, "turns": len(scores)}
