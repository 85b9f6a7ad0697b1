"""Corpora as `datasets` objects, a conversation a row."""

import functools
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, chain
from pathlib import Path

from datasets import Dataset, DatasetDict

from ..core.conversation import Conversation, InputError
from ..core.records import Fields
from . import dailydialog, emorynlp, goemotions, iemocap, labelled, maia, masac, meld

SPLITS = ("train", "validation", "test")
CORPORA: dict[str, Callable[[str, str | Path | None], list[Conversation]]] = {
    "dailydialog": dailydialog.load,
    "emorynlp": emorynlp.load,
    "emorynlp-without-meld": emorynlp.load_without_meld,
    "goemotions": goemotions.load,
    "iemocap": iemocap.load,
    "languages": labelled.load_languages,
    "maia": maia.load,
    "maia-english": functools.partial(maia.load, in_english=True),
    "masac": masac.load,
    "meld": meld.load,
    "real": labelled.load_real,
    "real-unlabelled": labelled.load_real_unlabelled,
    "real-without-tweets": labelled.load_real_without_tweets,
    "threads": labelled.load_threads,
    "tweets": labelled.load_tweets,
    "written": labelled.load_written,
}
RANKED = ("maia", "maia-english")  # scored by how a model ranks their dissatisfied turns
_MOSTLY_NEUTRAL = ("dailydialog", "languages", "real", "real-without-tweets", "threads", "tweets", "written")


def load_split(name: str, split: str, data_dir: str | Path | None = None) -> list[Conversation]:
    if name.lower() not in CORPORA:
        raise InputError(f"there is no corpus {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name.lower()](split, data_dir)


def load_corpus(name: str, data_dir: str | Path | None = None) -> DatasetDict:
    """Read a corpus from `data_dir`, else from CEPT_DATA_DIR, else download it.

    Returns:
        The splits `train`, `validation` and `test`, with a conversation a row. A corpus that is for measuring alone
        has an empty training split.

    Example:
        >>> load_corpus("written")["validation"][0]["turns"][0]["emotion"]
        'anger'
    """
    return as_data_sets({split: load_split(name, split, data_dir) for split in SPLITS})


def as_data_sets(splits: Mapping[str, Sequence[Conversation]]) -> DatasetDict:
    """All splits get the same columns. `Dataset.from_list` would keep only those of the first row."""
    rows: list[Fields] = [row for split in splits.values() for row in split]
    whole = Dataset.from_dict({key: [row.get(key) for row in rows] for key in dict.fromkeys(chain(*rows))})
    ends = accumulate(map(len, splits.values()))
    return DatasetDict({name: whole.select(range(end - len(splits[name]), end)) for name, end in zip(splits, ends)})


def usual_metric(name: str | None) -> str:
    return "micro_f1_without_neutral" if (name or "").lower() in _MOSTLY_NEUTRAL else "weighted_f1"
