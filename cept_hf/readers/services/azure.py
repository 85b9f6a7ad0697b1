"""Azure AI Speech: batch and fast transcription."""

from collections.abc import Iterator
from typing import Any

from ..source import InputSource
from ..text.cues import join_cues, with_voices
from .chats import Chat, has

NAME = "Azure Speech"

_TICKS_A_SECOND = 10_000_000


def recognises(value: Any) -> bool:
    return has(value, "recognizedPhrases") or has(value, "phrases", "combinedPhrases")


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    cues = []
    for number, phrase in enumerate(value.get("recognizedPhrases", value.get("phrases")), 1):
        text = phrase["nBest"][0]["display"] if phrase.get("nBest") else phrase.get("text")
        if not text:
            source.leave_out(f"phrase {number}", "no text", phrase.get("recognitionStatus"))
            continue
        start = _seconds(phrase, "offset")
        times = {"start": start, "end": round(start + _seconds(phrase, "duration"), 3)}
        cues.append({"speaker": phrase.get("speaker"), "channel": phrase.get("channel"), "text": text, **times})
    yield Chat(join_cues(sorted(with_voices(cues), key=lambda cue: cue["start"])))  # channels come one after another


def _seconds(phrase: dict[str, Any], name: str) -> float:
    if f"{name}InTicks" in phrase:
        return phrase[f"{name}InTicks"] / _TICKS_A_SECOND
    return phrase[f"{name}Milliseconds"] / 1000
