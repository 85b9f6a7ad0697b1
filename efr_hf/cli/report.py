"""`efr report`"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from cept_hf.cli.arguments import add_output_flags
from cept_hf.core.conversation import InputError
from cept_hf.core.records import Record
from cept_hf.core.valence import declared_valences, warn_of_unrated, with_valences
from cept_hf.jobs.destination import Destination
from cept_hf.readers import input_files, read_conversations
from cept_hf.writers import Writer
from cept_hf.writers.spreadsheet import Row, write_rows

from ..outcomes.staff import find_staff
from ..outcomes.summary import earlier_sides, with_summary
from ..results.checks import checked_result
from ..results.review import review_rows, sample_of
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
    writers = writers_for(view_from(args), args.per) if args.sample is None else _review_writers(args)
    destination = Destination.checked(args.output, args.format, writers, paths)
    check_format(args, destination.format)
    destination.write(saved_results(paths, args))


def _review_writers(args: argparse.Namespace) -> dict[str, Writer]:
    view = view_from(args)
    if args.sample < 1 or args.format or args.output is None or args.output.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError("--sample takes a number of conversations, and writes to -o FILE.xlsx or -o FILE.csv.")
    if view.by or not view.text or view.selection.narrows or args.per != "turn":
        raise InputError("--sample is a random sample of all conversations, a row a turn. Leave the other flags out.")
    if args.output.exists():
        raise InputError(f"{args.output} exists, and may hold your corrections. Move it, or choose another -o FILE.")

    def rows(records: Iterable[Record]) -> list[Row]:
        return list(review_rows(sample_of(records, args.sample, args.seed)))

    def write_xlsx(records: Iterable[Record], stream: TextIO) -> None:
        from ..report.workbook import write_workbook  # openpyxl is slow to import

        write_workbook(rows(records), stream.buffer)

    return {"xlsx": write_xlsx, "csv": lambda records, stream: write_rows(rows(records), stream)}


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
                sides = find_staff(result["turns"], staff, args.customer, earlier_sides(result))
                result = with_summary(with_valences(result, valences), sides)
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
    group = parser.add_argument_group("checking the results")
    group.add_argument(
        "--sample", type=int, metavar="N", help="write N random conversations to correct in a spreadsheet"
    )
    group.add_argument("--seed", type=int, default=0, help="another seed gives another sample (0)")
    group = parser.add_argument_group("dates")
    group.add_argument("--date-order", choices=["dmy", "mdy"], help="how to read 01/02/2025")
    group.add_argument("--time-column", metavar="NAME", help="the column of the dates, if it has no usual name")
    return parser
