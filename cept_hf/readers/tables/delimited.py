"""CSV and TSV, whatever their separator."""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, TextIO

from ...core.conversation import MAX_TURN_CHARACTERS, InputError
from ...core.formulas import unguarded
from ..options import ReadOptions
from ..results import RESULTS_START
from ..source import InputSource, Item, decoded
from .table import HEADER_SEARCH_ROWS, header_match, read_grid

_SEPARATORS = ",;\t|"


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


def read(source: InputSource) -> Iterator[Item]:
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
