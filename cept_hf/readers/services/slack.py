"""Slack's export: a folder a channel, a file a day, and names in `users.json`. Also its API's list of messages."""

import functools
import html
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..source import InputSource
from .chats import Chat, first_of, has, iso_time, present

NAME = "Slack"

_SPOKEN = {None, "bot_message", "file_share", "file_comment", "me_message", "thread_broadcast", "reply_broadcast"}
_MARKUP = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")


def recognises(value: Any) -> bool:
    first = first_of(value) or first_of(value, "messages")
    return has(first, "ts") and first.get("type") == "message"


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    path, messages = Path(source.name), value if isinstance(value, list) else value["messages"]
    if re.fullmatch(r"\d{4}-\d\d-\d\d\.json", path.name):
        source.notes["part of"] = str(path.parent)
    names = {m["user"]: _name(m["user_profile"]) for m in messages if m.get("user_profile")}
    for users in (path.resolve().parent.parent / name for name in ("org_users.json", "users.json")):
        if "part of" in source.notes and users.is_file():
            names |= _names_in(users, users.stat().st_mtime_ns)
    turns = []
    for message in sorted(messages, key=lambda message: float(message["ts"])):
        text = html.unescape(_MARKUP.sub(lambda match: _shown(match, names), message.get("text") or "")).strip()
        if message.get("subtype") not in _SPOKEN:
            source.leave_out(f"message {message['ts']}", "notice", text)
        elif not text:
            source.leave_out(f"message {message['ts']}", "no text")
        else:
            user = message.get("user")
            speaker = names.get(user) or message.get("username") or _name(message.get("bot_profile") or {})
            turn = {"speaker": speaker or user or message.get("bot_id"), "text": text}
            turns.append(turn | {"time": iso_time(float(message["ts"])), **present(message, "thread_ts")})
    yield Chat(turns)


@functools.lru_cache(maxsize=2)
def _names_in(users: Path, changed_at: int) -> dict[str, str | None]:
    return {user["id"]: _name(user) for user in json.loads(users.read_bytes())}


def _name(user: dict[str, Any]) -> str | None:
    profile = user.get("profile") or user
    return user.get("real_name") or profile.get("real_name") or profile.get("display_name") or user.get("name")


def _shown(markup: re.Match[str], names: dict[str, str | None]) -> str:
    """A mention, channel or link as Slack shows it."""
    sign, target, label = markup.groups()
    if sign == "!":
        return label or f"@{target}"
    return sign + (names.get(target) or label or target)
