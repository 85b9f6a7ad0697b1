"""What `explain` and `report` share: how results are rated, which are chosen, and how they are written."""

import argparse
import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from cept_hf.core.conversation import InputError, name_key
from cept_hf.core.records import Fields, Record
from cept_hf.core.valence import DECLARABLE
from cept_hf.writers import WRITERS as CEPT_WRITERS
from cept_hf.writers import Writer, write_json, write_json_lines
from cept_hf.writers.spreadsheet import Row, write_rows

from ..flips import name_keys
from ..outcomes.dates import Calendar
from ..outcomes.selection import Selection
from ..outcomes.staff import role_of
from ..outcomes.summary import summary_of
from ..report import rows, terminal, write_html
from ..report.figures import StaffCount, View
from ..report.group_tables import write_group_tables

logger = logging.getLogger(__name__)

FORMATS = (*CEPT_WRITERS, "html")


def add_summary_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("outcomes")
    group.add_argument(
        "--per", choices=["turn", "conversation"], default="turn", help="a row a turn, or a conversation, worst first"
    )
    group.add_argument(
        "--staff",
        action="append",
        metavar="NAME",
        help="a name or role of staff, beside agent, assistant, bot, ...; may be repeated; none for nobody",
    )
    group.add_argument(
        "--customer", action="append", metavar="NAME", help="a name or role of someone who is no staff; may be repeated"
    )
    for valence in DECLARABLE:
        group.add_argument(
            f"--{valence}",
            action="extend",
            type=lambda labels: [label.strip() for label in labels.split(",")],
            metavar="LABEL,...",
            help=f"labels of your own that are {valence}",
        )
    group = parser.add_argument_group("breakdowns and lists")
    group.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="NAME",
        help="count outcomes by a column of the input, agent, reason, day, week or month; may be repeated",
    )
    group.add_argument("--no-text", action="store_true", help="figures alone: no words, ids or customers' names")
    group.add_argument("--top", type=int, metavar="N", help="only the N worst conversations")
    group.add_argument("--caused-by", metavar="NAME", help="only those likely caused by this speaker, or by `staff`")
    for kind in ("reason", "signal"):
        group.add_argument(
            f"--{kind}", action="append", default=[], help=f"only those with this {kind}; may be repeated"
        )


def view_from(args: argparse.Namespace) -> View:
    if args.per == "conversation" and (args.by or args.no_text):
        raise InputError("--by and --no-text give a row a group, not a row a conversation. Leave --per out.")
    if args.caused_by and (args.by or args.no_text):
        raise InputError("who caused it is too often wrong to be counted. Use --caused-by without --by and --no-text.")
    selection = Selection(args.top, args.caused_by, args.reason, args.signal)
    return View(args.by, not args.no_text, Calendar(args.date_order, args.time_column), selection)


def writers_for(view: View, per: str) -> dict[str, Writer]:
    """For each format, a writer of the conversations that the view chooses."""
    writers: dict[str, Writer] = {**CEPT_WRITERS, "html": functools.partial(write_html, view=view)}
    if view.by or not view.text:
        groups = functools.partial(rows.groups, view=view)
        writers |= _row_writers(groups, lambda records: rows.group_rows(groups(records)))
        writers["table"] = functools.partial(write_group_tables, view=view)
    elif per == "conversation":

        def cells(records: Iterable[Record]) -> Iterator[Row]:
            return (row.cells for row in rows.conversation_rows(records, view.calendar))

        writers |= _row_writers(cells, cells)
        writers["table"] = functools.partial(terminal.write_conversations_table, view=view)
    else:
        writers["csv"] = lambda records, stream: write_rows(rows.turn_rows(records), stream)
        writers["table"] = terminal.write_turns_table
    return {name: functools.partial(_write_chosen, writer, view.selection) for name, writer in writers.items()}


def _row_writers(
    objects: Callable[[Iterable[Record]], Iterable[Fields]], cells: Callable[[Iterable[Record]], Iterable[Row]]
) -> dict[str, Writer]:
    return {
        "jsonl": lambda records, stream: write_json_lines(objects(records), stream),
        "json": lambda records, stream: write_json(objects(records), stream),
        "csv": lambda records, stream: write_rows(cells(records), stream),
    }


def _write_chosen(writer: Writer, selection: Selection, records: Iterable[Record], stream: TextIO) -> None:
    """Then says who was taken for staff, and what was chosen."""
    staff = StaffCount()

    def counted() -> Iterator[Record]:
        for record in records:
            staff.add(summary_of(record))
            yield record

    writer(selection.chosen(counted()), stream)
    logger.info("%s If that is wrong, use --staff or --customer.", staff.sentence())
    if selection.narrows:
        logger.info("%s", selection.description())
    if unseen := name_keys([*selection.reasons, *selection.signals]) - selection.labels_seen:
        seen = ", ".join(sorted(selection.labels_seen)) or "no reason or signal at all"
        logger.warning("no conversation has %s. These results have: %s.", " or ".join(sorted(unseen)), seen)


def check_format(args: argparse.Namespace, output_format: str) -> None:
    if args.per == "conversation" and output_format == "html":
        raise InputError("the page opens on a row a conversation already. Leave --per out.")


def staff_option(args: argparse.Namespace) -> list[str] | None:
    return [] if name_keys(args.staff) == {"none"} else args.staff


def valence_options(args: argparse.Namespace) -> dict[str, list[str] | None]:
    return {valence: getattr(args, valence) for valence in DECLARABLE}


class UnmatchedNames:
    """The names given with flags that no conversation has had so far. A typing slip must not pass in silence."""

    def __init__(self, **flags: Iterable[str] | None) -> None:
        self._unseen = {(flag, name_key(name)): name for flag, names in flags.items() for name in names or ()}

    def see(self, conversation: Fields) -> None:
        for turn in conversation["turns"] if self._unseen else ():
            speaker, role = name_key(turn["speaker"]), name_key(role_of(turn))
            for seen in (
                ("speaker", speaker),
                ("staff", speaker),
                ("staff", role),
                ("customer", speaker),
                ("customer", role),
            ):
                self._unseen.pop(seen, None)

    def warn(self) -> None:
        for (flag, _), name in self._unseen.items():
            logger.warning("--%s %s matches nobody. `cept inspect FILE` lists the speakers.", flag, name)
