"""`efr train`"""

from collections.abc import Sequence

from cept_hf.cli.scores import print_changes, print_table
from cept_hf.evaluation.comparison import Change

from ..training.run import parse_arguments, train


def run(argv: Sequence[str]) -> None:
    options, data, plan, args = parse_arguments(argv)
    scores = train(options, data, plan, args)
    if args.process_index == 0:
        print(f"\nSaved to {args.output_dir}. On the validation flips, which also set the biases:\n")
        stages = [(name, f"{score:.3f}") for name, score in scores.items() if name.startswith(("previous", "stage"))]
        print_table(["Greedy", "Trigger F1"], stages)
        if "before_f1" in scores:
            interval = (scores["gain_low"], scores["gain_high"])
            print_changes(
                {"triggers": Change(before=scores["before_f1"], after=scores["after_f1"], gain_interval=interval)}
            )
