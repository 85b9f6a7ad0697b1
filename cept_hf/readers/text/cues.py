"""Putting together the sentences that subtitles and speech recognisers cut up."""

import re
from collections.abc import Iterable

from ...core.conversation import Turn, name_key

_SENTENCE_END = re.compile(r"[.?!…。？！][\"'”’)\]]{0,3}$")
_MAX_PAUSE_SECONDS = 3
_MAX_JOINED_CHARACTERS = 600  # without it, text that has no punctuation would become one turn


def ends_a_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-4:]))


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


def with_voices(cues: list[Turn]) -> list[Turn]:
    """Name each cue for its `speaker` number, its `channel` or both, whichever tells people apart."""
    voices = [(cue.pop("channel", None), cue["speaker"]) for cue in cues]
    channels, speakers = ({voice[part] for voice in voices} for part in (0, 1))
    for cue, (channel, speaker) in zip(cues, voices):
        if len(channels) > 1:
            cue["speaker"] = str(channel) if len(speakers) == 1 else f"{channel}-{speaker}"
        else:
            cue["speaker"] = None if speaker is None else str(speaker)
    return cues


def _follows(before: Turn, cue: Turn, pause: float) -> bool:
    return (
        all(isinstance(time, int | float) for time in (before.get("end"), cue.get("start")))
        and name_key(before["speaker"]) == name_key(cue["speaker"])
        and before.get("emotion") == cue.get("emotion")
        and cue["start"] - before["end"] <= pause
        and len(before["text"]) < _MAX_JOINED_CHARACTERS
    )
