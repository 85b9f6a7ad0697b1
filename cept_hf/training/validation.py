"""The end of a run: calibrating a model on its validation data, and reporting on it."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..core.conversation import Conversation
from ..core.labels import IGNORED, label_key
from ..corpora import CORPORA, usual_metric
from ..evaluation.emotions import Evaluation, Report, known_label_ids
from ..evaluation.metrics import Array
from .calibration import fit_temperature, labelled_rows, softmax
from .trainer import CeptTrainer

_NEUTRAL_SHIFTS = np.arange(-8, 9) / 4


def calibrate(
    trainer: CeptTrainer, validation: Mapping[str, Sequence[Conversation]], fit_neutral_bias: bool = False
) -> dict[str, Report]:
    """Fit the model's temperature, and its bias for neutral if asked. Return its report on each source."""
    model = trainer.model
    model.config.calibration_temperature = 1.0
    evaluations = {name: _predict(trainer, conversations) for name, conversations in validation.items()}
    metrics = {name: _metric(name, trainer, len(validation)) for name in validation}
    shift = best_neutral_shift(evaluations, metrics) if fit_neutral_bias else np.zeros(len(model.config.labels))
    model.class_bias.data += model.class_bias.new_tensor(shift)
    temperature = model.config.calibration_temperature = fit_temperature(
        np.concatenate([np.log(evaluation.probabilities) + shift for evaluation in evaluations.values()]),
        np.concatenate([evaluation.references for evaluation in evaluations.values()]),
    )
    return {name: _adjusted(evaluations[name], shift, temperature).report(metrics[name]) for name in evaluations}


def best_neutral_shift(evaluations: Mapping[str, Evaluation], metrics: Mapping[str, str]) -> Array:
    """What to add to the logits for the best mean score. F1 is best where a feeling is named below even odds."""
    labels = next(iter(evaluations.values())).labels
    is_neutral = np.array([label_key(label) == "neutral" for label in labels])

    def mean_score(shift: Array) -> float:
        return statistics.mean(_adjusted(evaluations[name], shift).scores()[metrics[name]] for name in evaluations)

    return max((size * is_neutral for size in sorted(_NEUTRAL_SHIFTS, key=abs)), key=mean_score)


def validation_scores(reports: Mapping[str, Report]) -> dict[str, float]:
    """All scores of a single source; of several, the usual score of each, and their mean."""
    if len(reports) == 1:
        return next(iter(reports.values()))["scores"]
    scores = {f"{name}_{report['metric']}": report["scores"][report["metric"]] for name, report in reports.items()}
    return {**scores, "mean": statistics.mean(scores.values())}


def _predict(trainer: CeptTrainer, conversations: Sequence[Conversation]) -> Evaluation:
    log_probabilities, references = labelled_rows(trainer.predict(conversations))  # type: ignore[arg-type]
    ids, dialogues = known_label_ids(conversations, trainer.labels)
    return Evaluation(trainer.labels, softmax(log_probabilities.astype(float)), references, dialogues[ids != IGNORED])


def _metric(name: str, trainer: CeptTrainer, sources: int) -> str:
    chosen = (trainer.args.metric_for_best_model or "loss").removeprefix("eval_")
    return usual_metric(name) if chosen == "loss" or (sources > 1 and name in CORPORA) else chosen


def _adjusted(evaluation: Evaluation, shift: Array, temperature: float = 1.0) -> Evaluation:
    return replace(evaluation, probabilities=softmax((np.log(evaluation.probabilities) + shift) / temperature))
