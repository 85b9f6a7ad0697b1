"""CSV and TSV, whatever their separator."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from ..conversation import MAX_TURN_CHARACTERS, InputError
from .options import ReadOptions
from .source import Item, Source
from .table import HEADER_SEARCH_ROWS, header_match, read_grid

_SEPARATORS = ",;\t|"
_GUARDED_FORMULA = re.compile(r"^'(?=\s*[=+@-])")  # as our own CSV output writes it


def is_table(opening: str, options: ReadOptions) -> bool:
    """Whether text that has no telling file name starts with a header, and a row as wide under it."""
    rows = _top_rows(opening, _separator(opening, options))[:8]
    return any(
        header_match(row, options) > 1 and len(row) == len(below) and not re.search(r":|[.?!]$", " ".join(row))
        for row, below in pairwise(rows)
    )


def _top_rows(text: str, separator: str) -> list[list[str]]:
    lines = [line[:10_000] for line in text[:200_000].split("\n") if line.strip()][:HEADER_SEARCH_ROWS]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


def _separator(text: str, options: ReadOptions) -> str:
    """The one under which a header names the most known columns. Titles and prose would mislead csv.Sniffer."""

    def rating(separator: str) -> tuple[int, int]:
        return max(((header_match(row, options), len(row)) for row in _top_rows(text, separator)), default=(0, 0))

    return max(_SEPARATORS, key=rating)


def read(source: Source) -> Iterator[Item]:
    text = source.text()
    separator = _separator(text, source.options)
    source.notes["separator"] = repr(separator)
    yield from read_grid(source, _tab_grid(text) if separator == "\t" else _grid(text, separator, csv.QUOTE_MINIMAL))


def _tab_grid(text: str) -> list[tuple[int, list[str]]]:
    """TSV often has no quoting. A quote is just text where taking it for one fails, or swallows whole rows."""
    with contextlib.suppress(InputError):
        grid = _grid(text, "\t", csv.QUOTE_MINIMAL)
        if not any("\t" in cell.partition("\n")[2] for _, cells in grid for cell in cells):
            return grid
    return _grid(text, "\t", csv.QUOTE_NONE)


def _grid(text: str, separator: str, quoting: Literal[0, 3]) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    grid, line = [], 1
    try:
        for cells in reader:
            grid.append((line, [_GUARDED_FORMULA.sub("", cell.strip()) for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'line {line}: {error}. Close each quoted cell, write a quote inside one as "", and keep a turn under '
            f"the limit of {MAX_TURN_CHARACTERS:,} characters."
        ) from None
    return grid
