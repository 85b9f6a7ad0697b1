"""Emotion scores, all worked out from a confusion matrix."""

from collections.abc import Callable, Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.labels import NO_ANSWER, label_key

Array = NDArray[Any]


def confusion_matrix(predictions: ArrayLike, references: ArrayLike, size: int) -> Array:
    """Rows are known labels, columns predictions."""
    cells = np.asarray(references, dtype=int) * size + np.asarray(predictions, dtype=int)
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def class_f1(confusion: Array) -> Array:
    return 2 * confusion.diagonal() / np.maximum(confusion.sum(0) + confusion.sum(1), 1)


def confusion_scores(confusion: Array, labels: Sequence[str]) -> dict[str, float]:
    support, f1 = confusion.sum(1), class_f1(confusion)
    mentions = support + confusion.sum(0)
    emotional = np.array([label_key(label) not in ("neutral", NO_ANSWER) for label in labels])
    return {
        "weighted_f1": float(f1 @ support / max(support.sum(), 1)),
        "macro_f1": float(f1.sum() / max((mentions > 0).sum(), 1)),
        "micro_f1_without_neutral": float(2 * (confusion.diagonal() @ emotional) / max(mentions @ emotional, 1)),
        "accuracy": float(confusion.trace() / max(support.sum(), 1)),
    }


def headline_scores(predictions: ArrayLike, references: ArrayLike, labels: Sequence[str]) -> dict[str, float]:
    return confusion_scores(confusion_matrix(predictions, references, len(labels)), labels)


def calibration_error(confidences: Array, correct: Array, bins: int = 10) -> float:
    """Expected calibration error: the gap between score and accuracy, over bins of equal width."""
    bin_of = np.minimum((confidences * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, weights=confidences - correct)).sum() / len(confidences))


def bootstrap_interval(counts: Array, score: Callable[[Array], float], samples: int = 1000) -> tuple[float, float]:
    """The 95% interval of `score(sum of counts)`, resampling dialogues: the first axis of `counts`."""
    random = np.random.default_rng(0)
    scores = [score(counts[random.integers(len(counts), size=len(counts))].sum(0)) for _ in range(samples)]
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(low), float(high)


def roc_auc(scores: Array, is_positive: Array) -> float:
    """How often a positive has a higher score than a negative. A tie counts a half."""
    negatives = np.sort(scores[~is_positive])
    positives = scores[is_positive]
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(below.sum() / 2 / max(len(negatives) * is_positive.sum(), 1))


class EmotionMetric(evaluate.Metric):
    """The emotion scores as an `evaluate` module, which needs no network.

    Example:
        >>> EmotionMetric().compute(predictions=[0, 1], references=[0, 0], labels=["joy", "neutral"])["accuracy"]
        0.5
    """

    def _info(self) -> evaluate.MetricInfo:
        ids = datasets.Value("int32")
        return evaluate.MetricInfo(
            description="Weighted, macro and per-class F1, micro F1 without neutral, and accuracy.",
            citation="",
            features=datasets.Features({"predictions": ids, "references": ids}),
        )

    def _compute(self, predictions: list[int], references: list[int], labels: Sequence[str]) -> dict[str, object]:
        confusion = confusion_matrix(predictions, references, len(labels))
        return {
            **confusion_scores(confusion, labels),
            "class_f1": dict(zip(labels, class_f1(confusion).tolist())),
            "confusion": confusion.tolist(),
        }
