"""What a conversation is, and the checks that every one passes on its way in."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from .records import Fields, is_record
from .wording import model_text, says_something

MAX_TURN_CHARACTERS = 100_000
MAX_TURNS = 100_000
MAX_NESTING = 32

Turn = dict[str, Any]

_EXAMPLE = '[{"speaker": "Ann", "text": "Hello"}, ...]'


class Conversation(TypedDict):
    id: object
    turns: list[Turn]
    outcome: NotRequired[str]  # as it is known, for scoring


class InputError(ValueError):
    """A fault in the user's input. The message gives the place and the fix.

    Example:
        >>> pipeline("conversation-emotion")("Hello")
        InputError: a conversation is a list of turns, not str. Use [{"speaker": "Ann", "text": "Hello"}, ...]
    """


def checked_turns(turns: object) -> list[Turn]:
    """Return copies of `turns`, each with a `speaker` (None if unknown) and a `text`."""
    if isinstance(turns, str | bytes) or not isinstance(turns, Sequence):
        raise InputError(f"a conversation is a list of turns, not {type(turns).__name__}. Use {_EXAMPLE}")
    if len(turns) > MAX_TURNS:
        raise InputError(f"{len(turns):,} turns are over the limit of {MAX_TURNS:,}. Split the conversation.")
    return [checked_turn(turn, f"turn {index}") for index, turn in enumerate(turns)]


def checked_turn(turn: object, place: str) -> Turn:
    if not isinstance(turn, Mapping) or "text" not in turn:
        found = f"the keys {list(turn)}" if isinstance(turn, Mapping) else type(turn).__name__
        raise InputError(f'{place}: a turn needs a "text", but found {found}. Use {_EXAMPLE}')
    text = _as_text(turn["text"], "text", place)
    if len(text) > MAX_TURN_CHARACTERS:
        raise InputError(
            f"{place}: {len(text):,} characters are over the limit of {MAX_TURN_CHARACTERS:,}. Split the turn."
        )
    check_nesting(turn, place)
    checked = {**turn, "speaker": _as_text(turn.get("speaker"), "speaker", place).strip() or None, "text": text}
    if "emotion" in turn:
        checked["emotion"] = _as_text(turn["emotion"], "emotion", place).strip() or None
    return checked


def _as_text(value: object, field: str, place: str) -> str:
    if value is None or value != value:  # NaN is how data frames spell an empty cell
        return ""
    if not isinstance(value, str | int | float):
        raise InputError(f'{place}: "{field}" must be text, not {type(value).__name__}.')
    return str(value)


def check_nesting(value: object, place: str) -> None:
    if _nests_deeper(value, MAX_NESTING):
        raise InputError(f"{place}: values are nested over {MAX_NESTING} levels deep. Flatten them.")


def _nests_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_deeper(child, levels - 1) for child in children)


def turns_of(conversation: object) -> list[Turn]:
    """The checked turns of a conversation in either form."""
    return checked_turns(conversation["turns"] if is_record(conversation) else conversation)


def has_words(turn: Fields) -> bool:
    """An emoji counts as a word, and a transcriber's tag does not."""
    return says_something(turn["text"])


@functools.lru_cache(maxsize=4096)
def name_key(name: str | None) -> str:
    """`Agent`, `agent` and `AGENT:` are one speaker, and likewise for labels."""
    key = model_text(name or "").casefold()
    return key.rstrip(".:") or key


def speaker_letters(speakers: Iterable[str | None]) -> list[str]:
    """A letter for each speaker in order of appearance, starting again after Z."""
    numbers: dict[str, int] = {}
    return [chr(ord("A") + numbers.setdefault(name_key(name), len(numbers)) % 26) for name in speakers]


def without_labels(turns: Sequence[Fields]) -> list[Turn]:
    """Only who said what."""
    return [{"speaker": turn["speaker"], "text": turn["text"]} for turn in turns]
