"""Speech recognisers: Amazon Transcribe, Azure, Deepgram and Transformers' pipeline."""

from collections.abc import Iterator
from itertools import groupby

from ...core.conversation import Turn
from ..source import InputSource, Json
from ..text.subtitles import join_cues, turns_of_words
from .registry import AGENT, CUSTOMER, Chat, first_of, has, service


def _cue(speaker: Json, text: str, start: Json, end: Json, **keys: Json) -> Turn:
    return {"speaker": speaker, "text": text, "start": float(start), "end": None if end is None else float(end), **keys}


@service("json", "Amazon Call Analytics", lambda x: has(first_of(x, "Transcript"), "Content", "BeginOffsetMillis"))
def call_analytics(source: InputSource, value: Json) -> Iterator[Chat]:
    turns = []
    for part in sorted(value["Transcript"], key=lambda part: part["BeginOffsetMillis"]):
        speaker = part.get("ParticipantRole") or part["ParticipantId"]
        role = speaker.lower() if speaker.lower() in (AGENT, CUSTOMER) else None
        start, end = part["BeginOffsetMillis"] / 1000, part["EndOffsetMillis"] / 1000
        turns.append(_cue(speaker, part["Content"], start, end, role=role))
    yield Chat(turns)


@service("json", "Amazon Transcribe", lambda value: has(value, "results") and has(value["results"], "transcripts"))
def amazon_transcribe(source: InputSource, value: Json) -> Iterator[Chat]:
    results = value["results"]
    segments = (results.get("speaker_labels") or {}).get("segments", [])
    speakers = {item["start_time"]: segment["speaker_label"] for segment in segments for item in segment["items"]}
    channels = results["channel_labels"]["channels"] if results.get("channel_labels") else [results]
    yield Chat(turns_of_words(_words(channel, speakers if len(channels) == 1 else {}) for channel in channels))


def _words(channel: Json, speakers: dict[str, str]) -> list[Turn]:
    words: list[Turn] = []
    for item in channel["items"]:
        text = item["alternatives"][0]["content"]
        if item["type"] != "punctuation":
            speaker = speakers.get(item["start_time"]) or channel.get("channel_label") or item.get("speaker_label")
            words.append(_cue(speaker, text, item["start_time"], item["end_time"]))
        elif words:
            words[-1]["text"] += text
    return words


@service("json", "Azure Speech", lambda x: has(x, "recognizedPhrases") or has(x, "phrases", "combinedPhrases"))
def azure(source: InputSource, value: Json) -> Iterator[Chat]:
    cues: dict[tuple[float, str], Turn] = {}
    for number, phrase in enumerate(value.get("recognizedPhrases", value.get("phrases")), 1):
        text = phrase["nBest"][0]["display"] if phrase.get("nBest") else phrase.get("text")
        if not text or (start := _seconds(phrase, "offset"), text) in cues:  # mono that was saved as stereo
            source.leave_out(f"phrase {number}", "repeated on another channel" if text else "no text", text)
        else:
            end = round(start + _seconds(phrase, "duration"), 3)
            cues[start, text] = _cue(phrase.get("speaker"), text, start, end, channel=phrase.get("channel"))
    yield Chat(join_cues(sorted(_with_voices(list(cues.values())), key=lambda cue: cue["start"])))


def _seconds(phrase: Json, name: str) -> float:
    if f"{name}InTicks" in phrase:
        return phrase[f"{name}InTicks"] / 10_000_000  # ticks a second
    return phrase[f"{name}Milliseconds"] / 1000


@service("json", "Deepgram", lambda x: has(x, "results") and has(first_of(x["results"], "channels"), "alternatives"))
def deepgram(source: InputSource, value: Json) -> Iterator[Chat]:
    """Its utterances if they were asked for, else its paragraphs, else its words."""

    def cue(part: Json, channel: int | None, text: str) -> Turn:
        return _cue(part.get("speaker"), text, part["start"], part["end"], channel=channel)

    best = list(enumerate(channel["alternatives"][0] for channel in value["results"]["channels"]))
    cues = [cue(part, part.get("channel"), part["transcript"]) for part in value["results"].get("utterances") or []]
    cues = cues or [
        cue(part, channel, " ".join(sentence["text"] for sentence in part["sentences"]))
        for channel, alternative in best
        for part in (alternative.get("paragraphs") or {}).get("paragraphs", [])
    ]
    if cues:
        yield Chat(join_cues(sorted(_with_voices(cues), key=lambda part: part["start"])))
        return
    words = [
        cue(word, channel, word.get("punctuated_word") or word["word"])
        for channel, alternative in best
        for word in alternative["words"]
    ]
    channels = [list(group) for _, group in groupby(words, key=lambda word: word["channel"])]
    _with_voices(words)
    yield Chat(turns_of_words(channels))


def _with_voices(cues: list[Turn]) -> list[Turn]:
    """Name each cue for its `speaker` number, its `channel` or both, whichever tells people apart."""
    voices = [(cue.pop("channel", None), cue["speaker"]) for cue in cues]
    channels, speakers = ({voice[part] for voice in voices} for part in (0, 1))
    for cue, (channel, speaker) in zip(cues, voices):
        if len(channels) > 1:
            cue["speaker"] = str(channel) if len(speakers) == 1 else f"{channel}-{speaker}"
        else:
            cue["speaker"] = None if speaker is None else str(speaker)
    return cues


def _is_pipeline_output(value: Json) -> bool:
    chunk = first_of(value) or first_of(value, "chunks")
    return has(chunk, "text", "timestamp") and isinstance(chunk["timestamp"], list | tuple)


@service("json", "Transformers' speech recognition", _is_pipeline_output)
def speech_pipeline(source: InputSource, value: Json) -> Iterator[Chat]:
    """With the speakers that diarisation may have added."""
    chunks = value if isinstance(value, list) else value.get("speakers") or value["chunks"]
    cues = [_cue(chunk.get("speaker"), chunk["text"], *chunk["timestamp"]) for chunk in chunks if chunk["text"].strip()]
    yield Chat(join_cues(_with_voices(cues)))
