"""The `efr` command."""

from collections.abc import Sequence

from cept_hf.cli.dispatch import dispatch

COMMANDS = {
    "explain": "label each turn, and find the flips and their triggers",
    "report": "turn saved results into a page, a table, or a sample to correct",
    "train": "run the three stages, from a recipe or on your own triggers",
    "evaluate": "score triggers, outcomes, or results that you have corrected",
    "export": "write a trigger model as a plain, merged causal language model",
}


def main(argv: Sequence[str] | None = None) -> None:
    dispatch("efr", __name__, COMMANDS, argv)
