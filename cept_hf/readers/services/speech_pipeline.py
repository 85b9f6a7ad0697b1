"""What Transformers' speech recognition pipeline returns, with the speakers that diarisation may have added."""

from collections.abc import Iterator
from typing import Any

from ..source import InputSource
from ..text.cues import join_cues
from .chats import Chat, first_of, has

NAME = "Transformers' speech recognition"


def recognises(value: Any) -> bool:
    chunk = first_of(value) or first_of(value, "chunks")
    return has(chunk, "text", "timestamp") and isinstance(chunk["timestamp"], list | tuple)


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    cues = []
    for chunk in value if isinstance(value, list) else value.get("speakers") or value["chunks"]:
        start, end = chunk["timestamp"]
        speaker = None if chunk.get("speaker") is None else str(chunk["speaker"])
        if chunk["text"].strip():
            cues.append({"speaker": speaker, "text": chunk["text"], "start": start, "end": end})
    yield Chat(join_cues(cues))
