"""The three instruction sets. Stages 2 and 3 are built on the answers that the model really gave."""

import random
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from ..reasoning.dialogue import Answer, Dialogue
from ..reasoning.prompts import CHECK_REQUEST, GENERAL_FEEDBACK, MAX_ROUNDS, retry_request, specific_feedback

# Inference has only general feedback, and on specific feedback alone a model learns nothing but to copy it.
SPECIFIC_FEEDBACK_SHARE = 0.25
# The share of a later stage's set that repeats earlier stages' instructions, so that their variants don't decay.
REPLAY_SHARE = 0.35
EXTRA_ROUND_CHANCE = 0.25


class FirstAnswer(NamedTuple):
    answer: Answer
    probabilities: dict[int, float]


class Instruction(TypedDict):
    """A training row. Choices of one group compete in a softmax."""

    input_ids: list[int]
    choice_positions: list[int]
    choice_kinds: list[int]
    choice_groups: list[int]
    labels: list[int]


def chain_of_thought(question: Dialogue, correct: Answer) -> Dialogue:
    dialogue = question.branch()
    dialogue.write_round(correct, dialogue.all_numbers(), taught=correct)
    return dialogue


def feedback(question: Dialogue, correct: Answer, first: FirstAnswer, chance: random.Random) -> Dialogue:
    dialogue = _answered(question, correct, first)
    if numbers := dialogue.in_doubt():
        missed = _triggers_outside(numbers, correct)
        specific = chance.random() < SPECIFIC_FEEDBACK_SHARE or missed
        dialogue.reply(retry_request(specific_feedback(first.answer, correct) if specific else GENERAL_FEEDBACK))
        dialogue.write_round(correct, numbers + missed, taught=correct)
    return dialogue


def self_evaluation(question: Dialogue, correct: Answer, first: FirstAnswer, chance: random.Random) -> Dialogue:
    dialogue = _answered(question, correct, first)
    numbers, answer = dialogue.in_doubt(), first.answer
    dialogue.reply(CHECK_REQUEST)
    for rounds in range(1, MAX_ROUNDS + 1) if numbers else ():
        dialogue.write_verdict(right=answer == correct)
        if answer == correct or _triggers_outside(numbers, correct):
            break
        if rounds < MAX_ROUNDS and chance.random() < EXTRA_ROUND_CHANCE:
            mistake = chance.choice(numbers)
            answer = tuple(value != (number == mistake) for number, value in enumerate(correct))
            dialogue.write_round(answer, numbers)
        else:
            answer = correct
            dialogue.write_round(answer, numbers, taught=correct)
    return dialogue


def _answered(question: Dialogue, correct: Answer, first: FirstAnswer) -> Dialogue:
    """Where no decision sees the model's own earlier ones, the same tokens teach the first round too."""
    dialogue = question.branch()
    dialogue.write_round(first.answer, dialogue.all_numbers(), None if dialogue.writes_decisions else correct)
    dialogue.probabilities = first.probabilities
    return dialogue


def _triggers_outside(numbers: Sequence[int], correct: Answer) -> list[int]:
    return [number for number, yes in enumerate(correct) if yes and number not in numbers]


def instruction_set(
    stage: int,
    questions: Sequence[Dialogue],
    correct: Sequence[Answer],
    first_answers: Sequence[FirstAnswer],
    seed: int,
) -> list[Instruction]:
    """Training rows for one stage. Stage 1 does not use the model's `first_answers`."""
    chance = random.Random(seed)
    rows = []
    for number, (question, answer) in enumerate(zip(questions, correct)):
        earlier = range(1 if question.writes_decisions else 2, stage)
        variant = chance.choice(earlier) if earlier and chance.random() < REPLAY_SHARE else stage
        if variant == 1:
            dialogue = chain_of_thought(question, answer)
        else:
            dialogue = (feedback if variant == 2 else self_evaluation)(question, answer, first_answers[number], chance)
        rows.append(_row(dialogue))
    return rows


def _row(dialogue: Dialogue) -> Instruction:
    last = dialogue.targets[-1].choice
    row = Instruction(input_ids=list(last.token_ids), choice_positions=[], choice_kinds=[], choice_groups=[], labels=[])
    for group, (choice, values) in enumerate(dialogue.targets):
        row["choice_positions"] += choice.positions
        row["choice_kinds"] += [choice.kind] * len(values)
        row["choice_groups"] += [group] * len(values)
        row["labels"] += map(int, values)
    return row
