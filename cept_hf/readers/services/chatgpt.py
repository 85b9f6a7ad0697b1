"""ChatGPT's data export. Messages form a tree, and the conversation is the branch that was last shown."""

import re
from collections.abc import Iterator
from typing import Any

from ..rows import BY_MACHINE
from ..source import InputSource
from .chats import AGENT, CUSTOMER, Chat, has, iso_time, present

NAME = "ChatGPT"

_ROLES = {"user": CUSTOMER, "assistant": AGENT}
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201")


def recognises(value: Any) -> bool:
    return has(value, "mapping", "current_node")


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    nodes, branch, key = dict(value["mapping"]), [], value["current_node"] or next(reversed(value["mapping"]), None)
    while key in nodes:
        branch.append((key, nodes.pop(key)))
        key = branch[-1][1].get("parent")
    for key, node in nodes.items():
        if node.get("message"):
            source.leave_out(f"message {key}", "abandoned branch", _text(node["message"]))
    turns = []
    for key, node in reversed(branch):
        if not (message := node.get("message")):
            continue
        speaker, text = message["author"]["role"], _text(message)
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if speaker not in _ROLES or hidden or message.get("recipient") not in (None, "all"):
            source.leave_out(f"message {key}", BY_MACHINE, text)
        elif not text:
            source.leave_out(f"message {key}", "no text", message["content"].get("content_type"))
        else:
            time = {"time": iso_time(message["create_time"])} if message.get("create_time") else {}
            turns.append({"speaker": speaker, "text": text, "role": _ROLES[speaker], **time})
    yield Chat(turns, value.get("conversation_id") or value.get("id"), present(value, "title"))


def _text(message: dict[str, Any]) -> str:
    """Parts are text, pictures, or speech with its transcription. Code and reasoning have none."""
    parts = [part.get("text") if isinstance(part, dict) else part for part in message["content"].get("parts") or []]
    return _CITATION.sub("", "\n".join(filter(None, parts))).strip()
