"""Microsoft Teams' transcript in Word, or saved from there as text."""

import re
from collections.abc import Iterable, Iterator

from ...core.conversation import Turn, checked_turn
from ..source import InputSource
from ..text.lines import Line, blocks, leave_out, without_notices
from ..text.speakers import looks_like_a_name

NAME = "Microsoft Teams"

_NOTICE = re.compile(r"[^:.?!].{0,80} (?:started|stopped) transcription|.{1,80} (?:joined|left) the meeting")
_TIMES = r"(?P<start>\d\d?:\d\d?:\d\d?\.\d{1,3}) --> (?P<end>[\d:.]{7,13})"
_SIGNATURE = re.compile(
    rf"(?:started|stopped) transcription *$|-\d{{8}}_\d{{6}}-|^{_TIMES} *\n\s*[^\n:.?!]{{1,60}}$", re.M
)
_NAME = r"(?P<name>[^:\s][^:]{0,79}?)"
_CLOCK = r"(?P<start>\d\d?:\d\d(?::\d\d)?)"
_HEADER = re.compile(rf"{_NAME}(?:\s{{2,20}}|\t){_CLOCK}")
_TIGHT_HEADER = re.compile(rf"(?!.*\b\d{{4}}\b){_NAME}(?<!\b[a-z]{{2}}) {_CLOCK}")  # after no year, nor `at`


def has_signature(text: str) -> bool:
    ends = f"{text[:1000]}\n{text[-1000:]}"
    return bool(
        _SIGNATURE.search(ends) and re.search(rf"^(?:{_NAME}\s\d\d?:\d\d[:\d]* *$|.* --> )", ends, re.MULTILINE)
    )


def read_lines(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    lines = list(without_notices(source, lines, _NOTICE))
    if any(re.fullmatch(_TIMES, line.text) for line in lines[:20]):
        yield from _older_layout(source, lines)
        return
    names = tuple(match["name"] for line in lines if (match := _HEADER.fullmatch(line.text)))
    if lines[-1].text.startswith(names) and re.search("(?i)tran?s[ck]ri", lines[-1].text):  # in other languages
        leave_out(source, [lines.pop()], "notice")
    yield from named_above(source, lines)


def named_above(source: InputSource, lines: list[Line]) -> Iterator[Turn]:
    """Turns below `Name   0:04`. One space will do only if no header has more: `See you at 10:30` is speech."""
    header = _HEADER if any(_HEADER.fullmatch(line.text) for line in lines) else _TIGHT_HEADER
    for block in blocks(source, lines, header.fullmatch):
        yield block.turn(block.text(" "), start=block.header["start"])


def _older_layout(source: InputSource, lines: list[Line]) -> Iterator[Turn]:
    """A line of times, one with the name, and then the text."""
    for block in blocks(source, lines, re.compile(_TIMES).fullmatch):
        speaker = block.body.pop(0).text if len(block.body) > 1 and looks_like_a_name(block.body[0].text) else None
        yield checked_turn({"speaker": speaker, "text": block.text(" "), **block.header.groupdict()}, block.line.place)
