"""The corpora that have triggers, a conversation a row."""

import functools
from collections.abc import Callable
from pathlib import Path

from datasets import DatasetDict

from cept_hf import corpora
from cept_hf.core.conversation import Conversation, InputError

from . import ecf, ediref

CORPORA: dict[str, Callable[[str, str | Path | None], list[Conversation]]] = {
    **{
        name: corpora.CORPORA[name]
        for name in ("real", "real-without-tweets", "tweets", "threads", "written", "languages")
    },
    "ecf": ecf.load,
    "ediref-english": functools.partial(ediref.load, "MELD"),
    "ediref-hindi-english": functools.partial(ediref.load, "MaSaC"),
}


def load_split(name: str, split: str, data_dir: str | Path | None = None) -> list[Conversation]:
    if name.lower() not in CORPORA:
        raise InputError(f"there is no corpus of triggers {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name.lower()](split, data_dir)


def load_corpus(name: str = "ediref-english", data_dir: str | Path | None = None) -> DatasetDict:
    """Read a corpus from `data_dir`, else from CEPT_DATA_DIR, else download it.

    Returns:
        A data set for each split, with a conversation a row. A turn whose triggers are known has `triggers`.

    Example:
        >>> list(load_corpus("written"))
        ['train', 'validation', 'test']
    """
    splits = ecf.FILES if name.lower() == "ecf" else corpora.SPLITS
    return corpora.as_data_sets({split: load_split(name, split, data_dir) for split in splits})
