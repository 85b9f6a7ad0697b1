"""What the model is told about one turn: the turns that may have caused its emotion, with letters for speakers."""

import functools
import itertools
import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cept_hf.core.conversation import has_words, name_key, speaker_letters
from cept_hf.core.labels import label_key
from cept_hf.core.records import Fields
from cept_hf.core.wording import model_text, readable_text

from ..flips import label_of
from .mentions import Mentions

NEUTRAL = "neutral"

_EVERYONE = {"all", "both", "everybody", "everyone"}
_MAX_TURNS_SEARCHED = 200  # or each flip in a long run of backchannels would search all of it


class Place(NamedTuple):
    """The turn that is asked about, among labelled turns. It need not be a flip."""

    turns: Sequence[Fields]
    index: int  # type: ignore[assignment]
    previous_index: int | None  # of the same speaker's turn before it


@dataclass(frozen=True)
class Candidate:
    index: int  # in the conversation
    letter: str
    label: str
    text: str
    by_group: bool = False


@dataclass(frozen=True)
class Question:
    candidates: tuple[Candidate, ...]  # numbered back from the flip, which is 0
    previous_label: str
    previous_number: int | None  # None where the speaker's previous turn is out of the window
    lasts: bool = False  # whether that turn had the same label

    @property
    def flip(self) -> Candidate:
        return self.candidates[0]


def paper_questions(places: Iterable[Place], window_turns: int) -> list[Question]:
    """The candidates are the last turns with words, as they were written."""
    return [_paper_question(place, window_turns) for place in places]


def _paper_question(place: Place, window_turns: int) -> Question:
    turns, index, _ = place
    earlier = (number for number in range(index - 1, -1, -1) if has_words(turns[number]))
    indices = [index, *itertools.islice(earlier, window_turns - 1)]
    speakers = [name_key(turns[i]["speaker"]) for i in indices]
    letters = speaker_letters(speakers[::-1])[::-1]
    candidates = [
        Candidate(i, letter, label_word(turns[i]), model_text(turns[i]["text"]), _is_group(speaker, speakers))
        for i, letter, speaker in zip(indices, letters, speakers)
    ]
    return _question(place, candidates)


def inline_questions(places: Sequence[Place], window_turns: int) -> list[Question]:
    """The candidates are the last turns that are no backchannel, with letters for the names in them too."""
    conversations = {id(place.turns): place.turns for place in places}
    transcripts = {key: _Transcript(turns) for key, turns in conversations.items()}
    return [_question(place, transcripts[id(place.turns)].candidates(place, window_turns)) for place in places]


class _Transcript:
    """What all questions about one conversation share."""

    def __init__(self, turns: Sequence[Fields]) -> None:
        self.turns = turns
        self.mentions = Mentions(turn["speaker"] for turn in turns)
        self.text = functools.cache(lambda index: readable_text(turns[index]["text"]) if index >= 0 else "")

    def candidates(self, place: Place, window_turns: int) -> list[Candidate]:
        """Letters go by appearance, back from the place: A feels the emotion, and B is whom A names or answers."""
        numbers: dict[str, int] = {}

        def letter_of(speaker: str) -> str:
            return string.ascii_uppercase[numbers.setdefault(speaker, len(numbers)) % 26]

        candidates = []
        for number in self._window(place, window_turns):
            letter = letter_of(self._speaker(number))
            text = self.mentions.replaced(self.text(number), letter_of)
            candidates.append(Candidate(number, letter, label_word(self.turns[number]), text))
        return candidates

    def _window(self, place: Place, window_turns: int) -> list[int]:
        index, own_turns_left = place.index, window_turns
        if label_word(self.turns[index]) == NEUTRAL and place.previous_index is not None:
            # What ended a feeling came since it was last shown. Being calmed may take a turn longer.
            own_turns_left = 1 if label_word(self.turns[place.previous_index]) in ("joy", "surprise") else 2
        window = [index]
        for number in range(index - 1, max(index - _MAX_TURNS_SEARCHED, 0) - 1, -1):
            if not has_words(self.turns[number]) or is_backchannel(self.text(number), self.text(number - 1)):
                continue
            own_turns_left -= self._speaker(number) == self._speaker(index)
            if len(window) == window_turns or not own_turns_left:
                break
            window.append(number)
        return window

    def _speaker(self, index: int) -> str:
        return name_key(self.turns[index]["speaker"])


def _question(place: Place, candidates: Sequence[Candidate]) -> Question:
    previous = place.index if place.previous_index is None else place.previous_index
    numbers = {turn.index: number for number, turn in enumerate(candidates)}
    number = None if place.previous_index is None else numbers.get(previous)
    before = label_word(place.turns[previous])
    return Question(
        tuple(candidates), before, number, place.previous_index is not None and before == candidates[0].label
    )


def label_word(turn: Fields) -> str:
    """The turn's label as a prompt spells it."""
    return model_text(label_key(label_of(turn) or "unknown"))


def _is_group(speaker: str, speakers: Sequence[str]) -> bool:
    members = re.split(" and | & ", speaker)
    return speaker in _EVERYONE or (len(members) > 1 and any(member in speakers for member in members))


_ASSENT = "yes|yeah?|ye[ps]|yup|ok|okay|kay|sure|right|alright|ja|jo|oui|ouais|s[ií]|sì|sim|vale|да|ага|はい|うん|对|好"
_SOUNDS = "m+|h+m+|mm?h+m+|u+h+|u+m+|uhm|huh|a+h+|aha|o+h+|er|erm|eh|so|well|and|but|嗯+"
_FILLER = re.compile(f"{_ASSENT}|{_SOUNDS}")
_WORDS = re.compile(r"[^\s.,!?'…。、-]+")
_MAX_WORDS = 6


def is_backchannel(text: str, text_before: str) -> bool:
    """Whether a turn is only "Mm-hmm" or the like. "Yes" is an answer, and may be news, if a question came before."""
    words = _WORDS.findall(text.casefold())
    if len(words) > _MAX_WORDS or not all(map(_FILLER.fullmatch, words)):
        return False
    return not (text_before.endswith("?") and any(re.fullmatch(_ASSENT, word) for word in words))
