"""Results as CSV that Excel opens right."""

import csv
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from ..core.formulas import guarded
from ..core.records import Fields

Row = dict[str, Any]

SAVED_LABEL = "saved_label"  # repeats `label`, so that an edit to that can be told from a prediction

_FIRST_COLUMNS = ("index", "speaker", "text", "label", "score")
_RECORD_KEYS = ("id", "turns", "models")


def write_csv(records: Iterable[Fields], stream: TextIO) -> None:
    """A row a turn."""
    write_rows((row for record in records for row in turn_rows(record)), stream)


def write_rows(rows: Iterable[Row], stream: TextIO) -> None:
    """The last row may bring a new column, so the rows wait on disk until the header is known."""
    columns: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for row in rows:
            columns |= dict.fromkeys(row)
            waiting.write(json.dumps([_cell(row.get(column)) for column in columns]) + "\n")
        waiting.seek(0)
        stream.write("\ufeff")  # without it Excel reads UTF-8 as the local code page
        writer = csv.writer(stream)
        writer.writerow(map(_cell, columns))
        writer.writerows(cells + [None] * (len(columns) - len(cells)) for cells in map(json.loads, waiting))


def turn_rows(record: Fields, more_cells: Iterable[Row] | None = None) -> Iterator[Row]:
    """Each turn's results, its cells from `more_cells`, and the input's own columns."""
    shared = own_columns(record)
    for turn, cells in zip(record["turns"], more_cells or itertools.repeat({})):
        row = {"conversation_id": record["id"]} | {key: turn.get(key) for key in _FIRST_COLUMNS}
        passing = {key: value for key, value in turn.items() if key not in _FIRST_COLUMNS}
        yield with_columns(with_columns(row | cells | {SAVED_LABEL: row["label"]}, passing), shared)


def own_columns(record: Fields) -> Row:
    """The keys that came with the conversation."""
    return {key: value for key, value in record.items() if key not in _RECORD_KEYS}


def with_columns(row: Row, columns: Fields) -> Row:
    """`row` and then `columns`, as `input_NAME` where the name is taken."""
    joined = dict(row)
    for key, value in columns.items():
        while key in joined:
            key = f"input_{key}"
        joined[key] = value
    return joined


def _cell(value: object) -> str | float | None:
    if value is None or isinstance(value, int | float):
        return value
    is_nested = isinstance(value, dict | list)
    return guarded(json.dumps(value, ensure_ascii=False, default=str) if is_nested else str(value))
