"""Deepgram: its utterances if they were asked for, else its paragraphs, else its words."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ...core.conversation import Turn
from ..source import InputSource
from ..text.cues import join_cues, turns_of_words, with_voices
from .chats import Chat, first_of, has

NAME = "Deepgram"


def recognises(value: Any) -> bool:
    return has(value, "results") and has(first_of(value["results"], "channels"), "alternatives")


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    best = list(enumerate(channel["alternatives"][0] for channel in value["results"]["channels"]))
    cues = [_cue(part, part.get("channel"), part["transcript"]) for part in value["results"].get("utterances") or []]
    cues = cues or [
        _cue(part, channel, " ".join(sentence["text"] for sentence in part["sentences"]))
        for channel, alternative in best
        for part in (alternative.get("paragraphs") or {}).get("paragraphs", [])
    ]
    if cues:
        yield Chat(join_cues(sorted(with_voices(cues), key=lambda cue: cue["start"])))
        return
    words = [
        _cue(word, channel, word.get("punctuated_word") or word["word"])
        for channel, alternative in best
        for word in alternative["words"]
    ]
    channels = [list(own) for _, own in groupby(words, key=lambda word: word["channel"])]
    with_voices(words)
    yield Chat(turns_of_words(channels))


def _cue(part: dict[str, Any], channel: int | None, text: str) -> Turn:
    return {
        "speaker": part.get("speaker"),
        "channel": channel,
        "text": text,
        "start": float(part["start"]),
        "end": float(part["end"]),
    }
