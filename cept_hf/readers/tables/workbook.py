"""Excel workbooks."""

import itertools
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl

from ...core.conversation import InputError
from ..source import InputSource, Item
from .table import HEADER_SEARCH_ROWS, Grid, header_match, read_grid


def read(source: InputSource) -> Iterator[Item]:
    try:
        book = openpyxl.load_workbook(source.archive(), read_only=True, data_only=True)
        grids = {sheet.title: _grid(sheet) for sheet in book.worksheets}
        tops = {title: _top(grid) for title, grid in grids.items()}
        title = source.notes["sheet"] = _sheet(source, tops)
        yield from read_grid(source, itertools.chain(tops[title], grids[title]))
    except (zipfile.BadZipFile, KeyError, OSError, EOFError, ParseError, zlib.error) as error:
        raise InputError(f"it is no workbook that can be read ({error}). Save it again as .xlsx or .csv.") from None


def _grid(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    return ((number, [_text(cell) for cell in row]) for number, row in enumerate(sheet.values, 1) if row)


def _top(grid: Grid) -> Grid:
    """The rows in which the header is sought, all as wide as the widest."""
    rows = list(itertools.islice(grid, HEADER_SEARCH_ROWS))
    width = max((len(cells) for _, cells in rows), default=0)
    return [(number, [*cells, *[""] * (width - len(cells))]) for number, cells in rows]


def _text(cell: Any) -> str:
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return str(cell.total_seconds())
    return "" if cell is None else str(cell).replace("_x000D_", "").strip()


def _sheet(source: InputSource, grids: dict[str, Grid]) -> str:
    if wanted := source.options.sheet:
        titles = [title for title in grids if title.casefold() == wanted.casefold()]
    else:
        titles = [
            title for title, grid in grids.items() if any(header_match(cells, source.options) for _, cells in grid)
        ] or list(grids)[:1]
    if len(titles) != 1:
        raise InputError(f"choose one of its sheets with --sheet: {', '.join(map(repr, titles or grids))}.")
    return titles[0]
