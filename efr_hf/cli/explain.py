"""`efr explain`"""

import argparse
import functools
from collections.abc import Sequence
from typing import Any

from cept_hf.cli.arguments import add_job_flags, add_language_flag, add_live_flag, job_from, live_options
from cept_hf.core.valence import declared_valences

from ..checkpoints import SHIPPED
from ..findings import Scope
from ..labelling import known_labels
from ..pipeline_efr import EmotionFlipPipeline, emotion_config
from .arguments import add_reasoning_flags, voting_options
from .output import WRITERS, UnmatchedNames, add_summary_flags, check_format, staff_option, valence_options, writers_for


def run(argv: Sequence[str]) -> int:
    args = _parser().parse_args(argv)
    job = job_from(args, writers_for(args), SHIPPED)
    check_format(args, job.destination.format)
    declared_valences(**valence_options(args))  # refuses before any model is loaded
    options = {key: getattr(args, key) for key in ("emotion_model", "language", "last", "min_flip_score", "seed")}
    options |= {
        "speakers": args.speaker,
        "staff": staff_option(args),
        "customers": args.customer,
        "summary_only": args.per == "conversation",
    }
    options |= live_options(args) | valence_options(args) | voting_options(args)
    device = args.device or job.device
    pipeline = functools.cache(
        lambda: EmotionFlipPipeline.load(SHIPPED.resolve(args.model), args.dtype, device, **options)
    )
    model_labels = functools.cache(lambda: emotion_config(args.emotion_model).labels)
    unmatched = UnmatchedNames(speaker=args.speaker, staff=staff_option(args), customer=args.customer)

    def check(conversation: Any) -> None:
        known_labels(conversation["turns"], model_labels)
        unmatched.see(conversation)

    status = job.run(lambda conversations: pipeline()(conversations), check)
    unmatched.warn()
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "efr explain", description="Label each turn, find the flips and their triggers, and sum up how it ended."
    )
    add_job_flags(parser, WRITERS)
    add_summary_flags(parser)
    add_reasoning_flags(parser)
    add_live_flag(parser)
    add_language_flag(parser)
    parser.add_argument("--last", type=int, metavar="N", help="keep to each conversation's last N turns")
    parser.add_argument("--speaker", action="append", help="explain only this speaker's turns; may be repeated")
    parser.add_argument(
        "--min-flip-score",
        type=float,
        default=Scope.min_flip_score,
        help=f"leave out a flip if either of its emotions has a lower score ({Scope.min_flip_score})",
    )
    return parser
