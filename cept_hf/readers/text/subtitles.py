"""WebVTT, SRT and SBV subtitles, and joining the sentences that they and speech recognisers cut up."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...core.conversation import InputError, Turn, checked_turn, name_key
from ..source import InputSource, Item, within_limit
from .lines import Line, blocks, ends_a_sentence, leave_out, numbered
from .speakers import Label, label_of, speakers_among

_TIME = r"(?:\d{1,3}:)?\d\d?:\d\d?[.,]\d{1,7}|\d{1,3}:\d\d:\d\d"
_TIMES = re.compile(rf"({_TIME})(?:\s*-->\s*|,)({_TIME})(?:\s+[\w-]+:\S+)*")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})?\s([^<>]{1,200})>", re.IGNORECASE)
_STYLE = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:.]{5,15}>|\{\\an\d\}", re.IGNORECASE)
_COMMENT = re.compile(r"NOTE(?:\s.*)?|STYLE|REGION")
_VTT_HEADER = re.compile(r"WEBVTT.*|(?:Kind|Language): \S+|X-TIMESTAMP-MAP=.*")
_OTHER_VOICE = re.compile(r"(?:- ?(?=[^\s\d-])|>> ?)")
_BRACKETED = re.compile(r"\[([^\[\]]{1,60})\] +(\S.*)")
_SOUND = re.compile(
    r"^[^A-Z]*$|(?i:music|applau|laugh|chuckl|sigh|gasp|groan|scream|sob(?:s|bing)|cheer|audible|\wing\b.)"
)
_MAX_PAUSE_SECONDS = 3
_MAX_JOINED_CHARACTERS = 600  # without it, text that has no punctuation would become one turn


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[Line]


def kind_of(opening: str) -> str | None:
    """The kind of subtitles that a text starts as, if any."""
    if opening.startswith("WEBVTT"):
        return "vtt"
    if re.match(r"\d{1,9}\s+[\d:,.]{1,40} *-->", opening):
        return "srt"
    return "sbv" if re.match(r"\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+\s*\n", opening[:100]) else None


def read(source: InputSource) -> Iterator[Item]:
    timed = blocks(source, _without_cue_names(source, numbered(source.transcript())), _times)
    cues = within_limit(_Cue(_seconds(header[1]), _seconds(header[2]), body) for _, header, body in timed)
    turns = join_cues(_spoken(source, _without_rolling(source, [cue for cue in cues if cue.lines])))
    yield source.conversation(checked_turn(turn, f"the cue at {turn['start']} s") for turn in turns)


def _times(text: str) -> re.Match[str] | None:
    return _TIMES.fullmatch(text) if len(text) < 300 else None


def _without_cue_names(source: InputSource, lines: Iterable[Line]) -> Iterator[Line]:
    """The lines of times and of text: no header, comment, or name or number above a cue's times."""
    vtt, in_comment, in_cues, named = source.notes["format"] == "vtt", False, False, False
    for line, below in pairwise([*lines, Line(0, "", True)]):
        if _times(line.text):
            in_comment, in_cues = False, True
        elif re.match(r"\d[\d:,.]{0,40} ?-+>", line.text):
            raise InputError(f"{line.place}: {line.text[:60]!r} is no pair of times like 00:00:01.000 --> 00:00:02.000")
        elif vtt and not in_cues and _VTT_HEADER.fullmatch(line.text):
            continue
        elif in_comment := (vtt and bool(_COMMENT.fullmatch(line.text)) if line.after_gap else in_comment):
            leave_out(source, [line], "comment")
            continue
        elif _times(below.text):
            number = line.text.isdigit() and (named or not in_cues)
            if number or (vtt and line.after_gap and not below.after_gap):
                named = True
                continue
        yield line


def _seconds(time: str) -> float:
    clock, _, fraction = time.replace(",", ".").partition(".")
    whole = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    return whole + int(fraction or 0) / 10 ** max(len(fraction), 3)  # Teams writes 70 ms as `.70`


def _without_rolling(source: InputSource, cues: list[_Cue]) -> list[_Cue]:
    """YouTube's automatic captions show each line again, alone for a moment and then above the next."""
    repeats = {
        index
        for index, (above, cue) in enumerate(pairwise(cues), 1)
        if (len(cue.lines) > 1 or cue.end - cue.start < 0.05)
        and _STYLE.sub("", cue.lines[0].text) == _STYLE.sub("", above.lines[-1].text)
    }
    if 3 * len(repeats) < len(cues):
        return cues
    leave_out(source, (cues[index].lines[0] for index in sorted(repeats)), "repeated caption")
    return [cue._replace(lines=cue.lines[1:]) if index in repeats else cue for index, cue in enumerate(cues)]


def _spoken(source: InputSource, cues: Sequence[_Cue]) -> list[Turn]:
    """A cue for each person who speaks in one, with their name from a voice tag, `Name:` or `[Name]`."""
    pieces = [(cue, *piece) for cue in cues for piece in _pieces(cue, escaped=source.notes["format"] == "vtt")]
    listed = source.options.speaker_names
    labels = speakers_among([None if voice else _label(text, cue, listed) for cue, voice, text, _ in pieces], listed)
    named = [bool(voice or label) for (_, voice, _, _), label in zip(pieces, labels)]
    if not (listed or any(named[:1]) or 4 * sum(named) > len(cues)):  # a few colons are just text
        labels = [None] * len(pieces)
    spoken: list[Turn] = []
    previous = None
    for (cue, voice, text, dashed), label in zip(pieces, labels):
        speaker = label.name if label else voice
        if cue is previous and not dashed and not label and speaker in (None, spoken[-1]["speaker"]):
            spoken[-1]["text"] += f" {text}"
        else:
            speaker = speaker or ("" if cue is previous else None)
            spoken.append(
                {"speaker": speaker, "text": label.text if label else text, "start": cue.start, "end": cue.end}
            )
        previous = cue
    return spoken


def _pieces(cue: _Cue, escaped: bool) -> Iterator[tuple[str | None, str, bool]]:
    """Each line's voice and text, and whether a dash says that somebody else speaks."""
    unescape = html.unescape if escaped else str
    voice = None
    for line in cue.lines:
        checked_turn({"text": line.text}, line.place)  # refuses one that is too long
        before, *tagged = _VOICE.split(line.text)
        for voice, marked in [(voice, before), *zip(tagged[0::2], tagged[1::2])]:  # noqa: B020
            if text := unescape(_STYLE.sub("", marked)).strip():
                dash = None if voice else _OTHER_VOICE.match(text)
                yield voice and unescape(voice).strip(), text[dash.end() :] if dash else text, bool(dash)
        if line.text.endswith("</v>"):
            voice = None


def _label(text: str, cue: _Cue, listed: Sequence[str] | None) -> Label | None:
    if (match := _BRACKETED.fullmatch(text)) and (listed or not _SOUND.search(match[1])):
        text = f"[{match[1]}]: {match[2]}"
    label = label_of(text, listed)
    return label and label._replace(keys={"start": str(cue.start)})  # with a time, `Bob: 42` is no pasted field


def join_cues(cues: Iterable[Turn], pause: float = _MAX_PAUSE_SECONDS, across_sentences: bool = False) -> list[Turn]:
    """Join a speaker's consecutive cues that continue a sentence.

    A cue with no speaker keeps the one before; the speaker `""` is somebody else, whose name is not known.
    """
    turns: list[Turn] = []
    for cue in cues:
        speaker = turns[-1]["speaker"] if turns and cue.get("speaker") is None else cue.get("speaker")
        turn = {"speaker": speaker, "text": "", **cue} | {"speaker": speaker, "text": " ".join(cue["text"].split())}
        if turns and _follows(turns[-1], turn, pause) and (across_sentences or not ends_a_sentence(turns[-1]["text"])):
            joined = turns[-1]
            joined["text"] = f"{joined['text']} {turn['text']}".strip()
            joined["end"] = turn.get("end")
            if isinstance(joined.get("words"), list) and isinstance(turn.get("words"), list):
                joined["words"] = joined["words"] + turn["words"]
        else:
            turns.append(turn)
    return turns


def turns_of_words(channels: Iterable[Iterable[Turn]]) -> list[Turn]:
    """Turns from each channel's timed words. Sentences are made first, so that talking at once cuts none up."""
    sentences = [sentence for words in channels for sentence in join_cues(words, pause=1)]
    return join_cues(sorted(sentences, key=lambda sentence: sentence["start"]), across_sentences=True)


def _follows(before: Turn, cue: Turn, pause: float) -> bool:
    return (
        all(isinstance(time, int | float) for time in (before.get("end"), cue.get("start")))
        and name_key(before["speaker"]) == name_key(cue["speaker"])
        and before.get("emotion") == cue.get("emotion")
        and cue["start"] - before["end"] <= pause
        and len(before["text"]) < _MAX_JOINED_CHARACTERS
    )
