"""Which rows make one conversation, and who speaks in them. A wrong guess at either would invent flips."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from ...core.conversation import InputError, name_key
from ..columns import are_results, column_key
from ..nested import is_prose, text_of
from ..options import ReadOptions
from ..rows import MACHINE_ROLES, Row, header_of
from ..services.registry import AGENT, CUSTOMER
from ..source import NoConversation
from ..text.speakers import ROLE_WORDS, nearly_all_differ

_ID_WORD = re.compile(
    r"(?:^|[\W_])(?i:id|no|nr|num|number|ref|reference|key|code|uuid|file|filename|subject|channel|room)\W?$|[a-z]I[dD]$|#"
)
_POINTS_TO_A_ROW = re.compile(r"replyto|responseto|parent(?:id|$)")
_ALL_ONE = "if all rows are one conversation, pass --id-column none."
_INWARD = "in inbound incoming isinbound isincoming fromcustomer iscustomer isuser".split()
_OUTWARD = "out outbound outgoing outboundapi outboundreply isoutbound isoutgoing isagent isbot".split()
_SIDES = {word: word for word in [*ROLE_WORDS, *MACHINE_ROLES, "sent", "received"]}
_SIDES |= dict.fromkeys(_INWARD, CUSTOMER) | dict.fromkeys(_OUTWARD, AGENT)
_SENDER = re.compile(r"sender|author|speaker|from|by$|user|participant|party|actor|nick|direction|side")
_NO_ANSWER = re.compile(r"subject|title|note|summary|reason|transl|descr|context|explan|raw|orig|html")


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
        says_who_speaks = any(speakers) and len(set(zip(values, speakers))) == len(set(values))
        if _POINTS_TO_A_ROW.search(column_key(column)):
            pointers += [column] * (values.count("") > 1 and 2 * len(distinct) >= len(rows))
        elif column in columns.values() or not 1 < len(distinct) < len(rows) or column_key(column) in ("end", "date"):
            continue
        elif column_key(column) == "id" and "" not in values:
            return {"id": column}
        elif (_ID_WORD.search(column) or _in_blocks(values)) and not says_who_speaks:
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


def with_roles(rows: Sequence[Row], columns: dict[str, str]) -> Sequence[Row]:
    """If a column holds nothing but roles or directions, the rows with a `role`, which is added to `columns`."""
    spoken = [row for row in rows if row.cells.get(columns["text"])]
    for column in spoken[0].without(columns) if spoken else []:
        sides, key = _SIDES, column_key(column)
        if is_flag := key in _INWARD + _OUTWARD:
            other = AGENT if key in _INWARD else CUSTOMER
            sides = {"true": _SIDES[key], "1": _SIDES[key], "false": other, "0": other}
        roles = [sides.get(column_key(row.text(column))) for row in spoken]
        is_langchain = column == "type" and ("human" in roles or "ai" in roles)
        # A direction that holds for a whole call says who rang, and not who speaks.
        pairs = set(zip((row.text(columns.get("id")) for row in spoken), roles))
        if is_langchain or (all(roles) and (is_flag or len(pairs) > len(dict(pairs)))):
            columns["role"] = "role"
            return [row.with_cells(role=sides.get(column_key(row.text(column)), row.text(column))) for row in rows]
    return rows


def check_sides(conversations: Sequence[Sequence[Row]], columns: Mapping[str, str], options: ReadOptions) -> None:
    """Where only one side speaks, refuse if a column that is not read may hold the other side, or name it."""

    def varies(column: str | None) -> bool:
        return any(len({row.text(column) for row in rows}) > 1 for rows in conversations)

    rows, is_known = [row for rows in conversations for row in rows], columns.keys() & {"role", "emotion"}
    for column in [] if varies(columns.get("speaker")) or varies(columns.get("role")) else rows[0].without(columns):
        cells, key = [text_of(row.cells.get(column)) for row in rows], column_key(column)
        if _SENDER.search(key) and varies(column) and not nearly_all_differ(cells) and not options.speaker_column:
            raise InputError(f"{column!r} may say who speaks. Pass --speaker-column {column!r}, or `none`.")
        answers = set(filter(is_prose, cells)) - {text_of(row.cells.get(columns["text"])) for row in rows}
        if 2 * len(answers) >= len(rows) and not (_NO_ANSWER.search(key) or options.answer_column or is_known):
            raise InputError(f"{column!r} may hold the other side's words. Pass --answer-column {column!r}, or `none`.")


def check_columns(conversations: Sequence[Sequence[Row]], columns: Mapping[str, str], options: ReadOptions) -> None:
    """A column that was chosen for its name must hold what the name says."""
    text, speaker = columns["text"], columns.get("speaker")
    numbers = all(row.text(text).replace(".", "", 1).isdigit() for rows in conversations for row in rows)
    if numbers and sum(map(len, conversations)) > 2 and not options.text_column:
        raise NoConversation(f"the column {text!r} holds only numbers. Name the text's with --text-column.")
    names = ([row.text(speaker) for row in rows] for rows in conversations)
    if speaker and "answer" not in columns and not options.speaker_column and all(map(nearly_all_differ, names)):
        raise InputError(
            f"nearly every row has a new {speaker!r}, so that may not be who speaks. Name the right column with "
            f"--speaker-column, or confirm this one with --speaker-column {speaker!r}."
        )
