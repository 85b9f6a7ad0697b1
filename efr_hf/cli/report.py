"""`efr report`"""

import argparse
from collections.abc import Sequence

from cept_hf.cli.arguments import add_output_flags
from cept_hf.core.conversation import InputError
from cept_hf.core.valence import declared_valences, warn_of_unrated, with_valences
from cept_hf.jobs.destination import Destination
from cept_hf.readers import input_files, read_conversations

from ..outcomes.summary import with_summary
from ..report.results import checked_result
from .output import WRITERS, UnmatchedNames, add_summary_flags, check_format, staff_option, valence_options, writers_for


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "efr report", description="Show saved results without a model. -o FILE.html writes the page."
    )
    parser.add_argument("files", nargs="+", metavar="RESULTS", help="JSON Lines from `efr explain` or `cept predict`")
    add_output_flags(parser, WRITERS)
    add_summary_flags(parser)
    args = parser.parse_args(argv)
    files = input_files(args.files, results=True)
    destination = Destination.checked(args.output, args.format, writers_for(args), [file.path for file in files])
    check_format(args, destination.format)
    staff, valences = staff_option(args), declared_valences(**valence_options(args))
    results, unmatched, unrated = [], UnmatchedNames(staff=staff, customer=args.customer), set[str]()
    for file in files:
        for conversation in read_conversations(file.path):
            try:
                result = checked_result(conversation)
            except InputError as error:
                raise InputError(f"{file.path}: {error}") from None
            if valences or staff is not None or args.customer:
                result = with_summary(with_valences(result, valences), staff, args.customer)
            unmatched.see(result)
            warn_of_unrated(result, unrated)
            results.append(result)
    destination.write(results)
    unmatched.warn()
