"""WhatsApp exports, and other logs whose messages start with a date and a time."""

import re
from collections.abc import Iterator

from ..conversation import checked_turn
from .placeholders import is_placeholder
from .source import Item, Source

_STAMP = (
    r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?(?:,?\s|T)(?:[^\W\d]{2}\s?)?\d{1,2}[:.]\d\d(?:[:.]\d\d)?Z?"
    r"(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
)
_MESSAGE = re.compile(rf"^[\u200e ]{{0,8}}\[?({_STAMP})(?:\]\s?|\s[-–]\s|\s)", re.MULTILINE)
_NAMED = re.compile(r"([^:\n\"“]{1,80}):(?:\s(.*))?", re.DOTALL)
_NOTICE = re.compile(r" (?:changed|created) (?:the |this )?(?:subject|group)")
_EDITED = re.compile(r"\u200e?<This message was edited>$")


def recognises(opening: str) -> bool:
    first_lines = [line for line in opening[:5000].split("\n") if line.strip()][:8]
    return (
        any(_MESSAGE.match(line) for line in first_lines[:1]) or sum(bool(_MESSAGE.match(x)) for x in first_lines) > 1
    )


def read(source: Source) -> Iterator[Item]:
    title, *parts = _MESSAGE.split(source.transcript())
    line, turns = title.count("\n") + 1, []
    for time, message in zip(parts[0::2], parts[1::2]):
        match = _NAMED.fullmatch(message.strip())
        text = _EDITED.sub("", match[2] or "").strip() if match else ""
        # On iOS a notice has a sender, and a direction mark before its text.
        if match and not (_NOTICE.search(match[1]) or text.startswith("\u200e") or is_placeholder(text)):
            turn = {"speaker": match[1].strip("~\u200e\u202a\u202c\u202f "), "text": text, "time": time}
            turns.append(checked_turn(turn, f"line {line}"))
        line += message.count("\n")
    yield source.conversation(turns)
