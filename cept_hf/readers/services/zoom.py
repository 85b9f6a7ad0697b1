"""Zoom's saved chat, and the chat of a cloud recording."""

import re
from collections.abc import Iterable, Iterator

from ...core.conversation import Turn
from ..source import InputSource
from ..text.lines import Line, blocks, leave_out, numbered

NAME = "Zoom chat"

_TIME = r"(?P<time>(?:\d{4}-\d\d-\d\d )?\d\d?:\d\d:\d\d(?: [AP]M)?)"
_HEADERS = [
    re.compile(rf"{_TIME}\s{{1,9}}{sender}:\s*(?P<text>.*)")
    for sender in (
        r"From {1,4}(?P<name>[^:]{1,100}) [Tt]o [^:]{1,120}",
        r"From {1,4}(?P<name>[^:]{1,100})",
        r"(?<=\t)(?P<name>[^:\t]{1,100})(?=:\t)",
    )
]
_QUOTATION = re.compile(r"Replying to [\"“].{0,200}?(?:[\"”]:?$|(?:\.\.\.|…)[\"”]:?)", re.MULTILINE | re.DOTALL)
_REACTION = re.compile(
    r"Reacted to [\"“].{0,200}[\"”] with .{1,40}|Removed an? .{1,40} (?:reaction )?from [\"“].{0,200}[\"”]", re.DOTALL
)


def has_signature(text: str) -> bool:
    headers = [line.text for line in numbered(text[:2000]) if re.match(_TIME, line.text)]
    return bool(headers) and all(map(_header, headers[:2]))


def read_lines(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    for block in blocks(source, lines, _header):
        text = block.text()
        if quotation := _QUOTATION.match(text):
            source.leave_out(block.line.place, "quotation", quotation[0])
            text = text[quotation.end() :].strip()
        if not text or _REACTION.fullmatch(text):
            leave_out(source, [block.line, *block.body], "reaction" if text else "no text")
        else:
            yield block.turn(text, start=block.header["time"])


def _header(text: str) -> re.Match[str] | None:
    return next(filter(None, (header.fullmatch(text) for header in _HEADERS)), None)
