"""Answering one question. Each function yields the choices it meets, and is sent the model's log-odds for them."""

import math
import random
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from .consistency import SelfConsistency, column_means, majority
from .prompts import CHECK_REQUEST, GENERAL_FEEDBACK, MAX_ROUNDS, VERDICT, Answer, Choice, Dialogue, retry_request

Result = TypeVar("Result")
Job = Generator[Choice, float, Result]


@dataclass(frozen=True)
class Sample:
    answer: Answer
    probabilities: list[float]
    dialogue: Dialogue

    @property
    def triggers(self) -> set[int]:
        return {turn.index for turn, yes in zip(self.dialogue.question.candidates, self.answer) if yes}


@dataclass(frozen=True)
class Sampler:
    yes_biases: Sequence[float] | None = None
    right_bias: float = 0.0
    temperature: float = 0.0
    chance: random.Random | None = None

    def first_answer(self, question: Dialogue) -> Job[Sample]:
        return (yield from self._round(question.branch()))

    def after_feedback(self, first: Sample) -> Job[Sample]:
        dialogue = first.dialogue.branch()
        dialogue.reply(retry_request(GENERAL_FEEDBACK))
        return (yield from self._round(dialogue))

    def after_checking(self, first: Sample) -> Job[Sample]:
        dialogue = first.dialogue.branch()
        dialogue.reply(CHECK_REQUEST)
        latest = first
        for _ in range(MAX_ROUNDS):
            right, _probabilities = yield from self._fill(dialogue.verdict())
            if right:
                break
            latest = yield from self._round(dialogue)
        return latest

    def answer(self, question: Dialogue, variant: int, first: Sample | None = None) -> Job[Sample]:
        """An answer under one prompt variant. Variants 2 and 3 start from `first`, an answer of variant 1."""
        if variant == 1 or first is None:
            first = yield from self.first_answer(question)
        if variant == 1:
            return first
        return (yield from (self.after_feedback(first) if variant == 2 else self.after_checking(first)))

    def _round(self, dialogue: Dialogue) -> Job[Sample]:
        answer, probabilities = yield from self._fill(dialogue.round())
        return Sample(answer, probabilities, dialogue.branch())

    def _fill(self, steps: Generator[Choice, bool, Any]) -> Job[tuple[Any, list[float]]]:
        probabilities: list[float] = []
        choice = next(steps)
        while True:
            biases = [self.right_bias] if choice.kind == VERDICT else self.yes_biases or [0.0]
            bias = biases[min(len(probabilities), len(biases) - 1)]
            odds = yield choice
            probabilities.append(_sigmoid(odds))
            try:
                choice = steps.send(self._draw(odds + bias))
            except StopIteration as end:
                return end.value, probabilities

    def _draw(self, odds: float) -> bool:
        if self.chance is None or self.temperature == 0:
            return odds > 0
        return self.chance.random() < _sigmoid(odds / self.temperature)


def _sigmoid(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


def vote(question: Dialogue, rule: SelfConsistency, seed: int) -> Job[dict[str, Any]]:
    """The fields that self-consistency adds to a flip's record."""
    config = question.prompter.config
    chance = random.Random(f"{seed} {question.token_ids}")
    samples: list[Sample] = []
    answers: list[Answer] = []
    first = None
    while not rule.finished(answers):
        variant, temperature = rule.next_sample(len(samples), variants=max(config.stages, 1))
        sampler = Sampler(config.yes_biases, config.right_bias, temperature, chance)
        sample = yield from sampler.answer(question, variant, first)
        first = sample if variant == 1 else first
        samples.append(sample)
        answers.append(sample.answer)
    chosen = majority(answers)
    scores = column_means([sample.probabilities for sample in samples])
    triggers = [
        {"index": turn.index, "score": score, "agreement": agreement}
        for turn, yes, score, agreement in zip(question.question.candidates, chosen, scores, column_means(answers))
        if yes
    ]
    reasoning = question.branch()
    reasoning.write_round(chosen)
    return {
        "triggers": triggers[::-1],
        "converged": rule.converged(answers),
        "num_samples": len(samples),
        "reasoning": reasoning.output,
    }
