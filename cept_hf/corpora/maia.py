"""MAIA (Mendonça et al., 2023): real support chats in German and Portuguese, labelled by people. CC BY-ND 4.0."""

import json
from pathlib import Path

from ..core.conversation import Conversation, Turn
from ..core.labels import DISSATISFIED
from ..core.records import Fields
from .sources import Source

SOURCE = Source(
    "maia",
    "johndmendonca/MAIA-DQE",
    "8583dfe40ac2e2f8fd56e5ccb3d1388d4017b1d5",
    "Emotion/data/maia",
    {
        "de_client_02_a.json": "9299b70da876e8f72088019a949d629395f11ed1a79fae9e89de6dd12da0d78f",
        "pt_br_client_02_a.json": "23b7d9769efc6866ebf6d88a1d8f8de7d88418dd00c3daf065406e20bfd1e2bb",
    },
)
_DISSATISFACTION = {3, 5, 6}  # disappointment, frustration and anger


def load(split: str, data_dir: str | Path | None, in_english: bool = False) -> list[Conversation]:
    """For measuring alone: every other chat is for validation, and the rest for the test. Agents have no labels."""
    if split == "train":
        return []
    chats = [chat for name in SOURCE.digests for chat in json.loads(SOURCE.file(name, data_dir).read_bytes())]
    chosen = chats[::2] if split == "validation" else chats[1::2]
    return [{"id": chat["id"], "turns": [_turn(turn, in_english) for turn in chat["turns"]]} for chat in chosen]


def _turn(turn: Fields, in_english: bool) -> Turn:
    """Each side wrote in its own language, and read a translation."""
    if turn["floor"] != "inbound":
        return {"speaker": "Agent", "text": " ".join(turn["text_src" if in_english else "text_mt"]), "emotion": None}
    emotion = DISSATISFIED if _DISSATISFACTION.intersection(turn["Emotion"]) else "neutral"
    return {"speaker": "Customer", "text": " ".join(turn["text_mt" if in_english else "text_src"]), "emotion": emotion}
