"""Printing the reports of `efr evaluate`."""

from collections.abc import Sequence

from cept_hf.cli.scores import print_table
from cept_hf.core.records import Fields

from ..evaluation.outcomes import MEASURES, OutcomeReport
from ..outcomes.summary import OUTCOMES

_SYSTEMS = {
    "model": "model",
    "previous_turn_rule": "previous-turn rule",
    "previous_turn_and_flip_rule": "that and the flip",
    "first_turn_rule": "speaker's first turn",
}


def print_outcome_report(report: OutcomeReport) -> None:
    rows = [
        (MEASURES[name], f"{measure['value']:.0%}", "{:.0%} to {:.0%}".format(*measure["interval"]), measure["cases"])
        for name, measure in report["measures"].items()
    ]
    print_table([f"In {report['conversations']} conversations", "Score", "95% interval", "Cases"], rows)
    if share := report["upset_share"]:
        print_table(
            ["Known \\ predicted", *OUTCOMES], [(name, *row) for name, row in zip(OUTCOMES, report["confusion"])]
        )
        low, high = (f"{100 * end:+.0f}" for end in share["difference_interval"])
        print(
            f"Left upset: {share['predicted']:.0%} by the model, and {share['known']:.0%} by the known outcomes: "
            f"{share['verdict']} (95% interval of the difference: {low} to {high} points)."
        )


def print_raw_text_report(rows: list[dict[str, float]]) -> None:
    print_table(list(rows[0]), [[round(value, 3) for value in row.values()] for row in rows])


def print_trigger_report(report: Fields, earlier: object) -> None:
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
    if report["blame"]:
        blame = [
            (row["from"], row["named"], _share(row["right"], row["named"]), _share(row["right"], row["true"]))
            for row in report["blame"]
        ]
        print_table(["Blame on staff, from a score of", "Named", "Right", "Of the true ones, found"], blame)
    for name, part in report["parts"].items():
        _print_scores(name.replace("_", " ").capitalize(), part, ("f1", "precision", "recall"))
    _print_scores("All marked turns", report, ("f1", "precision", "recall", "non_trigger_f1", "accuracy"))
    print(f"mean samples a flip: {report['mean_samples']:.2f}")


def _print_scores(title: str, scores: Fields, metrics: Sequence[str]) -> None:
    rows = [
        (name, *(f"{scores[key][x]:.3f}" for x in metrics), "{:.3f} to {:.3f}".format(*scores[key]["interval"]))
        for key, name in _SYSTEMS.items()
    ]
    print_table([title, *metrics, "F1's 95% interval"], rows)


def _share(hits: int, cases: int) -> str:
    return f"{hits / cases:.2f}" if cases else ""
