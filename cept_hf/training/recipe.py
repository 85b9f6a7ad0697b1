"""A YAML recipe, with flags that override it."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import yaml
from transformers import HfArgumentParser

from ..adapters.base_models import Settings
from ..adapters.precision import has_native_bf16
from ..core.conversation import InputError

_DEFAULTS = {"warmup_steps": 0.06, "weight_decay": 0.01, "logging_steps": 20, "save_total_limit": 2}


def read_recipe(path: str | Path) -> Settings:
    try:
        recipe = yaml.safe_load(Path(path).read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(recipe, dict):
        raise InputError(f"{path} is no recipe. A recipe has a `setting: value` on each line.")
    return {str(key).replace("-", "_"): value for key, value in recipe.items()}


def parse_recipe(groups: list[Any], argv: Sequence[str] | None, defaults: Mapping[str, object]) -> tuple[Any, ...]:
    """One object for each dataclass in `groups`, from `[RECIPE.yaml] [--flag value ...]`."""
    flags = list(sys.argv[1:] if argv is None else argv)
    path = flags.pop(0) if flags and not flags[0].startswith("-") else None
    recipe = read_recipe(path) if path else {}
    if unknown := recipe.keys() - {field.name for group in groups for field in dataclasses.fields(group)}:
        raise InputError(f"{path} has unknown settings: {', '.join(sorted(unknown))}. --help lists the known ones.")
    parser = HfArgumentParser(groups, usage="train [RECIPE.yaml] [--setting VALUE ...]", allow_abbrev=False)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    parser.set_defaults(**{**_DEFAULTS, "bf16": has_native_bf16(device), **defaults, **recipe})
    known, unused = parser.parse_known_args(flags)
    if unused:
        raise InputError(f"unknown flags: {' '.join(unused)}. --help lists the known ones.")
    if known.fp16 and known.bf16:  # the one that a flag asks for wins; else fp16, which is never our default
        parser.set_defaults(**{"fp16" if any(flag.startswith("--bf16") for flag in flags) else "bf16": False})
    if not known.output_dir:
        raise InputError("say where to save the model, with --output-dir DIR.")
    return tuple(parser.parse_args_into_dataclasses(flags, look_for_args_file=False))
