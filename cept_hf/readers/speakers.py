"""Telling `Name: text` from a line of text that happens to hold a colon."""

import re
from collections import Counter
from collections.abc import Sequence

_NAMED = re.compile(
    r"(?:\[(?P<bracketed>[^\[\]]{1,60})\]|\*{0,2}(?P<name>[^\s:：*\"“][^:：!?\"“*]{0,59}?)\*{0,2})"
    r" ?[:：](?:\*\*)?(?!//)(?P<space>\s*)(?P<text>.*)",
    re.DOTALL,
)
_ZOOM_CHAT = re.compile(r"From +(.+?) +[Tt]o .+")
# Words of a sentence that runs into a colon, and of the fields that people paste or dictate.
_NOT_IN_NAMES = set(
    "about address amount answer are as at but code date details edit email error example for fyi here i if is it "
    "it's like link look message my nb note number on order our problem ps question re read reads reason reference "
    "said says see so status subject that these thing this time to total update url warning was we what with you "
    "your".split()
)


def split_speakers(lines: Sequence[str]) -> list[tuple[str | None, str]]:
    """Each line's speaker, or None, and its text.

    What stands before the colon is a speaker if it is short and reads like a name. A single word, such as
    `Question`, is one whatever it means if it opens the text or starts a third of the lines.
    """
    splits = [_split(line) for line in lines]
    counts = Counter(name.casefold() for name, _ in splits if name)
    names = {name.casefold() for name, _ in splits if name and _looks_like_a_name(name)}
    names |= {name for name, count in counts.items() if count > 1 and 3 * count >= len(lines) and " " not in name}
    if splits and (first := splits[0][0]) and " " not in first:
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
    return zoom[1] if (zoom := _ZOOM_CHAT.fullmatch(name)) else name, text


def _looks_like_a_name(name: str) -> bool:
    words = re.sub(r"\([^()]*\)", "", name).split()
    lower_case = sum(word[0].islower() for word in words)
    capitalised = not lower_case and (len(words) > 1 or words[:1] in (["I"], ["You"]))  # Li So, or a log's "You"
    telling = not capitalised and any(word.lower() in _NOT_IN_NAMES for word in words)
    return name.startswith("+") or (0 < len(words) <= 5 and lower_case <= 2 and not telling)
