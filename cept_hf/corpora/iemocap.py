"""IEMOCAP (Busso et al., 2008). Its licence forbids passing it on, so it is read from the user's own copy."""

import json
from pathlib import Path

from ..core.conversation import Conversation, InputError
from ..core.labels import label_key
from .sources import data_directory


def load(split: str, data_dir: str | Path | None) -> list[Conversation]:
    name = f"iemocap/{split.replace('validation', 'dev')}_data.json"
    folder = data_directory(data_dir)
    if folder is None or not (folder / name).is_file():
        raise InputError(f"IEMOCAP cannot be downloaded. Put your copy at DIR/{name}, and pass --data-dir DIR.")
    return [
        {
            "id": f"{split}-{number}",
            "turns": [
                {
                    "speaker": turn["speaker"],
                    "text": turn["text"],
                    "emotion": label_key(turn.get("label") or "") or None,
                }
                for turn in dialogue
            ],
        }
        for number, dialogue in enumerate(json.loads((folder / name).read_bytes()))
    ]
