"""Amazon Transcribe, and its Call Analytics."""

from collections.abc import Iterator
from typing import Any

from ...core.conversation import Turn
from ..source import InputSource
from ..text.cues import turns_of_words
from .chats import AGENT, CUSTOMER, Chat, first_of, has

NAME = "Amazon Transcribe"


def recognises(value: Any) -> bool:
    transcription = has(value, "results") and has(value["results"], "transcripts")
    return transcription or has(first_of(value, "Transcript"), "Content", "BeginOffsetMillis")


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    if "Transcript" in value:
        yield Chat([_analysed(part) for part in sorted(value["Transcript"], key=lambda x: x["BeginOffsetMillis"])])
        return
    results = value["results"]
    segments = (results.get("speaker_labels") or {}).get("segments", [])
    speakers = {item["start_time"]: segment["speaker_label"] for segment in segments for item in segment["items"]}
    channels = results["channel_labels"]["channels"] if results.get("channel_labels") else [results]
    yield Chat(turns_of_words(_words(channel, speakers if len(channels) == 1 else {}) for channel in channels))


def _analysed(part: dict[str, Any]) -> Turn:
    speaker = part.get("ParticipantRole") or part["ParticipantId"]
    times = {"start": part["BeginOffsetMillis"] / 1000, "end": part["EndOffsetMillis"] / 1000}
    role = {"role": speaker.lower()} if speaker.lower() in (AGENT, CUSTOMER) else {}
    return {"speaker": speaker, "text": part["Content"], **times, **role}


def _words(channel: dict[str, Any], speakers: dict[str, str]) -> list[Turn]:
    words: list[Turn] = []
    for item in channel["items"]:
        text = item["alternatives"][0]["content"]
        if item["type"] != "punctuation":
            speaker = speakers.get(item["start_time"]) or channel.get("channel_label") or item.get("speaker_label")
            times = {"start": float(item["start_time"]), "end": float(item["end_time"])}
            words.append({"speaker": speaker, "text": text, **times})
        elif words:
            words[-1]["text"] += text
    return words
