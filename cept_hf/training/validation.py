"""The end of a run: calibrating a model on its validation data, and reporting on it."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..core.conversation import Conversation
from ..core.labels import EMOTION, IGNORED, NO_ANSWER, further_label, label_key
from ..corpora import CORPORA, usual_metric
from ..evaluation.emotions import Evaluation, Report, full_report, further_metric, known_ids_by_set
from ..evaluation.metrics import Array
from .calibration import fit_temperature, softmax
from .trainer import CeptTrainer

_NEUTRAL_SHIFTS = np.arange(-8, 9) / 4
_FEWEST_FOR_SHARES = 30
_FEWEST_TURNS = 100  # on fewer, a further set keeps its calibration


def calibrate(
    trainer: CeptTrainer,
    validation: Mapping[str, Sequence[Conversation]],
    fit_neutral_bias: bool = False,
    keep_shares: bool = False,
) -> dict[str, Report]:
    """Fit each label set's temperature, and return a report on each source.

    Args:
        fit_neutral_bias: shift the bias of neutral, or of none, to the best validation scores.
        keep_shares: else shift it so that the other labels are named as often as the model expects them.
    """
    model, config = trainer.model, trainer.model.config
    by_source = {source: _predict(trainer, conversations) for source, conversations in validation.items()}
    metrics = {source: _metric(source, trainer, len(validation)) for source in validation}
    for name in config.label_sets:
        evaluations = {source: by_set[name] for source, by_set in by_source.items() if name in by_set}
        if name != EMOTION and sum(len(x.references) for x in evaluations.values()) < _FEWEST_TURNS:
            continue
        labels = next(iter(evaluations.values())).labels
        shift = np.zeros(len(labels))
        if fit_neutral_bias:
            its_metrics = metrics if name == EMOTION else dict.fromkeys(metrics, further_metric(labels))
            shift = best_neutral_shift(evaluations, its_metrics)
        temperature = fit_temperature(
            np.concatenate([np.log(evaluation.probabilities) + shift for evaluation in evaluations.values()]),
            np.concatenate([evaluation.references for evaluation in evaluations.values()]),
        )
        if keep_shares and not fit_neutral_bias:
            shift = temperature * share_keeping_shift([_adjusted(x, shift, temperature) for x in evaluations.values()])
        model.shift_bias(name, shift)
        config.set_temperature(name, config.temperature_of(name) * temperature)
        for source, evaluation in evaluations.items():
            by_source[source][name] = _adjusted(evaluation, shift, temperature)
    return {source: full_report(by_set, metrics[source]) for source, by_set in by_source.items()}


def best_neutral_shift(evaluations: Mapping[str, Evaluation], metrics: Mapping[str, str]) -> Array:
    """What to add to the logits for the best mean score. F1 is best where a feeling is named below even odds."""
    is_neutral = _is_neutral(next(iter(evaluations.values())).labels)

    def mean_score(shift: Array) -> float:
        return statistics.mean(_adjusted(evaluations[name], shift).scores()[metrics[name]] for name in evaluations)

    return max((size * is_neutral for size in sorted(_NEUTRAL_SHIFTS, key=abs)), key=mean_score)


def share_keeping_shift(evaluations: Sequence[Evaluation]) -> Array:
    """What to add to the logits so that as many turns get a feeling as the probabilities add up to.

    A model that has seen few turns gives many of them a feeling at 30%, and so would name hardly any. This reads no
    label: on a few held-out conversations, the shift with the best score would be mostly chance.
    """
    is_neutral = _is_neutral(evaluations[0].labels)
    probabilities = np.concatenate([evaluation.probabilities for evaluation in evaluations])
    expected = probabilities[:, ~is_neutral].sum()

    def miscount(shift: Array) -> float:
        return abs(np.sum(~is_neutral[(np.log(probabilities) + shift).argmax(1)]) - expected)

    sizes = sorted(_NEUTRAL_SHIFTS, key=abs) if len(probabilities) >= _FEWEST_FOR_SHARES else [0.0]
    return min((size * is_neutral for size in sizes), key=miscount)


def _is_neutral(labels: Sequence[str]) -> Array:
    return np.array([label_key(label) in ("neutral", NO_ANSWER) for label in labels])


def validation_scores(reports: Mapping[str, Report]) -> dict[str, float]:
    """All scores of a single source; of several, the usual score of each, and their mean."""
    if len(reports) == 1:
        return next(iter(reports.values()))["scores"]
    scores = {f"{name}_{report['metric']}": report["scores"][report["metric"]] for name, report in reports.items()}
    return {**scores, "mean": statistics.mean(scores.values())}


def _predict(trainer: CeptTrainer, conversations: Sequence[Conversation]) -> dict[str, Evaluation]:
    config = trainer.model.config
    known_ids, dialogues = known_ids_by_set(conversations, config)
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    evaluations = {}
    for name, (log_probabilities, _) in trainer.labelled_scores(conversations).items():
        # A calm turn's reason is trained on, but not scored.
        is_labelled, is_scored = [bool(further_label(turn, name)) for turn in turns], known_ids[name] != IGNORED
        if is_scored.any():
            probabilities = softmax(log_probabilities[is_scored[is_labelled]].astype(float))
            evaluations[name] = Evaluation(
                config.label_sets[name], probabilities, known_ids[name][is_scored], dialogues[is_scored]
            )
    return evaluations


def _metric(name: str, trainer: CeptTrainer, sources: int) -> str:
    chosen = (trainer.args.metric_for_best_model or "loss").removeprefix("eval_")
    return usual_metric(name) if chosen == "loss" or (sources > 1 and name in CORPORA) else chosen


def _adjusted(evaluation: Evaluation, shift: Array, temperature: float = 1.0) -> Evaluation:
    return replace(evaluation, probabilities=softmax((np.log(evaluation.probabilities) + shift) / temperature))
