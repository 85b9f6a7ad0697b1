"""A turn's text as the models read it: emoji have their names, and what is not speech takes little room."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

import emoji

_TYPOGRAPHY = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "—": "--", "–": "-"})
_WORD = re.compile(r"[^\W_]")
_EMOTICON = re.compile(r"[:;=]['-]?[()\[\]/\\|*]|\(:|\):|\^[_.-]?\^|[->]_+[-<]|>[.:]?<")

# Unicode's names for these describe the drawing, and hide or mistake the feeling that people mean by them.
_PLAINER_NAMES = {
    "crying face": "sad face with a tear",
    "pensive face": "sad face",
    "sad but relieved face": "sad worried face",
    "face with open mouth": "surprised face",
    "hushed face": "surprised face",
    "face with steam from nose": "fuming angry face",
    "face with symbols on mouth": "angry swearing face",
    "face with rolling eyes": "annoyed face rolling eyes",
    "smiling face with heart-eyes": "delighted face with heart eyes",
    "smiling face with hearts": "happy loving face",
}

# Tags that tell of a feeling, such as [laughs] and (sighs), are not among these.
_NOISES = (
    "vocalsound|nonvocalsound|disfmarker|gap|comment|pause|silence|inaudible|unintelligible|indiscernible|unclear|"
    "crosstalk|cross talk|noise|background noise|music|blank_audio|unk|sil|beep|cough|coughs|breath"
)
_TAG = re.compile(rf"[{{\[(<] ?(?:{_NOISES})[ \d:.]{{0,12}}[}}\])>]", re.IGNORECASE)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_LINK = re.compile(r"\b(?:https?://|www\.)[!-~]*[\w/=#]", re.IGNORECASE | re.ASCII)
# A hash, key or path. Words run together by dots or dashes have neither digits nor slashes.
_BLOB = re.compile(r"(?<![!-~])(?=[!-~]*[\d/\\])[!-~]{48,}")
_NO_WORD = re.compile(r"[\d@#/\\_=\[`]")
_DRAWN_OUT = re.compile(r"(\D)\1{5,}")
_SKIN_TONES = dict.fromkeys(range(0x1F3FB, 0x1F400))
_LOG_LINE = re.compile(
    r"\W{0,3}(\d{4}-\d\d-\d\d[T ]\d|\d\d:\d\d:\d\d|(ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL)\b|npm (ERR|WARN))"
    r"|\s*(Traceback \(|File \"|at [\w$.<>]+ ?\(|at \S+:\d|Caused by: |[\w.]*(Error|Exception): )"
)
_SYNTAX = re.compile(r"[=_{}<>\[\]/\\|]|\w\(|;$")
_MIN_PASTED_LINES = 3


def model_text(text: str) -> str:
    """Text in which typography and white space change no result."""
    encodable = text.encode("utf-8", "replace").decode()
    return " ".join(unicodedata.normalize("NFKC", encodable).translate(_TYPOGRAPHY).split())


def readable_text(text: str) -> str:
    """`model_text`, with emoji named, transcribers' tags gone, and a word in place of each link or paste."""
    text = _without_clutter(text)
    if not text.isascii():
        text = _with_emoji_named(text)
    return " ".join(_BLOB.sub("[code]", _DRAWN_OUT.sub(r"\1" * 5, text)).split())


def own_words(text: str) -> str:
    """Only what shows the speaker's language: no pastes, links, handles, numbers or emoji."""
    words = [word for word in _without_clutter(text).split() if not (word.isascii() and _NO_WORD.search(word))]
    return " ".join(word if word.isascii() else emoji.replace_emoji(word) for word in words)


def says_something(text: str) -> bool:
    """Whether the text has a word, an emoji or an emoticon."""
    text = _TAG.sub(" ", text)
    return bool(_WORD.search(text) or _EMOTICON.search(text) or emoji.emoji_count(text))


def keep_ends(token_ids: Sequence[int], limit: int) -> list[int]:
    """At most `limit` tokens: a third from the start, and the rest from the end, where people come to the point."""
    if len(token_ids) <= limit:
        return list(token_ids)
    head = limit // 3
    return [*token_ids[:head], *token_ids[len(token_ids) - (limit - head) :]]


def _without_clutter(text: str) -> str:
    text = _FENCED.sub(" [code] ", text)
    if "\n" in text:
        text = _without_pastes(text)
    return _TAG.sub(" ", _LINK.sub("[link]", model_text(text)))


def _without_pastes(text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip()]
    if not all(line.startswith("> ") for line in lines):  # quoted words show another speaker's feeling
        lines = [line for line in lines if not line.startswith("> ")]
    kept = []
    for pasted, run in itertools.groupby(lines, _looks_pasted):
        block = list(run)
        kept += ["[code]"] if pasted and len(block) >= _MIN_PASTED_LINES else block
    return "\n".join(kept)


def _looks_pasted(line: str) -> bool:
    if _LOG_LINE.match(line):
        return True
    # People indent and use symbols too, so it takes both, or symbols in half of the words.
    words = _EMOTICON.sub("", line).split()
    with_syntax = sum(_SYNTAX.search(word) is not None for word in words)
    return line.isascii() and with_syntax > 0 and (line.startswith(("  ", "\t")) or 2 * with_syntax >= len(words))


def _with_emoji_named(text: str) -> str:
    """`😭😭` becomes `(loudly crying face)`."""
    named: set[str] = set()

    def name_once(_: str, entry: dict[str, str]) -> str:
        name = entry["en"].strip(":").replace("_", " ")
        if name in named:
            return " "
        named.add(name)
        return f" ({_PLAINER_NAMES.get(name, name)}) "

    return emoji.replace_emoji(text.translate(_SKIN_TONES), name_once)
