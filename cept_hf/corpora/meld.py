"""MELD (Poria et al., 2019): dialogues from Friends, with seven emotions. GPL-3.0."""

import csv
from pathlib import Path

from ..core.conversation import Conversation, Turn
from .sources import Source

SOURCE = Source(
    "meld",
    "declare-lab/MELD",
    "2d2011b409d3ca2d7e94460cd007d434b1d0a102",
    "data/MELD",
    {
        "train_sent_emo.csv": "d2fa2d6529cf03cac2989efec05c9b27d8fd2f4c8fc5974c7ae88aa537fa02db",
        "dev_sent_emo.csv": "2e89c6f8aa182d6f62f8c6331aece905ac7273ca4999660bfb5213e1d0370c1c",
        "test_sent_emo.csv": "8d37103938f7067600839fe29d5a114a6cd1bcdafb75bec101e06464c5006888",
    },
)


def load(split: str, data_dir: str | Path | None) -> list[Conversation]:
    dialogues: dict[str, list[Turn]] = {}
    path = SOURCE.file(f"{split.replace('validation', 'dev')}_sent_emo.csv", data_dir)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            turn = {"speaker": row["Speaker"], "text": row["Utterance"], "emotion": row["Emotion"]}
            dialogues.setdefault(row["Dialogue_ID"], []).append(turn)
    return [{"id": f"{split}-{number}", "turns": turns} for number, turns in dialogues.items()]
