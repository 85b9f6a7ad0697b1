"""The JSON exports of Discord, Messenger, Instagram, Slack and Telegram."""

import functools
import html
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ..columns import column_key
from ..nested import text_of, with_replies
from ..source import InputSource, Json
from .registry import Chat, first_of, has, iso_time, message, service

_DISCORD_SPEECH = {"Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "20", "23"}  # bots' answers too
_SLACK_SPEECH = {None, "bot_message", "file_share", "file_comment", "me_message", "thread_broadcast", "reply_broadcast"}
_SLACK_MARKUP = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")
_MESSENGER_EVENTS = ("Call", "Subscribe", "Unsubscribe")
# What follows the name of whoever did it.
_MESSENGER_DEED = re.compile(
    r"[Ll]iked a message|[Rr]eacted \S{1,16} to your message\.?|are now connected on Messenger\.?"
    r"|(?:sent an attachment|unsent a message|(?:left|created) the group|named the group .*|missed (?:your|a) call.*"
    r"|added .{1,80} to the group|set (?:the|your) nickname .*|changed the (?:group photo|chat theme|theme to .*))\."
)


@service("json", "Discord", lambda value: has(value, "guild", "channel", "messages"))
def discord(source: InputSource, value: Json) -> Iterator[Chat]:
    turns = []
    for item in sorted(value["messages"], key=lambda item: datetime.fromisoformat(item["timestamp"])):
        reason = None if str(item.get("type", "Default")) in _DISCORD_SPEECH else "notice"
        turns.append(message(item["author"]["name"], item["content"].strip(), reason, time=item["timestamp"]))
    yield Chat(turns, details={"title": value["channel"].get("name")})


def _is_messenger(value: Json) -> bool:
    first = first_of(value, "messages")
    return has(first, "sender_name", "timestamp_ms") or (has(value, "participants") and has(first, "senderName"))


@service("json", "Messenger", _is_messenger)
def messenger(source: InputSource, value: Json) -> Iterator[Chat]:
    """Meta's data download, which is newest first, and that of end-to-end encrypted chats."""
    if re.fullmatch(r"message_\d+\.json", Path(source.name).name):
        source.account.is_part = True
    items, turns = value["messages"], []
    time = "timestamp_ms" if "timestamp_ms" in items[0] else "timestamp"
    for item in sorted(reversed(items) if items[0][time] >= items[-1][time] else items, key=lambda item: item[time]):
        original = item.get("content") or item.get("text") or ""
        speaker, text = _mended(item.get("sender_name") or item.get("senderName") or ""), _mended(original).strip()
        is_event = item.get("is_unsent") or item.get("isUnsent") or item.get("type") in _MESSENGER_EVENTS
        deeds = (text.removeprefix(f"{name} ") for name in (speaker, *speaker.split()[:1], "You"))
        reason = "notice" if is_event or "call_duration" in item or any(map(_MESSENGER_DEED.fullmatch, deeds)) else None
        turns.append(message(speaker, text, reason, time=iso_time(item[time] / 1000), original=original))
    yield Chat(turns, details={"title": _mended(value.get("title") or "") or None})


def _mended(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character of its own."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _is_slack(value: Json) -> bool:
    first = first_of(value) or first_of(value, "messages")
    return has(first, "ts") and first.get("type") == "message"


@service("json", "Slack", _is_slack)
def slack(source: InputSource, value: Json) -> Iterator[Chat]:
    """An export has a folder a channel, a file a day, and names in `users.json`."""
    path, listed = Path(source.name), with_replies(value if isinstance(value, list) else value["messages"])
    items = {item["ts"]: item for item in listed}.values()  # a thread's list repeats its start
    source.account.is_part = bool(re.fullmatch(r"\d{4}-\d\d-\d\d\.json", path.name))
    names = {item["user"]: _slack_name(item["user_profile"]) for item in items if item.get("user_profile")}
    for users in (path.resolve().parent.parent / name for name in ("org_users.json", "users.json")):
        if source.account.is_part and users.is_file():
            names |= _slack_names(users, users.stat().st_mtime_ns)
    by_thread, threads = column_key(source.options.id_column) == "threadts", dict[Json, list[Json]]()
    for item in sorted(items, key=lambda item: float(item["ts"])):
        user, thread = item.get("user"), item.get("thread_ts")
        speaker = names.get(user) or item.get("username") or _slack_name(item.get("bot_profile") or {}) or user
        marked = item.get("text") or ("" if user else text_of(item.get("attachments")))  # where a bot may write
        text = html.unescape(_SLACK_MARKUP.sub(lambda match: _shown(match, names), marked)).strip()
        reason, time = None if item.get("subtype") in _SLACK_SPEECH else "notice", iso_time(float(item["ts"]))
        turn = message(speaker or item.get("bot_id"), text, reason, time=time, thread_ts=thread, original=marked)
        threads.setdefault(thread if by_thread else None, []).append(turn)
    yield from (Chat(turns, thread) for thread, turns in threads.items())


@functools.lru_cache(maxsize=2)
def _slack_names(users: Path, changed_at: int) -> dict[str, str | None]:
    return {user["id"]: _slack_name(user) for user in json.loads(users.read_bytes())}


def _slack_name(user: Json) -> str | None:
    profile = user.get("profile") or user
    return user.get("real_name") or profile.get("real_name") or profile.get("display_name") or user.get("name")


def _shown(markup: re.Match[str], names: dict[str, str | None]) -> str:
    """A mention, channel or link as Slack shows it."""
    sign, target, label = markup.groups()
    if sign == "!":
        return label or f"@{target}"
    return sign + (names.get(target) or label or target)


def _telegram_chats(value: Json) -> list[Json]:
    """Its export is of one chat, or of a whole account."""
    first = first_of(value, "messages")
    if has(value, "type") and has(first, "id", "date", "text") and first.get("type") in ("message", "service"):
        return [value]
    lists = [value[key] for key in ("chats", "left_chats") if has(value, key) and has(value[key], "list")]
    return [chat for chats in lists for chat in chats["list"]]


@service("json", "Telegram", _telegram_chats)
def telegram(source: InputSource, value: Json) -> Iterator[Chat]:
    for chat in _telegram_chats(value):
        turns, namesakes = [], dict[Json, dict[Json, int]]()
        for item in chat.get("messages", []):
            name = item.get("from") or item.get("from_id")  # a deleted account has none
            people = namesakes.setdefault(name, {})
            number = people.setdefault(item.get("from_id"), len(people) + 1)
            text = "".join(map(text_of, item.get("text", ""))).strip()  # styled text is a list of pieces
            reason = "notice" if item["type"] == "service" else None
            keys = {"time": item["date"], "forwarded_from": item.get("forwarded_from")}
            turns.append(message(name if number == 1 else f"{name} ({number})", text, reason, **keys))
        yield Chat(turns, chat.get("id"), {"title": chat.get("name")})
