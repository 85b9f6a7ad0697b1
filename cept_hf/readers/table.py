"""Tables: a row a turn, and any number of conversations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from statistics import median_high
from typing import Any

from ..conversation import InputError, name_key
from .columns import column_key, find_columns, required_columns
from .options import ReadOptions
from .ordering import Ordering
from .rows import Row, as_turns, header_of, is_turn, with_predicted_labels
from .source import Item, Source

HEADER_SEARCH_ROWS = 50

Grid = Sequence[tuple[int, Sequence[Any]]]  # each row's number and cells

_ID_WORD = re.compile(
    r"(?:^|[\W_])(?i:id|no|nr|num|number|ref|reference|key|code|uuid|file|filename|subject|channel|room)\W?$|[a-z]I[dD]$|#"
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
    start = _header_row([cells for _, cells in filled[:HEADER_SEARCH_ROWS]], source.options)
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


def _header_row(top: Sequence[Sequence[Any]], options: ReadOptions) -> int:
    """The first row that names the text's column and is as wide as most: titles are narrower, and data comes later."""
    widths = [sum(map(_filled, cells)) for cells in top]
    named = [row for row, cells in enumerate(top) if header_match(cells, options)]
    wide = [row for row in named if widths[row] >= median_high(widths[row:]) or header_match(top[row], options) > 1]
    return (wide or named or [widths.index(max(widths))])[0]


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
    columns = with_predicted_labels(required_columns(header_of(rows), options), rows, options)
    if not (spoken := [row for row in rows if is_turn(row, columns)]):
        raise InputError(f"it holds no turns: the column {columns['text']!r} has no message.")
    if "id" not in columns and not options.id_column:
        columns |= _unrecognised_id(spoken, columns)
    source.notes["columns"] = ", ".join(f"{role} = {column}" for role, column in columns.items())
    groups = _grouped(rows, columns)
    kept = {key: turns for key, own in groups.items() if (turns := [row for row in own if is_turn(row, columns)])}
    ordering = Ordering(list(kept.values()), columns, options)
    for key, own in kept.items():
        try:
            for row in own:
                if row.surplus:
                    raise InputError(f"{row.place} has more cells than the header. Put its text in double quotes.")
            if key[0] == "":
                raise InputError(f"{own[0].place} has no {columns['id']}. Fill it in, or pass --id-column none.")
            yield source.conversation(as_turns(groups[key], ordering.in_order(own), columns, options), key[0])
        except InputError as error:
            yield source.reject(error, [[row.cells, *row.surplus] if row.surplus else row.cells for row in own])


def _grouped(rows: Sequence[Row], columns: Mapping[str, str]) -> Mapping[tuple[str | None, str], list[Row]]:
    """Rows by their id and, in our own results, by the file that they came from."""
    ids = [row.text(columns.get("id")) for row in rows]
    if not any(ids):
        return {(None, ""): list(rows)}
    # Merged cells, or an id typed once, leave it on a conversation's first row alone.
    fill_down = max(Counter(filter(None, ids)).values()) == 1
    file_column = "source" if "score" in columns and "truncated" in rows[0].cells else None
    groups: dict[tuple[str | None, str], list[Row]] = {}
    current = ""
    for row_id, row in zip(ids, rows):
        current = row_id or (current if fill_down else "")
        groups.setdefault((current, row.text(file_column)), []).append(row)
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
        if not says_who_speaks and (_ID_WORD.search(column) or _in_blocks(values)):
            raise InputError(
                f"the column {column!r} may tell conversations apart. If it does, pass --id-column {column!r}; "
                "if all rows are one conversation, pass --id-column none."
            )
    return {}


def _in_blocks(values: Sequence[str]) -> bool:
    blocks = sum(1 for _ in groupby(values))
    return "" not in values and blocks == len(set(values)) and len(values) >= 1.5 * blocks
