"""Results as a table for people to read."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ..core.records import Record, Valence
from ..core.valence import MIXED, PLEASANT, UNPLEASANT, stored_valences, valence_of

_COLOURS: dict[str | None, str] = {UNPLEASANT: "red", PLEASANT: "green", MIXED: "cyan"}
# Control codes, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", " ".join(str(value).split()))


def console_for(stream: TextIO) -> Console:
    """A console that takes nothing in its text for markup."""
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def plain_table(*headings: str) -> Table:
    return Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))


def label_text(label: str | None, valences: Mapping[str, Valence]) -> Text:
    return Text(printable(label or ""), _COLOURS.get(valence_of(label, valences), ""))


def turn_table(record: Record, notes: Mapping[int, Text] | None = None) -> Table:
    """A row a turn. `notes` go under the turns with those indices."""
    valences = stored_valences(record)
    table = plain_table()
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Speaker", max_width=14, overflow="fold")
    table.add_column("Emotion", max_width=17, overflow="fold")
    table.add_column("Text", overflow="fold")
    for turn in record["turns"]:
        score = "" if turn["score"] is None else f" {turn['score']:.2f}"
        emotion = Text.assemble(label_text(turn["label"], valences), (score, "dim"))
        for set_name in ("reason", "signal"):
            if label := turn.get(f"{set_name}_label"):
                emotion.append(f"\n{printable(label)}", "bold" if set_name == "signal" else "dim")
        text = Text(printable(turn["text"]))
        if notes and turn["index"] in notes:
            text = Text.assemble(text, "\n", notes[turn["index"]])
        table.add_row(str(turn["index"]), Text(printable(turn["speaker"] or "")), emotion, text)
    return table


def write_table(
    records: Iterable[Record],
    stream: TextIO,
    body: Callable[[Record], RenderableType] = turn_table,
) -> None:
    """Each conversation's id, and its `body`."""
    console = console_for(stream)
    for number, record in enumerate(records):
        if number:
            console.print()
        console.print(Text(printable(record["id"]), "bold"))
        console.print(body(record))
