"""DiscordChatExporter's JSON and text."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from ...core.conversation import Turn
from ..source import InputSource
from ..text.lines import Line, blocks, leave_out, without_notices
from .chats import Chat, has, present

NAME = "Discord"

_SPOKEN = {"Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "20", "23"}  # the last four are bots' answers
_BANNER = re.compile(r"^={20,}\s*\n\s*Guild: .*\n\s*Channel: ", re.MULTILINE)
_FRAME = re.compile(r"={62}|Exported [\d,. \u202f]+ message\(s\)")
_HEADER = re.compile(
    r"\[(?P<time>\d{1,4}[./-][^\]]{4,20}\d[:.]\d\d[^\]]{0,12})\] (?P<name>[^:]{1,80}?)(?: \(pinned\))?"
)
_EXTRAS = re.compile(r"\{(?:Attachments|Reactions|Embed|Stickers|Components|Forwarded Message)\}")
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|(?:Added|Removed) a recipient"
    r"|Started a call that lasted [\d,]+ minutes|Added .{1,80} to the group|Removed .{1,80} from the group"
    r"|Changed the channel (?:icon|name))\.|Changed the channel name: .*"
)


def recognises(value: Any) -> bool:
    return has(value, "guild", "channel", "messages")


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    turns = []
    for message in sorted(value["messages"], key=lambda message: datetime.fromisoformat(message["timestamp"])):
        text = message["content"].strip()
        if str(message.get("type", "Default")) not in _SPOKEN:
            source.leave_out(f"message {message.get('id')}", "notice", text)
        elif not text:
            source.leave_out(f"message {message.get('id')}", "no text")
        else:
            turns.append({"speaker": message["author"]["name"], "text": text, "time": message["timestamp"]})
    yield Chat(turns, details=present({"title": value["channel"].get("name")}, "title"))


def has_signature(text: str) -> bool:
    return bool(_BANNER.search(text[:2000]))


def read_lines(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    for block in blocks(source, without_notices(source, lines, _FRAME), _HEADER.fullmatch):
        end = next((index for index, line in enumerate(block.body) if _EXTRAS.fullmatch(line.text)), len(block.body))
        text = block._replace(body=block.body[:end]).text()
        if text and not _NOTICE.fullmatch(text):
            yield block.turn(text, time=block.header["time"])
        else:
            leave_out(source, [block.line, *block.body[:end]], "notice" if text else "no text")
        leave_out(source, block.body[end:], "attachment or reaction")
