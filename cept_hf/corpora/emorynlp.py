"""EmoryNLP (Zahiri and Choi, 2018): scenes from Friends, with seven labels of its own. Apache-2.0."""

import ast
import csv
import re
from dataclasses import replace
from pathlib import Path

from ..core.conversation import Conversation, Turn
from . import meld

SOURCE = replace(
    meld.SOURCE,
    folder="emorynlp",
    path="data/emorynlp",
    digests={
        "emorynlp_train_final.csv": "462c66c333783adb801836d12d1424f48489bef4fb8ddfec7fbb2f08ce8211d5",
        "emorynlp_dev_final.csv": "20edc9d5917fe705b17b849f7f288e495d4132a60353a6247c3800445bdf8734",
        "emorynlp_test_final.csv": "dbc4b5638acd12c92a5f48def829e04f1c765cddffb4eedbe34216312e0d2d78",
    },
)


def load(split: str, data_dir: str | Path | None) -> list[Conversation]:
    scenes: dict[str, list[Turn]] = {}
    path = SOURCE.file(f"emorynlp_{split.replace('validation', 'dev')}_final.csv", data_dir)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            speaker = " and ".join(ast.literal_eval(row["Speaker"]))
            turn = {"speaker": speaker, "text": row["Utterance"], "emotion": row["Emotion"].lower()}
            scenes.setdefault(f"s{row['Season']}e{row['Episode']}c{row['Scene_ID']}", []).append(turn)
    return [{"id": scene, "turns": turns} for scene, turns in scenes.items()]


def load_without_meld(split: str, data_dir: str | Path | None) -> list[Conversation]:
    """Leave out validation and test scenes that share a sentence of five words or more with MELD's training split."""
    scenes = load(split, data_dir)
    if split == "train":
        return scenes
    seen = {sentence for dialogue in meld.load("train", data_dir) for sentence in _long_sentences(dialogue)}
    return [scene for scene in scenes if not _long_sentences(scene) & seen]


def _long_sentences(conversation: Conversation) -> set[str]:
    sentences = [part for turn in conversation["turns"] for part in re.split(r"[.?!]", turn["text"].lower())]
    return {re.sub("[^a-z]", "", sentence) for sentence in sentences if len(sentence.split()) >= 5}
