"""Facebook Messenger and Instagram: Meta's data download, and the one of end-to-end encrypted chats."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..source import InputSource
from .chats import Chat, first_of, has, iso_time

NAME = "Messenger"

_NOTICE = re.compile(
    r"(?:.{1,60} )?(?:[Ll]iked a message|[Rr]eacted \S{1,16} to your message\.?)"
    r"|(?!I )(?:[A-Z]\S* ){1,4}(?:sent an attachment|unsent a message|(?:left|created) the group|named the group .*"
    r"|added .{1,80} to the group|changed the (?:group photo|chat theme|theme to .*))\."
    r"|You are now connected on Messenger\.?"
)


def recognises(value: Any) -> bool:
    first = first_of(value, "messages")
    return has(first, "sender_name", "timestamp_ms") or (has(value, "participants") and has(first, "senderName"))


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    if re.fullmatch(r"message_\d+\.json", Path(source.name).name):
        source.notes["part of"] = str(Path(source.name).parent)
    messages = list(enumerate(value["messages"], 1))
    if _seconds(messages[0][1]) >= _seconds(messages[-1][1]):  # newest first, as the data download has it
        messages.reverse()
    turns = []
    for number, message in sorted(messages, key=lambda pair: _seconds(pair[1])):
        text = _mended(message.get("content") or message.get("text") or "").strip()
        event = any(message.get(key) for key in ("is_unsent", "isUnsent")) or "call_duration" in message
        if event or message.get("type") in ("Call", "Subscribe", "Unsubscribe") or _NOTICE.fullmatch(text):
            source.leave_out(f"message {number}", "notice", text)
        elif not text:
            source.leave_out(f"message {number}", "no text")
        else:
            speaker = _mended(message.get("sender_name") or message.get("senderName") or "")
            turns.append({"speaker": speaker, "text": text, "time": iso_time(_seconds(message))})
    yield Chat(turns, details={"title": _mended(value["title"])} if value.get("title") else None)


def _seconds(message: dict[str, Any]) -> float:
    return message["timestamp_ms" if "timestamp_ms" in message else "timestamp"] / 1000


def _mended(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character of its own."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text
