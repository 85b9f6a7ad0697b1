"""Our own results, when they are read back."""

import re
from collections.abc import Collection

# How our own JSON, CSV and tables begin, with a row a turn or a row a conversation.
RESULTS_START = re.compile(
    r'\[?\s*\{"id": (?>.*?"turns": )\[\{"index": \d+, "speaker": .*?"truncated": '
    r"|\W*conversation_id\W+(?:index\W+speaker\W+text|outcome\W+concern)\b"
    r"|.*\n *# +Speaker +Emotion +Text|Conversation +Outcome +Concern"
)
_SCORES = ("score", "reason_score", "signal_score")

_FIRST_COLUMNS = ["conversation_id", "index", "speaker", "text", "label", "score"]
_TRUE = {"true", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "истина"}


def are_results(header: Collection[str]) -> bool:
    """Whether rows or turns with these keys were written by us."""
    return list(header)[:6] == _FIRST_COLUMNS or all(key in header for key in ("label", "score", "truncated"))


def number(cell: str) -> float | None:
    """A spreadsheet may have saved it with a decimal comma."""
    return float(cell.replace(",", ".")) if cell else None


def result_value(column: str, cell: str) -> str | float | bool | None:
    """What a cell of our CSV held before it was written. A spreadsheet saves truth in its own language."""
    if column in _SCORES and re.fullmatch(r"(?:\d*[.,]?\d+(?:[eE][-+]?\d+)?)?", cell):
        return number(cell)
    if column in ("speaker_is_staff", "truncated") and cell:
        return cell.casefold() in _TRUE
    return cell or None if column in ("reason_label", "signal_label") else cell
