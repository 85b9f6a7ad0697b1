"""`efr evaluate`"""

import argparse
import functools
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from transformers import AutoTokenizer

from cept_hf.adapters.model import named_dtype
from cept_hf.adapters.precision import speed_up
from cept_hf.checkpoints import is_checkpoint
from cept_hf.cli.labelled import add_data_flags, labelled_conversations
from cept_hf.core.conversation import Conversation, InputError, Turn
from cept_hf.core.records import Fields
from cept_hf.corpora.review import is_review
from cept_hf.jobs.destination import refuse_to_overwrite

from ..checkpoints import SHIPPED
from ..corpora import CORPORA, load_split
from ..corpora.instances import Instance, is_marked, marked_instances
from ..evaluation.metrics import previous_turn_rule
from ..evaluation.outcomes import outcome_report
from ..evaluation.raw_text import raw_text_report
from ..evaluation.submission import read_submission, write_submission
from ..evaluation.triggers import named_turns, predict_triggers, trigger_report
from ..modeling_efr import EfrForTriggers
from ..outcomes.staff import STAFF_COLUMN
from ..pipeline_efr import EmotionFlipPipeline
from ..reasoning.consistency import SelfConsistency
from ..results.review import predictions_in
from .arguments import add_reasoning_flags, voting_options
from .scores import print_outcome_report, print_raw_text_report, print_trigger_report

Shown = TypeVar("Shown")

_GIVEN_EMOTIONS = ["variant", "blank_text", "submission", "against"]
_UNTUNED: Fields = {"layout": "paper", "one_shot": True, "window_turns": 5, "max_turn_tokens": 40}


def run(argv: Sequence[str]) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    _refuse_idle_flags(parser, args)
    conversations = labelled_conversations(args, load_split)
    if is_review(conversations) and not (args.outcomes or args.from_text):
        _refuse_if_set(parser, args, ["model", *_GIVEN_EMOTIONS], "on a review sheet without --outcomes")
        _show(outcome_report(conversations, list(map(predictions_in, conversations))), print_outcome_report, args)
    elif args.outcomes:
        unlabelled = [{"id": known["id"], "turns": _who_said_what(known)} for known in conversations]
        outcomes = outcome_report(conversations, _pipeline(args)(unlabelled, summary_only=True))
        _show(outcomes, print_outcome_report, args)
    elif args.from_text:
        unmarked = [known["turns"] for known in conversations if not any(map(is_marked, known["turns"]))]
        instances = marked_instances(conversations)
        _show(raw_text_report(_pipeline(args), instances, unmarked), print_raw_text_report, args)
    else:
        report = _given_emotions_report(marked_instances(conversations), args)
        _show(report, functools.partial(print_trigger_report, earlier=args.against or "the rule"), args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "efr evaluate",
        description="Score triggers, or whole results. A chat model that is not tuned is shown one example.",
    )
    add_data_flags(parser, CORPORA)
    add_reasoning_flags(parser)
    hiding = parser.add_mutually_exclusive_group()
    hiding.add_argument("--from-text", action="store_true", help="hide the emotions; score flips and triggers found")
    hiding.add_argument("--outcomes", action="store_true", help="hide all labels; score outcomes, reasons and blame")
    group = parser.add_argument_group("with the emotions known")
    group.add_argument("--variant", type=int, choices=[1, 2, 3], help="one greedy answer to this prompt, no voting")
    group.add_argument("--blank-text", action="store_true", help="hide the words; show speakers and emotions alone")
    group.add_argument("--submission", type=Path, help="write the lines of an EDiReF submission file")
    group.add_argument("--against", type=Path, help="count errors against such a file, not against the rule")
    return parser


def _refuse_idle_flags(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """A flag that has no effect would let a score pass for something that it is not."""
    if args.from_text or args.outcomes:
        idle, why = _GIVEN_EMOTIONS, "with --from-text or --outcomes"
    else:
        idle, why = ["emotion_model"], "without --from-text or --outcomes"
    _refuse_if_set(parser, args, idle, why)
    if args.variant:
        _refuse_if_set(parser, args, voting_options(args), "with --variant")


def _refuse_if_set(parser: argparse.ArgumentParser, args: argparse.Namespace, names: Iterable[str], why: str) -> None:
    for name in names:
        if getattr(args, name) != parser.get_default(name):
            raise InputError(f"--{name.replace('_', '-')} has no effect {why}. Leave it out.")


def _who_said_what(conversation: Conversation) -> list[Turn]:
    """Roles stay, since they tell who is staff."""
    kept = ("speaker", "text", "role", STAFF_COLUMN)
    return [{key: turn[key] for key in kept if key in turn} for turn in conversation["turns"]]


def _given_emotions_report(instances: Sequence[Instance], args: argparse.Namespace) -> Fields:
    if args.submission:
        refuse_to_overwrite(args.submission, [str(path) for path in (args.file, args.against) if path])
    earlier = read_submission(args.against, instances) if args.against else previous_turn_rule(instances)
    pipeline, method = _pipeline(args), args.variant or SelfConsistency(**voting_options(args))
    results = predict_triggers(pipeline.model, pipeline.prompter, instances, method, args.seed, args.blank_text)
    if args.submission:
        write_submission(args.submission, instances, named_turns(results))
    return trigger_report(instances, results, earlier)


def _show(report: Shown, print_report: Callable[[Shown], None], args: argparse.Namespace) -> None:
    if args.json:
        print(json.dumps(report))
    else:
        print_report(report)


def _pipeline(args: argparse.Namespace) -> EmotionFlipPipeline:
    name = SHIPPED.resolve(args.model)
    options = {"emotion_model": args.emotion_model, "seed": args.seed, **voting_options(args)}
    if is_checkpoint(name, "efr"):
        return EmotionFlipPipeline.load(name, args.dtype, args.device, **options)
    untuned = EfrForTriggers.from_backbone(name, lora_rank=None, **_UNTUNED)
    pipeline = EmotionFlipPipeline(
        untuned, tokenizer=AutoTokenizer.from_pretrained(name), device=args.device, **options
    )
    speed_up(untuned, named_dtype(args.dtype))
    return pipeline
