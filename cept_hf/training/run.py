"""A whole training run, from a recipe's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from transformers import set_seed

from ..conversation import Conversation, InputError
from ..corpora import load_split, usual_metric
from ..evaluation.emotions import Evaluation, known_label_ids
from ..label_words import label_key
from ..modeling_cept import IGNORED
from ..readers import read_conversations
from .augmentation import with_plain_text
from .calibration import fit_temperature, labelled_rows, softmax
from .data import DataArguments, load_training_data
from .output_folder import check_output_dir, last_checkpoint
from .recipe import parse_recipe
from .starting_point import ModelArguments, load_model
from .trainer import CeptTrainer, CeptTrainingArguments


@dataclass
class MixArguments:
    repeats: int = field(default=1, metadata={"help": "How often an epoch holds the training data."})
    skip_uniform: bool = field(
        default=False, metadata={"help": "Leave out training conversations whose turns all have the same label."}
    )
    extra_corpus: str | None = field(default=None, metadata={"help": "A corpus that an epoch also holds, once."})
    extra_conversations: int | None = field(default=None, metadata={"help": "How much of it (default: all)."})
    extra_file: str | None = field(default=None, metadata={"help": "Labelled conversations that an epoch also holds."})
    extra_file_repeats: int = field(default=1, metadata={"help": "How often it holds them."})
    plain_text_share: float = field(
        default=0.0, metadata={"help": "The share of conversations put in lower case, without punctuation."}
    )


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


def train(options: ModelArguments, data: DataArguments, mix: MixArguments, args: Any) -> dict[str, Any]:
    """Train, calibrate and save a model, and return its report on the validation data."""
    check_output_dir(args)
    training, validation, labels = load_conversations(data, mix, args.seed)
    set_seed(args.seed)
    model, processor = load_model(options, labels)
    settle_defaults(args, model, training, data, mix)
    trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=training, eval_dataset=validation)
    trainer.train(resume_from_checkpoint=last_checkpoint(args))
    metric = args.metric_for_best_model.removeprefix("eval_")
    report = calibrate(trainer, validation).report("weighted_f1" if metric == "loss" else metric)
    trainer.finish(report["scores"])
    return report


def load_conversations(
    data: DataArguments, mix: MixArguments, seed: int
) -> tuple[list[Conversation], list[Conversation], list[str]]:
    """An epoch's conversations, the validation conversations, and their labels."""
    training, validation = load_training_data(data, seed, load_split, marked_by="emotion")
    if mix.skip_uniform:
        training = [c for c in training if len({label_key(t["emotion"]) for t in c["turns"] if t.get("emotion")}) > 1]
        if not training:
            raise InputError("no training conversation has two different labels. Leave out --skip-uniform.")
    extra = load_split(mix.extra_corpus, "train", data.data_dir)[: mix.extra_conversations] if mix.extra_corpus else []
    from_file = list(read_conversations(mix.extra_file, data)) if mix.extra_file else []
    epoch = training * mix.repeats + extra[: data.sample] + from_file[: data.sample] * mix.extra_file_repeats
    return with_plain_text(epoch, mix.plain_text_share, seed), validation, _labels_in(epoch + validation)


def settle_defaults(
    args: Any, model: Any, training: Sequence[Conversation], data: DataArguments, mix: MixArguments
) -> None:
    """Fill in the training arguments whose defaults depend on the model or the data."""
    turns = sum(len(conversation["turns"]) for conversation in training)
    args.learning_rate = args.learning_rate or _learning_rate(model, turns)
    args.num_train_epochs = args.num_train_epochs or min(max(FEW_TURNS // turns, 3), 8)
    if args.fit_class_bias is None:
        args.fit_class_bias = turns < FEW_TURNS
    args.data_names = args.data_names or data.public_names() + ([mix.extra_corpus] if mix.extra_corpus else [])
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


def calibrate(trainer: CeptTrainer, validation: Sequence[Conversation]) -> Evaluation:
    """Fit the model's calibration temperature, and return its calibrated predictions."""
    model: Any = trainer.model
    model.config.calibration_temperature = 1.0
    labels = model.config.labels
    log_probabilities, references = labelled_rows(trainer.predict(validation))  # type: ignore[arg-type]
    temperature = model.config.calibration_temperature = fit_temperature(log_probabilities, references)
    ids, dialogues = known_label_ids(validation, labels)
    return Evaluation(labels, softmax(log_probabilities / temperature), references, dialogues[ids != IGNORED])
