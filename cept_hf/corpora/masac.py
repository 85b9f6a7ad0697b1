"""MaSaC (Bedi et al., 2023), as in EDiReF's task A: Hindi-English dialogues, with contempt as an eighth emotion."""

import json
from pathlib import Path

from ..core.conversation import Conversation, checked_turns
from .sources import Source

SOURCE = Source(
    "ediref",
    "LCS2-IIITD/EDiReF-SemEval2024",
    "b28a3673b2561ffc7d5b11149266bf8b63cba5ab",
    "Data/Task A",
    {
        "MaSaC_train_erc.json": "706389108fb623d38be766ffa8f2bec9717c4c0e2e7d25424a2a7b1b43ff830d",
        "MaSaC_val_erc.json": "0a72eb6f85ca8444d59ceb6f9c4bcde7e9048a75baeda43ae10c37d8d84d8d3a",
        "MaSaC_test_erc.json": "d175388bf47088afb6f7625e57b35cc9dabe12219b5ec14a525f220895cbab41",
    },
)


def load(split: str, data_dir: str | Path | None) -> list[Conversation]:
    path = SOURCE.file(f"MaSaC_{split.replace('validation', 'val')}_erc.json", data_dir)
    conversations: list[Conversation] = []
    for number, dialogue in enumerate(json.loads(path.read_bytes())):
        columns = zip(dialogue["speakers"], dialogue["utterances"], dialogue.get("emotions") or dialogue["labels"])
        turns = [{"speaker": speaker, "text": text, "emotion": emotion} for speaker, text, emotion in columns]
        conversations.append({"id": f"{split}-{number}", "turns": checked_turns(turns)})  # a few cells are NaN
    return conversations
