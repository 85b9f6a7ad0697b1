"""Fitting what turns log-odds into scores and decisions, on validation data."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import torch

from cept_hf.pipelines.batching import padded

from ..corpora.instances import Instance
from ..evaluation.metrics import trigger_f1
from ..modeling_efr import EfrForTriggers
from ..reasoning.dialogue import Answer, Calibration, Dialogue
from ..reasoning.prompts import Prompter
from ..reasoning.sampling import Job, first_odds, greedy
from .answering import Answerer

# For the flip itself, the turn before it, and earlier turns. One bias for all three scores much worse.
_YES_BIASES = [list(three) for three in itertools.product((-0.5, 0.0, 0.5), (0.0, 0.5, 1.0, 1.5, 2.0), (0.0, 0.5))]
_RIGHT_BIASES = (0.0, 0.5, 1.0, 2.0)


def calibrate(model: EfrForTriggers, prompter: Prompter, instances: Sequence[Instance]) -> float:
    """Set the model's calibration, and return the greedy F1 of its latest stage's prompt variant."""
    config = model.config
    questions = prompter.ask_about([instance.place for instance in instances])
    answerer = Answerer(model, questions)

    def best(options: Sequence[Calibration], variant: int) -> tuple[Calibration, float]:
        """They mostly take the same branches, so all cost little more than one."""

        def under_each(question: Dialogue) -> Job[list[set[int]]]:
            answers = []
            for option in options:
                result = yield from greedy(question, variant, option)
                answers.append({turn["index"] for turn in result["triggers"]})
            return answers

        scores = [trigger_f1(instances, predictions) for predictions in zip(*answerer(under_each))]
        return options[scores.index(max(scores))], max(scores)

    fitted = replace(Calibration.of(config), right_bias=0.0)
    if config.layout == "paper":
        fitted, _ = best([replace(fitted, yes_biases=biases) for biases in _YES_BIASES], variant=1)
    else:
        correct = [instance.answer(asked.question) for instance, asked in zip(instances, questions)]
        neutral = [instance.is_neutral for instance in instances]
        temperature, none_odds = fit_scores(answerer(first_odds), correct, neutral)
        fitted = replace(fitted, score_temperature=temperature, none_odds=none_odds)
    biases = _RIGHT_BIASES if config.stages == 3 else (0.0,)
    fitted, f1 = best([replace(fitted, right_bias=bias) for bias in biases], config.stages)
    fitted.store(config)
    return f1


@torch.enable_grad()
def fit_scores(
    odds: Sequence[Sequence[float]], correct: Sequence[Answer], neutral: Sequence[bool]
) -> tuple[float, list[float]]:
    """The temperature, and the two odds of "no trigger", under which the turns' scores have the least log loss."""
    values, labels = padded(odds, 0, torch.float64), padded(correct, 0, torch.float64)
    present = padded([[True] * len(row) for row in odds], False, torch.bool)
    kinds = torch.tensor(neutral).long()
    fitted = torch.zeros(3, dtype=torch.float64, requires_grad=True)  # the log of the temperature, and the two odds
    optimizer = torch.optim.LBFGS([fitted], line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        turns = (values / fitted[0].exp()).masked_fill(~present, -torch.inf)
        scores = torch.cat([turns, fitted[1:][kinds, None]], dim=1).softmax(1)[:, :-1]
        errors = torch.nn.functional.binary_cross_entropy(scores[present], labels[present], reduction="sum")
        total = errors + fitted.square().sum()  # a few validation flips must not push them far
        total.backward()
        return total

    optimizer.step(loss)
    return round(fitted[0].exp().item(), 3), [round(value, 3) for value in fitted[1:].tolist()]
