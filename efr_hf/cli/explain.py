"""`efr explain`"""

import argparse
import functools
import logging
from collections.abc import Sequence
from typing import Any

from cept_hf.cli.arguments import add_job_flags, add_live_flag, job_from, live_options
from cept_hf.conversation import name_key

from ..checkpoints import SHIPPED
from ..labelling import known_labels
from ..pipeline_efr import MIN_FLIP_SCORE, EmotionFlipPipeline, emotion_labels
from .arguments import add_reasoning_flags, voting_options
from .output import WRITERS

logger = logging.getLogger(__name__)


def run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("efr explain", description="Label each turn; find the flips and their triggers.")
    add_job_flags(parser, WRITERS)
    add_reasoning_flags(parser)
    add_live_flag(parser)
    parser.add_argument("--speaker", action="append", help="explain only this speaker's flips; may be repeated")
    parser.add_argument(
        "--min-flip-score",
        type=float,
        default=MIN_FLIP_SCORE,
        help=f"leave out a flip if either of its emotions has a lower score ({MIN_FLIP_SCORE})",
    )
    args = parser.parse_args(argv)
    job = job_from(args, WRITERS)
    options = {key: getattr(args, key) for key in ("emotion_model", "min_flip_score", "seed")}
    options |= {"speakers": args.speaker, **live_options(args), **voting_options(args)}
    device = args.device or job.device
    pipeline = functools.cache(
        lambda: EmotionFlipPipeline.load(SHIPPED.resolve(args.model), args.dtype, device, **options)
    )
    model_labels = functools.cache(lambda: emotion_labels(args.emotion_model))
    unseen = {name_key(name): name for name in args.speaker or ()}

    def check(conversation: Any) -> None:
        known_labels(conversation["turns"], model_labels)
        for turn in conversation["turns"] if unseen else ():
            unseen.pop(name_key(turn["speaker"]), None)

    status = job.run(lambda conversations: pipeline()(conversations), check)
    for name in unseen.values():
        logger.warning("--speaker %s matches nobody. `cept inspect FILE` lists the speakers.", name)
    return status
