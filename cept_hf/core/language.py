"""Whether a conversation is in English, by py3langid, which works offline."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from .conversation import Turn, name_key
from .wording import own_words

# Slang and chat are often taken for Nigerian Pidgin, or for no language.
_READ_AS_ENGLISH = ("en", "pcm", "zxx")
# Another language must be this likely, and this many times likelier than English, so that a few words stay English.
_MIN_PROBABILITY, _MIN_RATIO = 0.3, 6
# A customer who writes German counts, though the agent's longer templates are in English.
_MIN_SPEAKER_SHARE = 0.2
_SAMPLE_TURNS, _SAMPLE_CHARACTERS = 40, 300


def names_english(language: str) -> bool:
    """`en`, `en-GB`, `eng` and `English` do."""
    if not isinstance(language, str) or not re.fullmatch(r"[^\W\d_]{2,}([-_ ]\w+)*", language):
        raise ValueError(f"language must be a code or name such as 'en' or 'German', not {language!r}.")
    return re.split("[-_ ]", language.lower())[0] in ("en", "eng", "english")


def is_english(turns: Sequence[Turn]) -> bool:
    """False if the conversation, or one of its main speakers, is plainly in another language."""
    sample = turns[:: len(turns) // _SAMPLE_TURNS + 1]
    names = {word for turn in sample for word in name_key(turn["speaker"]).split()}
    said: dict[str, str] = {}
    for turn in sample:
        words = own_words(turn["text"][: 10 * _SAMPLE_CHARACTERS])[:_SAMPLE_CHARACTERS].split()
        kept = " ".join(word for word in words if word.casefold().strip(".,:!?") not in names)
        said[name_key(turn["speaker"])] = f"{said.get(name_key(turn['speaker']), '')} {kept}"
    whole = "".join(said.values())
    main = [text for text in said.values() if _MIN_SPEAKER_SHARE * len(whole) <= len(text) < len(whole)]
    return not any(map(_is_foreign, [whole, *main]))


def _is_foreign(text: str) -> bool:
    if not re.search("[a-zA-Z]", text):
        return re.search(r"[^\W\d_]{2}|[\u4e00-\u9fff]", text) is not None  # one letter is part of a face: ¯\_(ツ)_/¯
    if (identifier := _identifier()) is None:
        return False
    probabilities = dict(identifier.rank(text))
    english = sum(probabilities.pop(code) for code in _READ_AS_ENGLISH)
    return max(probabilities.values()) > max(_MIN_PROBABILITY, _MIN_RATIO * english)


@functools.cache
def _identifier() -> Any:
    try:  # inside `try`, py3langid is no requirement of an exported model's remote code
        from py3langid.langid import MODEL_FILE, LanguageIdentifier
    except ImportError:
        return None
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
