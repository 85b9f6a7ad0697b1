"""The conversations that a run trains and validates on: a corpus, a Hub data set or the user's files."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from datasets import load_dataset

from ..conversation import Conversation, InputError
from ..readers import ReadOptions, read_conversations, read_records

LoadSplit = Callable[[str, str, str | None], list[Any]]


@dataclass
class DataArguments(ReadOptions):
    train_file: str | None = field(default=None, metadata={"help": "Your labelled conversations: a file or folder."})
    corpus: str | None = field(default=None, metadata={"help": "A public corpus, by name."})
    dataset: str | None = field(default=None, metadata={"help": "A Hub data set with a turn or conversation a row."})
    validation_file: str | None = field(default=None, metadata={"help": "Replaces the validation split."})
    validation_share: float = field(
        default=0.2, metadata={"help": "The share of conversations held out where there is no validation split."}
    )
    data_dir: str | None = field(default=None, metadata={"help": "The corpora's folder (default: CEPT_DATA_DIR)."})
    sample: int | None = field(default=None, metadata={"help": "For a trial: this many conversations of each split."})

    def public_names(self) -> list[str]:
        return [name for name in (self.corpus, self.dataset) if name and not self.train_file]


def load_training_data(
    data: DataArguments, seed: int, load_split: LoadSplit, marked_by: str
) -> tuple[list[Conversation], list[Conversation]]:
    """Training and validation conversations. Those in which no turn has the key `marked_by` are left out."""
    validation: Iterable[Conversation] | None = None
    if data.train_file:
        training: Iterable[Conversation] = read_conversations(data.train_file, data)
    elif data.dataset:
        splits = load_dataset(data.dataset)
        training = read_records(splits["train"], data.dataset, data)
        validation = read_records(splits["validation"], data.dataset, data) if "validation" in splits else None
    elif data.corpus:
        training, validation = (load_split(data.corpus, split, data.data_dir) for split in ("train", "validation"))
    else:
        raise InputError("say what to train on, with --train-file FILE, --corpus NAME or --dataset ID.")
    marked = _marked(training, marked_by, data.train_file or data.dataset or data.corpus)
    if data.validation_file:
        validation = read_conversations(data.validation_file, data)
    if validation is None:
        marked, validation = split_conversations(marked, data.validation_share, seed)
    held_out = _marked(validation, marked_by, data.validation_file or "the validation split")
    return spread_sample(marked, data.sample), spread_sample(held_out, data.sample)


def _marked(conversations: Iterable[Conversation], key: str, source: str | None) -> list[Conversation]:
    marked = [c for c in conversations if any(turn.get(key) not in (None, "") for turn in c["turns"])]
    if not marked:
        raise InputError(f'{source}: no turn has a value for "{key}". `cept inspect FILE` shows what was read.')
    return marked


def split_conversations(
    conversations: Sequence[Conversation], share: float, seed: int
) -> tuple[list[Conversation], list[Conversation]]:
    """Hold out whole conversations, since the turns of one give each other away."""
    if len(conversations) < 2:
        raise InputError(
            "training needs at least two labelled conversations, so that one can be held out. Name the column that "
            "tells them apart with --id-column, or pass --validation-file."
        )
    shuffled = random.Random(seed).sample(list(conversations), len(conversations))
    held_out = min(max(round(share * len(shuffled)), 1), len(shuffled) - 1)
    return shuffled[held_out:], shuffled[:held_out]


def spread_sample(conversations: Sequence[Any], count: int | None) -> list[Any]:
    """`count` conversations at even steps, since corpora are often sorted by topic."""
    if not count or count >= len(conversations):
        return list(conversations)
    return [conversations[number * len(conversations) // count] for number in range(count)]
