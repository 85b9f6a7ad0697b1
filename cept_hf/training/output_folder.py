"""A training run's folder: claiming it, and finding where to go on."""

import contextlib
import dataclasses
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from accelerate.utils import gather_object
from transformers import TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME

from ..adapters.model import AdapterModel
from ..core.conversation import InputError
from ..jobs.locks import changes_since, held_alone, write_description
from .arguments import AdapterTrainingArguments

SCORES_NAME = "scores.json"
LAST_CHECKPOINT = "last-checkpoint"  # Trainer's name for it on the Hub

_LOCK, _DESCRIPTION, _MARKER = "_run.lock", "_run.json", "_shared"
_FINGERPRINT = "run_fingerprint.json"  # stands for the description on the Hub
_WRITTEN = (SCORES_NAME, "model*.safetensors", "adapter", "tokenizer*.json", "processor_config.json", "*.jinja")
_SHAPING_ARGUMENTS = (
    "learning_rate num_train_epochs max_steps per_device_train_batch_size gradient_accumulation_steps seed "
    "lr_scheduler_type warmup_steps weight_decay optim world_size"
).split()
_FREE_ARGUMENTS = ("resume", "half_weights", "data_names", "compile_layers")


@contextlib.contextmanager
def training_run(args: AdapterTrainingArguments, model: AdapterModel, **inputs: object) -> Iterator[None]:
    """Keep `args.output_dir` for this run alone. Every process enters it, before training starts.

    It is refused if another run is at work there, or if the folder holds a run that is not to be resumed, or one that
    had another model, other labels, other arguments or other `inputs`.

    Args:
        inputs: whatever else the result depends on, by name: lists of conversations, dataclasses of settings.

    Example:
        with training_run(args, model, training_data=training, validation_data=validation):
            trainer.train(resume_from_checkpoint=last_checkpoint(args))
    """
    folder = args.output_folder
    check_shared_folder(args)
    with contextlib.ExitStack() as held:
        if args.process_index == 0:
            folder.mkdir(parents=True, exist_ok=True)
            busy = f"another run is training in {folder}. Wait for it to end, or choose another --output-dir."
            held.enter_context(held_alone(folder / _LOCK, busy))
            _refuse_to_overwrite(args)
            description = _describe(args, model, inputs)
            if _holds_a_run(folder):
                _check_same_run(folder, description)
            if args.resume_from_checkpoint:
                _check_same_run(Path(args.resume_from_checkpoint).parent, description)
            write_description(folder / _DESCRIPTION, description)
        _wait_for_everyone(args)
        yield


def check_output_dir(args: AdapterTrainingArguments) -> None:
    """The quick part of `training_run`'s checks, for before data and models are loaded."""
    check_shared_folder(args)
    _refuse_to_overwrite(args)
    _wait_for_everyone(args)  # all must have looked before any starts to write


def check_shared_folder(args: AdapterTrainingArguments) -> None:
    """Refuse, in every process, if one would not find the checkpoints that the others find or write."""
    if args.world_size == 1:
        return
    folder = args.output_folder
    if args.should_save:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARKER).touch()
    _wait_for_everyone(args)
    patterns = (f"{_MARKER}*", "*checkpoint*", "checkpoint-stage-*/*checkpoint*")
    seen = sorted(str(path.relative_to(folder)) for pattern in patterns for path in folder.glob(pattern))
    seen_by_all = gather_object([seen])
    if args.should_save:
        (folder / _MARKER).unlink(missing_ok=True)
    if any(other != seen for other in seen_by_all):
        raise InputError(
            f"the nodes do not see the same files in {folder}. Choose an --output-dir that they share, or start a "
            "new run with --save-on-each-node."
        )


def _wait_for_everyone(args: AdapterTrainingArguments) -> None:
    if args.world_size > 1 and args.distributed_state:
        args.distributed_state.wait_for_everyone()


def _holds_a_run(folder: Path) -> bool:
    return (folder / "config.json").exists() or any(folder.glob("checkpoint-*"))


def _refuse_to_overwrite(args: AdapterTrainingArguments) -> None:
    folder = args.output_folder
    if _holds_a_run(folder):
        if not (args.resume or args.resume_from_checkpoint):
            raise InputError(
                f"{folder} already holds a run. Continue it with --resume, or choose another --output-dir."
            )
    elif not (folder / _DESCRIPTION).exists():
        taken = [path for pattern in _WRITTEN for path in folder.glob(pattern)]
        if taken:
            raise InputError(f"training would overwrite {taken[0]}. Move it, or choose another --output-dir.")


def _describe(args: AdapterTrainingArguments, model: AdapterModel, inputs: Mapping[str, object]) -> dict[str, object]:
    """Data goes in only as a digest, since the folder may be passed on."""
    our_arguments = _field_names(type(args)) - _field_names(TrainingArguments) - set(_FREE_ARGUMENTS)
    trained = [(name, weight.shape) for name, weight in model.named_parameters() if weight.requires_grad]
    description: dict[str, object] = {
        "the labels": list((model.config.id2label or {}).values()),
        "the base model": _digest([model.config.base_model_name, model.config.base_revision]),
        "the weights to train": _digest(trained),
    }
    settings = {name: getattr(args, name) for name in [*_SHAPING_ARGUMENTS, *sorted(our_arguments)]}
    for name, value in inputs.items():
        if dataclasses.is_dataclass(value):
            settings |= vars(value)
        else:
            description[f"the {name.replace('_', ' ')}"] = _digest(value)
    return description | settings


def _field_names(arguments: type[TrainingArguments]) -> set[str]:
    return {field.name for field in dataclasses.fields(arguments)}


def copy_fingerprint(folder: Path, repository: Path) -> None:
    """Let a download of `repository` be checked as the run in `folder` would be, but show none of its settings."""
    if (folder / _DESCRIPTION).exists():
        write_description(repository / _FINGERPRINT, _fingerprint(json.loads((folder / _DESCRIPTION).read_bytes())))


def _fingerprint(description: Mapping[str, object]) -> dict[str, object]:
    return {name: _digest(json.dumps(value, default=str)) for name, value in description.items()}


def digest(value: object) -> str:
    hashed = hashlib.sha256()
    for item in value if isinstance(value, list) else [value]:
        hashed.update(json.dumps(item, default=_as_json).encode())
    return hashed.hexdigest()


def _digest(value: object) -> dict[str, str]:
    return {"sha256": digest(value)}


def _as_json(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return vars(value)
    return sorted(value) if isinstance(value, set | frozenset) else str(value)


def _check_same_run(folder: Path, description: Mapping[str, object]) -> None:
    if (folder / _DESCRIPTION).exists():
        changes = changes_since(folder / _DESCRIPTION, description)
    elif (folder / _FINGERPRINT).exists():
        changes = changes_since(folder / _FINGERPRINT, _fingerprint(description))
    elif (folder / "config.json").exists():
        raise InputError(f"{folder} holds a finished model. To train it further, pass it as --model.")
    else:  # of a run by a bare Trainer, only the labels are known
        changes = ""
        for path in folder.glob("*checkpoint*/config.json"):
            labels = json.loads(path.read_bytes()).get("id2label")
            if labels and [labels[key] for key in sorted(labels, key=int)] != description["the labels"]:
                changes = "the labels"
    if changes:
        raise InputError(
            f"the run in {folder} cannot be resumed, since these have changed: {changes}. Run it as it was, or "
            "choose another --output-dir."
        )


def last_checkpoint(args: AdapterTrainingArguments) -> str | None:
    """The checkpoint that the arguments name, else the newest that was written to its end, else one from the Hub."""
    if args.resume_from_checkpoint:
        return args.resume_from_checkpoint
    states = args.output_folder.glob(f"checkpoint-*/{TRAINER_STATE_NAME}")
    steps = [int(match[1]) for state in states if (match := re.fullmatch(r"checkpoint-(\d+)", state.parent.name))]
    checkpoint = args.output_folder / (f"checkpoint-{max(steps)}" if steps else LAST_CHECKPOINT)
    return str(checkpoint) if checkpoint.exists() else None
