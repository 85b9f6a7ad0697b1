"""Telling `Name: text` from a line of text that happens to hold a colon."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .lines import ends_a_sentence

_LABEL = re.compile(
    r"(?s)(?:\[(?P<bracketed>[^\[\]]{1,60})\]|\*{0,2}(?P<name>[^\s:：*\"“][^:：!?\"“*]{0,59}?)\*{0,2})"
    r" ?[:：](?:\*\*)?(?P<text>.*)"
)
_NUMBERED = r"(?i:(?:speaker|participant|person|caller|agent|customer|user|guest) |[a-z]+_?)\d+:"  # `S2:20 minutes`
_NO_LABEL = re.compile(rf"(?!{_NUMBERED})[^:]{{0,60}}(?:\d:\d\d|://|:-?[()DP|](?:\s|$))")  # a time, URL or smiley
_REMARK = re.compile(r"(.+?) ?[(\[]([^()\[\]]+)[)\]]")
_DATA = re.compile(r"(?=.*[\d@])(?:(?:[A-Z]+|\S*[\d@]\S*|\W)(?:\s+|$))++(?<![.?!])")  # 555 0100, DE 89, jo@example.com
# Words of a sentence that runs into a colon, and of the fields that people paste or dictate.
_NOT_IN_NAMES = set(
    "about address amount answer are as at but code date details edit email error example for fyi here i if is it "
    "it's like link look message my name nb note number on order our problem ps question re read reads reason "
    "reference said says see so status subject that these thing this time to total update url warning was we what "
    "with you your actually again also anyway basically finally first frankly honestly lastly p.s. second seriously "
    "third".split()
)
ROLE_WORDS = set("user human customer client visitor caller guest agent admin operator assistant ai bot model".split())


class Label(NamedTuple):
    """What stands before a line's colon, which may be its speaker, and what follows."""

    name: str
    text: str
    keys: dict[str, str]  # for the turn: its times, or a remark
    glued: bool = False  # no space follows the colon


def label_of(line: str, listed: Sequence[str] | None) -> Label | None:
    """`listed` are the speakers' names, where the user has said. Each may follow a number or time of any form."""
    if listed:
        names = "|".join(map(re.escape, listed))
        pattern = rf"(.{{0,60}}?\d.{{0,20}}?)??\W{{0,3}}(?<!\w)({names})(?: ?\((.{{1,60}}?)\))?[\]* ]{{0,3}}[:：](.*)"
        if not (match := re.fullmatch(pattern, f"{line}:" if line in listed else line, re.IGNORECASE)):
            return None
        keys = {key: value for key, value in [("prefix", match[1]), ("remark", match[3])] if value}
        return Label(match[2], match[4].strip(), keys)
    if not (match := _LABEL.fullmatch(line)) or _NO_LABEL.match(line):
        return None
    text = match["text"]
    return Label((match["bracketed"] or match["name"]).strip(), text.strip(), {}, bool(text[:1].strip()))


def speakers_among(labels: Sequence[Label | None], listed: Sequence[str] | None) -> list[Label | None]:
    """Of each line's label, those that are speakers.

    One is if it is short and reads like a name. A single word, such as `Question`, is one whatever it means if it
    opens the text or starts a third of the lines.
    """
    if listed:
        return list(labels)
    bare = {label.name.casefold() for label in labels if label}
    labels = [label and _without_remark(label, bare) for label in labels]
    keyed = [(label.name.casefold(), label) for label in labels if label]
    counts = Counter(key for key, _ in keyed)
    mostly_glued = 2 * sum(label.glued for _, label in keyed) >= len(keyed)
    names = set()
    for key, label in keyed:
        frequent = label is labels[0] or (counts[key] > 1 and 3 * counts[key] >= len(labels))
        spaced = not label.glued or label.text[0].isalpha() or mostly_glued or counts[key] > 1
        if key not in names and spaced and (looks_like_a_name(label.name) or (frequent and " " not in key)):
            names.add(key)
    names = _without_fields(_only(labels, names))
    timed = [key for key, label in keyed if key in names and label.keys.keys() - {"remark"}]
    if 2 * len(timed) > sum(counts[key] for key in names):  # where turns have times, a speaker has too
        names = set(timed)
    return _only(labels, names)


def _only(labels: Sequence[Label | None], names: set[str]) -> list[Label | None]:
    return [label if label and label.name.casefold() in names else None for label in labels]


def _without_fields(labels: Sequence[Label | None]) -> set[str]:
    """Beside two who talk, a label is a field if it gives only numbers, or a few bare words inside another's turn."""
    counts = Counter(label.name.casefold() for label in labels if label)
    regular = [label is not None and counts[label.name.casefold()] > 1 for label in labels]
    ends = [ends_a_sentence(label.text) for label, is_regular in zip(labels, regular) if label and is_regular]
    punctuated = 2 * sum(ends) > len(ends) and sum(count > 1 for count in counts.values()) > 1
    capitals = not any(label.text[:1].islower() for label, is_regular in zip(labels, regular) if label and is_regular)
    talking = set()
    for label, here, below in zip(labels, regular, [*regular[1:], True]):
        if label:
            bare = punctuated and not (here or below) and label.text[-1:].isalnum() and len(label.text.split()) <= 3
            # One who speaks once, in lower case among those who don't, is the first word of a sentence that goes on.
            goes_on = punctuated and not here and label.text[:1].islower() and capitals and " " not in label.name
            if label.keys or not (bare or goes_on or is_data(label.text)):
                talking.add(label.name.casefold())
    return talking if len(talking) > 1 else set(counts)


def looks_like_a_name(name: str) -> bool:
    words = re.sub(r"\([^()]*\)", "", name).split()
    lower_case = sum(word[0].islower() for word in words)
    capitalised = not lower_case and (len(words) > 1 or words[:1] in (["I"], ["You"]))  # Li So, or a log's "You"
    telling = not capitalised and name != "you" and any(word.lower() in _NOT_IN_NAMES for word in words)
    return name.startswith("+") or (0 < len(words) <= 5 and lower_case <= 2 and not telling)


def is_data(text: str) -> bool:
    return len(text) < 80 and bool(_DATA.fullmatch(text))


def nearly_all_differ(speakers: Sequence[str]) -> bool:
    """People in a conversation speak again. If they don't, something else has been taken for their names."""
    if len(speakers) >= 8:
        return len(set(speakers)) >= 0.9 * len(speakers)
    return len(set(speakers)) == len(speakers) > 2 and all(re.search(r"\d.* [^\W\d]", name) for name in speakers)


def _without_remark(label: Label, bare: set[str]) -> Label:
    """`Ann (shouting)` is Ann, but `Sam (Sales)` and `Sam (Support)` may be two people."""
    match = _REMARK.fullmatch(label.name)
    if match and (match[1].casefold() in bare or re.fullmatch(r"[a-z ]+(?:ing|ly)", match[2])):
        return label._replace(name=match[1], keys=label.keys | {"remark": match[2]})
    return label
