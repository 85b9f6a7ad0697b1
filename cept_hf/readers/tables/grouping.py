"""Which rows of a table make one conversation. Several read as one would have flips where they meet."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from ...core.conversation import InputError, name_key
from ..columns import column_key
from ..results import are_results
from ..rows import Row, header_of

_ID_WORD = re.compile(
    r"(?:^|[\W_])(?i:id|no|nr|num|number|ref|reference|key|code|uuid|file|filename|subject|channel|room)\W?$|[a-z]I[dD]$|#"
)
_POINTS_TO_A_ROW = re.compile(r"replyto|responseto|parent(?:id|$)")
_ALL_ONE = "if all rows are one conversation, pass --id-column none."


def grouped(rows: Sequence[Row], columns: Mapping[str, str]) -> Mapping[tuple[str | None, str], list[Row]]:
    """Rows by their id and, in our own results, by the file that they came from."""
    ids = [row.text(columns.get("id")) for row in rows]
    if not any(ids):
        return {(None, ""): list(rows)}
    # Merged cells, or an id typed once, leave it on a conversation's first row alone.
    fill_down = max(Counter(filter(None, ids)).values()) == 1
    file_column = "source" if are_results(rows[0].cells) else None
    groups: dict[tuple[str | None, str], list[Row]] = {}
    current = ""
    for row_id, row in zip(ids, rows):
        current = row_id or (current if fill_down else "")
        groups.setdefault((current, row.text(file_column)), []).append(row)
    return groups


def unrecognised_id(rows: Sequence[Row], columns: Mapping[str, str]) -> dict[str, str]:
    """Where no column has a known name for it: `id` if its values repeat, and a message if another may be it."""
    speakers = [name_key(row.text(columns.get("speaker")) or row.text(columns.get("role"))) for row in rows]
    candidates, pointers = [], []
    for column in header_of(rows):
        values = [row.text(column) for row in rows]
        distinct = set(values) - {""}
        if _POINTS_TO_A_ROW.search(column_key(column)):
            pointers += [column] * (values.count("") > 1 and 2 * len(distinct) >= len(rows))
        elif column in columns.values() or not 1 < len(distinct) < len(rows) or column_key(column) in ("end", "date"):
            continue
        elif column_key(column) == "id" and "" not in values:
            return {"id": column}
        elif (_ID_WORD.search(column) or _in_blocks(values)) and _keeps_people_together(values, speakers):
            candidates.append(column)
    if candidates:
        flags = " or ".join(f"--id-column {column!r}" for column in candidates)
        raise InputError(f"a column may tell conversations apart. If it does, pass {flags}; {_ALL_ONE}")
    if pointers:
        raise InputError(f"its rows form threads by {pointers[0]!r}. Add a conversation_id column; or, {_ALL_ONE}")
    return {}


def _in_blocks(values: Sequence[str]) -> bool:
    blocks = sum(1 for _ in groupby(values))
    return "" not in values and blocks == len(set(values)) and len(values) >= 1.5 * blocks


def _keeps_people_together(values: Sequence[str], speakers: Sequence[str]) -> bool:
    """A column that gives each speaker a conversation of their own says who speaks."""
    return not any(speakers) or len(set(zip(values, speakers))) > len(set(values))
