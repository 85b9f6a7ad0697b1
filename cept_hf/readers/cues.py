"""Putting together the sentences that subtitles and speech recognisers cut up."""

import re
from collections.abc import Iterable

from ..conversation import Turn, name_key

_SENTENCE_END = re.compile(r"[.?!…。？！][\"'”’)\]]{0,3}$")
_MAX_PAUSE_SECONDS = 3
_MAX_JOINED_CHARACTERS = 600  # without it, text that has no punctuation would become one turn


def join_cues(cues: Iterable[Turn]) -> list[Turn]:
    """Join a speaker's consecutive cues that continue a sentence. A cue with no speaker keeps the one before."""
    turns: list[Turn] = []
    for cue in cues:
        speaker = cue.get("speaker") or (turns[-1]["speaker"] if turns else None)
        turn = {"speaker": speaker, "text": "", **cue} | {"speaker": speaker, "text": " ".join(cue["text"].split())}
        if turns and _continues(turns[-1], turn):
            joined = turns[-1]
            joined["text"] = f"{joined['text']} {turn['text']}".strip()
            joined["end"] = turn["end"]
            if isinstance(joined.get("words"), list) and isinstance(turn.get("words"), list):
                joined["words"] = joined["words"] + turn["words"]
        else:
            turns.append(turn)
    return turns


def _continues(before: Turn, cue: Turn) -> bool:
    timed = all(isinstance(time, int | float) for time in (before.get("end"), cue.get("start"), cue.get("end")))
    return (
        timed
        and name_key(before["speaker"]) == name_key(cue["speaker"])
        and before.get("emotion") == cue.get("emotion")
        and not _SENTENCE_END.search(before["text"][-4:])
        and cue["start"] - before["end"] <= _MAX_PAUSE_SECONDS
        and len(before["text"]) < _MAX_JOINED_CHARACTERS
    )
