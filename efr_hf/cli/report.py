"""`efr report`"""

import argparse
from collections.abc import Sequence

from cept_hf.cli.arguments import add_output_flags
from cept_hf.cli.destination import Destination
from cept_hf.conversation import InputError
from cept_hf.readers import input_files, read_conversations

from ..report.results import checked_result
from .arguments import WRITERS


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "efr report", description="Show saved results without a model. -o FILE.html writes the page."
    )
    parser.add_argument("files", nargs="+", metavar="RESULTS", help="JSON Lines from `efr explain` or `cept predict`")
    add_output_flags(parser, WRITERS)
    args = parser.parse_args(argv)
    files = input_files(args.files)
    destination = Destination.checked(args.output, args.format, WRITERS, [file.path for file in files])
    results = []
    for file in files:
        for conversation in read_conversations(file.path):
            try:
                results.append(checked_result(conversation))
            except InputError as error:
                raise InputError(f"{file.path}: {error}") from None
    destination.write(results)
