"""Tables: a row a turn, and any number of conversations."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from ..conversation import InputError, name_key
from .columns import column_key, find_columns, required_columns
from .options import ReadOptions
from .ordering import date_orders
from .rows import Row, as_turn, header_of, in_order, is_turn, row_times, without_predicted_labels
from .source import Item, Source

HEADER_SEARCH_ROWS = 50

Grid = Sequence[tuple[int, Sequence[Any]]]  # each row's number and cells

_ID_WORD = re.compile(
    r"(?:^|[\W_])(?i:id|no|nr|num|number|ref|reference|key|code|uuid|file|filename)\W?$|[a-z]I[dD]$|#"
)


def header_match(cells: Sequence[Any], options: ReadOptions) -> int:
    """How many known columns a row names; 0 if it names none for the text."""
    columns = find_columns([cell for cell in cells if isinstance(cell, str) and len(cell) < 200], options)
    return len(columns) if "text" in columns else 0


def read_grid(source: Source, grid: Grid) -> Iterator[Item]:
    """Find the header under any title, and read the rows below it."""
    filled = [(number, cells) for number, cells in grid if any(_filled(cell) for cell in cells)]
    if not filled:
        raise InputError("it is empty.")
    top = filled[:HEADER_SEARCH_ROWS]
    start = max(range(len(top)), key=lambda i: (header_match(top[i][1], source.options), sum(map(_filled, top[i][1]))))
    titles = filled[start][1]
    header, keys = _unique_names(titles), [column_key(title) for title in titles]
    required_columns(header, source.options)
    rows = []
    for number, cells in filled[start + 1 :]:
        if column_key(cells[0]) == keys[0] and [column_key(cell) for cell in cells] == keys:
            continue  # exports that were pasted together repeat their header
        named = {name: cell for name, title, cell in zip(header, titles, cells) if _filled(title) or _filled(cell)}
        surplus = tuple(cell for cell in cells[len(header) :] if _filled(cell))
        rows.append(Row(f"line {number}", named, surplus))
    yield from read_rows(source, rows)


def _filled(cell: Any) -> bool:
    return cell is not None and str(cell).strip() != ""


def _unique_names(cells: Sequence[Any]) -> list[str]:
    names, seen = [], Counter[str]()
    for position, cell in enumerate(cells, 1):
        name = str(cell).strip() if _filled(cell) else f"column_{position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def read_rows(source: Source, rows: Sequence[Row]) -> Iterator[Item]:
    if not rows:
        raise InputError("it holds no turns, only a header.")
    options = source.options
    columns = without_predicted_labels(required_columns(header_of(rows), options), rows, options)
    rows = [row for row in rows if is_turn(row, columns)]
    if not rows:
        raise InputError(f"it holds no turns: the column {columns['text']!r} has no message.")
    if "id" not in columns and not options.id_column:
        columns |= _unrecognised_id(rows, columns)
    source.notes["columns"] = ", ".join(f"{role} = {column}" for role, column in columns.items())
    orders = date_orders(row_times(rows, columns), options.date_order)
    for conversation_id, own in _grouped(rows, columns.get("id")).items():
        try:
            for row in own:
                if row.surplus:
                    raise InputError(f"{row.place} has more cells than the header. Put its text in double quotes.")
            if conversation_id == "":
                raise InputError(f"{own[0].place} has no {columns['id']}. Fill it in, or pass --id-column none.")
            turns = [as_turn(row, columns, options) for row in in_order(own, columns, options, orders)]
            yield source.conversation(turns, conversation_id)
        except InputError as error:
            yield source.reject(error, [[row.cells, *row.surplus] if row.surplus else row.cells for row in own])


def _grouped(rows: Sequence[Row], column: str | None) -> Mapping[str | None, list[Row]]:
    ids = [row.text(column) for row in rows]
    if not any(ids):
        return {None: list(rows)}
    # Merged cells, or an id typed once, leave it on a conversation's first row alone.
    fill_down = max(Counter(filter(None, ids)).values()) == 1
    groups: dict[str | None, list[Row]] = {}
    current = ""
    for row_id, row in zip(ids, rows):
        current = row_id or (current if fill_down else "")
        groups.setdefault(current, []).append(row)
    return groups


def _unrecognised_id(rows: Sequence[Row], columns: Mapping[str, str]) -> dict[str, str]:
    """Rows of several conversations, read as one, would invent flips where they meet."""
    speakers = [name_key(row.text(columns.get("speaker"))) for row in rows]
    for column in header_of(rows):
        values = [row.text(column) for row in rows]
        distinct = set(values) - {""}
        if column in columns.values() or not 1 < len(distinct) < len(rows) or column_key(column) in ("end", "date"):
            continue
        if column_key(column) == "id" and "" not in values:
            return {"id": column}
        says_who_speaks = len(set(zip(speakers, values))) == len(set(speakers)) == len(set(values))
        if not says_who_speaks and (_ID_WORD.search(column) or _in_blocks(values, distinct)):
            raise InputError(
                f"the column {column!r} may tell conversations apart. If it does, pass --id-column {column!r}; "
                "if all rows are one conversation, pass --id-column none."
            )
    return {}


def _in_blocks(values: Iterable[str], distinct: set[str]) -> bool:
    runs = [len(list(run)) for _, run in groupby(values)]
    coded = all(re.fullmatch(r"[\w./-]*\d[\w./-]*", value[:200]) for value in distinct)
    return len(runs) == len(distinct) and (min(runs) > 1 or (coded and sum(runs) >= 2 * len(runs)))
