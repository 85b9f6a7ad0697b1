"""Printing an emotion model's report."""

import sys
from collections.abc import Iterable, Mapping, Sequence

from ..evaluation.comparison import Change, verdict
from ..evaluation.emotions import Report
from ..writers.terminal import console_for, plain_table, printable


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = plain_table(*map(printable, headings))
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*map(printable, row))
    console = console_for(sys.stdout)
    console.width = max(console.width, console.measure(table, options=console.options.update_width(400)).maximum)
    console.print(table)
    console.print()


def print_report(report: Report) -> None:
    labels, confusion = list(report["class_f1"]), report["confusion"]
    classes = [
        (label, sum(row), _percent(report["class_f1"][label]), _percent(report["majority_class_f1"][label]))
        for label, row in zip(labels, confusion)
    ]
    totals = [
        (name, "", _percent(value), _percent(report["majority_scores"][name]))
        for name, value in report["scores"].items()
    ]
    print_table(["F1", "Turns", "Model", "Majority class"], classes + totals)
    print_table(["Known \\ predicted", *labels], [(label, *row) for label, row in zip(labels, confusion)])
    score, low, high = map(_percent, [report["scores"][report["metric"]], *report["interval"]])
    print(f"{report['metric']}: {score} (95% interval over dialogues: {low} to {high})")
    print(f"expected calibration error: {report['calibration_error']:.3f}")
    print(f"worst error in a label's share: {_percent(report['worst_share_error'])} points")
    for name, further in report.get("further_sets", {}).items():
        print(f"\nThe {name}:\n")
        print_report(further)


def print_changes(changes: Mapping[str, Change]) -> None:
    rows = [
        (name, _percent(x["before"]), _percent(x["after"]), " to ".join(map(_percent, x["gain_interval"])), verdict(x))
        for name, x in changes.items()
    ]
    print()
    print_table(["F1, held out", "Before", "After", "95% interval of the gain", "The new model is"], rows)
    verdicts = set(map(verdict, changes.values()))
    if verdicts == {"no better"}:
        print("The new model is no better than the one that it started from. Keep that one, or label more.")
    elif "better" not in verdicts:
        print("The gain may be chance: too few conversations were held out to tell. Label more to be sure.")


def _percent(share: float) -> str:
    return f"{100 * share:.2f}"
