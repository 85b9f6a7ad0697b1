"""Telegram Desktop's JSON export, of one chat or of a whole account."""

from collections.abc import Iterator
from typing import Any

from ..source import InputSource
from .chats import Chat, first_of, has, present

NAME = "Telegram"

_ACCOUNT_LISTS = ("chats", "left_chats")


def recognises(value: Any) -> bool:
    first = first_of(value, "messages")
    one_chat = has(first, "id", "date", "text") and first.get("type") in ("message", "service")
    return (one_chat and has(value, "type")) or any(has(value, k) and has(value[k], "list") for k in _ACCOUNT_LISTS)


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    chats = [chat for key in _ACCOUNT_LISTS if key in value for chat in value[key]["list"]]
    for chat in [value] if "messages" in value else chats:
        turns = []
        for message in chat.get("messages", []):
            text = _text(message.get("text", ""))
            if message["type"] == "service":
                source.leave_out(f"message {message['id']}", "notice", message.get("action"))
            elif not text:
                source.leave_out(f"message {message['id']}", "no text", message.get("media_type"))
            else:
                speaker = message.get("from") or message.get("from_id")  # a deleted account has no name
                turn = {"speaker": speaker, "text": text, "time": message["date"]}
                turns.append(turn | present(message, "forwarded_from"))
        yield Chat(turns, chat.get("id"), {"title": chat["name"]} if chat.get("name") else None)


def _text(text: str | list[Any]) -> str:
    """Styled text is a list of pieces."""
    pieces = [text] if isinstance(text, str) else text
    return "".join(piece if isinstance(piece, str) else piece["text"] for piece in pieces).strip()
