"""Flags that `explain` and `evaluate` share."""

import argparse
import dataclasses
from typing import Any

from cept_hf.checkpoints import BY_LANGUAGE
from cept_hf.cli.arguments import add_model_flags

from ..reasoning.consistency import SelfConsistency


def add_reasoning_flags(parser: argparse.ArgumentParser) -> None:
    add_model_flags(parser, "base")
    parser.add_argument(
        "--emotion-model",
        default=BY_LANGUAGE,
        help="for turns with no label, as --model is named (large or multilingual, by language)",
    )
    group = parser.add_argument_group("self-consistency")
    group.add_argument("--seed", type=int, default=0)
    for option in dataclasses.fields(SelfConsistency):
        flag = f"--{option.name.replace('_', '-')}"
        group.add_argument(flag, type=type(option.default), default=option.default, help=f"({option.default})")


def voting_options(args: argparse.Namespace) -> dict[str, Any]:
    rule = SelfConsistency(
        **{option.name: getattr(args, option.name) for option in dataclasses.fields(SelfConsistency)}
    )
    return dataclasses.asdict(rule)
