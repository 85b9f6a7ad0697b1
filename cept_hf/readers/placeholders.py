"""What chat exports write in place of an attachment or a deleted message."""

import re

_FILE = r"[^\n\u200e]{1,120}\.\w{2,5}"
_PLACEHOLDER = re.compile(
    r"\u200e?<(?:(?:media|medien|multimedia|médias|mídia|video note|view once)[^<>]{0,40}|attached: [^<>]{1,200})>"
    r"|\u200e?<This message was edited>"
    rf"|^{_FILE} \(file attached\)$"
    rf"|(?:^{_FILE}(?: • [^\n•]{{1,20}})? \u200e|^|\u200e)"
    r"(?:image|video|audio|sticker|gif|document|contact card) omitted$"
    r"|^\u200e?(?:(?:this message was deleted|you deleted this message)\.?|missed (?:voice|video) call)$",
    re.IGNORECASE | re.MULTILINE,
)


def without_placeholders(text: str) -> str:
    """What the sender wrote, such as a picture's caption."""
    return _PLACEHOLDER.sub("", text).strip()


def is_placeholder(text: str) -> bool:
    return bool(text.strip()) and len(text) < 500 and not without_placeholders(text)
