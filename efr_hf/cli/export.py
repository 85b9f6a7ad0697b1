"""`efr export`"""

import argparse
from collections.abc import Sequence

from ..exporting import export


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("efr export", description="Write a trigger model as a plain, merged causal LM.")
    parser.add_argument("model", help="a shipped checkpoint, a folder or a Hub id")
    parser.add_argument("folder")
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16", "float16"])
    export(**vars(parser.parse_args(argv)))
