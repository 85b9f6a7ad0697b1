"""WhatsApp exports, and other logs whose messages start with a date and a time."""

import re
from collections.abc import Iterator

from ..conversation import checked_turn
from .placeholders import without_placeholders
from .plain import skip_title
from .source import Item, Source
from .speakers import split_speakers

_STAMP = (
    r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?(?:,?\s|T)(?:[^\W\d]{2}\s?)?\d{1,2}[:.]\d\d(?:[:.]\d\d)?Z?"
    r"(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
)
_MESSAGE = re.compile(rf"^[\u200e ]{{0,8}}\[?({_STAMP})(?:\]\s?|\s[-–]\s|\s)", re.MULTILINE)
_NAMED = re.compile(r"([^:\n\"“]{1,80}):(?:\s(.*))?", re.DOTALL)
_NOTICE = re.compile(r" (?:changed|created) (?:the |this )?(?:subject|group)")


def recognises(opening: str) -> bool:
    """Whether speakers mostly come after a date. A plain transcript may quote a few dated lines too."""
    stamps = [(_MESSAGE.match(line), line) for line in opening[:50_000].split("\n") if line.strip()]
    dated = sum(bool(_NAMED.fullmatch(line[stamp.end() :])) for stamp, line in stamps if stamp)
    undated = sum(bool(name) for name, _ in split_speakers([line for stamp, line in stamps if not stamp]))
    return dated > undated or (dated > 0 and stamps[0][0] is not None)


def read(source: Source) -> Iterator[Item]:
    title, *parts = _MESSAGE.split(source.transcript())
    line, turns = title.count("\n") + 1, []
    skip_title(source, sum(map(bool, title.split("\n"))), line)
    for time, message in zip(parts[0::2], parts[1::2]):
        match = _NAMED.fullmatch(message.strip())
        text = without_placeholders(match[2] or "") if match else ""
        # On iOS a notice has a sender, and a direction mark before its text.
        if match and not (_NOTICE.search(match[1]) or text.startswith("\u200e")) and (text or not match[2]):
            turn = {"speaker": match[1].strip("~\u200e\u202a\u202c\u202f "), "text": text, "time": time}
            turns.append(checked_turn(turn, f"line {line}"))
        line += message.count("\n")
    yield source.conversation(turns)
