"""Results as CSV that Excel opens right."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TextIO

from ..core.formulas import guarded
from ..core.valence import VALENCES_KEY

Row = dict[str, Any]

_FIRST_COLUMNS = ("index", "speaker", "text", "label", "score")
_RECORD_KEYS = ("id", "turns", "models", VALENCES_KEY)


def write_csv(records: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    """A row a turn."""
    write_rows(lambda: (row for record in records for row in turn_rows(record)), stream)


def write_rows(rows: Callable[[], Iterable[Row]], stream: TextIO) -> None:
    """`rows` is called twice: first for the columns, so that no more than a row is held at a time."""
    columns = list({column: None for row in rows() for column in row})
    stream.write("\ufeff")  # without it Excel reads UTF-8 as the local code page
    writer = csv.writer(stream)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows())


def turn_rows(record: Mapping[str, Any], more_cells: Callable[[int], Row] = lambda index: {}) -> Iterator[Row]:
    """Each turn's results, the cells that `more_cells` gives for its index, and the input's own columns."""
    shared = own_columns(record)
    for turn in record["turns"]:
        row = {"conversation_id": record["id"]} | {key: turn.get(key) for key in _FIRST_COLUMNS}
        passing = {key: value for key, value in turn.items() if key not in _FIRST_COLUMNS}
        yield with_columns(with_columns(row | more_cells(turn["index"]), passing), shared)


def own_columns(record: Mapping[str, Any]) -> Row:
    """The keys that came with the conversation."""
    return {key: value for key, value in record.items() if key not in _RECORD_KEYS}


def with_columns(row: Row, columns: Mapping[str, Any]) -> Row:
    """`row` and then `columns`, as `input_NAME` where the name is taken."""
    joined = dict(row)
    for key, value in columns.items():
        while key in joined:
            key = f"input_{key}"
        joined[key] = value
    return joined


def _cell(value: Any) -> Any:
    if value is None or isinstance(value, int | float):
        return value
    is_nested = isinstance(value, dict | list)
    return guarded(json.dumps(value, ensure_ascii=False, default=str) if is_nested else str(value))
