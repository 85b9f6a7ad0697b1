"""Google Meet's transcript, alone or below its notes."""

import re
from collections.abc import Iterable, Iterator

from ...core.conversation import Turn
from ..source import InputSource
from ..text.lines import Line, blocks, leave_out, without_notices

NAME = "Google Meet"

# `\W` stands for emoji, and for the marks of a download as Markdown.
_CLOSING = (
    r"\W{0,8}(?:(?:Transcription|Meeting) ended after \d\d?:\d\d|This editable transcript was computer generated).*"
)
_TIME = r"\W{0,8}(?P<start>\d\d:\d\d:\d\d)\W{0,8}(?:\{#[\d:]+\})?"
_HEADING = re.compile(r"\W{0,8}Transcript\W{0,4}|.{1,200} [-–] Transcript\W{0,4}")
_HEADER = re.compile(_TIME + r"|\*{0,2}(?P<name>[^:*]{1,80}):\*{0,2}(?:\s|$)(?P<text>.*)")


def has_signature(text: str) -> bool:
    closes = re.search(f"^{_CLOSING}", text[:3000] + text[-3000:], re.MULTILINE)
    return bool(closes or re.search(r" [-–] Transcript\s{1,20}\d\d:\d\d:\d\d *\n", text))


def read_lines(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    lines = list(lines)
    start = max((index + 1 for index, line in enumerate(lines) if _HEADING.fullmatch(line.text)), default=0)
    leave_out(source, lines[:start], "title or notes")
    time = {}
    for block in blocks(source, without_notices(source, lines[start:], re.compile(_CLOSING)), _HEADER.fullmatch):
        if block.header["start"]:  # of the next turn
            time = {"start": block.header["start"]}
            leave_out(source, block.body, "no speaker")
        elif text := block.text(" "):
            yield block.turn(text, **time)
            time = {}
        else:
            leave_out(source, [block.line], "no text")
