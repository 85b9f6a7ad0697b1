"""`cept predict`"""

import argparse
import functools
import logging
from collections.abc import Sequence

from ..checkpoints import BY_LANGUAGE
from ..core.conversation import Conversation
from ..writers import WRITERS
from .arguments import add_job_flags, add_language_flag, add_live_flag, add_model_flags, job_from, pipeline_from

logger = logging.getLogger(__name__)


def run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("cept predict", description="Label each turn with its speaker's emotion.")
    add_job_flags(parser, WRITERS)
    add_model_flags(parser, BY_LANGUAGE)
    add_live_flag(parser)
    add_language_flag(parser)
    parser.add_argument("--all-scores", action="store_true", help="add each label's probability")
    args = parser.parse_args(argv)
    job = job_from(args, WRITERS)
    args.device = args.device or job.device
    pipeline = functools.cache(lambda: pipeline_from(args, top_k=None if args.all_scores else 1))
    say_once = functools.cache(logger.warning)

    def check(conversation: Conversation) -> None:
        if not any(turn["speaker"] for turn in conversation["turns"]):
            say_once("found no speakers, so all turns are read as one person's. --speaker-column names their column.")

    return job.run(lambda conversations: pipeline()(conversations), check)
