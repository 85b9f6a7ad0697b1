"""The corpora that have triggers, a conversation a row."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from cept_hf import corpora
from cept_hf.core.conversation import InputError

from . import ecf, ediref

CORPORA: dict[str, Callable[[str, str | Path | None], list[Any]]] = {
    **{name: corpora.CORPORA[name] for name in ("real", "written", "languages")},
    "ecf": ecf.load,
    "ediref-english": functools.partial(ediref.load, "MELD"),
    "ediref-hindi-english": functools.partial(ediref.load, "MaSaC"),
}


def load_split(name: str, split: str, data_dir: str | Path | None = None) -> list[Any]:
    if name.lower() not in CORPORA:
        raise InputError(f"there is no corpus of triggers {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name.lower()](split, data_dir)


def load_corpus(name: str = "ediref-english", data_dir: str | Path | None = None) -> DatasetDict:
    """Read a corpus from `data_dir`, else from CEPT_DATA_DIR, else download it. A flip's turn has `triggers`."""
    splits = ecf.FILES if name.lower() == "ecf" else corpora.SPLITS
    return DatasetDict({split: Dataset.from_list(load_split(name, split, data_dir)) for split in splits})
