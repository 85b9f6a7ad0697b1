"""What the model is told about one flip."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cept_hf.conversation import Turn, has_words, model_text, name_key, speaker_letters
from cept_hf.label_words import label_key

from ..flips import label_of

_EVERYONE = {"all", "both", "everybody", "everyone"}


@dataclass(frozen=True)
class Candidate:
    index: int  # in the conversation
    letter: str
    label: str
    text: str
    by_group: bool


@dataclass(frozen=True)
class Question:
    candidates: tuple[Candidate, ...]  # numbered back from the flip, which is 0
    previous_label: str
    previous_number: int | None  # None where the speaker's previous turn is out of the window


def question_about(turns: Sequence[Turn], index: int, previous_index: int | None, window_turns: int) -> Question:
    """The flip at `index`, with the turns before it as candidates. Turns with no words are passed over."""
    indices = [index]
    for earlier in range(index - 1, -1, -1):
        if len(indices) == window_turns:
            break
        if has_words(turns[earlier]):
            indices.append(earlier)
    speakers = [name_key(turns[i]["speaker"]) for i in indices]
    letters = speaker_letters(speakers[::-1])[::-1]
    candidates = tuple(
        Candidate(i, letter, _label(turns[i]), model_text(turns[i]["text"]), _is_group(speaker, speakers))
        for i, letter, speaker in zip(indices, letters, speakers)
    )
    previous_label = _label(turns[index if previous_index is None else previous_index])
    return Question(candidates, previous_label, indices.index(previous_index) if previous_index in indices else None)


def _label(turn: Turn) -> str:
    return model_text(label_key(label_of(turn) or "unknown"))


def _is_group(speaker: str, speakers: Sequence[str]) -> bool:
    members = re.split(" and | & ", speaker)
    return speaker in _EVERYONE or (len(members) > 1 and any(member in speakers for member in members))
