"""Starting, resuming and saving a training run."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from peft.helpers import disable_input_dtype_casting
from transformers.trainer import TRAINER_STATE_NAME

from ..conversation import InputError


def check_output_dir(args: Any) -> None:
    folder = Path(args.output_dir)
    taken = (folder / "config.json").exists() or any(folder.glob("checkpoint-*"))
    if args.world_size > 1:  # all must have looked before any starts to write
        args.distributed_state.wait_for_everyone()
    if taken and not (args.resume or args.resume_from_checkpoint):
        raise InputError(f"{folder} already holds a run. Continue it with --resume, or choose another --output-dir.")


def last_checkpoint(args: Any) -> str | None:
    """The checkpoint that the arguments name, else the newest that was written to its end."""
    if args.resume_from_checkpoint:
        return args.resume_from_checkpoint
    states = Path(args.output_dir).glob(f"checkpoint-*/{TRAINER_STATE_NAME}")
    steps = [int(match[1]) for state in states if (match := re.fullmatch(r"checkpoint-(\d+)", state.parent.name))]
    return str(Path(args.output_dir, f"checkpoint-{max(steps)}")) if steps else None


@contextlib.contextmanager
def lean_training(model: Any, args: Any) -> Iterator[None]:
    """Speed-ups that leave the arithmetic as it is.

    Autocast would cast each frozen weight to bfloat16 at every step, so that is done once. On a CPU the backward
    pass of eager attention is faster than sdpa's.
    """
    frozen = [module.get_base_layer().weight for module in model.modules() if hasattr(module, "get_base_layer")]
    originals = [(weight, weight.data.cpu()) for weight in frozen if args.bf16 and _is_float32(weight)]
    attention = model.backbone.config._attn_implementation
    for weight, original in originals:
        weight.data = original.to(weight.device, torch.bfloat16)
    if args.device.type == "cpu":
        model.backbone.set_attn_implementation("eager")
    try:
        with disable_input_dtype_casting(model, active=args.bf16):
            yield
    finally:
        model.backbone.set_attn_implementation(attention)
        for weight, original in originals:
            weight.data = original.to(weight.device)


def _is_float32(weight: torch.Tensor) -> bool:
    """Quantised weights are of other classes, whatever dtype they name."""
    return type(weight) is torch.nn.Parameter and weight.dtype == torch.float32


def save_weights(model: Any, processor: Any, args: Any) -> None:
    model.save_pretrained(args.output_dir, adapter_dtype=torch.float16 if args.half_weights else None)
    if processor is not None:
        processor.save_pretrained(args.output_dir)
