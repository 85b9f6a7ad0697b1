"""Which turns are in another language than English, by py3langid, which works offline."""

import functools
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from .conversation import InputError, Turn, name_key
from .wording import own_words

DETECT = "auto"
REACH = 16  # the turns this near to one in another language go with it: most are too short to tell by themselves

# Slang and chat are often taken for Nigerian Pidgin, or for no language.
_READ_AS_ENGLISH = ("en", "pcm", "zxx")
# A few English words are easily taken for one of py3langid's rarer languages. Those need a whole sentence.
_COMMON_LANGUAGES = frozenset(
    "ar bg bn cs da de el es fa fi fr he hi hr hu id it ja ko ms nl no pl pt ro ru sk sv ta th tr uk ur vi zh".split()
)
_SURE, _LIKELY, _TIMES_LIKELIER = 0.85, 0.3, 9
_ENGLISH_WORDS = frozenset(
    "a about all am an and any are at be but bye can cannot do for from get go good got have he hello here hey hi how "
    "i if in is it just me my no not now of oh ok okay okie on or please she so sorry sure thank thanks that the "
    "then there they this to up was we well what when who why with yeah yes you your".split()
)
# py3langid knows Hindi only in its own script.
_HINDI_WORDS = frozenset(
    "aap aapka abhi accha aur bahut bhai diya gaya gayi haan hai hain hoga hoon hua kahan karo kya kyun mein mera "
    "meri mujhe nahi nahin raha rahe rahi theek yaar".split()
)
_WORD = re.compile(r"[^\s.,:;!?¡¿()\"*-]+")
_LAUGH_OR_LETTER = re.compile(r"[aeio]?(?:[hj]+[aeio]+)+h?|.*([a-z])\1\1.*|[b-df-hj-np-tv-xz]")
_LATIN = re.compile("[a-zA-Z]")
_LATIN_WORD = re.compile("[\0-\u024f]+")
_OTHER_SCRIPT = re.compile(r"[^\W\d_]{2}|[\u0900-\u0bff\u4e00-\u9fff]")  # one letter may be a face: ¯\_(ツ)_/¯
_TURN_CHARACTERS, _POOLED_TURNS, _NAME_WORDS = 300, 4, 3


class UnreadableLanguage(InputError):
    """A conversation needs the model for other languages, which cannot be had."""


def names_english(language: str | None) -> bool | None:
    """Whether a code or name, such as `en-GB` or `German`, is English. None for `auto`, which is to detect it."""
    name = re.split("[-_]", str(language).strip().lower())[0]
    if language is None or name == DETECT:
        return None
    if name.partition(" ")[0] in ("en", "eng", "english"):
        return True
    if not _is_a_language(name):
        raise ValueError(f"language must be {DETECT!r}, or a code or name such as 'de' or 'German', not {language!r}.")
    return False


def _is_a_language(name: str) -> bool:
    try:
        import babel.core
    except ImportError:
        return True
    names = babel.core.Locale("en").languages
    is_code = name in names or name in babel.core.get_global("language_aliases")
    return is_code or name in {known.lower() for known in names.values() if "English" not in known}


def foreign_turns(turns: Sequence[Turn], indices: Sequence[int], live: bool = False) -> set[int]:
    """Those of `indices` that are within reach of a turn in another language. If `live`, only of an earlier one."""
    ahead = 0 if live else REACH
    nearby = sorted({near for index in indices for near in range(max(index - REACH, 0), index + ahead + 1)})
    nearby = [index for index in nearby if index < len(turns)]
    names: set[str] = set()
    recent: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_POOLED_TURNS))
    foreign: set[int] = set()
    for index in nearby:
        speaker = name_key(turns[index]["speaker"])
        names.update(speaker.split())
        if words := _telling_words(turns[index]["text"], names):
            recent[speaker].append(words)
            if _is_foreign(words) or _is_foreign(" ".join(recent[speaker])):
                foreign.update(range(index - ahead, index + REACH + 1))
    return foreign.intersection(indices)


def is_english(turns: Sequence[Turn]) -> bool:
    """Whether no turn is plainly in another language."""
    return not foreign_turns(turns, range(len(turns)))


def _telling_words(text: str, names: set[str]) -> str:
    """The start and end of a turn, without speakers' names, laughter and spelt letters."""
    spoken = own_words(text)
    if len(spoken) > 2 * _TURN_CHARACTERS:
        spoken = f"{spoken[:_TURN_CHARACTERS]} {spoken[-_TURN_CHARACTERS:]}"
    kept = []
    for word in dict.fromkeys(spoken.split()):
        bare = word.casefold().strip(".,:!?")
        if bare not in names and not _LAUGH_OR_LETTER.fullmatch(bare):
            kept.append(word)
    may_be_a_name = len(kept) <= _NAME_WORDS and all(word.istitle() and _LATIN_WORD.fullmatch(word) for word in kept)
    return "" if may_be_a_name and not spoken.endswith(("!", "?")) else " ".join(kept)


@functools.lru_cache(maxsize=64)
def _is_foreign(text: str) -> bool:
    if not _LATIN.search(text):
        return _OTHER_SCRIPT.search(text) is not None
    words = _WORD.findall(text.casefold())
    if re.search(r"[¡¿]\w", text) or len(_HINDI_WORDS.intersection(words)) > 1:
        return True
    if (len(set(words)) == 1 and text.isascii()) or (identifier := _identifier()) is None:
        return False
    probabilities = dict(identifier.rank(text))
    english = sum(probabilities.pop(code) for code in _READ_AS_ENGLISH)
    if max(probabilities.values()) >= _SURE and len(words) > _NAME_WORDS:
        return True
    likeliest = max(share for code, share in probabilities.items() if code in _COMMON_LANGUAGES)
    mostly_english = 2 * sum(word in _ENGLISH_WORDS for word in words) >= len(words)
    return likeliest >= _SURE or (likeliest > max(_LIKELY, _TIMES_LIKELIER * english) and not mostly_english)


@functools.cache
def _identifier() -> Any:
    try:  # inside `try`, py3langid is no requirement of an exported model's remote code
        from py3langid.langid import MODEL_FILE, LanguageIdentifier
    except ImportError:
        return None
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
