"""Excel workbooks, and Word documents, which are read as their text would be."""

import dataclasses
import io
import itertools
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time, timedelta

from ..core.conversation import InputError
from .formats import read_source
from .source import MAX_TRANSCRIPT_BYTES, InputSource, Item, Json
from .tables.grids import HEADER_SEARCH_ROWS, Grid, header_match, read_grid

_BROKEN = (zipfile.BadZipFile, KeyError, OSError, EOFError, SyntaxError, zlib.error)
# `Document.paragraphs` would miss tables, content controls and tracked insertions.
_BLOCKS = "(.//w:p | .//w:tr)[not(ancestor::w:p or ancestor::w:tr)]"


def read_workbook(source: InputSource) -> Iterator[Item]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(source.archive(), read_only=True, data_only=True)
        grids = {sheet.title: _grid(sheet) for sheet in book.worksheets}
        tops = {title: _top(grid) for title, grid in grids.items()}
        title = source.notes["sheet"] = _sheet(source, tops)
        yield from read_grid(source, itertools.chain(tops[title], grids[title]))
    except _BROKEN as error:
        raise InputError(f"it is no workbook that can be read ({error}). Save it again as .xlsx or .csv.") from None


def _grid(sheet: Json) -> Grid:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    return ((number, [_cell_text(cell) for cell in row]) for number, row in enumerate(sheet.values, 1) if row)


def _top(grid: Grid) -> Grid:
    """The rows in which the header is sought, all as wide as the widest."""
    rows = list(itertools.islice(grid, HEADER_SEARCH_ROWS))
    width = max((len(cells) for _, cells in rows), default=0)
    return [(number, [*cells, *[""] * (width - len(cells))]) for number, cells in rows]


def _cell_text(cell: object) -> str:
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return str(cell.total_seconds())
    return "" if cell is None else str(cell).replace("_x000D_", "").strip()


def _sheet(source: InputSource, grids: dict[str, Grid]) -> str:
    if wanted := source.options.sheet:
        titles = [title for title in grids if title.casefold() == wanted.casefold()]
    else:
        titles = [title for title, grid in grids.items() if any(header_match(row, source.options) for _, row in grid)]
        titles = titles or list(grids)[:1]
    if len(titles) != 1:
        raise InputError(f"choose one of its sheets with --sheet: {', '.join(map(repr, titles or grids))}.")
    return titles[0]


def read_word(source: InputSource) -> Iterator[Item]:
    import docx

    try:
        body = docx.Document(source.archive(MAX_TRANSCRIPT_BYTES)).element.body
    except _BROKEN as error:
        raise InputError(f"it is no Word file that can be read ({error}). Save it again as .docx or .txt.") from None
    text = "\n".join(map(_block_text, body.xpath(_BLOCKS)))
    options = dataclasses.replace(source.options, encoding="utf-8", input_format=None)
    # Not named .docx, or it would come back here.
    name, content = f"{source.name} (its text)", io.BytesIO(text.encode())
    yield from read_source(InputSource(name, source.default_id, content, options, source.account))


def _block_text(block: Json) -> str:
    """A paragraph, or a table's row with tabs between its cells."""
    if cells := block.xpath("w:tc"):
        return "\t".join(" ".join(" ".join(map(_block_text, cell.xpath(".//w:p"))).split()) for cell in cells)
    return "".join(run.text for run in block.xpath(".//w:r[not(ancestor::w:r or ancestor::w:moveFrom)]"))
