"""`efr report`"""

import argparse
from collections.abc import Iterator, Sequence

from cept_hf.cli.arguments import add_output_flags
from cept_hf.core.conversation import InputError
from cept_hf.core.records import Record
from cept_hf.core.valence import declared_valences, warn_of_unrated, with_valences
from cept_hf.jobs.destination import Destination
from cept_hf.readers import input_files, read_conversations

from ..outcomes.summary import with_summary
from ..results.checks import checked_result
from .output import (
    FORMATS,
    UnmatchedNames,
    add_summary_flags,
    check_format,
    staff_option,
    valence_options,
    view_from,
    writers_for,
)


def run(argv: Sequence[str]) -> None:
    args = _parser().parse_args(argv)
    paths = [file.path for file in input_files(args.files, results=True)]
    destination = Destination.checked(args.output, args.format, writers_for(view_from(args), args.per), paths)
    check_format(args, destination.format)
    destination.write(saved_results(paths, args))


def saved_results(paths: Sequence[str], args: argparse.Namespace) -> Iterator[Record]:
    """The files' records, one at a time, rated as the flags say."""
    staff, valences = staff_option(args), declared_valences(**valence_options(args))
    unmatched, unrated = UnmatchedNames(staff=staff, customer=args.customer), set[str]()
    for path in paths:
        for conversation in read_conversations(path, date_order=args.date_order):
            try:
                result = checked_result(conversation)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            if valences or staff is not None or args.customer:
                result = with_summary(with_valences(result, valences), staff, args.customer)
            unmatched.see(result)
            warn_of_unrated(result, unrated)
            yield result
    unmatched.warn()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "efr report", description="Show saved results without a model. -o FILE.html writes the page."
    )
    parser.add_argument("files", nargs="+", metavar="RESULTS", help="the results of `efr explain` or `cept predict`")
    add_output_flags(parser, FORMATS)
    add_summary_flags(parser)
    group = parser.add_argument_group("dates")
    group.add_argument("--date-order", choices=["dmy", "mdy"], help="how to read 01/02/2025")
    group.add_argument("--time-column", metavar="NAME", help="the column of the dates, if it has no usual name")
    return parser
