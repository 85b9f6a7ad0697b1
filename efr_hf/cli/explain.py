"""`efr explain`"""

import argparse
import functools
import os
from collections.abc import Sequence

from cept_hf.cli.arguments import add_job_flags, add_language_flag, add_live_flag, job_from, live_options
from cept_hf.core.conversation import Conversation
from cept_hf.core.valence import declared_valences
from cept_hf.jobs.job import Job
from cept_hf.readers import Rejected, readings

from ..checkpoints import SHIPPED
from ..findings import Scope
from ..labelling import known_labels
from ..outcomes.breakdown import AGENT, REASON, refuse_missing
from ..outcomes.columns import column_arrivals, column_names
from ..outcomes.dates import PERIODS
from ..pipeline_efr import EmotionFlipPipeline, emotion_config
from ..report.figures import View
from ..results.checks import as_saved
from .arguments import add_reasoning_flags, voting_options
from .output import (
    FORMATS,
    UnmatchedNames,
    add_summary_flags,
    check_format,
    staff_option,
    valence_options,
    view_from,
    writers_for,
)


def run(argv: Sequence[str]) -> int:
    args = _parser().parse_args(argv)
    view = view_from(args)
    job = job_from(args, writers_for(view, args.per), SHIPPED)
    check_format(args, job.destination.format)
    declared_valences(**valence_options(args))  # refuses before any model is loaded
    _check_groupings(job, view)
    options = {key: getattr(args, key) for key in ("emotion_model", "language", "last", "min_flip_score", "seed")}
    options |= {
        "speakers": args.speaker,
        "staff": staff_option(args),
        "customers": args.customer,
        "summary_only": args.per == "conversation",
        "triggers": view.text and (not view.by or job.destination.format == "html"),  # figures rest on none
    }
    options |= live_options(args) | valence_options(args) | voting_options(args)
    device = args.device or job.device
    pipeline = functools.cache(
        lambda: EmotionFlipPipeline.load(SHIPPED.resolve(args.model), args.dtype, device, **options)
    )
    model_labels = functools.cache(lambda: emotion_config(args.emotion_model).labels)
    unmatched = UnmatchedNames(speaker=args.speaker, staff=staff_option(args), customer=args.customer)

    def check(conversation: Conversation) -> None:
        known_labels(as_saved(conversation)["turns"], model_labels)
        unmatched.see(conversation)

    status = job.run(lambda conversations: pipeline()(conversations), check)
    unmatched.warn()
    return status


def _check_groupings(job: Job, view: View) -> None:
    """A slip in --by must not wait for the end of a long job. The first conversation usually settles it."""
    missing, columns = [by for by in view.by if by not in (AGENT, REASON)], None
    if not missing or not all(map(os.path.isfile, job.paths)):  # a pipe can be read only once
        return
    for item in (item for reading in readings(job.files, job.options) for item in reading.items):
        if not isinstance(item, Rejected):
            columns = columns or column_names(item)
            periods = PERIODS if view.calendar.written_day(item) else ()
            missing = [by for by in missing if by not in (*periods, "source") and column_arrivals(item, by) is None]
            if not missing:
                return
    if columns is not None:
        refuse_missing(missing[0], columns)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "efr explain", description="Label each turn, find the flips and their triggers, and sum up how it ended."
    )
    add_job_flags(parser, FORMATS)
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
