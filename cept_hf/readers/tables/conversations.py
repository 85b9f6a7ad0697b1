"""From rows to conversations. A row is a turn, an exchange or a whole chat."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ...core.conversation import MAX_TURNS, InputError
from ..columns import are_results, column_named, find_columns
from ..nested import count_unread
from ..options import ReadOptions
from ..rows import Row, as_turns, columns_of, header_of, spoken_rows
from ..services.registry import service_for
from ..source import InputSource, Item, Json, NoConversation, with_details, with_source
from ..text import plain
from ..text.mail import without_html
from ..text.speakers import ROLE_WORDS
from ..text.transcripts import read_text, spoken_in
from .exchanges import exchanged_turns, history_in, in_sessions
from .grouping import check_columns, check_sides, grouped, unrecognised_id, with_roles
from .ordering import Ordering

_BEFORE_A_ROLE = re.compile(rf"(?i)(?: \|)? (?=(?:{'|'.join(ROLE_WORDS)}): )")


def read_rows(source: InputSource, rows: Sequence[Row], messages: bool = False, is_one: bool = False) -> Iterator[Item]:
    """The conversations in a table's rows, or in JSON `messages`. `is_one` says that they were listed as one."""
    options, header = source.options, header_of(rows)
    if (service := service_for("table", header)) and not options.id_column:
        rows = list(service.read(source, rows))
    if not rows:
        raise NoConversation("it holds no turns, only a header.")
    columns = columns_of(source, rows, required=["text", "speaker"] if is_one else [])
    sample = [] if is_one else list(filter(None, (_chat_text(row.cells.get(columns["text"])) for row in rows[:20])))
    if not columns.keys() & {"role", "answer", "label"} and 3 * sum(map(plain.is_chat, sample)) > len(sample):
        yield from _chats(source, rows, columns)
        return
    has_ids = is_one or "id" in columns or bool(options.id_column)
    if are_exchanges := "answer" in columns or bool(history_in(rows[0].cells.get(columns["text"]))):
        spoken = rows = in_sessions(rows, columns, options, has_ids)
    else:
        rows = rows if "role" in columns or are_results(header) else with_roles(rows, columns)
        spoken = spoken_rows(source, rows, columns, messages)
    if not spoken:
        raise NoConversation(f"it holds no turns: {columns['text']!r} has no message but of the system and its tools.")
    if not has_ids and "id" not in columns:
        columns |= unrecognised_id(spoken, columns)
    source.notes["columns"] = ", ".join(f"{role} = {column}" for role, column in columns.items())
    groups, spoken_ids = grouped(rows, columns), set(map(id, spoken))
    kept = {key: said for key, group in groups.items() if (said := [row for row in group if id(row) in spoken_ids])}
    if not is_one:
        check_columns(list(kept.values()), columns, options)
    if not are_exchanges and not are_results(header):
        check_sides(list(kept.values()), columns, options)
    ordering, is_nested = Ordering(list(kept.values()), columns, options), messages and not are_exchanges
    for (name, file), group in kept.items():
        try:
            _check_cells(group, name, columns)
            ordered = _in_listed_order(source, group, ordering) if is_one else ordering.in_order(group)
            if are_exchanges:
                placed = exchanged_turns(source, ordered, columns)
            else:
                placed = list(zip(ordered, as_turns(groups[name, file], ordered, columns, options)))
            if are_results(header) or "triggers" in columns:  # indices point at these turns
                turns = [{key: value for key, value in turn.items() if key != "source"} for _, turn in placed]
            else:
                passing = ((row.place, row.cells if is_nested else row.without(columns)) for row in group)
                count_unread(source, passing, (turn["text"] for _, turn in placed))
                turns = [spoken for row, turn in placed for spoken in spoken_in(source, turn, row.place)]
            if turns:
                yield with_source(source.conversation(turns, name), file)
        except InputError as error:
            yield source.reject(error, [[row.cells, *row.surplus] if row.surplus else row.cells for row in group])


def _in_listed_order(source: InputSource, rows: list[Row], ordering: Ordering) -> list[Row]:
    """A program's list keeps its order. A chat's two sides have two clocks, so in a file it is only turned round."""
    if source.in_memory and not source.options.time_column:
        return rows
    ordered = ordering.in_order(rows)
    return rows if "role" in rows[0].cells and ordered != rows[::-1] and not source.options.time_column else ordered


def _check_cells(rows: Sequence[Row], name: str | None, columns: Mapping[str, str]) -> None:
    if row := next((row for row in rows if row.surplus), None):
        raise InputError(f"{row.place} has more cells than the header. Put its text in double quotes.")
    if name == "":
        raise InputError(f"{rows[0].place} has no {columns['id']}. Fill it in, or pass --id-column none.")


def _chat_text(cell: Json) -> str:
    text = without_html(cell.strip()) if isinstance(cell, str) else ""
    return text if "\n" in text else _BEFORE_A_ROLE.sub("\n", text)  # an export may have dropped the line ends


def _chats(source: InputSource, rows: Sequence[Row], columns: Mapping[str, str]) -> Iterator[Item]:
    """Each row is a conversation, and its other cells are the details."""
    keys = [columns.get("id"), column_named(rows[0].cells, ["id"])]
    id_column = next((key for key in keys if key and all(row.text(key) for row in rows)), "")
    for row in rows:
        details, text = row.without({"text": columns["text"], "id": id_column}), _chat_text(row.text(columns["text"]))
        cell = source.within(row.text(id_column) or f"{source.default_id}:{row.place.split()[-1]}", source.options)
        count_unread(source, [(row.place, details)], [text])
        try:
            _check_cells([row], None, columns)
            if text:
                yield from (with_details(chat, details) for chat in read_text(cell, text))
            else:
                source.leave_out(row.place, "no text")
        except InputError as error:
            yield source.reject(f"{row.place}: {error}", row.cells)


def check_size(rows: Sequence[Row], options: ReadOptions) -> None:
    """Refuse one conversation of too many rows as soon as that is certain. Call it after each row."""
    if len(rows) == MAX_TURNS + 1:
        header = header_of(rows)
        known, plain_id = find_columns(header, options).get("id"), column_named(header, ["id"])
        ids = len({row.text(known or plain_id) for row in rows})
        may_be_several = (1 < ids < len(rows) or service_for("table", header)) and not options.id_column
        if not (ids > 1 if known else may_be_several):
            raise InputError(
                f"it is over the limit of {MAX_TURNS:,} turns. If it holds several chats, pass --id-column."
            )
