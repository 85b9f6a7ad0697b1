"""`cept export`"""

import argparse
from collections.abc import Sequence

from ..exporting import export


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("cept export", description="Write a checkpoint to a new folder, ready to upload.")
    parser.add_argument("model", help="a shipped checkpoint, a folder or a Hub id")
    parser.add_argument("folder")
    parser.add_argument("--merge", action="store_true", help="store all weights: no base model or peft is needed")
    parser.add_argument("--remote-code", action="store_true", help="add the code, to load without this package")
    parser.add_argument("--average-with", metavar="MODEL", help="store the mean with a checkpoint of the same training")
    parser.add_argument("--onnx", action="store_true", help="store model.onnx, to serve without torch")
    export(**vars(parser.parse_args(argv)))
