"""`efr train`"""

from collections.abc import Sequence

from cept_hf.cli.scores import print_table

from ..training.run import parse_arguments, train


def run(argv: Sequence[str]) -> None:
    options, data, plan, args = parse_arguments(argv)
    scores = train(options, data, plan, args)
    if args.process_index == 0:
        print(f"\nSaved to {args.output_dir}. On the validation flips, which also set the biases:\n")
        print_table(["Greedy", "Trigger F1"], [(name, f"{score:.3f}") for name, score in scores.items()])
