"""The transcripts of Google Meet, Microsoft Teams and Otter, as text or from Word."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ...core.conversation import Turn, checked_turn
from ..source import InputSource
from ..text.lines import Line, blocks, leave_out, without_notices
from ..text.speakers import looks_like_a_name
from .registry import service

# `\W` stands for emoji, and for the marks of a download as Markdown.
_MEET_CLOSING = (
    r"\W{0,8}(?:(?:Transcription|Meeting) ended after \d\d?:\d\d|This editable transcript was computer generated).*"
)
_MEET_TIME = r"\W{0,8}(?P<start>\d\d:\d\d:\d\d)\W{0,8}(?:\{#[\d:]+\})?"
_MEET_HEADING = re.compile(r"\W{0,8}Transcript\W{0,4}|.{1,200} [-–] Transcript\W{0,4}")
_MEET_HEADER = re.compile(_MEET_TIME + r"|\*{0,2}(?P<name>[^:*]{1,80}):\*{0,2}(?:\s|$)(?P<text>.*)")
_TEAMS_NOTICE = re.compile(
    r"(?:[^\sa-z]\S* |[a-z]{2,3} (?=[A-Z])){1,6}(?:(?:started|stopped) transcription|(?:joined|left) the meeting)"
)
_TIMES = r"(?P<start>\d\d?:\d\d?:\d\d?\.\d{1,3}) --> (?P<end>[\d:.]{7,13})"
_TEAMS_SIGNATURE = re.compile(
    rf"(?:started|stopped) transcription *$|-\d{{8}}_\d{{6}}-|^{_TIMES} *\n\s*[^\n:.?!]{{1,60}}$", re.M
)
_NAME = r"(?P<name>[^:\s][^:]{0,79}?)"
_CLOCK = r"(?P<start>\d\d?:\d\d(?::\d\d)?)"
_HEADER = re.compile(rf"{_NAME}(?:\s{{2,20}}|\t){_CLOCK}")
_TIGHT_HEADER = re.compile(rf"(?!.*\b\d{{4}}\b){_NAME}(?<!\b[a-z]{{2}}) {_CLOCK}")  # after no year, nor `at`
_OTTER_CREDIT = re.compile(r"Transcribed by https://otter\.ai/?")


def _is_meet(text: str) -> bool:
    closes = re.search(f"^{_MEET_CLOSING}", text[:3000] + text[-3000:], re.MULTILINE)
    return bool(closes or re.search(r" [-–] Transcript\s{1,20}\d\d:\d\d:\d\d *\n", text))


@service("text", "Google Meet", _is_meet)
def meet(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    lines = list(lines)
    start = max((index + 1 for index, line in enumerate(lines) if _MEET_HEADING.fullmatch(line.text)), default=0)
    leave_out(source, lines[:start], "title or notes")
    time, spoken = {}, without_notices(source, lines[start:], re.compile(_MEET_CLOSING))
    for block in blocks(source, spoken, _MEET_HEADER.fullmatch):
        if block.header["start"]:  # of the next turn
            time = {"start": block.header["start"]}
            leave_out(source, block.body, "no speaker")
        elif text := block.text(" "):
            yield block.turn(text, **time)
            time = {}
        else:
            leave_out(source, [block.line], "no text")


def _is_teams(text: str) -> bool:
    ends = f"{text[:1000]}\n{text[-1000:]}"
    return bool(_TEAMS_SIGNATURE.search(ends) and re.search(rf"(?m)^(?:{_NAME}\s\d\d?:\d\d[:\d]* *$|.* --> )", ends))


@service("text", "Microsoft Teams", _is_teams)
def teams(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    lines = list(lines)
    said = {line for above, line in pairwise(lines) if _HEADER.fullmatch(above.text)}  # right below a name
    notices = {line for line in lines if _TEAMS_NOTICE.fullmatch(line.text)} - said
    leave_out(source, sorted(notices), "notice")
    lines = [line for line in lines if line not in notices]
    if any(re.fullmatch(_TIMES, line.text) for line in lines[:20]):
        yield from _older_layout(source, lines)
        return
    names = tuple(match["name"] for line in lines if (match := _HEADER.fullmatch(line.text)))
    last = lines[-1].text  # in other languages, it says that the transcription stopped
    if last.startswith(names) and re.search("(?i)tran?s[ck]ri", last) and lines[-1] not in said:
        leave_out(source, [lines.pop()], "notice")
    yield from _named_above(source, lines)


def _named_above(source: InputSource, lines: list[Line]) -> Iterator[Turn]:
    """Turns below `Name   0:04`. One space will do only if no header has more: `See you at 10:30` is speech."""
    header = _HEADER if any(_HEADER.fullmatch(line.text) for line in lines) else _TIGHT_HEADER
    for block in blocks(source, lines, header.fullmatch):
        yield block.turn(block.text(" "), start=block.header["start"])


def _older_layout(source: InputSource, lines: list[Line]) -> Iterator[Turn]:
    """A line of times, one with the name, and then the text."""
    for block in blocks(source, lines, re.compile(_TIMES).fullmatch):
        speaker = block.body.pop(0).text if len(block.body) > 1 and looks_like_a_name(block.body[0].text) else None
        yield checked_turn({"speaker": speaker, "text": block.text(" "), **block.header.groupdict()}, block.line.place)


def _is_otter(text: str) -> bool:
    marked = _OTTER_CREDIT.search(text[-500:]) or re.search("^SUMMARY KEYWORDS *$", text[:1000], re.MULTILINE)
    return bool(marked and re.search(r"^[^:\n]{1,80} \d\d?:\d\d(?::\d\d)? *$", text[:5000], re.MULTILINE))


@service("text", "Otter", _is_otter)
def otter(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    yield from _named_above(source, list(without_notices(source, lines, _OTTER_CREDIT)))
