"""The conversations that a run trains and validates on: a corpus, a Hub data set or the user's files."""

import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from datasets import load_dataset

from ..core.conversation import Conversation, InputError
from ..core.records import is_predicted
from ..core.settings import name_value_pairs
from ..corpora.review import load_labelled
from ..readers import ReadOptions, read_records
from .model_card import PRIVATE

LoadSplit = Callable[[str, str, str | None], list[Conversation]]
Item = TypeVar("Item")


@dataclass
class DataArguments(ReadOptions):
    """What a run trains and validates on. The fields of `ReadOptions` say how its files are read.

    Each field is a setting of a recipe, and `cept train --help` describes it.

    Example:
        >>> DataArguments(train_file="tickets.csv", corpora=["written=0.5"], emotion_column="mood")
    """

    train_file: str | None = field(default=None, metadata={"help": "Your labelled conversations: a file or folder."})
    corpus: str | None = field(default=None, metadata={"help": "A corpus, by name."})
    dataset: str | None = field(default=None, metadata={"help": "A Hub data set with a turn or conversation a row."})
    corpora: list[str] | None = field(
        default=None,
        metadata={"help": "NAME=WEIGHT for each corpus or file that an epoch also holds: 2 twice, 0.5 a random half."},
    )
    validation_corpora: list[str] | None = field(
        default=None, metadata={"help": "The corpora to validate on (default: the main data, else all in the mix)."}
    )
    validation_file: str | None = field(default=None, metadata={"help": "Replaces the validation split."})
    validation_share: float = field(
        default=0.2, metadata={"help": "The share of conversations held out where there is no validation split."}
    )
    data_dir: str | None = field(default=None, metadata={"help": "The corpora's folder (default: CEPT_DATA_DIR)."})
    sample: int | None = field(default=None, metadata={"help": "For a trial: this many conversations of each split."})

    @property
    def main_name(self) -> str | None:
        return self.train_file or self.dataset or self.corpus

    def weights(self) -> dict[str, float]:
        """The weight of each entry of `corpora`."""
        return parse_weights(self.corpora, "corpora")

    def validation_sources(self) -> list[str]:
        """The names of the files and corpora that the run validates on."""
        if self.validation_file:
            return [self.validation_file]
        if self.validation_corpora:
            return self.validation_corpora
        return [self.main_name] if self.main_name else [name for name in self.weights() if not _is_path(name)]

    def public_name(self, source: str) -> str:
        """What a model card calls a source. A file's name is the user's own affair."""
        is_file = source in (self.train_file, self.validation_file) or (source != self.dataset and _is_path(source))
        return PRIVATE if is_file else source

    def public_names(self) -> list[str]:
        """The corpora and Hub data sets that the run trains on."""
        names = [self.public_name(source) for source in (self.main_name, *self.weights()) if source]
        return [name for name in dict.fromkeys(names) if name != PRIVATE]


def parse_weights(entries: list[str] | None, setting: str) -> dict[str, float]:
    pairs = name_value_pairs(entries, f"--{setting.replace('_', '-')} NAME=WEIGHT")
    for name, weight in pairs.items():
        if not re.fullmatch(r"\d{1,3}(\.\d*)?|\.\d+", str(weight)):
            raise InputError(f"{setting}: {name} has the weight {weight!r}. Give a number from 0 to 999.")
    return {name: float(weight) for name, weight in pairs.items() if float(weight)}


@dataclass(frozen=True)
class TrainingData:
    main: list[Conversation]  # of the file, data set or corpus
    mixed_in: list[Conversation]  # of `corpora`, each by its weight
    validation: dict[str, list[Conversation]]  # by the name of their source

    @property
    def held_out(self) -> list[Conversation]:
        return [conversation for source in self.validation.values() for conversation in source]


def load_sources(data: DataArguments, seed: int, load_split: LoadSplit, marked_by: str) -> TrainingData:
    """Conversations in which no turn has the key `marked_by` are left out."""

    def load(name: str, split: str) -> list[Conversation]:
        return spread_sample(_marked(load_named(name, split, data, load_split), marked_by, name), data.sample)

    weights = data.weights()
    if not data.main_name and not weights:
        raise InputError("say what to train on, with --train-file FILE, --corpus NAME or --dataset ID.")
    mixed_in = [c for name, weight in weights.items() for c in weighted(load(name, "train"), weight, seed)]
    main, held_out = _main_data(data, seed, load_split, marked_by) if data.main_name else ([], [])
    if data.validation_file:
        held_out = _marked(load_labelled(data.validation_file, data), marked_by, data.validation_file)
    names = data.validation_sources()
    if held_out:
        validation = {names[0]: spread_sample(held_out, data.sample)}
    else:
        validation = {name: load(name, "validation") for name in names}
    if not validation:
        raise InputError("files in --corpora have no validation split. Add --validation-file FILE.")
    return TrainingData(spread_sample(main, data.sample), mixed_in, validation)


def load_named(name: str, split: str, data: DataArguments, load_split: LoadSplit) -> list[Conversation]:
    """A corpus's split, or all of a file or folder."""
    return load_labelled(name, data) if _is_path(name) else load_split(name, split, data.data_dir)


def weighted(conversations: Sequence[Conversation], weight: float, seed: int) -> list[Conversation]:
    """Each conversation as often as the whole part of `weight` says, and a random share of them once more."""
    extra = random.Random(seed).sample(list(conversations), round(len(conversations) * (weight % 1)))
    return list(conversations) * int(weight) + extra


def _is_path(name: str) -> bool:
    """No corpus has a dot or a slash in its name, so a folder called `real` is `./real`."""
    return re.search(r"[./\\]", name) is not None


def _main_data(
    data: DataArguments, seed: int, load_split: LoadSplit, marked_by: str
) -> tuple[list[Conversation], list[Conversation]]:
    validation: Iterable[Conversation] | None = None
    if data.train_file:
        training: Iterable[Conversation] = load_labelled(data.train_file, data)
    elif data.dataset:
        splits = load_dataset(data.dataset)
        training = read_records(splits["train"], data.dataset, data)
        validation = read_records(splits["validation"], data.dataset, data) if "validation" in splits else None
    else:
        training, validation = (load_split(str(data.corpus), split, data.data_dir) for split in ("train", "validation"))
    marked = _marked(training, marked_by, data.main_name)
    if data.validation_file or data.validation_corpora:
        return marked, []
    if validation is None:
        return split_conversations(marked, data.validation_share, seed)
    return marked, _marked(validation, marked_by, "the validation split")


def _marked(conversations: Iterable[Conversation], key: str, source: str | None) -> list[Conversation]:
    conversations = list(conversations)
    marked = [c for c in conversations if any(turn.get(key) not in (None, "") for turn in c["turns"])]
    if not marked and any(is_predicted(turn) for conversation in conversations for turn in conversation["turns"]):
        raise InputError(
            f"{source} holds a model's results, and no known {key}. To correct a sample and train on that, run "
            f"`efr report {source} --sample 50 -o review.xlsx`. If you have checked every row, name the column {key}."
        )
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


def spread_sample(conversations: Sequence[Item], count: int | None) -> list[Item]:
    """`count` conversations at even steps, since corpora are often sorted by topic."""
    if not count or count >= len(conversations):
        return list(conversations)
    return [conversations[number * len(conversations) // count] for number in range(count)]
