"""A whole training run, from a recipe's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from transformers import set_seed

from ..checkpoints import SHIPPED
from ..core.conversation import Conversation, InputError
from ..core.labels import EMOTION
from ..corpora import usual_metric
from ..evaluation.comparison import label_changes
from ..evaluation.emotions import Report
from ..modeling_cept import CeptForConversationEmotion
from ..pipeline_cept import ConversationEmotionPipeline
from ..pipelines.base import ModelRequest
from .data import DataArguments
from .distillation import teacher_config
from .label_sets import LabelSets, final_label_sets, replayed
from .mix import MixArguments, for_the_teacher, labelled_epoch, load_data, with_teacher_labels
from .output_folder import check_output_dir, last_checkpoint, training_run
from .recipe import parse_recipe
from .starting_point import ModelArguments, load_model, starting_model, stored_config, with_defaults
from .trainer import CeptTrainer, CeptTrainingArguments
from .validation import calibrate, validation_scores

FEW_TURNS = 2400

_DEFAULTS = {
    "learning_rate": None,  # see settle_defaults
    "num_train_epochs": 0,  # likewise
    "batch_tokens": 320,
    "per_device_eval_batch_size": 2,
    "eval_strategy": "epoch",
    "save_strategy": "epoch",
    "metric_for_best_model": "usual",
    "live_share": 0.25,
    "int8_base": None,  # see settle_defaults
}


def parse_arguments(
    argv: Sequence[str] | None = None,
) -> tuple[ModelArguments, DataArguments, MixArguments, CeptTrainingArguments]:
    """Read a recipe and flags as `cept train` does, with its defaults.

    Args:
        argv: `[RECIPE.yaml] [--flag value ...]`; by default the program's own.

    Returns:
        The four arguments of `train`.

    Example:
        >>> options, data, mix, args = parse_arguments(["--train-file", "tickets.csv", "--output-dir", "mine"])
    """
    return parse_recipe([ModelArguments, DataArguments, MixArguments, CeptTrainingArguments], argv, _DEFAULTS)


def train(
    options: ModelArguments, data: DataArguments, mix: MixArguments, args: CeptTrainingArguments
) -> dict[str, Report]:
    """Train an emotion model, calibrate it and save it to `args.output_dir`, as `cept train` does.

    Args:
        options: the model to start from.
        data: what to train and validate on.
        mix: how an epoch is made from that data.
        args: the settings of the optimiser, the loss, saving, resuming and pushing.

    Returns:
        A report for each source of validation data, by its name, as `cept evaluate --json` prints it.

    Example:
        >>> reports = train(*parse_arguments(["--train-file", "tickets.csv", "--output-dir", "mine"]))
        >>> macro_f1 = reports["tickets.csv"]["scores"]["macro_f1"]
    """
    check_output_dir(args)
    loaded = load_data(data, mix, args.seed)
    options = replace(options, model=options.model or starting_model(loaded.main or loaded.mixed_in))
    training, held_out = labelled_epoch(loaded, mix, args.seed), loaded.held_out
    to_teach = for_the_teacher(data, mix, args.seed)
    start = SHIPPED.resolve_one(str(options.model))  # now, since the output folder may have the same name
    stored = stored_config(options)
    earlier = stored.label_sets if stored else {}
    sets = _label_sets(training + held_out, earlier, mix)
    set_seed(args.seed)
    model, processor = load_model(options, sets)
    settle_defaults(args, model, training + to_teach, data)
    adapts = bool(earlier and data.train_file)
    if adapts:
        corpus = "languages" if model.backbone.config.model_type == "xlm-roberta" else "written"
        labelled = sum(bool(turn.get(EMOTION)) for conversation in training for turn in conversation["turns"])
        training += replayed(corpus, mix.replay * labelled, earlier, sets, args.seed)
    inputs = {"training_data": training + to_teach, "validation_data": held_out, "mix": mix}
    with training_run(args, model, model_options=with_defaults(options, model), **inputs):
        training += with_teacher_labels(to_teach, mix, args)
        trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=training, eval_dataset=held_out)
        trainer.train(resume_from_checkpoint=last_checkpoint(args))
        reports = calibrate(trainer, loaded.validation, mix.fit_neutral_bias, keep_shares=bool(data.train_file))
        by_corpus = [(data.public_name(source), report["scores"]) for source, report in reports.items()]
        trainer.finish(validation_scores(reports), by_corpus)
    if adapts and args.process_index == 0:
        _compare(start, options.model_revision, args, loaded.validation, reports)
    return reports


def _label_sets(conversations: Sequence[Conversation], earlier: LabelSets, mix: MixArguments) -> LabelSets:
    """A student has its teacher's labels."""
    if not mix.teacher:
        return final_label_sets(conversations, earlier)
    taught = teacher_config(mix.teacher).label_sets
    sets = final_label_sets(conversations, taught)
    if unknown := set(sets[EMOTION]) - set(taught[EMOTION]):
        raise InputError(
            f"the teacher {mix.teacher} does not know the labels {', '.join(sorted(unknown))}. Choose one that was "
            "trained on your labels, or rename them with --label-map."
        )
    return sets if mix.further_sets else {EMOTION: sets[EMOTION]}


def _compare(
    start: str,
    start_revision: str | None,
    args: CeptTrainingArguments,
    validation: Mapping[str, Sequence[Conversation]],
    reports: Mapping[str, Report],
) -> None:
    """Add to each report how the saved model compares with the one that the run started from."""
    records = []
    for name, revision in ((start, start_revision), (str(args.output_folder), None)):
        request = ModelRequest.from_pretrained(name, revision=revision or "main")
        pipeline = ConversationEmotionPipeline(request, device=args.device, top_k=None)
        records.append({source: pipeline(conversations) for source, conversations in validation.items()})
    for source, conversations in validation.items():
        reports[source]["changes"] = label_changes(conversations, records[0][source], records[1][source])


def settle_defaults(
    args: CeptTrainingArguments,
    model: CeptForConversationEmotion,
    training: Sequence[Conversation],
    data: DataArguments,
) -> None:
    """Fill in the training arguments whose defaults depend on the model or the data."""
    turns = sum(len(conversation["turns"]) for conversation in training)
    args.learning_rate = args.learning_rate or _learning_rate(model, turns)
    args.num_train_epochs = args.num_train_epochs or min(max(FEW_TURNS // turns, 3), 8)
    if args.fit_class_bias is None:
        args.fit_class_bias = turns < FEW_TURNS
    if args.int8_base is None:  # on narrower layers, rounding takes as long as it saves
        args.int8_base = bool(data.train_file) and model.get_input_embeddings().embedding_dim >= 768
    args.data_names = args.data_names or data.public_names()
    if args.metric_for_best_model == "usual":
        args.metric_for_best_model = usual_metric(data.corpus) if data.corpus else "macro_f1"


def _learning_rate(model: CeptForConversationEmotion, turns: int) -> float:
    if not model.config.lora:
        return 2e-5
    new_adapter = not any(weight.any() for name, weight in model.named_parameters() if ".lora_B." in name)
    # A new adapter has few steps in which to learn the task. In longer runs the higher rate can collapse to one
    # label, and it is untried on larger models.
    small = model.get_input_embeddings().embedding_dim <= 768
    return 1.5e-3 if new_adapter and small and turns <= 300 else 5e-4
