"""`cept grid`"""

import argparse
import itertools
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ..corpora import load_split, usual_metric
from ..evaluation.emotions import evaluate_pipeline
from ..pipeline_cept import ConversationEmotionPipeline
from ..readers import name_value_pairs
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
    parser.add_argument("--test", action="store_true", help="also score the corpus's test split")
    args, flags = parser.parse_known_args(argv)
    grid = {name: values.split(",") for name, values in name_value_pairs(args.vary, "--vary SETTING=A,B").items()}
    rows = []
    for values in itertools.product(*grid.values()):
        runs = []
        for seed in args.seeds:
            settings = dict(zip(grid, values)) | ({} if seed is None else {"seed": seed})
            own = [f"--{name}={value}" for name, value in settings.items()]
            folder = args.output_dir / (quote(",".join(flag[2:] for flag in own), safe="=,") or "run")
            runs.append(_scores([args.recipe, *flags, *own, f"--output-dir={folder}", "--resume"], args.test))
        rows.append([*values, len(runs), *(_mean_and_spread(scores) for scores in zip(*runs))])
    print_table([*grid, "Runs", "Validation", *["Test"] * args.test], rows)


def _scores(argv: list[str], test: bool) -> list[float]:
    options, data, mix, args = parse_arguments(argv)
    path, metric = Path(args.output_dir, "scores.json"), usual_metric(data.corpus)
    train(options, data, mix, args)  # of a finished run, this checks that its recipe and data are the same
    validation = json.loads(path.read_bytes())
    scores = [validation.get("mean") or validation[metric]]
    if test:
        conversations = load_split(data.corpus or "", "test", data.data_dir)
        evaluation = evaluate_pipeline(ConversationEmotionPipeline.load(args.output_dir), conversations)
        scores.append(evaluation.report(metric)["scores"][metric])
    return scores


def _mean_and_spread(scores: Sequence[float]) -> str:
    spread = f" ± {100 * statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
    return f"{100 * statistics.mean(scores):.2f}{spread}"
