"""`Name: text` transcripts, with or without times."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..conversation import InputError, Turn, checked_turn, name_key
from .placeholders import is_placeholder
from .source import Item, Source
from .speakers import split_speakers

logger = logging.getLogger(__name__)

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?:\s?[AaPp][Mm])?"
_TIME_FIRST = re.compile(rf"[\[(]?({_CLOCK})(?:\s?(?:-->|-|–)\s?({_CLOCK}))?[\])]?\s+(?:[-–|]\s)?(.*)")
_NAME_FIRST = re.compile(rf"([^:]{{1,60}}?) ?[\[(]({_CLOCK})[\])] ?:(.*)")
_NAME_ABOVE = re.compile(rf"\[?([^:\s][^:]{{0,59}}?)(?:\]\s|\s{{2,20}}|\t)({_CLOCK})")
# Older Teams transcripts: a line of times, then one with the name.
_TIMES_ABOVE = re.compile(r"^(\d+):(\d+):(\d+)\.\d+ --> [\d:.]+ *\n([^\n:.?!]{1,60})$", re.MULTILINE)
_NOTICE = re.compile(r"\*\*\* .* \*\*\*")
_HEADINGS = {"attendees", "date", "duration", "exported", "participants", "subject", "title", "topic", "transcript"}
_MAX_TITLE_LINES = 10


class _Line(NamedTuple):
    number: int
    text: str
    times: Turn
    rest: str  # the text without its times


def read(source: Source) -> Iterator[Item]:
    transcript = _TIMES_ABOVE.sub(lambda m: f"[{m[1]}:{m[2]:0>2}:{m[3]:0>2}] [{m[4]}]:\n", source.transcript())
    stripped = enumerate(map(str.strip, transcript.split("\n")), 1)
    parsed = (_Line(number, text, *_without_time(text)) for number, text in stripped if text)
    lines = [line for line in parsed if not _NOTICE.fullmatch(line.rest)]
    splits = split_speakers([line.rest for line in lines])
    named = [index for index, (name, _) in enumerate(splits) if name]
    timed = {name_key(splits[index][0]) for index in named if lines[index].times}
    # Where turns have times, a name that never has one is part of a continuation.
    mostly_timed = 2 * sum(bool(lines[index].times) for index in named) > len(named)
    starts = [index for index in named if not mostly_timed or name_key(splits[index][0]) in timed]
    while len(starts) > 1 and str(splits[starts[0]][0]).casefold() in _HEADINGS:
        starts = starts[1:]
    if not starts or (len(starts) == 1 and starts[0] > 0):
        turns = [checked_turn({"text": line.rest, **line.times}, f"line {line.number}") for line in lines]
        yield source.conversation(turns)
        return
    skip_title(source, starts[0], lines[starts[0]].number)
    turns = []
    for start, stop in zip(starts, [*starts[1:], len(lines)]):
        speaker, text = splits[start]
        text = " ".join([text, *(line.text for line in lines[start + 1 : stop])]).strip()
        if not is_placeholder(text):
            first = lines[start]
            turns.append(checked_turn({"speaker": speaker, "text": text, **first.times}, f"line {first.number}"))
    yield source.conversation(turns)


def skip_title(source: Source, title_lines: int, line: int) -> None:
    if title_lines > _MAX_TITLE_LINES:
        raise InputError(f"the lines before line {line} have no speaker. Start each turn with `Name:`, or remove them.")
    if title_lines:
        logger.warning("%s: what stands before line %d is taken as a title, not as turns.", source.name, line)


def _without_time(line: str) -> tuple[Turn, str]:
    if match := _TIME_FIRST.fullmatch(line):
        return _times(match[1], match[2]), match[3]
    if match := _NAME_FIRST.fullmatch(line):
        return _times(match[2]), f"[{match[1]}]:{match[3]}"
    if match := _NAME_ABOVE.fullmatch(line):
        return _times(match[2]), f"[{match[1]}]:"
    return {}, line


def _times(start: str, end: str | None = None) -> Turn:
    return {"start": start, "end": end} if end else {"start": start}
