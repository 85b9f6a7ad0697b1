"""What chat exports write in place of a message that has no text."""

import re

_PLACEHOLDER = re.compile(
    r"<(?:media|medien|multimedia|médias|mídia|video note|view once)[^<>]{0,40}>"
    r"|<attached: [^<>]{1,200}>|[^\n]{1,200} \(file attached\)"
    r"|(?:[^\n]{1,200}\u200e)?(?:image|video|audio|sticker|gif|document|contact card) omitted"
    r"|(?:this message was deleted|you deleted this message)\.?|missed (?:voice|video) call",
    re.IGNORECASE,
)


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text.strip().lstrip("\u200e")) is not None
