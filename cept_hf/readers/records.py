"""JSON values: our own shapes, chat API logs and speech recognisers' segments."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..conversation import MAX_TURNS, InputError, check_nesting, checked_turns
from .columns import NAMES, column_key, column_named, find_columns, required_columns
from .cues import join_cues
from .options import ReadOptions
from .ordering import Ordering
from .rows import Row, as_turn, as_turns, header_of, is_turn, with_predicted_labels
from .source import Item, Rejected, Source
from .table import read_rows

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


def read_records(source: Source, records: Iterable[tuple[str, Any]]) -> Iterator[Item]:
    """Placed values, each a conversation or a turn. Conversations stream; turns are gathered into a table."""
    rows: list[Row] = []
    streamed = False
    for place, value in records:
        if isinstance(value, Rejected):
            yield value
        elif holds_a_table(value, source.options):
            streamed = True
            turns = enumerate(value[turn_list_key(value)])
            try:
                yield from read_records(source, ((f"{place}, turn {index}", turn) for index, turn in turns))
            except InputError as error:
                yield source.reject(error, value)
        elif is_conversation(value):
            streamed = True
            try:
                yield read_conversation(source, value, f"{source.default_id}:{place.split()[-1]}", place)
            except InputError as error:
                yield source.reject(error, value)
        elif not streamed and isinstance(value, Mapping) and "text" in find_columns(list(value), source.options):
            rows.append(Row(place, dict(value)))
            if (key := find_columns(list(rows[0].cells), source.options)["text"]) not in value:
                raise InputError(f'{place} has no "{key}", as {rows[0].place} has. Use one key for the text.')
        else:
            found = (
                f"the keys {', '.join(map(repr, list(value)[:20]))}" if isinstance(value, Mapping) else repr(value)[:60]
            )
            wanted = '"turns"' if streamed else '"turns", or a turn with "text" (--text-column names another key)'
            yield source.reject(f"{place}: found {found}, not a conversation with {wanted}.", value)
    if rows:
        yield from read_rows(source, rows)


def read_conversation(source: Source, value: Any, default_id: str, place: str) -> Any:
    try:
        check_nesting(value, "the record")
        key = turn_list_key(value)
        record = dict(value) if key else {}
        turns = _turns(source, record.pop(key) if key else value, column_key(key))
        named = source.options.id_column
        id_key = column_named(record, [column_key(named)] if named else ["id", *NAMES["id"]])
        conversation_id = record.pop(id_key) if id_key else None
        extras = {} if column_key(key) == "segments" else {k: v for k, v in record.items() if k not in ("id", "turns")}
        return source.conversation(turns, default_id if conversation_id is None else conversation_id) | extras
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def _turns(source: Source, values: Any, kind: str) -> Any:
    if (
        not isinstance(values, list)
        or not 0 < len(values) <= MAX_TURNS
        or not all(isinstance(v, Mapping) for v in values)
    ):
        return checked_turns(values)  # which says what is wrong
    options = source.options
    rows = [Row(f"turn {index}", dict(value)) for index, value in enumerate(values)]
    columns = required_columns(header_of(rows), options, roles=("text", "speaker"))
    columns = with_predicted_labels(columns, rows, options)
    columns.pop("id", None)
    source.notes["columns"] = ", ".join(f"{role} = {column}" for role, column in columns.items())
    for row in rows:
        if columns["text"] not in row.cells and "role" not in row.cells:
            raise InputError(f'{row.place} has no "{columns["text"]}". Add it.')
    if kind == "segments":
        return join_cues(as_turn(row, columns, options) for row in rows)
    if kind == "turns":  # our own shape is taken as it is: results must line up with it
        return [as_turn(row, columns, options) for row in rows]
    kept = [row for row in rows if is_turn(row, columns)]
    return kept and as_turns(rows, Ordering([kept], columns, options).in_order(kept), columns, options)
