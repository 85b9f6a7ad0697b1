"""Turns whose triggers are known, for training and evaluation."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from cept_hf.core.conversation import InputError, Turn, turns_of
from cept_hf.core.valence import UNPLEASANT, valence_of

from ..flips import require_speakers, with_previous
from ..reasoning.dialogue import Answer
from ..reasoning.questions import NEUTRAL, Place, Question, label_word


@dataclass(frozen=True)
class Instance:
    """A turn, flip or not, and its known triggers."""

    turns: list[Turn]
    index: int
    previous_index: int | None
    triggers: frozenset[int]
    dialogue: Hashable  # instances of one dialogue overlap, so they are split and resampled together

    @property
    def place(self) -> Place:
        return Place(self.turns, self.index, self.previous_index)

    @property
    def is_neutral(self) -> bool:
        return label_word(self.turns[self.index]) == NEUTRAL

    @property
    def is_flip(self) -> bool:
        previous = self.previous_index
        return previous is not None and label_word(self.turns[previous]) != label_word(self.turns[self.index])

    @property
    def is_unpleasant(self) -> bool:
        return valence_of(label_word(self.turns[self.index]), {}) == UNPLEASANT

    def answer(self, question: Question) -> Answer:
        return tuple(turn.index in self.triggers for turn in question.candidates)


def is_marked(turn: Turn) -> bool:
    return turn.get("triggers") not in (None, "")


def marked_instances(conversations: Iterable[object]) -> list[Instance]:
    """An instance for each turn that has `triggers`: the indices, from 0, of the turns that caused its emotion."""
    instances = []
    for number, conversation in enumerate(conversations):
        turns = turns_of(conversation)
        record = conversation if isinstance(conversation, dict) else {}
        previous = dict(with_previous(turns))
        try:
            require_speakers(turns)
            for index, turn in enumerate(turns):
                if is_marked(turn):
                    dialogue = record.get("dialogue", number)
                    instances.append(
                        Instance(turns, index, previous.get(index), marked_triggers(turn, index), dialogue)
                    )
        except InputError as error:
            raise InputError(f"conversation {record.get('id', number)}: {error}") from None
    if not instances:
        raise InputError('no flip has marked triggers. Give a flip\'s turn "triggers": the indices of its causes.')
    return instances


def marked_triggers(turn: Turn, index: int) -> frozenset[int]:
    if not turn.get("emotion"):
        raise InputError(f'turn {index} has "triggers" but no "emotion". Give every turn its emotion.')
    marks = [mark for mark in re.split(r"[\s,;\[\]']+", str(turn["triggers"]).lower()) if mark not in ("", "none")]
    if not all(re.fullmatch(r"[0-9]{1,9}(\.0)?", mark) and float(mark) <= index for mark in marks):
        raise InputError(
            f"turn {index} has the triggers {turn['triggers']!r}. Give turn indices from 0 to {index}, or `none`."
        )
    return frozenset(int(float(mark)) for mark in marks)
