"""Fitting the biases on the logits of yes and right, on validation data."""

import itertools
from collections.abc import Sequence

from ..evaluation.metrics import trigger_f1
from ..instances import Instance
from ..modeling_efr import EfrForTriggers
from ..reasoning.decoding import run_jobs
from ..reasoning.prompts import Dialogue, Prompter
from ..reasoning.sampling import Job, Sampler

# For the flip itself, the turn before it, and earlier turns. One bias for all does much worse: a doubtful yes for the
# flip itself then talks the model out of the turn before.
_YES_BIASES = [list(three) for three in itertools.product((-0.5, 0.0, 0.5), (0.0, 0.5, 1.0, 1.5, 2.0), (0.0, 0.5))]
_RIGHT_BIASES = [0.0, 0.5, 1.0, 2.0]


def calibrate(model: EfrForTriggers, prompter: Prompter, instances: Sequence[Instance]) -> float:
    """Set the model's biases, and return the greedy F1 of its latest stage's prompt variant."""
    config = model.config
    scores = greedy_f1(model, prompter, instances, [Sampler(biases) for biases in _YES_BIASES], variant=1)
    config.yes_biases, config.right_bias = _YES_BIASES[scores.index(max(scores))], 0.0
    if config.stages > 1:
        biases = _RIGHT_BIASES if config.stages == 3 else [0.0]
        scores = greedy_f1(model, prompter, instances, [Sampler(config.yes_biases, x) for x in biases], config.stages)
        config.right_bias = biases[scores.index(max(scores))]
    return max(scores)


def greedy_f1(
    model: EfrForTriggers, prompter: Prompter, instances: Sequence[Instance], samplers: Sequence[Sampler], variant: int
) -> list[float]:
    """Each sampler's F1. They mostly take the same branches, so all cost little more than one."""

    def under_each(question: Dialogue) -> Job[list[set[int]]]:
        found = []
        for sampler in samplers:
            found.append((yield from sampler.answer(question, variant)).triggers)
        return found

    questions = [prompter.ask(instance.question(model.config.window_turns)) for instance in instances]
    return [trigger_f1(instances, predictions) for predictions in zip(*run_jobs(model, questions, under_each))]
