"""Results as a table for people to read."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_COLOURS = {
    "anger": "red",
    "disgust": "green",
    "fear": "magenta",
    "joy": "yellow",
    "sadness": "blue",
    "surprise": "cyan",
}
# Control codes, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", " ".join(str(value).split()))


def console_for(stream: TextIO) -> Console:
    """A console that takes nothing in its text for markup."""
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def plain_table(*headings: str) -> Table:
    return Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))


def write_table(records: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    console = console_for(stream)
    for number, record in enumerate(records):
        if number:
            console.print()
        console.print(Text(printable(record["id"]), "bold"))
        console.print(_table(record))


def _table(record: Mapping[str, Any]) -> Table:
    flips = {flip["index"]: flip for flip in record.get("flips", ())}
    table = plain_table()
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Speaker", max_width=14, overflow="fold")
    table.add_column("Emotion", max_width=17, overflow="fold")
    table.add_column("Text", overflow="fold")
    for turn in record["turns"]:
        score = "" if turn["score"] is None else f" {turn['score']:.2f}"
        emotion = Text.assemble((printable(turn["label"] or ""), _COLOURS.get(turn["label"], "")), (score, "dim"))
        text = Text(printable(turn["text"]))
        if flip := flips.get(turn["index"]):
            text.append(f"\n{_flip_line(flip)}", "bold")
        table.add_row(str(turn["index"]), Text(printable(turn["speaker"] or "")), emotion, text)
    return table


def _flip_line(flip: Mapping[str, Any]) -> str:
    triggers = ", ".join(f"#{trigger['index']} ({trigger['score']:.2f})" for trigger in flip["triggers"])
    return printable(f"↳ {flip['previous_label']} → {flip['label']}, trigger: {triggers or 'none'}")
