"""The `cept` command."""

from collections.abc import Sequence

from .dispatch import dispatch

COMMANDS = {
    "predict": "label each turn with its emotion",
    "inspect": "show what is read from a file, and the exact prompt",
    "train": "train a model, from a recipe or on your own labels",
    "evaluate": "score a model on a corpus or on your labelled file",
    "grid": "run a recipe over a grid of settings and seeds",
    "export": "write a checkpoint that is merged, carries its own code, or is for ONNX",
}


def main(argv: Sequence[str] | None = None) -> None:
    dispatch("cept", __name__, COMMANDS, argv)
