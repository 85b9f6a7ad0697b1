"""Corpora as `datasets` objects, a conversation a row."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from ..core.conversation import Conversation, InputError
from . import dailydialog, emorynlp, goemotions, iemocap, labelled, masac, meld

SPLITS = ("train", "validation", "test")
CORPORA = {
    "dailydialog": dailydialog.load,
    "emorynlp": emorynlp.load,
    "emorynlp-without-meld": emorynlp.load_without_meld,
    "goemotions": goemotions.load,
    "iemocap": iemocap.load,
    "languages": labelled.load_languages,
    "masac": masac.load,
    "meld": meld.load,
    "real": labelled.load_real,
    "real-unlabelled": labelled.load_real_unlabelled,
    "real-without-tweets": labelled.load_real_without_tweets,
    "threads": labelled.load_threads,
    "tweets": labelled.load_tweets,
    "written": labelled.load_written,
}
_MOSTLY_NEUTRAL = ("dailydialog", "languages", "real", "real-without-tweets", "threads", "tweets", "written")


def load_split(name: str, split: str, data_dir: str | Path | None = None) -> list[Conversation]:
    if name.lower() not in CORPORA:
        raise InputError(f"there is no corpus {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name.lower()](split, data_dir)


def load_corpus(name: str, data_dir: str | Path | None = None) -> DatasetDict:
    """Read a corpus from `data_dir`, else from CEPT_DATA_DIR, else download it."""
    return as_data_sets({split: load_split(name, split, data_dir) for split in SPLITS})


def as_data_sets(splits: Mapping[str, Sequence[Conversation]]) -> DatasetDict:
    """All splits get the same columns. `Dataset.from_list` would keep only those of the first row."""
    rows: list[Any] = [row for own in splits.values() for row in own]
    whole = Dataset.from_dict({key: [row.get(key) for row in rows] for key in dict.fromkeys(chain(*rows))})
    ends = accumulate(map(len, splits.values()))
    return DatasetDict({name: whole.select(range(end - len(splits[name]), end)) for name, end in zip(splits, ends)})


def usual_metric(name: str | None) -> str:
    return "micro_f1_without_neutral" if (name or "").lower() in _MOSTLY_NEUTRAL else "weighted_f1"
