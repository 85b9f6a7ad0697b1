"""Fitting a model's class biases and temperature to labelled turns."""

import numpy as np
from transformers.trainer_utils import EvalPrediction, PredictionOutput

from ..core.labels import IGNORED
from ..evaluation.metrics import Array


def labelled_rows(prediction: EvalPrediction | PredictionOutput) -> tuple[Array, Array]:
    """From a trainer's predictions, the log-probabilities and label ids of the labelled turns."""
    outputs, label_ids = prediction.predictions, np.asarray(prediction.label_ids)
    emotions = outputs[0] if isinstance(outputs, tuple) else outputs  # a tuple also holds the further sets
    known = label_ids != IGNORED
    return emotions[known], label_ids[known]


def softmax(logits: Array) -> Array:
    return np.exp(logits - np.logaddexp.reduce(logits, 1, keepdims=True))


def fit_class_shift(log_probabilities: Array, references: Array) -> Array:
    """What to add to each class's logit, so that its mean probability is its share of the labels.

    The language model favours some label words many times over, and a short training cannot unlearn that.
    """
    counts = np.bincount(references, minlength=log_probabilities.shape[1]) + 1  # so that no label is ruled out
    shift = np.zeros(len(counts))
    for _ in range(100):
        shift += np.log(counts / counts.sum() / softmax(log_probabilities + shift).mean(0))
    return shift


def fit_temperature(log_probabilities: Array, references: Array) -> float:
    """The divisor of the log-probabilities under which the known labels are likeliest."""

    def loss(temperature: float) -> float:
        scaled = log_probabilities / temperature
        return float((np.logaddexp.reduce(scaled, 1) - scaled[np.arange(len(scaled)), references]).mean())

    return min((step / 50 for step in range(25, 201)), key=loss)
