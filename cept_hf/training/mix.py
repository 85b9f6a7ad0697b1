"""What an epoch holds: which conversations, how often, in which style and with whose labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.conversation import Conversation, InputError
from ..core.labels import EMOTION, FURTHER_WORDS, label_key
from ..corpora import load_split
from ..corpora.plain_text import with_plain_text
from .arguments import AdapterTrainingArguments
from .data import DataArguments, TrainingData, load_named, load_sources, parse_weights, spread_sample, weighted
from .distillation import taught_by
from .label_sets import learnable_sets


@dataclass
class MixArguments:
    """How an emotion model's epoch is made from its data: how often, in which style and with whose labels.

    Each field is a setting of a recipe, and `cept train --help` describes it.

    Example:
        >>> MixArguments(plain_text_share=0.1, teacher="large", teacher_corpora=["./unlabelled.csv=1"])
    """

    repeats: int = field(default=1, metadata={"help": "How often an epoch holds the training data."})
    skip_uniform: bool = field(
        default=False, metadata={"help": "Leave out training conversations whose turns all have the same label."}
    )
    max_neutral_ratio: float | None = field(
        default=None,
        metadata={"help": "Leave out training conversations with more neutral turns than this to each other turn."},
    )
    plain_text_share: float = field(
        default=0.0, metadata={"help": "The share of conversations put in lower case, without punctuation."}
    )
    fit_neutral_bias: bool = field(
        default=False, metadata={"help": "After training, shift neutral's bias to where validation scores are best."}
    )
    further_sets: bool = field(default=True, metadata={"help": "Also learn the data's reason and signal columns."})
    replay: float = field(
        default=0.5,
        metadata={
            "help": "For each labelled turn of train_file, mix in this many of ours, so that a model forgets less."
        },
    )
    teacher: str | None = field(default=None, metadata={"help": "The emotion model that labels teacher_corpora."})
    teacher_corpora: list[str] | None = field(
        default=None,
        metadata={"help": "As corpora, but trained towards the teacher's probabilities. They need no labels."},
    )
    teacher_share: float = field(
        default=1.0, metadata={"help": "Where teacher_corpora have known labels, the teacher's share of the target."}
    )

    def __post_init__(self) -> None:
        if bool(self.teacher) != bool(self.teacher_corpora):
            raise InputError("--teacher MODEL and --teacher-corpora NAME=WEIGHT need each other.")
        if not 0 <= self.teacher_share <= 1 or self.replay < 0:
            raise InputError("teacher_share must be from 0 to 1, and replay at least 0.")


def load_data(data: DataArguments, mix: MixArguments, seed: int) -> TrainingData:
    if not data.main_name and (mix.repeats != 1 or mix.skip_uniform):
        raise InputError(
            "--repeats and --skip-uniform apply to --train-file, --corpus or --dataset, and none is given. "
            "Each entry of --corpora has its own weight."
        )
    loaded = load_sources(data, seed, load_split, marked_by=EMOTION)
    conversations = loaded.main + loaded.mixed_in + loaded.held_out
    if left_out := FURTHER_WORDS.keys() - (learnable_sets(conversations) if mix.further_sets else []):
        for conversation in conversations:
            conversation["turns"] = [
                {k: v for k, v in turn.items() if k not in left_out} for turn in conversation["turns"]
            ]
    return loaded


def labelled_epoch(loaded: TrainingData, mix: MixArguments, seed: int) -> list[Conversation]:
    main = [c for c in loaded.main if not mix.skip_uniform or len(set(_label_keys(c))) > 1]
    if loaded.main and not main:
        raise InputError("no training conversation has two different labels. Leave out --skip-uniform.")
    epoch = _selected_and_styled(main * mix.repeats + loaded.mixed_in, mix, seed)
    if not epoch:
        raise InputError("no training conversation is left. Raise --max-neutral-ratio.")
    return epoch


def for_the_teacher(data: DataArguments, mix: MixArguments, seed: int) -> list[Conversation]:
    conversations = []
    for name, weight in parse_weights(mix.teacher_corpora, "teacher_corpora").items():
        conversations += weighted(spread_sample(load_named(name, "train", data, load_split), data.sample), weight, seed)
    return conversations


def with_teacher_labels(
    conversations: Sequence[Conversation], mix: MixArguments, args: AdapterTrainingArguments
) -> list[Conversation]:
    """The conversations with the probabilities of `mix.teacher`.

    The teacher reads the text as it stands, so a copy in plain text is trained towards what its punctuation showed.
    """
    if mix.teacher is None:
        return []
    return _selected_and_styled(taught_by(mix.teacher, conversations, mix.teacher_share, args), mix, args.seed)


def _selected_and_styled(conversations: list[Conversation], mix: MixArguments, seed: int) -> list[Conversation]:
    if mix.max_neutral_ratio is not None:
        conversations = [c for c in conversations if _neutral_ratio(c) <= mix.max_neutral_ratio]
    return with_plain_text(conversations, mix.plain_text_share, seed)


def _label_keys(conversation: Conversation) -> list[str]:
    return [label_key(turn["emotion"]) for turn in conversation["turns"] if turn.get("emotion")]


def _neutral_ratio(conversation: Conversation) -> float:
    """With one added to the other turns, so that a short calm conversation is kept."""
    keys = _label_keys(conversation)
    return keys.count("neutral") / (len(keys) - keys.count("neutral") + 1)
