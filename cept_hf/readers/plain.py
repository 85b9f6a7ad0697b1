"""`Name: text` transcripts, with or without times."""

import logging
import re
from collections.abc import Iterator

from ..conversation import InputError, Turn, checked_turn
from .placeholders import is_placeholder
from .source import Item, Source
from .speakers import split_speakers

logger = logging.getLogger(__name__)

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?:\s?[AaPp][Mm])?"
_TIME_FIRST = re.compile(rf"[\[(]?({_CLOCK})(?:\s?(?:-->|-|–)\s?({_CLOCK}))?[\])]?\s+(?:[-–|]\s)?(.*)")
_NAME_FIRST = re.compile(rf"([^:]{{1,60}}?) ?[\[(]({_CLOCK})[\])] ?:(.*)")
_NAME_ABOVE = re.compile(rf"([^:\s][^:]{{0,59}}?)(?:\s{{2,20}}|\t)({_CLOCK})")
_HEADINGS = {"attendees", "date", "duration", "exported", "participants", "subject", "title", "topic", "transcript"}
_MAX_TITLE_LINES = 10


def read(source: Source) -> Iterator[Item]:
    numbered = [
        (number, line.strip()) for number, line in enumerate(source.transcript().split("\n"), 1) if line.strip()
    ]
    times = [_without_time(line)[0] for _, line in numbered]
    rests = [_without_time(line)[1] for _, line in numbered]
    splits = split_speakers(rests)
    named = [index for index, (name, _) in enumerate(splits) if name]
    timed = [index for index in named if times[index]]
    # Where turns have times, a line without one is a continuation, whatever colon it holds.
    starts = timed if 2 * len(timed) > len(named) else named
    while len(starts) > 1 and str(splits[starts[0]][0]).casefold() in _HEADINGS:
        starts = starts[1:]
    if not starts or (len(starts) == 1 and starts[0] > 0):
        lines = zip(numbered, times, rests)
        turns = [checked_turn({"text": text, **time}, f"line {number}") for (number, _), time, text in lines]
        yield source.conversation(turns)
        return
    _skip_title(source, numbered, starts[0])
    turns = []
    for start, stop in zip(starts, [*starts[1:], len(numbered)]):
        speaker, text = splits[start]
        text = " ".join([text, *(line for _, line in numbered[start + 1 : stop])]).strip()
        if not is_placeholder(text):
            turns.append(checked_turn({"speaker": speaker, "text": text, **times[start]}, f"line {numbered[start][0]}"))
    yield source.conversation(turns)


def _skip_title(source: Source, numbered: list[tuple[int, str]], first_turn: int) -> None:
    line = numbered[first_turn][0]
    if first_turn > _MAX_TITLE_LINES:
        raise InputError(f"the lines before line {line} have no speaker. Start each turn with `Name:`, or remove them.")
    if first_turn:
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
