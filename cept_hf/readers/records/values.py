"""JSON values: our own shapes, chat API logs and speech recognisers' segments."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...core.conversation import MAX_TURNS, Conversation, InputError, Turn, check_nesting, checked_turns
from ..columns import NAMES, column_key, column_named, find_columns
from ..options import ReadOptions
from ..rows import Row, as_turn, as_turns, columns_of, spoken_rows
from ..services import json_service, read_export
from ..source import InputSource, Item, NoConversation, Rejected, with_details
from ..tables.ordering import Ordering
from ..tables.table import check_size, read_rows
from ..text.cues import join_cues

_TURN_LISTS = "turns messages segments utterances conversation conversations dialogue dialog transcript data".split()


def turn_list_key(value: Any) -> str | None:
    if not isinstance(value, Mapping):
        return None
    return column_named([key for key, item in value.items() if isinstance(item, list) or key == "turns"], _TURN_LISTS)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) or turn_list_key(value) is not None


def holds_a_table(value: Any, options: ReadOptions) -> bool:
    """Whether the list in `{"messages": [...]}` or the like is rows that may be of several conversations."""
    key = turn_list_key(value)
    first = value[key][0] if key and isinstance(value[key], list) and value[key] else None
    if not isinstance(first, Mapping) or column_key(key) in ("turns", "segments"):
        return False
    return column_key(key) == "data" or "id" in find_columns(list(first), options)


def read_value(source: InputSource, value: Any) -> Iterator[Item]:
    """The conversations in a whole JSON file's value."""
    key = turn_list_key(value)
    items = value[key] if key else value
    if service := json_service(value):
        yield from read_export(source, service, value, source.default_id)
    elif isinstance(items, list) and items and (not key or is_conversation(items[0]) or json_service(items[0])):
        yield from read_records(source, ((f"item {number}", item) for number, item in enumerate(items, 1)))
    elif is_conversation(value) and not holds_a_table(value, source.options):
        yield read_conversation(source, value, source.default_id, "")
    else:
        yield from read_records(source, [("line 1", value)])


def read_records(source: InputSource, records: Iterable[tuple[str, Any]]) -> Iterator[Item]:
    """Placed values, each a conversation or a turn. Conversations stream; turns are gathered into a table."""
    rows: list[Row] = []
    streamed, text_key = False, None
    for place, value in records:
        if isinstance(value, Rejected):
            yield value
        elif (not rows and json_service(value)) or is_conversation(value):
            streamed = True
            try:
                yield from _conversations_in(source, value, place)
            except InputError as error:
                yield source.reject(error, value)
        elif not streamed and _is_turn(value, text_key, source.options):
            text_key = text_key or find_columns(list(value), source.options)["text"]
            if text_key not in value and "role" not in value:
                raise InputError(f'{place} has no "{text_key}", as {rows[0].place} has. Use one key for the text.')
            rows.append(Row(place, value))
            check_size(rows, source.options)
        else:
            found = (
                f"the keys {', '.join(map(repr, list(value)[:20]))}" if isinstance(value, Mapping) else repr(value)[:60]
            )
            wanted = '"turns"' if streamed else '"turns", or a turn with "text" (--text-column names another key)'
            yield source.reject(NoConversation(f"{place}: found {found}, not a conversation with {wanted}."), value)
    if rows:
        yield from read_rows(source, rows, messages=True)


def _is_turn(value: Any, text_key: str | None, options: ReadOptions) -> bool:
    if not isinstance(value, Mapping):
        return False
    return bool(text_key and (text_key in value or "role" in value)) or "text" in find_columns(list(value), options)


def _conversations_in(source: InputSource, value: Any, place: str) -> Iterator[Item]:
    default_id = f"{source.default_id}:{place.split()[-1]}"
    if service := json_service(value):
        yield from read_export(source, service, value, default_id)
    elif holds_a_table(value, source.options):
        turns = enumerate(value[turn_list_key(value)])
        yield from read_records(source, ((f"{place}, turn {index}", turn) for index, turn in turns))
    else:
        yield read_conversation(source, value, default_id, place)


def read_conversation(source: InputSource, value: Any, default_id: str, place: str) -> Conversation:
    key = turn_list_key(value)
    record = dict(value) if key else {}
    values = record.pop(key) if key else value
    try:
        check_nesting(record, "the record")
        turns = _turns(source, values, column_key(key), f"{place}: " if place else "")
        named = source.options.id_column
        id_key = column_named(record, [column_key(named)] if named else ["id", *NAMES["id"]])
        conversation_id = record.pop(id_key) if id_key else None
        conversation = source.conversation(turns, default_id if conversation_id is None else conversation_id)
        return with_details(conversation, {} if column_key(key) == "segments" else record)
    except InputError as error:
        if place and not str(error).startswith(place):
            error.args = (f"{place}: {error}",)
        raise


def _turns(source: InputSource, values: Any, kind: str, prefix: str) -> list[Turn]:
    if (
        not isinstance(values, list)
        or not 0 < len(values) <= MAX_TURNS
        or not all(isinstance(v, Mapping) for v in values)
    ):
        return checked_turns(values)  # which says what is wrong
    options = source.options
    rows = [Row(f"{prefix}turn {index}", value) for index, value in enumerate(values)]
    columns = columns_of(source, rows, required=("text", "speaker"))
    columns.pop("id", None)
    source.notes["columns"] = ", ".join(f"{role} = {column}" for role, column in columns.items())
    for row in rows:
        if columns["text"] not in row.cells and "role" not in row.cells:
            raise InputError(f'{row.place} has no "{columns["text"]}". Add it.')
    if kind == "segments":
        return join_cues(as_turn(row, columns, options) for row in rows)
    if kind == "turns" and column_key(columns["text"]) != "content":  # results must line up with our own shape
        return [as_turn(row, columns, options) for row in rows]
    if not (kept := spoken_rows(source, rows, columns, messages=True)):
        raise InputError("it holds no turns: system, developer and tool messages are none. Add a user's message.")
    ordered = kept
    if options.time_column or not source.in_memory:
        ordered = Ordering([kept], columns, options).in_order(kept)
    # The clocks of a chat's two sides differ, so its messages are only ever turned round.
    if columns.get("role") == "role" and not options.time_column and ordered != kept[::-1]:
        ordered = kept
    return as_turns(rows, ordered, columns, options)
