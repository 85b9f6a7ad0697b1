"""A review sheet as an Excel workbook, with drop-down lists in the columns that are to be corrected."""

import math
from collections.abc import Sequence
from typing import BinaryIO

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from cept_hf.core.labels import BASIC_EMOTIONS, FURTHER_WORDS
from cept_hf.corpora.review import CHECKED
from cept_hf.writers.spreadsheet import Row

from ..outcomes.summary import OUTCOMES
from ..results.review import COLUMNS

_TO_CORRECT = {
    "emotion": "The feeling that this turn shows.",
    "reason": "On an unpleasant turn: what chiefly went wrong. You may type a reason of your own.",
    "signal": "What the turn says outright about where its speaker stands.",
    "triggers": "The index of each turn that caused this feeling, such as 1; 3, or none. Empty means unknown.",
    "outcome": "In a conversation's first row: how it ended for the customer.",
    CHECKED: "In a conversation's first row: yes, once you have read and corrected it. Only those count.",
}
_CHOICES = {"emotion": BASIC_EMOTIONS, **FURTHER_WORDS, "outcome": OUTCOMES, CHECKED: ("yes", "no")}
_PER_CONVERSATION = ("outcome", CHECKED)
_WIDTHS = {"text": 60, "index": 6, "score": 6}
_MOST_CHARACTERS = 32_000  # Excel's cells hold little more
_MOST_LIST_CHARACTERS = 255  # likewise its drop-down lists
_LINE_HEIGHT, _MOST_HEIGHT = 15, 409
_YELLOW, _GREY = PatternFill("solid", fgColor="FFF8DC"), Font(color="666666")


def write_workbook(rows: Sequence[Row], stream: BinaryIO) -> None:
    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.title, sheet.freeze_panes = "Review", "E2"
    for number, column in enumerate(COLUMNS, 1):
        _write_heading(sheet, number, column, rows)
    for number, row in enumerate(rows, 2):
        for place, column in enumerate(COLUMNS, 1):
            _fill(sheet.cell(number, place), column, row)
        lines = sum(math.ceil(len(line) / (_WIDTHS["text"] - 5)) or 1 for line in row["text"].splitlines())
        sheet.row_dimensions[number].height = min(_LINE_HEIGHT * lines, _MOST_HEIGHT)
    workbook.save(stream)


def _write_heading(sheet: Worksheet, number: int, column: str, rows: Sequence[Row]) -> None:
    letter, heading = get_column_letter(number), sheet.cell(1, number, column)
    heading.font, heading.alignment = Font(bold=True), Alignment(wrap_text=True, vertical="top")
    sheet.column_dimensions[letter].width = _WIDTHS.get(column, 12)
    sheet.column_dimensions[letter].hidden = number > COLUMNS.index(CHECKED) + 1  # these serve `efr evaluate` alone
    if column in _TO_CORRECT:
        heading.fill, heading.comment = _YELLOW, Comment(_TO_CORRECT[column], "efr")
    if column in _CHOICES:
        used = sorted({row[column] for row in rows if row[column]}.difference(_CHOICES[column]))
        choices = ",".join(label for label in (*_CHOICES[column], *used) if label.replace(" ", "_").isidentifier())
        choices = choices if len(choices) <= _MOST_LIST_CHARACTERS else ",".join(_CHOICES[column])
        # A label of the team's own may be typed over the list.
        drop_down = DataValidation(
            "list", formula1=f'"{choices}"', allow_blank=True, showErrorMessage=column in _PER_CONVERSATION
        )
        drop_down.add(f"{letter}2:{letter}{len(rows) + 1}")
        sheet.add_data_validation(drop_down)


def _fill(cell: Cell, column: str, row: Row) -> None:
    value, is_first = row[column], row["index"] == 0
    if isinstance(value, str):
        if len(value) > _MOST_CHARACTERS:
            value = f"{value[: _MOST_CHARACTERS // 2]} […] {value[-_MOST_CHARACTERS // 2 :]}"
        cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", value).encode(errors="replace").decode()
        cell.data_type = "s"  # openpyxl takes text that starts with = for a formula
    else:
        cell.value = value
    if column not in ("index", "score") and not isinstance(value, bool):
        cell.number_format = "@"  # so that what is typed or edited there stays text too
    cell.alignment = Alignment(wrap_text=column == "text", vertical="top")
    if column in _TO_CORRECT and (is_first or column not in _PER_CONVERSATION):
        cell.fill = _YELLOW
    elif column not in ("speaker", "text"):
        cell.font = _GREY
    if is_first:
        cell.border = Border(top=Side("medium"))
