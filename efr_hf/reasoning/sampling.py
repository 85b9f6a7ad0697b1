"""Answering one question. Each function yields the choices it meets, and is sent the model's log-odds for them."""

import random
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from cept_hf.core.records import Trigger, TriggerFields

from .consistency import SelfConsistency, column_means, majority
from .dialogue import VERDICT, Answer, Calibration, Choice, Dialogue, Steps, sigmoid
from .prompts import CHECK_REQUEST, GENERAL_FEEDBACK, MAX_ROUNDS, retry_request

Result = TypeVar("Result")
Job = Generator[Choice, Sequence[float], Result]


@dataclass(frozen=True)
class Sample:
    answer: Answer
    dialogue: Dialogue

    @property
    def probabilities(self) -> list[float]:
        return [self.dialogue.probabilities[number] for number in range(len(self.answer))]


@dataclass(frozen=True)
class Sampler:
    """Answers under GAVx's three prompt variants. A settled answer is not asked about again: it could not change."""

    calibration: Calibration
    temperature: float = 0.0
    chance: random.Random | None = None

    def first_answer(self, question: Dialogue) -> Job[Sample]:
        return (yield from self._round(question.branch(), question.all_numbers()))

    def second_look(self, question: Dialogue, first: Sample) -> Job[Sample]:
        """An answer in doubt, pooled with one that reads the turns in the other order, and so errs in other ways."""
        if not question.config.both_orders or first.dialogue.newest_first or not first.dialogue.in_doubt():
            return first
        dialogue = question.in_other_order()
        dialogue.probabilities = dict(first.dialogue.probabilities)
        return (yield from self._round(dialogue, dialogue.all_numbers()))

    def after_feedback(self, first: Sample) -> Job[Sample]:
        dialogue = first.dialogue.branch()
        dialogue.reply(retry_request(GENERAL_FEEDBACK))
        numbers = dialogue.in_doubt()
        return (yield from self._round(dialogue, numbers)) if numbers else first

    def after_checking(self, first: Sample) -> Job[Sample]:
        dialogue = first.dialogue.branch()
        dialogue.reply(CHECK_REQUEST)
        latest = first
        for _ in range(MAX_ROUNDS):
            numbers = dialogue.in_doubt()
            if not numbers or (yield from self._fill(dialogue, dialogue.verdict())):
                break
            latest = yield from self._round(dialogue, numbers)
        return latest

    def answer(self, question: Dialogue, variant: int, first: Sample | None = None) -> Job[Sample]:
        """An answer under one prompt variant. Variants 2 and 3 start from `first`, an answer of variant 1."""
        if variant == 1 or first is None:
            first = yield from self.first_answer(question)
        if variant == 1:
            return first
        return (yield from (self.after_feedback(first) if variant == 2 else self.after_checking(first)))

    def _round(self, dialogue: Dialogue, numbers: Sequence[int]) -> Job[Sample]:
        answer = yield from self._fill(dialogue, dialogue.round(numbers))
        return Sample(answer, dialogue.branch())

    def _fill(self, dialogue: Dialogue, steps: Steps[Result]) -> Job[Result]:
        choice = next(steps)
        while True:
            odds = yield choice
            if choice.kind == VERDICT:
                leads = [odds[0] + self.calibration.right_bias]
            else:
                leads = dialogue.weigh(choice, odds, self.calibration)
            try:
                choice = steps.send([self._draw(lead) for lead in leads])
            except StopIteration as end:
                return end.value

    def _draw(self, lead: float) -> bool:
        if self.chance is None or self.temperature == 0:
            return lead > 0
        return self.chance.random() < sigmoid(lead / self.temperature)


def vote(question: Dialogue, rule: SelfConsistency, seed: int) -> Job[TriggerFields]:
    """Sample the variants that the model knows, in rotation, until the answers agree."""
    calibration = Calibration.of(question.config)
    chance = random.Random(f"{seed} {question.token_ids}")
    samples: list[Sample] = []
    while not rule.finished([sample.answer for sample in samples]):
        variant, temperature = rule.next_sample(len(samples), variants=max(question.config.stages, 1))
        sampler = Sampler(calibration, temperature, chance)
        if variant == 1:
            first = yield from sampler.first_answer(question)
        if samples:
            first = yield from sampler.second_look(question, first)
        samples.append(first if variant == 1 else (yield from sampler.answer(question, variant, first)))
    return _fields(question, samples, rule)


def greedy(question: Dialogue, variant: int, calibration: Calibration) -> Job[TriggerFields]:
    """One answer under one variant, with no voting."""
    sample = yield from Sampler(calibration).answer(question, variant)
    return _fields(question, [sample], SelfConsistency())


def first_odds(question: Dialogue) -> Job[list[float]]:
    """The model's log-odds of yes for each candidate, in the first round."""
    choice = next(question.branch().round(question.all_numbers()))
    odds = dict(zip(choice.numbers, (yield choice)))
    return [odds[number] for number in question.all_numbers()]


def _fields(question: Dialogue, samples: Sequence[Sample], rule: SelfConsistency) -> TriggerFields:
    answers = [sample.answer for sample in samples]
    chosen = majority(answers)
    scores = column_means([sample.probabilities for sample in samples])
    triggers = [
        Trigger(index=turn.index, score=score, agreement=agreement)
        for turn, yes, score, agreement in zip(question.question.candidates, chosen, scores, column_means(answers))
        if yes
    ]
    return TriggerFields(
        triggers=triggers[::-1],
        converged=rule.converged(answers),
        num_samples=len(samples),
        reasoning=question.reasoning(chosen, scores),
    )
