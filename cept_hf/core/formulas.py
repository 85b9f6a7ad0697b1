"""Keeping text from becoming a formula in a spreadsheet, and getting the text back."""

import re

# A spreadsheet that splits on semicolons or tabs ignores our quoting, so a cell can also start after one of those, or
# after a line break. It may drop spaces and quotes there. Counting apostrophes among them makes the guard reversible.
_CELL_START = r"(?<![^;\t\r\n])"
_FORMULA = r"""(?:[^\S\t\r\n]|["'\x00\ufeff])*[=+@＝＋＠－-]"""
_UNGUARDED = re.compile(rf"{_CELL_START}(?={_FORMULA})|\A(?='*[\t\r])")
_GUARD = re.compile(rf"{_CELL_START}'(?={_FORMULA})|\A'(?='*[\t\r])")


def guarded(text: str) -> str:
    """`text` with an apostrophe wherever a spreadsheet could start a formula."""
    return _UNGUARDED.sub("'", text)


def unguarded(cell: str) -> str:
    """The text that `guarded` was given."""
    return _GUARD.sub("", cell) if "'" in cell else cell
