"""The paper's layout: all turns, then a decision on each by its number."""

from collections.abc import Sequence

from .dialogue import TRIGGER, Answer, Calibration, Choice, Dialogue, Steps, sigmoid
from .questions import Candidate, Question, paper_questions

_EXAMPLE = Question(
    (
        Candidate(2, "A", "sadness", "Oh no, I was so looking forward to it."),
        Candidate(1, "B", "neutral", "The concert is cancelled."),
        Candidate(0, "A", "joy", "I can't wait for tonight!"),
    ),
    previous_label="joy",
    previous_number=2,
)


class PaperDialogue(Dialogue):
    """Each decision stands alone, and is written down before the next is made."""

    writes_decisions = True
    questions = staticmethod(paper_questions)

    def write_question(self) -> None:
        if self.config.one_shot:
            example = PaperDialogue(self.chat, self.config, _EXAMPLE, self._question_ids(_EXAMPLE))
            example.write_round((False, True, False), example.all_numbers())
            self.token_ids += example.token_ids + self.chat.to_user
        self.token_ids += self._question_ids(self.question)

    def _question_ids(self, question: Question) -> list[int]:
        encode, ids = self.chat.encode, []
        for number, turn in reversed(list(enumerate(question.candidates))):
            ids += encode(f"{number} {turn.letter} ({turn.label}):")
            ids += encode(f" {turn.text}".rstrip())[: self.config.max_turn_tokens] + encode("\n")
        ids += encode(
            f"Which turns took {question.flip.letter} from {question.previous_label} to {question.flip.label}?"
        )
        return ids + self.chat.to_assistant

    def round(self, numbers: Sequence[int]) -> Steps[Answer]:
        question, flip = self.question, self.question.flip
        when = "earlier" if question.previous_number is None else f"at {question.previous_number}"
        self._start_line(f"{flip.letter} felt {question.previous_label} {when}, then {flip.label}.")
        triggers = []
        for number in numbers:
            turn = question.candidates[number]
            whose = "own" if turn.letter == flip.letter else "group" if turn.by_group else turn.letter
            self._start_line(f"{number} {whose}:")
            if (yield from self._choose(TRIGGER, number)):
                triggers.append(number)
        return self._conclude(triggers)

    def weigh(self, choice: Choice, odds: Sequence[float], calibration: Calibration) -> list[float]:
        [number], biases = choice.numbers, calibration.yes_biases or [0.0]
        self.probabilities[number] = sigmoid(odds[0])
        return [odds[0] + biases[min(number, len(biases) - 1)]]
