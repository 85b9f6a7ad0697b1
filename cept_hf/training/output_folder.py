"""A training run's folder: claiming it, and finding where to go on."""

import contextlib
import dataclasses
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from transformers import TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME

from ..core.conversation import InputError
from ..jobs.locks import changes_since, held_alone, write_description

# Trainer uploads no file whose name starts with an underscore.
_LOCK, _DESCRIPTION = "_run.lock", "_run.json"
_WRITTEN = ("scores.json", "model*.safetensors", "adapter", "tokenizer*.json", "processor_config.json", "*.jinja")
_SHAPING_ARGUMENTS = (
    "learning_rate num_train_epochs max_steps per_device_train_batch_size gradient_accumulation_steps seed "
    "lr_scheduler_type warmup_steps weight_decay optim world_size"
).split()
_FREE_ARGUMENTS = ("resume", "half_weights", "data_names", "compile_layers")


@contextlib.contextmanager
def training_run(args: Any, model: Any, **inputs: Any) -> Iterator[None]:
    """Keep `args.output_dir` for this run alone. Every process enters it, before training starts.

    It is refused if another run is at work there, or if the folder holds a run that is not to be resumed, or one that
    had another model, other labels, other arguments or other `inputs`.

    Args:
        inputs: whatever else the result depends on, by name: lists of conversations, dataclasses of settings.

    Example:
        with training_run(args, model, training_data=training, validation_data=validation):
            trainer.train(resume_from_checkpoint=last_checkpoint(args))
    """
    folder = Path(args.output_dir)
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


def check_output_dir(args: Any) -> None:
    """The quick part of `training_run`'s checks, for before data and models are loaded."""
    _refuse_to_overwrite(args)
    _wait_for_everyone(args)  # all must have looked before any starts to write


def _wait_for_everyone(args: Any) -> None:
    if args.world_size > 1:
        args.distributed_state.wait_for_everyone()


def _holds_a_run(folder: Path) -> bool:
    return (folder / "config.json").exists() or any(folder.glob("checkpoint-*"))


def _refuse_to_overwrite(args: Any) -> None:
    folder = Path(args.output_dir)
    if _holds_a_run(folder):
        if not (args.resume or args.resume_from_checkpoint):
            raise InputError(
                f"{folder} already holds a run. Continue it with --resume, or choose another --output-dir."
            )
    elif not (folder / _DESCRIPTION).exists() and (taken := [x for name in _WRITTEN for x in folder.glob(name)]):
        raise InputError(f"training would overwrite {taken[0]}. Move it, or choose another --output-dir.")


def _describe(args: Any, model: Any, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Data goes in only as a digest, since the folder may be passed on."""
    own = {field.name for field in dataclasses.fields(args)} - {x.name for x in dataclasses.fields(TrainingArguments)}
    trained = [(name, weight.shape) for name, weight in model.named_parameters() if weight.requires_grad]
    description = {
        "the labels": list(model.config.id2label.values()),
        "the base model": _digest([model.config.base_model_name, model.config.base_revision]),
        "the weights to train": _digest(trained),
    }
    settings = {name: getattr(args, name) for name in [*_SHAPING_ARGUMENTS, *sorted(own - {*_FREE_ARGUMENTS})]}
    for name, value in inputs.items():
        if dataclasses.is_dataclass(value):
            settings |= vars(value)
        else:
            description[f"the {name.replace('_', ' ')}"] = _digest(value)
    return description | settings


def digest(value: Any) -> str:
    hashed = hashlib.sha256()
    for item in value if isinstance(value, list) else [value]:
        hashed.update(json.dumps(item, default=_as_json).encode())
    return hashed.hexdigest()


def _digest(value: Any) -> dict[str, str]:
    return {"sha256": digest(value)}


def _as_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return vars(value)
    return sorted(value) if isinstance(value, set | frozenset) else str(value)


def _check_same_run(folder: Path, description: Mapping[str, Any]) -> None:
    if (folder / _DESCRIPTION).exists():
        changes = changes_since(folder / _DESCRIPTION, description)
    elif (folder / "config.json").exists():
        raise InputError(f"{folder} holds a finished model. To train it further, pass it as --model.")
    else:  # of a run by a bare Trainer, only the labels are known
        stored = [json.loads(path.read_bytes()).get("id2label") for path in folder.glob("checkpoint-*/config.json")]
        changes = "the labels" * any(x and set(x.values()) != set(description["the labels"]) for x in stored)
    if changes:
        raise InputError(
            f"the run in {folder} cannot be resumed, since these have changed: {changes}. Run it as it was, or "
            "choose another --output-dir."
        )


def last_checkpoint(args: Any) -> str | None:
    """The checkpoint that the arguments name, else the newest that was written to its end."""
    if args.resume_from_checkpoint:
        return args.resume_from_checkpoint
    states = Path(args.output_dir).glob(f"checkpoint-*/{TRAINER_STATE_NAME}")
    steps = [int(match[1]) for state in states if (match := re.fullmatch(r"checkpoint-(\d+)", state.parent.name))]
    return str(Path(args.output_dir, f"checkpoint-{max(steps)}")) if steps else None
