"""The words of GAVx's three prompt variants. Training and inference both write them through `Dialogue`."""

import functools
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..configuration_efr import EfrConfig
from .questions import Candidate, Question

Answer = tuple[bool, ...]  # for each candidate: is it a trigger?

TRIGGER, VERDICT = 0, 1
CHOICE_WORDS = ((" yes", " no"), (" right", " wrong"))
MAX_ROUNDS = 3

GENERAL_FEEDBACK = "Some of this may be wrong."
CHECK_REQUEST = "Check it, and retry until satisfied."

_EXAMPLE = Question(
    (
        Candidate(2, "A", "sadness", "Oh no, I was so looking forward to it.", False),
        Candidate(1, "B", "neutral", "The concert is cancelled.", False),
        Candidate(0, "A", "joy", "I can't wait for tonight!", False),
    ),
    previous_label="joy",
    previous_number=2,
)


class Choice(NamedTuple):
    """A point at which the model picks one of two words: `kind` is TRIGGER or VERDICT."""

    kind: int
    token_ids: tuple[int, ...]  # all that comes before it


def choice_token_ids(tokenizer: Any) -> list[int]:
    """The tokens of yes, no, right and wrong."""
    ids = [tokenizer.encode(word, add_special_tokens=False)[-1] for pair in CHOICE_WORDS for word in pair]
    if ids[0] == ids[1] or ids[2] == ids[3]:
        raise ValueError(f"The tokenizer of {tokenizer.name_or_path} cannot tell yes from no, or right from wrong.")
    return ids


class Prompter:
    """Opens dialogues in a tokenizer's chat format."""

    def __init__(self, tokenizer: Any, config: EfrConfig) -> None:
        if not tokenizer.chat_template:
            raise ValueError(f"{tokenizer.name_or_path} has no chat template. Choose an instruction-tuned model.")
        self.config = config
        self.choice_ids = config.choice_token_ids or choice_token_ids(tokenizer)
        # Our words and the user's are encoded apart from the chat markers, so that no text can become a marker.
        self.encode: Callable[[str], list[int]] = functools.lru_cache(maxsize=4096)(
            lambda text: tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        )
        opening, to_assistant = _chat_markers(tokenizer, config.system_prompt, ["user"])
        to_user = _chat_markers(tokenizer, config.system_prompt, ["user", "assistant", "user"])[2]
        self.opening, self.to_assistant, self.to_user = (
            tokenizer.encode(marker, add_special_tokens=False) for marker in (opening, to_assistant, to_user)
        )

    def ask(self, question: Question) -> "Dialogue":
        token_ids = list(self.opening)
        if self.config.one_shot:
            example = Dialogue(self, _EXAMPLE, token_ids + self._question_ids(_EXAMPLE))
            example.write_round((False, True, False))
            token_ids = example.token_ids + self.to_user
        return Dialogue(self, question, token_ids + self._question_ids(question))

    def _question_ids(self, question: Question) -> list[int]:
        ids = []
        for number, turn in reversed(list(enumerate(question.candidates))):
            ids += self.encode(f"{number} {turn.letter} ({turn.label}):")
            ids += self.encode(f" {turn.text}".rstrip())[: self.config.max_turn_tokens] + self.encode("\n")
        flip = question.candidates[0]
        ids += self.encode(f"Which turns took {flip.letter} from {question.previous_label} to {flip.label}?")
        return ids + self.to_assistant


def _chat_markers(tokenizer: Any, system_prompt: str | None, roles: Sequence[str]) -> list[str]:
    slot = "@CONTENT@"
    messages = [{"role": "system", "content": system_prompt}] if system_prompt else []
    messages += [{"role": role, "content": slot} for role in roles]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True).split(slot)


@dataclass
class Dialogue:
    """A dialogue being written. The template fixes all of it but the choices, so no answer can be invalid."""

    prompter: Prompter
    question: Question
    token_ids: list[int]
    output: str = ""  # the model's latest message
    targets: list[tuple[int, int, bool]] = field(default_factory=list)  # position, kind and value of taught choices

    def branch(self) -> "Dialogue":
        return replace(self, token_ids=list(self.token_ids), targets=list(self.targets))

    def reply(self, text: str) -> None:
        """Add a message of the user's."""
        self.token_ids += self.prompter.to_user + self.prompter.encode(text) + self.prompter.to_assistant
        self.output = ""

    def round(self) -> Generator[Choice, bool, Answer]:
        """One pass over the candidates. Yields each choice, and is sent its outcome."""
        question, flip = self.question, self.question.candidates[0]
        when = "earlier" if question.previous_number is None else f"at {question.previous_number}"
        self._start_line(f"{flip.letter} felt {question.previous_label} {when}, then {flip.label}.")
        answer = []
        for number, turn in enumerate(question.candidates):
            whose = "own" if turn.letter == flip.letter else "group" if turn.by_group else turn.letter
            self._start_line(f"{number} {whose}:")
            answer.append((yield from self._choose(TRIGGER)))
        self._start_line(f"Triggers: {_listed([number for number, yes in enumerate(answer) if yes]) or 'none'}")
        return tuple(answer)

    def verdict(self) -> Generator[Choice, bool, bool]:
        self._start_line("That is")
        return (yield from self._choose(VERDICT))

    def write_round(self, answer: Answer, taught: bool = False) -> None:
        self._write(self.round(), answer, taught)

    def write_verdict(self, right: bool) -> None:
        self._write(self.verdict(), [right], taught=True)

    def _write(self, steps: Generator[Choice, bool, Any], values: Sequence[bool], taught: bool) -> None:
        choice = next(steps)
        for value in values:
            if taught:
                self.targets.append((len(choice.token_ids) - 1, choice.kind, value))
            try:
                choice = steps.send(value)
            except StopIteration:
                return

    def _start_line(self, text: str) -> None:
        line = f"\n{text}" if self.output else text
        self.token_ids += self.prompter.encode(line)
        self.output += line

    def _choose(self, kind: int) -> Generator[Choice, bool, bool]:
        value = yield Choice(kind, tuple(self.token_ids))
        self.token_ids.append(self.prompter.choice_ids[2 * kind + (not value)])
        self.output += CHOICE_WORDS[kind][not value]
        return value


def specific_feedback(given: Answer, correct: Answer) -> str:
    """The paper's feedback, which needs the known triggers and so is used in training alone."""
    missed = [number for number, (said, true) in enumerate(zip(given, correct)) if true and not said]
    wrong = [number for number, (said, true) in enumerate(zip(given, correct)) if said and not true]
    remarks = []
    if len(wrong) > 1 and len(wrong) == sum(given):
        remarks.append("All of those are wrong.")
    else:
        remarks += [f"{number} is wrong." if number else "The flip did not trigger itself." for number in wrong]
    if missed:
        remarks.append(f"You missed {_listed(missed)}.")
    return " ".join(remarks) or "Nothing is wrong."


def retry_request(feedback: str) -> str:
    return f"{feedback} Try again."


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
