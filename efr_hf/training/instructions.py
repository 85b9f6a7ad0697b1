"""The three instruction sets. Stages 2 and 3 are built on the answers that the model really gave."""

import random
from collections.abc import Sequence
from typing import Any

from ..reasoning.prompts import (
    CHECK_REQUEST,
    GENERAL_FEEDBACK,
    MAX_ROUNDS,
    Answer,
    Dialogue,
    retry_request,
    specific_feedback,
)

# Inference has only general feedback, and on specific feedback alone a model learns nothing but to copy it.
SPECIFIC_FEEDBACK_SHARE = 0.25
# The share of a later stage's set that repeats earlier stages' instructions, so that their variants don't decay.
REPLAY_SHARE = 0.35
EXTRA_ROUND_CHANCE = 0.25


def chain_of_thought(question: Dialogue, correct: Answer) -> Dialogue:
    dialogue = question.branch()
    dialogue.write_round(correct, taught=True)
    return dialogue


def feedback(question: Dialogue, correct: Answer, given: Answer, chance: random.Random) -> Dialogue:
    dialogue = question.branch()
    dialogue.write_round(given)
    specific = chance.random() < SPECIFIC_FEEDBACK_SHARE
    dialogue.reply(retry_request(specific_feedback(given, correct) if specific else GENERAL_FEEDBACK))
    dialogue.write_round(correct, taught=True)
    return dialogue


def self_evaluation(question: Dialogue, correct: Answer, given: Answer, chance: random.Random) -> Dialogue:
    dialogue = question.branch()
    dialogue.write_round(given)
    dialogue.reply(CHECK_REQUEST)
    rounds = 0
    while given != correct:
        dialogue.write_verdict(right=False)
        rounds += 1
        slips = rounds < MAX_ROUNDS and chance.random() < EXTRA_ROUND_CHANCE
        given = _with_one_mistake(correct, chance) if slips else correct
        dialogue.write_round(given, taught=not slips)
    if rounds < MAX_ROUNDS:
        dialogue.write_verdict(right=True)
    return dialogue


def _with_one_mistake(correct: Answer, chance: random.Random) -> Answer:
    mistake = chance.randrange(len(correct))
    return tuple(value != (number == mistake) for number, value in enumerate(correct))


def instruction_set(
    stage: int, questions: Sequence[Dialogue], correct: Sequence[Answer], given: Sequence[Answer], seed: int
) -> list[dict[str, Any]]:
    """Training rows for one stage. `given`, the model's answers whether right or wrong, is unused in stage 1."""
    chance = random.Random(seed)
    rows = []
    for number, (question, answer) in enumerate(zip(questions, correct)):
        variant = chance.randrange(1, stage) if stage > 1 and chance.random() < REPLAY_SHARE else stage
        if variant == 1:
            dialogue = chain_of_thought(question, answer)
        else:
            dialogue = (feedback if variant == 2 else self_evaluation)(question, answer, given[number], chance)
        positions, kinds, values = zip(*dialogue.targets)
        rows.append(
            {
                "input_ids": dialogue.token_ids[: positions[-1] + 1],
                "choice_positions": list(positions),
                "choice_kinds": list(kinds),
                "labels": [int(value) for value in values],
            }
        )
    return rows
