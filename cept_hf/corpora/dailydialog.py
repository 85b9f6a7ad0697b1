"""DailyDialog (Li et al., 2017): written everyday dialogues. CC BY-NC-SA, so no shipped model is trained on it."""

import re
import zipfile
from pathlib import Path

from ..core.conversation import Conversation
from .sources import Source

SOURCE = Source(
    "dailydialog",
    "TaWeiYeh/Emotional-Dialogue",
    "e21dabcc3888782a3f2b7122b4556fe834e95f32",
    "data",
    {
        "train.zip": "6191257f8250da0e045bfd1d017645e15b2358df975ec4c5c431a5a1f99662a4",
        "validation.zip": "f068cf7526a56ab5f26e99b74ce9edbc2766f7b060a3c6cef035920b0dd28153",
        "test.zip": "5f9526a5ce4b8af4ca237aa3ff38cbf03becbc596c70b0974d7f5f9af2ea0615",
    },
)
_LABELS = ("neutral", "anger", "disgust", "fear", "joy", "sadness", "surprise")


def load(split: str, data_dir: str | Path | None) -> list[Conversation]:
    with zipfile.ZipFile(SOURCE.file(f"{split}.zip", data_dir)) as archive:
        dialogues = archive.read(f"{split}/dialogues_{split}.txt").decode().strip().split("\n")
        emotions = archive.read(f"{split}/dialogues_emotion_{split}.txt").decode().strip().split("\n")
    conversations: list[Conversation] = []
    for number, (dialogue, label_line) in enumerate(zip(dialogues, emotions, strict=True)):
        texts = dialogue.split("__eou__")[:-1]
        labels: list[str | None] = [_LABELS[int(label)] for label in label_line.split()]
        if len(labels) != len(texts):  # one training dialogue lacks a label, and nothing says which
            labels = [None] * len(texts)
        turns = [
            {"speaker": "AB"[index % 2], "text": _as_written(text), "emotion": label}
            for index, (text, label) in enumerate(zip(texts, labels))
        ]
        conversations.append({"id": f"{split}-{number}", "turns": turns})
    return conversations


def _as_written(text: str) -> str:
    """Undo the corpus's tokenisation: `I ’ m fine .` becomes `I'm fine.`"""
    return re.sub(r" ([.,?!;:%])", r"\1", text.strip().replace(" ’ ", "'"))
