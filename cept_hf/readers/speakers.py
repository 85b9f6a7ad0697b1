"""Telling `Name: text` from a line of text that happens to hold a colon."""

import re
from collections import Counter
from collections.abc import Sequence

_NAMED = re.compile(
    r"(?:\[(?P<bracketed>[^\[\]]{1,60})\]|\*{0,2}(?P<name>[^\s:：*\"“][^:：!?\"“*]{0,59}?)\*{0,2})"
    r" ?[:：](?:\*\*)?(?!//)(?P<space>\s*)(?P<text>.*)",
    re.DOTALL,
)
_PARTICLES = {"and", "&", "al", "bin", "da", "de", "del", "den", "der", "di", "du", "la", "le", "of", "van", "von"}


def split_speakers(lines: Sequence[str]) -> list[tuple[str | None, str]]:
    """Each line's speaker, or None, and its text.

    What stands before the colon is a speaker if it is written like a name, or if it is short and starts several lines.
    """
    splits = [_split(line) for line in lines]
    counts = Counter(name.casefold() for name, _ in splits if name)
    names = {name.casefold() for name, _ in splits if name and _looks_like_a_name(name)}
    names |= {name for name, count in counts.items() if count > 1 and len(name.split()) <= 3}
    if splits and (first := splits[0][0]) and len(first.split()) <= 2:
        names.add(first.casefold())
    return [
        (name, text) if name and name.casefold() in names else (None, line.strip())
        for line, (name, text) in zip(lines, splits)
    ]


def _split(line: str) -> tuple[str | None, str]:
    match = _NAMED.fullmatch(line.strip())
    if not match:
        return None, line
    name, text = (match["bracketed"] or match["name"]).strip(), match["text"]
    glued = text and not match["space"]
    if glued and (not (text[0].isalpha() or text[0] in "\"'¿¡<") or text[1:] == ""):  # 10:30, :) and :D
        return None, line
    return name, text


def _looks_like_a_name(name: str) -> bool:
    words = re.sub(r"\([^()]*\)", "", name).split()
    if len(words) == 1 or name.startswith("+"):
        return True
    capitalised = all(word in _PARTICLES or not word[0].islower() for word in words)
    return 0 < len(words) <= 5 and (capitalised or (len(words) == 2 and words[1].isdigit()))
