"""`efr evaluate`"""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

from cept_hf.adapters.model import named_dtype
from cept_hf.adapters.precision import speed_up
from cept_hf.checkpoints import is_checkpoint
from cept_hf.cli.labelled import add_data_flags, labelled_conversations
from cept_hf.cli.scores import print_table
from cept_hf.jobs.destination import refuse_to_overwrite

from ..checkpoints import SHIPPED
from ..corpora import CORPORA, load_split
from ..corpora.instances import is_marked, marked_instances
from ..evaluation.metrics import previous_turn_rule
from ..evaluation.raw_text import raw_text_report
from ..evaluation.submission import read_submission, write_submission
from ..evaluation.triggers import named_turns, predict_triggers, trigger_report
from ..modeling_efr import EfrForTriggers
from ..pipeline_efr import EmotionFlipPipeline
from ..reasoning.consistency import SelfConsistency
from .arguments import add_reasoning_flags, voting_options

_UNTUNED: dict[str, Any] = {"layout": "paper", "one_shot": True, "window_turns": 5, "max_turn_tokens": 40}
_SYSTEMS = {
    "model": "model",
    "previous_turn_rule": "previous-turn rule",
    "previous_turn_and_flip_rule": "that and the flip",
}


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "efr evaluate", description="Score triggers. A chat model that is not tuned is shown one example."
    )
    add_data_flags(parser, CORPORA)
    add_reasoning_flags(parser)
    parser.add_argument("--variant", type=int, choices=[1, 2, 3], help="one greedy answer to this prompt, no voting")
    parser.add_argument("--blank-text", action="store_true", help="hide the words; show speakers and emotions alone")
    parser.add_argument("--from-text", action="store_true", help="hide the emotions; score flips and triggers found")
    parser.add_argument("--submission", type=Path, help="write the lines of an EDiReF submission file")
    parser.add_argument("--against", type=Path, help="count errors against such a file, not against the rule")
    args = parser.parse_args(argv)
    conversations = labelled_conversations(args, load_split)
    instances = marked_instances(conversations)
    if args.submission:
        refuse_to_overwrite(args.submission, [str(path) for path in (args.file, args.against) if path])
    earlier = read_submission(args.against, instances) if args.against else previous_turn_rule(instances)
    pipeline = _pipeline(args)
    if args.from_text:
        unmarked = [c["turns"] for c in conversations if not any(map(is_marked, c["turns"]))]
        rows = raw_text_report(pipeline, instances, unmarked)
        cells = [[round(value, 3) for value in row.values()] for row in rows]
        print(json.dumps(rows)) if args.json else print_table(list(rows[0]), cells)
        return
    method = args.variant or SelfConsistency(**voting_options(args))
    results = predict_triggers(pipeline.model, pipeline.prompter, instances, method, args.seed, args.blank_text)
    if args.submission:
        write_submission(args.submission, instances, named_turns(results))
    report = trigger_report(instances, results, earlier)
    print(json.dumps(report)) if args.json else _print_report(report, args.against or "the rule")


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


def _print_report(report: Mapping[str, Any], earlier: object) -> None:
    kinds = {(row["from"], row["to"]): f"{row['right']}/{row['flips']}" for row in report["by_flip"]}
    labels = sorted({label for kind in kinds for label in kind})
    print_table(["All right: from \\ to", *labels], [(a, *(kinds.get((a, b), "") for b in labels)) for a in labels])
    changes = [(kind, *counts.values()) for kind, counts in report["error_changes"].items()]
    print_table([f"Against {earlier}", "Errors", "Removed", "Introduced"], changes)
    rows = zip(("No trigger", "Trigger"), report["model"]["confusion"])
    print_table(["Known \\ predicted", "No trigger", "Trigger"], [(name, *row) for name, row in rows])
    bands = [
        (f"{row['from']} to {row['to']}", row["triggers"], f"{row['mean_score']:.2f}", f"{row['right']:.2f}")
        for row in report["by_score"]
    ]
    print_table(["Score", "Triggers named", "Mean score", "Share right"], bands)
    for name, part in report["parts"].items():
        _print_scores(name.replace("_", " ").capitalize(), part, ("f1", "precision", "recall"))
    _print_scores("All flips", report, ("f1", "precision", "recall", "non_trigger_f1", "accuracy"))
    print(f"mean samples a flip: {report['mean_samples']:.2f}")


def _print_scores(title: str, scores: Mapping[str, Any], metrics: Sequence[str]) -> None:
    rows = [
        (name, *(f"{scores[key][x]:.3f}" for x in metrics), "{:.3f} to {:.3f}".format(*scores[key]["interval"]))
        for key, name in _SYSTEMS.items()
    ]
    print_table([title, *metrics, "F1's 95% interval"], rows)
