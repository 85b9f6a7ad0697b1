"""From a grid of cells to rows with named columns; and CSV and TSV, whatever their separator, as grids."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_high
from typing import Literal, TextIO

from ...core.conversation import MAX_TURN_CHARACTERS, InputError
from ...core.formulas import unguarded
from ..columns import RESULTS_START, column_key, find_columns
from ..nested import with_paths
from ..options import ReadOptions
from ..rows import Row
from ..source import InputSource, Item, Json, NoConversation, decoded
from .conversations import check_size, read_rows

_SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 50

Grid = Iterable[tuple[int, Sequence[Json]]]  # each row's number and cells


def header_match(cells: Sequence[Json], options: ReadOptions) -> int:
    """How many known columns a row names; 0 if it names none for the text."""
    columns = find_columns([cell for cell in cells if isinstance(cell, str) and len(cell) < 200], options)
    return len(columns) if "text" in columns else 0


def read_grid(source: InputSource, grid: Grid) -> Iterator[Item]:
    """Find the header under any title, and read the rows below it."""
    filled = ((f"line {number}", cells) for number, cells in grid if any(map(_filled, cells)))
    if not (top := list(itertools.islice(filled, HEADER_SEARCH_ROWS))):
        raise NoConversation("it is empty.")
    start = _header_row([cells for _, cells in top], source.options)
    for place, cells in top[:start]:
        source.leave_out(place, "title", " ".join(map(str, cells)))
    titles = top[start][1]
    header, keys = _unique_names(titles), [column_key(title) for title in titles]
    rows: list[Row] = []
    for place, cells in itertools.chain(top[start + 1 :], filled):
        if column_key(cells[0]) == keys[0] and [column_key(cell) for cell in cells] == keys:
            source.leave_out(place, "repeated header", " ".join(cells))  # of exports that were pasted together
            continue
        named = {name: cell for name, title, cell in zip(header, titles, cells) if _filled(title) or _filled(cell)}
        rows.append(Row(place, with_paths(source, named), tuple(filter(_filled, cells[len(header) :]))))
        check_size(rows, source.options)
    yield from read_rows(source, rows)


def _header_row(top: Sequence[Sequence[Json]], options: ReadOptions) -> int:
    """The first row that names the text's column and is as wide as most: titles are narrower, and data comes later."""
    widths = [sum(map(_filled, cells)) for cells in top]
    named = [row for row, cells in enumerate(top) if header_match(cells, options)]
    wide = [row for row in named if widths[row] >= median_high(widths[row:]) or header_match(top[row], options) > 1]
    return (wide or named or [widths.index(max(widths))])[0]


def _filled(cell: Json) -> bool:
    return cell is not None and str(cell).strip() != ""


def _unique_names(cells: Sequence[Json]) -> list[str]:
    names, seen = [], Counter[str]()
    for position, cell in enumerate(cells, 1):
        name = str(cell).strip() if _filled(cell) else f"column_{position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def is_table(opening: str, options: ReadOptions) -> bool:
    """Whether text that has no telling file name starts with a header, and a row as wide under it."""
    rows = _top_rows(opening, _separator(opening, options))[:8]
    return any(
        header_match(row, options) > 1 and len(row) == len(below) and not re.search(r":|[.?!]$", " ".join(row))
        for row, below in itertools.pairwise(rows)
    )


def _top_rows(text: str, separator: str) -> list[list[str]]:
    lines = [line[:10_000] for line in text[:200_000].split("\n") if line.strip()][:HEADER_SEARCH_ROWS]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


def _separator(text: str, options: ReadOptions) -> str:
    """The one under which a header names the most known columns. Titles and prose would mislead csv.Sniffer."""

    def rating(separator: str) -> tuple[int, int]:
        return max(((header_match(row, options), len(row)) for row in _top_rows(text, separator)), default=(0, 0))

    return max(_SEPARATORS, key=rating)


def read_delimited(source: InputSource) -> Iterator[Item]:
    text = source.loaded()
    opening = text.read(200_000).lstrip("\ufeff")
    separator = _separator(opening, source.options)
    source.notes["separator"] = repr(separator)
    quoted = separator != "\t" or _has_quoting(text)
    grid = _grid(text, separator, csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
    if RESULTS_START.match(opening):
        grid = ((line, list(map(unguarded, cells))) for line, cells in grid)
    yield from read_grid(source, grid)


def _has_quoting(tsv: TextIO) -> bool:
    """TSV often has none. A quote is just text where taking it for one fails, or swallows whole rows."""
    tsv.seek(0)
    if not any('"' in part for part in iter(lambda: tsv.read(1 << 20), "")):
        return False
    try:
        cells = (cell for _, cells in _grid(tsv, "\t", csv.QUOTE_MINIMAL) for cell in cells)
        return not any("\t" in cell.partition("\n")[2] for cell in cells)
    except InputError:
        return False


def _grid(text: TextIO, separator: str, quoting: Literal[0, 3]) -> Iterator[tuple[int, list[str]]]:
    text.seek(0)
    lines = (decoded(line, number) for number, line in enumerate(text, 1))
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'line {line}: {error}. Close each quoted cell, write a quote inside one as "", and keep a turn under '
            f"the limit of {MAX_TURN_CHARACTERS:,} characters."
        ) from None
