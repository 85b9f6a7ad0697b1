"""WebVTT and SRT subtitles."""

import html
import re
from collections.abc import Iterator

import srt
import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from ..conversation import InputError, Turn
from .cues import join_cues
from .source import Item, Source
from .speakers import split_speakers

_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})?\s([^<>]{1,200})>", re.IGNORECASE)
_STYLE = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:.]{5,15}>|\{\\an\d\}", re.IGNORECASE)
_VTT_TIMES = re.compile(r"\s*(?:\d+:)?\d\d:\d\d\.\d{3}\s*-->\s*(?:\d+:)?\d\d:\d\d\.\d{3}")
_SRT_TIMES = re.compile(r"\s*(\d{1,3}[:,.]){3}\d{1,6}\s*-->\s*(\d{1,3}[:,.]){3}\d{1,6}(?!\d)")


def read_vtt(source: Source) -> Iterator[Item]:
    text = source.transcript()
    lines = _checked_lines(text, _VTT_TIMES, "00:00:01.000 --> 00:00:02.000")
    # The library passes over any block that is not exactly one cue, so it is given the cues one to a block.
    blocks = re.split(r"\n\s*\n", "\n".join(lines))
    cues_alone = [block[match.start() :].strip() for block in blocks if (match := re.search(".*-->", block))]
    if any(block.count("-->") > 1 and _VTT_TIMES.search(block.split("\n", 1)[-1]) for block in cues_alone):
        raise InputError("two cues have no empty line between them. Add it.")
    try:
        captions = webvtt.from_string("\n\n".join(["WEBVTT", *cues_alone])).captions
    except (MalformedCaptionError, MalformedFileError) as error:
        raise InputError(f"it is not valid WebVTT: {error}") from None
    cues = [
        {"speaker": speaker and html.unescape(speaker), "text": html.unescape(_STYLE.sub("", words)), **times}
        for caption in captions
        for times in [{"start": _seconds(caption.start_time), "end": _seconds(caption.end_time)}]
        for speaker, words in _voices(caption.raw_text)
    ]
    yield source.conversation(_turns(cues))


def read_srt(source: Source) -> Iterator[Item]:
    lines = _checked_lines(source.transcript(), _SRT_TIMES, "00:00:01,000 --> 00:00:02,000")
    first = next((number for number, line in enumerate(lines) if _SRT_TIMES.match(line)), len(lines))
    try:
        subtitles = list(srt.parse("\n".join(lines[first:])))
    except srt.SRTParseError as error:
        raise InputError(f"it is not valid SRT near {error.unmatched_content[:60]!r}. Mend that cue.") from None
    cues = [
        {"text": _STYLE.sub("", cue.content), "start": cue.start.total_seconds(), "end": cue.end.total_seconds()}
        for cue in subtitles
    ]
    yield source.conversation(_turns(cues))


def _checked_lines(text: str, times: re.Pattern[str], example: str) -> list[str]:
    lines = [line.strip() for line in text.split("\n")]
    for number, line in enumerate(lines, 1):
        if re.match(r"\d[\d:,.]{0,40} ?-+>", line) and not times.match(line):
            raise InputError(f"line {number}: {line[:60]!r} is no pair of times. Write it as {example}")
    return lines


def _seconds(time: webvtt.models.Timestamp) -> float:
    hours, minutes, seconds, milliseconds = time.to_tuple()
    return hours * 3600 + minutes * 60 + seconds + milliseconds / 1000


def _voices(text: str) -> list[tuple[str | None, str]]:
    before, *rest = _VOICE.split(text)
    return [(None, before)] * bool(before.strip()) + list(zip(rest[0::2], rest[1::2]))


def _turns(cues: list[Turn]) -> list[Turn]:
    if not any(cue.get("speaker") for cue in cues):
        lines = [(cue, line) for cue in cues for line in _spoken_lines(cue["text"])]
        splits = split_speakers([line for _, line in lines])
        # A few colons in subtitles that name nobody are just text.
        if splits and (splits[0][0] or 4 * sum(bool(name) for name, _ in splits) > len(splits)):
            cues = [{**cue, "speaker": name, "text": text} for (cue, _), (name, text) in zip(lines, splits)]
    return join_cues(cues)


def _spoken_lines(text: str) -> list[str]:
    """A cue's text; in parts where dashes mark that several people speak in it."""
    return [part for part in re.split(r"(?:^|\n)- ?(?=[^\s\d-])", text.strip()) if part.strip()]
