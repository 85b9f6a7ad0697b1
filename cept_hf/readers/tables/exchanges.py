"""Rows that hold a message and its answer, or all the messages so far."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...core.conversation import InputError, Turn
from ..columns import NAMES, column_key, column_named
from ..nested import count_unread, is_prose, leaves, parsed, text_of, unwrapped
from ..options import ReadOptions
from ..rows import BY_MACHINE, MACHINE_ROLES, Row, as_turn
from ..source import InputSource, Json
from ..times import run_backwards

_ROLES = {"human": "user", "user": "user", "ai": "assistant", "assistant": "assistant"}


class _Message(NamedTuple):
    role: str
    text: str


def history_in(cell: Json) -> list[_Message]:
    """The messages that a cell lists, if it does."""
    value = unwrapped(parsed(cell))
    items = value.get("messages", [value]) if isinstance(value, Mapping) else value
    messages = []
    for item in map(unwrapped, items if isinstance(items, list) else []):
        key = isinstance(item, Mapping) and column_named(item, ["role", "speaker", "from", "sender", "type"])
        if not key or (key == "type" and item[key] not in ("ai", "human", *MACHINE_ROLES)):
            return []
        role = _ROLES.get(column_key(str(item[key])), str(item[key]))
        messages.append(_Message(role, text_of({**item, "type": None}).strip()))
    return messages


def in_sessions(rows: Sequence[Row], columns: dict[str, str], options: ReadOptions, has_ids: bool) -> Sequence[Row]:
    """The rows oldest first. With no ids, each user is talked to apart, and a request joins the one it continues."""
    rows = rows[::-1] if run_backwards([row.text(columns.get("time")) for row in rows], options) else rows
    if has_ids or not history_in(rows[0].cells.get(columns["text"])):
        if not has_ids and (user := columns.get("speaker") or column_named(rows[0].cells, ["userid", "customerid"])):
            columns["id"] = user
        return rows
    columns["id"], sessions, named = "conversation_id", dict[tuple[_Message, ...], str](), []
    for row in rows:
        history = tuple(_spoken(history_in(row.cells.get(columns["text"]))))
        end = max((index for index, message in enumerate(history) if message.role != "user"), default=0)
        session = sessions.pop(history[: end + 1], "") or sessions.pop(history[:end], "") if end else ""
        session = session or row.text(column_named(row.cells, ["id"])) or row.place
        sessions[*history, *_spoken(_messages(row, columns.get("answer", ""), "assistant"))] = session
        named.append(row.with_cells(conversation_id=session))
    return named


def exchanged_turns(source: InputSource, rows: Sequence[Row], columns: Mapping[str, str]) -> list[tuple[Row, Turn]]:
    """Each message of one conversation once, with its row."""
    turns: list[tuple[Row, Turn]] = []
    said, last = Counter[_Message](), None
    answerer = "agent" if "agent" in column_key(columns.get("answer")) else "assistant"
    for row in rows:
        asked, answers = _messages(row, columns["text"], "user"), _messages(row, columns.get("answer", ""), answerer)
        cells = [parsed(row.cells.get(columns.get(role, ""))) for role in ("text", "answer")]
        count_unread(source, [(row.place, cells)], (message.text for message in [*asked, *answers]))
        if any(message.role == "user" for message in answers):  # an agent returns its whole state
            asked, answers = answers, []
        is_history, listed, is_answered = len(_spoken(asked)) > 1, Counter[_Message](), False
        for index, message in enumerate([*asked, *answers]):
            listed[message] += 1
            # A request is sent again after each tool call, and a history's copy of an answer may differ from it.
            is_repeat = listed[message] <= said[message] if is_history else message == last and len(asked) > 1
            is_repeat = index < len(asked) and (is_repeat or (is_answered and message.role != "user"))
            is_answered = is_repeat and message.role == "user" and message != last
            if not _spoken([message]):
                source.leave_out(row.place, BY_MACHINE if message.text else "no text", message.text)
            elif not is_repeat:
                turns.append((row, _turn(source, row, message, columns)))
                said[message] += 1
                last = message
    return turns


def _messages(row: Row, column: str, role: str) -> list[_Message]:
    value = parsed(row.cells.get(column))
    if history := history_in(value):
        return history
    if not (text := text_of(value).strip()) and not any(path[-1:] == ("role",) for path, _ in leaves(value)):
        for path, _ in filter(lambda leaf: is_prose(leaf[1]), leaves(value)):
            flag = "--text-column" if role == "user" else "--answer-column"
            raise InputError(f"{row.place}: to read its {column}, pass {flag} {'.'.join((column, *path))!r}.")
    return [_Message(role, text)] if value not in (None, "") or role == "user" else []


def _spoken(messages: Sequence[_Message]) -> list[_Message]:
    return [message for message in messages if message.text and message.role not in MACHINE_ROLES]


def _turn(source: InputSource, row: Row, message: _Message, columns: Mapping[str, str]) -> Turn:
    """The row's name and known labels are the asker's; its other cells pass through on both sides."""
    asker_only = [columns.get(role) for role in NAMES if role not in ("text", "time") and message.role != "user"]
    cells = {key: cell for key, cell in row.cells.items() if key not in (columns.get("answer"), *asker_only)}
    turn = as_turn(row._replace(cells=cells | {columns["text"]: message.text}), columns, source.options)
    return turn | {"speaker": turn["speaker"] or message.role, "role": message.role}
