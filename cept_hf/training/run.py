"""A whole training run, from a recipe's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from transformers import set_seed

from ..conversation import Conversation, InputError, without_labels
from ..corpora import load_split, usual_metric
from ..label_words import label_key
from .augmentation import with_plain_text
from .data import DataArguments, load_named, load_sources, parse_weights, spread_sample, weighted
from .distillation import teacher_labels, with_teacher_labels
from .output_folder import check_output_dir, last_checkpoint, training_run
from .recipe import parse_recipe
from .starting_point import ModelArguments, load_model
from .trainer import CeptTrainer, CeptTrainingArguments
from .validation import calibrate, validation_scores


@dataclass
class MixArguments:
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
    teacher: str | None = field(default=None, metadata={"help": "The emotion model that labels teacher_corpora."})
    teacher_corpora: list[str] | None = field(
        default=None,
        metadata={"help": "As corpora, but trained towards the teacher's probabilities. They need no labels."},
    )

    def __post_init__(self) -> None:
        if bool(self.teacher) != bool(self.teacher_corpora):
            raise InputError("--teacher MODEL and --teacher-corpora NAME=WEIGHT need each other.")


FEW_TURNS = 2400

_DEFAULTS = {
    "learning_rate": None,  # see settle_defaults
    "num_train_epochs": 0,  # likewise
    "batch_tokens": 320,
    "per_device_eval_batch_size": 2,
    "eval_strategy": "epoch",
    "save_strategy": "epoch",
    "load_best_model_at_end": True,
    "metric_for_best_model": "usual",
    "live_share": 0.25,
}


def parse_arguments(argv: Sequence[str] | None = None) -> tuple[Any, ...]:
    """Read `[RECIPE.yaml] [--flag value ...]` into the arguments of `train`."""
    return parse_recipe((ModelArguments, DataArguments, MixArguments, CeptTrainingArguments), argv, _DEFAULTS)


def train(options: ModelArguments, data: DataArguments, mix: MixArguments, args: Any) -> dict[str, dict[str, Any]]:
    """Train, calibrate and save a model, and return its report on each source of validation data."""
    check_output_dir(args)
    training, validation, labels = load_conversations(data, mix, args.seed)
    set_seed(args.seed)
    model, processor = load_model(options, labels)
    settle_defaults(args, model, training, data)
    held_out = [conversation for own in validation.values() for conversation in own]
    with training_run(args, model, training_data=training, validation_data=held_out, model_options=options, mix=mix):
        training = with_teacher_labels(training, mix.teacher, args)
        trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=training, eval_dataset=held_out)
        trainer.train(resume_from_checkpoint=last_checkpoint(args))
        reports = calibrate(trainer, validation, mix.fit_neutral_bias)
        trainer.finish(validation_scores(reports))
    return reports


def load_conversations(
    data: DataArguments, mix: MixArguments, seed: int
) -> tuple[list[Conversation], dict[str, list[Conversation]], list[str]]:
    """An epoch's conversations, the validation conversations by source, and their labels.

    Conversations for a teacher have no labels until `with_teacher_labels` gives them.
    """
    loaded = load_sources(data, seed, load_split, marked_by="emotion")
    main = [c for c in loaded.main if not mix.skip_uniform or len(set(_label_keys(c))) > 1]
    if loaded.main and not main:
        raise InputError("no training conversation has two different labels. Leave out --skip-uniform.")
    epoch = main * mix.repeats + loaded.mixed_in
    if mix.max_neutral_ratio is not None:
        epoch = [c for c in epoch if _neutral_ratio(c) <= mix.max_neutral_ratio]
        if not epoch:
            raise InputError("no training conversation is left. Raise --max-neutral-ratio.")
    labels = _labels_in([c for own in (epoch, *loaded.validation.values()) for c in own])
    epoch = with_plain_text(epoch, mix.plain_text_share, seed)
    if mix.teacher:
        if unknown := {*map(label_key, labels)} - {*map(label_key, known := teacher_labels(mix.teacher))}:
            raise InputError(
                f"the teacher {mix.teacher} does not know the labels {', '.join(sorted(unknown))}. Choose one that was "
                "trained on your labels, or rename them with --label-map."
            )
        labels = sorted(known)
        for name, weight in parse_weights(mix.teacher_corpora, "teacher_corpora").items():
            found = spread_sample(load_named(name, "train", data, load_split), data.sample)
            epoch += [{"id": c["id"], "turns": without_labels(c["turns"])} for c in weighted(found, weight, seed)]
    return epoch, loaded.validation, labels


def _label_keys(conversation: Conversation) -> list[str]:
    return [label_key(turn["emotion"]) for turn in conversation["turns"] if turn.get("emotion")]


def _neutral_ratio(conversation: Conversation) -> float:
    """With one added to the other turns, so that a short calm conversation is kept."""
    keys = _label_keys(conversation)
    return keys.count("neutral") / (len(keys) - keys.count("neutral") + 1)


def settle_defaults(args: Any, model: Any, training: Sequence[Conversation], data: DataArguments) -> None:
    """Fill in the training arguments whose defaults depend on the model or the data."""
    turns = sum(len(conversation["turns"]) for conversation in training)
    args.learning_rate = args.learning_rate or _learning_rate(model, turns)
    args.num_train_epochs = args.num_train_epochs or min(max(FEW_TURNS // turns, 3), 8)
    if args.fit_class_bias is None:
        args.fit_class_bias = turns < FEW_TURNS
    args.data_names = args.data_names or data.public_names()
    if args.metric_for_best_model == "usual":
        args.metric_for_best_model = usual_metric(data.corpus) if data.corpus else "macro_f1"


def _learning_rate(model: Any, turns: int) -> float:
    if not model.config.lora:
        return 2e-5
    new_adapter = not any(weight.any() for name, weight in model.named_parameters() if ".lora_B." in name)
    # A new adapter has few steps in which to learn the task. In longer runs the higher rate can collapse to one
    # label, and it is untried on larger models.
    small = model.get_input_embeddings().embedding_dim <= 768
    return 1.5e-3 if new_adapter and small and turns <= 300 else 5e-4


def _labels_in(conversations: Sequence[Conversation]) -> list[str]:
    """One spelling of each label."""
    found = sorted({turn["emotion"] for c in conversations for turn in c["turns"] if turn.get("emotion")}, reverse=True)
    labels = sorted({label_key(label): label for label in found}.values())
    if len(labels) < 2:
        raise InputError(f"training needs at least two labels, but the data has only {labels[0]!r}.")
    return labels
