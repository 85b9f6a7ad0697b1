"""Flags that several commands share, and the pipelines that they stand for."""

import argparse
import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import get_type_hints

from .. import __version__
from ..checkpoints import SHIPPED, Shipped
from ..core.conversation import InputError
from ..core.language import names_english
from ..core.records import Fields
from ..jobs.job import Job
from ..jobs.progress import model_fingerprint
from ..pipeline_cept import ConversationEmotionPipeline
from ..pipelines.router import emotion_pipeline
from ..readers import ReadOptions
from ..writers import Writer


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    types = get_type_hints(ReadOptions)  # HfArgumentParser changes the fields' own
    for option in dataclasses.fields(ReadOptions):
        several: Fields = {"nargs": "+", "action": "extend"} if types[option.name] == list[str] | None else {}
        group.add_argument(f"--{option.name.replace('_', '-')}", help=option.metadata["help"], **several)


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{option.name: getattr(args, option.name) for option in dataclasses.fields(ReadOptions)})


def add_model_flags(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--model", default=default, help=f"a shipped checkpoint, a folder or a Hub id ({default})")
    parser.add_argument("--dtype", default="auto", choices=["auto", "float32", "bfloat16", "float16"])
    parser.add_argument("--device", help="cpu, cuda:0, mps, ... (a GPU if there is one)")


def add_live_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--future-turns", type=int, metavar="N", help="0 is live mode: no turn sees a later one")


def live_options(args: argparse.Namespace) -> dict[str, int]:
    return {} if args.future_turns is None else {"future_turns": args.future_turns}


def add_language_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", help="en, de, ...: with no model named, it chooses one (auto: detected)")


def add_output_flags(parser: argparse.ArgumentParser, formats: Collection[str]) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="its ending chooses the format")
    parser.add_argument("--format", choices=formats, help="by default a table at a terminal, else JSON Lines")


def add_job_flags(parser: argparse.ArgumentParser, formats: Collection[str]) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="files, folders, or - for standard input")
    add_output_flags(parser, formats)
    parser.add_argument("--resume", action="store_true", help="continue a job that was stopped")
    add_reading_flags(parser)


def job_from(args: argparse.Namespace, writers: Mapping[str, Writer], *more_shipped: Shipped) -> Job:
    """`more_shipped`: the checkpoints of another package that the job may use."""
    if args.resume and not args.output:
        raise InputError("--resume continues a job that writes to a file. Pass the same -o FILE as before.")
    names_english(args.language)  # refuses a slip before anything is read
    describe = functools.partial(_describe_settings, dict(vars(args)), (SHIPPED, *more_shipped))
    return Job(args.files, read_options(args), args.output, args.format, writers, args.resume, describe)


def _describe_settings(flags: Fields, shipped: Sequence[Shipped]) -> Fields:
    settings = {
        f"--{name.replace('_', '-')}" if name != "files" else "the files": value
        for name, value in flags.items()
        if name not in ("resume", "output", "format", "device")
    }
    named = [value for name, value in flags.items() if name.endswith("model") and value]
    folders = [group.folder(name) for group in shipped for name in group.names]
    models = {f"the model {name}": model_fingerprint(name) for name in (*named, *folders)}
    return {"the version of cept-hf": __version__, **settings, **models}


def pipeline_from(args: argparse.Namespace, **options: object) -> ConversationEmotionPipeline:
    return emotion_pipeline(
        args.model, args.dtype, args.device, language=args.language, **live_options(args), **options
    )
