"""What `explain` and `report` share: how results are rated, and how they are written."""

import argparse
import logging
from collections.abc import Iterable, Mapping
from typing import Any

from cept_hf.core.conversation import InputError, name_key
from cept_hf.core.valence import DECLARABLE
from cept_hf.writers import WRITERS as CEPT_WRITERS
from cept_hf.writers import Writer

from ..flips import name_keys
from ..outcomes.staff import role_of
from ..report import rows, terminal, write_html

logger = logging.getLogger(__name__)

WRITERS: dict[str, Writer] = {
    **CEPT_WRITERS,
    "table": terminal.write_turns_table,
    "csv": rows.write_turns_csv,
    "html": write_html,
}
_PER_CONVERSATION: dict[str, Writer] = {
    **WRITERS,
    "table": terminal.write_conversations_table,
    "jsonl": rows.write_conversations_json_lines,
    "json": rows.write_conversations_json,
    "csv": rows.write_conversations_csv,
}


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


def writers_for(args: argparse.Namespace) -> dict[str, Writer]:
    return _PER_CONVERSATION if args.per == "conversation" else WRITERS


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

    def see(self, conversation: Mapping[str, Any]) -> None:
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
