"""CSV and TSV, whatever their separator."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Literal

from ..conversation import MAX_TURN_CHARACTERS, InputError
from .options import ReadOptions
from .source import Item, Source
from .table import HEADER_SEARCH_ROWS, header_match, read_grid

_SEPARATORS = ",;\t|"
_GUARDED_FORMULA = re.compile(r"^'(?=\s*[=+@-])")  # as our own CSV output writes it


def best_separator(text: str, options: ReadOptions) -> tuple[int, str]:
    """The separator under which a header names the most known columns, and their number.

    csv.Sniffer would be misled by titles, and by commas in prose.
    """
    lines = [line[:10_000] for line in text[:200_000].split("\n") if line.strip()][:HEADER_SEARCH_ROWS]

    def rating(separator: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
        return max(((header_match(row, options), len(row)) for row in rows), default=(0, 0))

    separator = max(_SEPARATORS, key=rating)
    return rating(separator)[0], separator


def read(source: Source) -> Iterator[Item]:
    text = source.text()
    _, separator = best_separator(text, source.options)
    source.notes["separator"] = repr(separator)
    try:
        grid = _grid(text, separator, csv.QUOTE_MINIMAL)
    except InputError:
        if separator != "\t":
            raise
        grid = _grid(text, separator, csv.QUOTE_NONE)  # TSV often has no quoting, so a quote is just text
    yield from read_grid(source, grid)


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
