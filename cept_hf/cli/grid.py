"""`cept grid`"""

import argparse
import itertools
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from ..core.conversation import InputError
from ..core.settings import name_value_pairs
from ..corpora import CORPORA, load_split, usual_metric
from ..evaluation.emotions import evaluate_pipeline
from ..pipeline_cept import ConversationEmotionPipeline
from ..training.data import DataArguments, spread_sample
from ..training.run import parse_arguments, train
from .scores import print_table


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "cept grid",
        description="Train a recipe once for each combination of settings, and tabulate the scores. Other flags go to "
        "`cept train`. Finished runs are not repeated, and broken ones go on.",
        allow_abbrev=False,
    )
    parser.add_argument("recipe")
    parser.add_argument("--vary", nargs="+", default=[], action="extend", metavar="SETTING=A,B")
    parser.add_argument("--seeds", nargs="+", type=int, default=[None])
    parser.add_argument("--output-dir", required=True, type=Path)
    parser.add_argument("--test", action="store_true", help="also score the test split of each validation corpus")
    args, flags = parser.parse_known_args(argv)
    grid = {name: values.split(",") for name, values in name_value_pairs(args.vary, "--vary SETTING=A,B").items()}
    rows = []
    for values in itertools.product(*grid.values()):
        runs = []
        for seed in args.seeds:
            settings = dict(zip(grid, values)) | ({} if seed is None else {"seed": seed})
            varied = [f"--{name}={value}" for name, value in settings.items()]
            folder = args.output_dir / (quote(",".join(flag[2:] for flag in varied), safe="=,") or "run")
            runs.append(_scores([args.recipe, *flags, *varied, f"--output-dir={folder}", "--resume"], args.test))
        rows.append([*values, len(runs), *(_mean_and_spread(scores) for scores in zip(*runs))])
    splits = ["Validation", "Test"] if args.test else ["Validation"]
    print_table([*grid, "Runs", *splits], rows)


def _scores(argv: list[str], test: bool) -> list[float]:
    """The validation score and, if asked, the test score. Each is the mean of its corpora's usual metrics."""
    options, data, mix, args = parse_arguments(argv)
    test_corpora = _test_corpora(data) if test else []
    reports = train(options, data, mix, args)
    scores = [statistics.mean(report["scores"][usual_metric(name)] for name, report in reports.items())]
    if test:
        pipeline = ConversationEmotionPipeline.load(str(args.output_dir))
        scores.append(statistics.mean(_test_score(pipeline, name, data) for name in test_corpora))
    return scores


def _test_corpora(data: DataArguments) -> list[str]:
    sources = replace(data, validation_file=None).validation_sources()
    corpora = [name for name in sources if data.public_name(name).lower() in CORPORA]
    if not corpora:
        raise InputError("--test needs a corpus that has a test split. Name one with --validation-corpora NAME.")
    return corpora


def _test_score(pipeline: ConversationEmotionPipeline, corpus: str, data: DataArguments) -> float:
    conversations = spread_sample(load_split(corpus, "test", data.data_dir), data.sample)
    return evaluate_pipeline(pipeline, conversations).scores()[usual_metric(corpus)]


def _mean_and_spread(scores: Sequence[float]) -> str:
    spread = f" ± {100 * statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
    return f"{100 * statistics.mean(scores):.2f}{spread}"
