"""A dialogue with the model about one turn. Training and inference both write their prompts through it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self, TypeVar

from ..configuration_efr import EfrConfig
from .chat import ChatFormat
from .questions import Place, Question

Answer = tuple[bool, ...]  # for each candidate: is it a trigger?

LIKELY = 0.5  # a trigger with a lower score is shown as a guess

TRIGGER, VERDICT = 0, 1
CHOICE_WORDS = ((" yes", " no"), (" right", " wrong"))


class Choice(NamedTuple):
    """Points at which the model picks one of two words, all read in one pass."""

    kind: int  # TRIGGER or VERDICT
    token_ids: tuple[int, ...]  # all that comes before the last of them
    positions: tuple[int, ...]
    numbers: tuple[int, ...]  # of the candidates that they decide on; 0 for a verdict


class Target(NamedTuple):
    choice: Choice
    values: list[bool]


Outcome = TypeVar("Outcome")
Steps = Generator[Choice, Sequence[bool], Outcome]  # yields each choice, and is sent the words picked


@dataclass(frozen=True)
class Calibration:
    """The settings of `EfrConfig` that turn log-odds into decisions."""

    score_temperature: float = 1.0
    none_odds: list[float] | None = None
    trigger_threshold: float = 0.5
    yes_biases: list[float] | None = None
    right_bias: float = 0.0

    @classmethod
    def of(cls, config: EfrConfig) -> Self:
        return cls(**{name: getattr(config, name) for name in cls.__dataclass_fields__})

    def store(self, config: EfrConfig) -> None:
        config.update(vars(self))


@dataclass
class Dialogue(ABC):
    """The template fixes all of a dialogue but the choices, so no answer can be invalid. A layout is a subclass."""

    writes_decisions: ClassVar[bool]  # whether a decision sees the ones made before it in its round

    chat: ChatFormat
    config: EfrConfig
    question: Question
    token_ids: list[int] = field(default_factory=list)
    output: str = ""  # the model's latest message
    probabilities: dict[int, float] = field(default_factory=dict)  # that each candidate is a trigger, as last weighed
    targets: list[Target] = field(default_factory=list)
    newest_first: bool = False  # the order in which a round of the inline layout reads the turns
    replies: int = 0

    @staticmethod
    @abstractmethod
    def questions(places: Sequence[Place], window_turns: int) -> list[Question]:
        """What this layout tells the model about each place."""

    @abstractmethod
    def write_question(self) -> None:
        """Add the user's first message."""

    @abstractmethod
    def round(self, numbers: Sequence[int]) -> Steps[Answer]:
        """One pass over the candidates with these numbers."""

    @abstractmethod
    def weigh(self, choice: Choice, odds: Sequence[float], calibration: Calibration) -> list[float]:
        """Update `probabilities` from the model's log-odds, and return each decision's lead of yes over no."""

    def all_numbers(self) -> list[int]:
        return list(range(len(self.question.candidates)))

    def in_doubt(self) -> list[int]:
        """The candidates that a further round would go over. Without any, the answer is settled."""
        return self.all_numbers()

    def reasoning(self, answer: Answer, scores: Sequence[float]) -> str:
        """A round that gives `answer`, as a record shows it."""
        dialogue = self.branch()
        dialogue.write_round(answer, self.all_numbers())
        return dialogue.output

    def branch(self) -> Self:
        copies = {"token_ids": list(self.token_ids), "targets": list(self.targets)}
        return replace(self, probabilities=dict(self.probabilities), **copies)  # type: ignore[arg-type]

    def in_other_order(self) -> Self:
        return replace(self.branch(), newest_first=not self.newest_first)

    def reply(self, text: str) -> None:
        """Add a message of the user's."""
        self.token_ids += self.chat.to_user + self.chat.encode(text) + self.chat.to_assistant
        self.output = ""
        self.replies += 1

    def verdict(self) -> Steps[bool]:
        self._start_line("That is")
        return (yield from self._choose(VERDICT))

    def write_round(self, answer: Answer, numbers: Sequence[int], taught: Answer | None = None) -> None:
        """Add a round that gives `answer`. With `taught`, its choices are trained towards that."""
        self._write(self.round(numbers), answer, taught)

    def write_verdict(self, right: bool) -> None:
        self._write(self.verdict(), [right], [right])

    def _write(self, steps: Steps[object], values: Sequence[bool], taught: Sequence[bool] | None) -> None:
        choice = next(steps)
        while True:
            if taught:
                self.targets.append(Target(choice, [taught[number] for number in choice.numbers]))
            try:
                choice = steps.send([values[number] for number in choice.numbers])
            except StopIteration:
                return

    def _start_line(self, text: str) -> None:
        line = f"\n{text}" if self.output else text
        self.token_ids += self.chat.encode(line)
        self.output += line

    def _choose(self, kind: int, number: int = 0) -> Steps[bool]:
        """One choice, whose word becomes part of the dialogue."""
        [value] = yield Choice(kind, tuple(self.token_ids), (len(self.token_ids) - 1,), (number,))
        yes_id, no_id = (self.config.choice_token_ids or [])[2 * kind : 2 * kind + 2]
        self.token_ids.append(yes_id if value else no_id)
        self.output += choice_word(kind, value)
        return value

    def _conclude(self, triggers: Sequence[int]) -> Answer:
        self._start_line(f"Triggers: {listed(sorted(triggers)) or 'none'}")
        return tuple(number in triggers for number in self.all_numbers())


def choice_word(kind: int, value: bool) -> str:
    yes, no = CHOICE_WORDS[kind]
    return yes if value else no


def listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))


def sigmoid(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
