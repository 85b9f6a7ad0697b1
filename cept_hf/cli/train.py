"""`cept train`"""

from collections.abc import Sequence

from ..training.run import parse_arguments, train
from .scores import print_changes, print_report


def run(argv: Sequence[str]) -> None:
    options, data, mix, args = parse_arguments(argv)
    reports = train(options, data, mix, args)
    if args.process_index == 0:
        print(f"\nSaved to {args.output_dir}.")
        for name, report in reports.items():
            print(f"\nOn the validation conversations of {name}:\n")
            print_report(report)
            if changes := report.get("changes"):
                print_changes(changes)
