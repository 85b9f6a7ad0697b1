"""EDiReF (Kumar et al., SemEval-2024 Task 10): conversations that end in a flip, with its triggers."""

import csv
import itertools
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from cept_hf.core.records import Fields
from cept_hf.corpora import masac
from cept_hf.corpora.sources import Source, data_directory

_ENGLISH = replace(
    masac.SOURCE,
    path="Data/Task C",
    digests={
        "MELD_val_efr.json": "fb0baf172f178e92843853189a48866438342c7f4740845627fdfe2f66ce5a63",
        "MELD_test_efr.json": "588aae058e0642ef8381dbc166c8d5d332e8ccd385307e7e8cc22fff93d915cb",
    },
)
_ENGLISH_TRAIN = Source(
    "ediref",
    "LCS2-IIITD/Emotion-Flip-Reasoning",
    "072bf82ae026d9486b3747eceaf5fd3493541525",
    "Data",
    {
        "MELD_train_efr.json": "9029d884336dc1fb4f5b642f0f7896eea3ca9c68f288751d272e3a49647bee61",
    },
)
_HINDI = replace(
    masac.SOURCE,
    path="Data/Task B",
    digests={
        "MaSaC_train_efr.json": None,
        "MaSaC_val_efr.json": "2b5c08955734be930a6a1e5121bbfd61bb783147eb144bc4c861ee75cabe340f",
        "MaSaC_test_efr.json": "257fc3e5bc087dc351b799443b5fd73b1b793cb5d065a6f0fea26de20519bf16",
    },
)

# The English files have the control characters that Windows-1252's quotes and dashes become in Latin-1.
_MENDED = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def load(prefix: str, split: str, data_dir: str | Path | None) -> list[Any]:
    """A conversation for each instance. Its last turn has `triggers`; `dialogue` tells which instances overlap."""
    records = _records(prefix, split, data_dir)
    conversations, dialogue = [], 0
    for number, record in enumerate(records):
        dialogue += number > 0 and record["utterances"][:2] != records[number - 1]["utterances"][:2]
        turns = [
            {"speaker": speaker, "text": str(text).translate(_MENDED), "emotion": emotion, "triggers": None}
            for speaker, text, emotion in zip(record["speakers"], record["utterances"], record["emotions"], strict=True)
        ]
        marks = record.get("triggers") or record["labels"]
        turns[-1]["triggers"] = [index for index, mark in enumerate(marks) if float(mark or 0) == 1]
        conversations.append({"id": f"{split}-{number}", "dialogue": dialogue, "turns": turns})
    return conversations


def _records(prefix: str, split: str, data_dir: str | Path | None) -> list[Fields]:
    name = f"{prefix}_{split.replace('validation', 'val')}_efr.json"
    source = next(source for source in (_ENGLISH, _ENGLISH_TRAIN, _HINDI) if name in source.digests)
    folder = data_directory(data_dir)
    stand_in = folder and folder / "ediref" / "MASAC_train_efr_hypo.csv"
    if name == "MaSaC_train_efr.json" and stand_in and stand_in.exists() and not stand_in.with_name(name).exists():
        return _csv_records(stand_in)
    return json.loads(source.file(name, data_dir).read_bytes())


def _csv_records(path: Path) -> list[Fields]:
    """The same training instances, each cut to the span from the speaker's previous turn."""
    with path.open(encoding="utf-8", newline="") as file:
        groups = [
            list(rows) for key, rows in itertools.groupby(csv.DictReader(file), lambda r: r["Dialogue_Id"]) if key
        ]
    columns = {
        "speakers": "Speaker",
        "utterances": "Utterance",
        "emotions": "Emotion_name",
        "triggers": "Annotate(0/1)",
    }
    return [{key: [row[column] for row in rows] for key, column in columns.items()} for rows in groups]
