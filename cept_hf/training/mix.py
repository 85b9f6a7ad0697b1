"""What an epoch holds: which conversations, how often, in which style and with whose labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.conversation import Conversation, InputError, without_labels
from ..core.labels import FURTHER_WORDS, further_label, label_key
from ..corpora import load_split
from ..corpora.plain_text import with_plain_text
from .arguments import AdapterTrainingArguments
from .data import DataArguments, load_named, load_sources, parse_weights, spread_sample, weighted
from .distillation import taught_by, teacher_labels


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
    teacher: str | None = field(default=None, metadata={"help": "The emotion model that labels teacher_corpora."})
    teacher_corpora: list[str] | None = field(
        default=None,
        metadata={"help": "As corpora, but trained towards the teacher's probabilities. They need no labels."},
    )

    def __post_init__(self) -> None:
        if bool(self.teacher) != bool(self.teacher_corpora):
            raise InputError("--teacher MODEL and --teacher-corpora NAME=WEIGHT need each other.")


def load_conversations(
    data: DataArguments, mix: MixArguments, seed: int
) -> tuple[list[Conversation], dict[str, list[Conversation]], list[str]]:
    """An epoch's conversations, the validation conversations by source, and their labels.

    Conversations for a teacher have no labels until `with_teacher_labels` gives them.
    """
    if not data.main_name and (mix.repeats != 1 or mix.skip_uniform):
        raise InputError(
            "--repeats and --skip-uniform apply to --train-file, --corpus or --dataset, and none is given. "
            "Each entry of --corpora has its own weight."
        )
    loaded = load_sources(data, seed, load_split, marked_by="emotion")
    main = [c for c in loaded.main if not mix.skip_uniform or len(set(_label_keys(c))) > 1]
    if loaded.main and not main:
        raise InputError("no training conversation has two different labels. Leave out --skip-uniform.")
    epoch = _selected_and_styled(main * mix.repeats + loaded.mixed_in, mix, seed)
    if not epoch:
        raise InputError("no training conversation is left. Raise --max-neutral-ratio.")
    labels = _labels_in(epoch + loaded.held_out)
    if mix.teacher:
        known = teacher_labels(mix.teacher)
        if unknown := set(map(label_key, labels)) - set(map(label_key, known)):
            raise InputError(
                f"the teacher {mix.teacher} does not know the labels {', '.join(sorted(unknown))}. Choose one that was "
                "trained on your labels, or rename them with --label-map."
            )
        labels = sorted(known)
        for name, weight in parse_weights(mix.teacher_corpora, "teacher_corpora").items():
            source = spread_sample(load_named(name, "train", data, load_split), data.sample)
            epoch += [{"id": c["id"], "turns": without_labels(c["turns"])} for c in weighted(source, weight, seed)]
    return epoch, loaded.validation, labels


def with_teacher_labels(
    conversations: Sequence[Conversation], mix: MixArguments, args: AdapterTrainingArguments
) -> list[Conversation]:
    """Give each conversation that has no known label the probabilities of `mix.teacher`, if there is one.

    The teacher reads the text as it stands, so a copy in plain text is trained towards what its punctuation showed.
    """
    if mix.teacher is None:
        return list(conversations)
    taught = taught_by(mix.teacher, [c for c in conversations if not _label_keys(c)], args)
    return [c for c in conversations if _label_keys(c)] + _selected_and_styled(taught, mix, args.seed)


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


def _labels_in(conversations: Sequence[Conversation]) -> list[str]:
    """One spelling of each label."""
    spellings = {turn["emotion"] for c in conversations for turn in c["turns"] if turn.get("emotion")}
    labels = sorted({label_key(label): label for label in sorted(spellings, reverse=True)}.values())
    if len(labels) < 2:
        raise InputError(f"training needs at least two labels, but the data has only {labels[0]!r}.")
    return labels


def further_labels_in(conversations: Sequence[Conversation]) -> dict[str, list[str]]:
    """The labels of each further set that these conversations have any of."""
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    sets = {name: {label for turn in turns if (label := further_label(turn, name))} for name in FURTHER_WORDS}
    return {name: sorted(labels) for name, labels in sets.items() if labels}
