"""ECF (Wang et al., 2023): causes of emotions that people marked on MELD's dialogues. For research only."""

import itertools
import re
from pathlib import Path

from cept_hf.core.conversation import Conversation, InputError, Turn
from cept_hf.corpora.sources import Source

from ..flips import find_flips

FILES = {"validation": "dev.txt", "test": "test.txt"}
_SOURCE = Source(
    "ecf",
    "NUSTM/MECPE",
    "359c97c74416aecd6b9e62738db10a37b4aa0104",
    "data",
    {
        "dev.txt": "59a4e7a8b765438cc2006e594b901abf9c26dc76c758a9ba7aa9ab14e0130c7e",
        "test.txt": "4ae44852e3136f8b973ea818c4fc0ef162d855421124c611e56dd2c9280b2677",
    },
)


def load(split: str, data_dir: str | Path | None) -> list[Conversation]:
    """Each flip to an emotion has as `triggers` its causes, but for those that come after it."""
    if split not in FILES:
        raise InputError("ecf is for measuring: it has a validation and a test split, and no training split.")
    lines = iter(_SOURCE.file(FILES[split], data_dir).read_text(encoding="utf-8").splitlines())
    conversations = []
    for heading in lines:
        name, length = heading.split()
        pairs = [(int(effect) - 1, int(cause) - 1) for effect, cause in re.findall(r"(\d+),(\d+)", next(lines))]
        turns = [_turn(line) for line in itertools.islice(lines, int(length))]
        for index in (flip["index"] for flip in find_flips(turns) if flip["label"] != "neutral"):
            turns[index]["triggers"] = [cause for effect, cause in pairs if effect == index and cause <= index]
        conversations.append(Conversation(id=name, turns=turns))
    return conversations


def _turn(line: str) -> Turn:
    _, speaker, emotion, text, _ = line.split(" | ")
    return {"speaker": speaker, "text": re.sub(r" (?=[.,?!])", "", text), "emotion": emotion, "triggers": None}
