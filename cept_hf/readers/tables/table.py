"""Tables: a row a turn, and any number of conversations."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median_high
from typing import Any

from ...core.conversation import MAX_TURNS, InputError
from ..columns import column_key, column_named, find_columns, required_columns
from ..options import ReadOptions
from ..rows import Row, as_turns, columns_of, header_of, spoken_rows
from ..services import twitter
from ..source import InputSource, Item, NoConversation, from_file
from ..text.speakers import nearly_all_differ
from .grouping import grouped, unrecognised_id
from .ordering import Ordering

HEADER_SEARCH_ROWS = 50

Grid = Iterable[tuple[int, Sequence[Any]]]  # each row's number and cells


def header_match(cells: Sequence[Any], options: ReadOptions) -> int:
    """How many known columns a row names; 0 if it names none for the text."""
    columns = find_columns([cell for cell in cells if isinstance(cell, str) and len(cell) < 200], options)
    return len(columns) if "text" in columns else 0


def read_grid(source: InputSource, grid: Grid) -> Iterator[Item]:
    """Find the header under any title, and read the rows below it."""
    filled = ((f"line {number}", cells) for number, cells in grid if any(map(_filled, cells)))
    if not (top := list(itertools.islice(filled, HEADER_SEARCH_ROWS))):
        raise NoConversation("it is empty.")
    start = _header_row([cells for _, cells in top], source.options)
    for place, cells in top[:start]:
        source.leave_out(place, "title", " ".join(map(str, cells)))
    titles = top[start][1]
    header, keys = _unique_names(titles), [column_key(title) for title in titles]
    required_columns(header, source.options)
    rows: list[Row] = []
    for place, cells in itertools.chain(top[start + 1 :], filled):
        if column_key(cells[0]) == keys[0] and [column_key(cell) for cell in cells] == keys:
            source.leave_out(place, "repeated header", " ".join(cells))  # of exports that were pasted together
            continue
        named = {name: cell for name, title, cell in zip(header, titles, cells) if _filled(title) or _filled(cell)}
        rows.append(Row(place, named, tuple(cell for cell in cells[len(header) :] if _filled(cell))))
        check_size(rows, source.options)
    yield from read_rows(source, rows)


def check_size(rows: Sequence[Row], options: ReadOptions) -> None:
    """Refuse one conversation of too many rows as soon as that is certain. Call it after each row."""
    if len(rows) == MAX_TURNS + 1:
        header = header_of(rows)
        known, plain_id = find_columns(header, options).get("id"), column_named(header, ["id"])
        ids = len({row.text(known or plain_id) for row in rows})
        several = ids > 1 if known else (1 < ids < len(rows) or twitter.recognises(header)) and not options.id_column
        if not several:
            raise InputError(
                f"it is over the limit of {MAX_TURNS:,} turns in a conversation. If it holds several, name the column "
                "that tells them apart with --id-column."
            )


def _header_row(top: Sequence[Sequence[Any]], options: ReadOptions) -> int:
    """The first row that names the text's column and is as wide as most: titles are narrower, and data comes later."""
    widths = [sum(map(_filled, cells)) for cells in top]
    named = [row for row, cells in enumerate(top) if header_match(cells, options)]
    wide = [row for row in named if widths[row] >= median_high(widths[row:]) or header_match(top[row], options) > 1]
    return (wide or named or [widths.index(max(widths))])[0]


def _filled(cell: Any) -> bool:
    return cell is not None and str(cell).strip() != ""


def _unique_names(cells: Sequence[Any]) -> list[str]:
    names, seen = [], Counter[str]()
    for position, cell in enumerate(cells, 1):
        name = str(cell).strip() if _filled(cell) else f"column_{position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def read_rows(source: InputSource, rows: Sequence[Row], messages: bool = False) -> Iterator[Item]:
    """The conversations in a table's rows, or in JSON `messages` that may be of several."""
    if not rows:
        raise NoConversation("it holds no turns, only a header.")
    options, header = source.options, header_of(rows)
    if twitter.recognises(header) and "id" not in find_columns(header, options) and not options.id_column:
        source.notes["format"] = twitter.NAME
        rows = twitter.in_threads(rows)
    columns = columns_of(source, rows)
    if not (spoken := spoken_rows(source, rows, columns, messages)):
        raise InputError(f"it holds no turns: the column {columns['text']!r} has no message.")
    if "id" not in columns and not options.id_column:
        columns |= unrecognised_id(spoken, columns)
    source.notes["columns"] = ", ".join(f"{role} = {column}" for role, column in columns.items())
    groups, places = grouped(rows, columns), {row.place for row in spoken}
    kept = {key: turns for key, own in groups.items() if (turns := [row for row in own if row.place in places])}
    _check_columns(list(kept.values()), columns, options)
    ordering = Ordering(list(kept.values()), columns, options)
    for key, own in kept.items():
        try:
            for row in own:
                if row.surplus:
                    raise InputError(f"{row.place} has more cells than the header. Put its text in double quotes.")
            if key[0] == "":
                raise InputError(f"{own[0].place} has no {columns['id']}. Fill it in, or pass --id-column none.")
            conversation = source.conversation(as_turns(groups[key], ordering.in_order(own), columns, options), key[0])
            for turn in conversation["turns"]:
                turn.pop("source", None)  # ours, since an input's own has been renamed
            yield from_file(conversation, key[1]) if key[1] else conversation
        except InputError as error:
            yield source.reject(error, [[row.cells, *row.surplus] if row.surplus else row.cells for row in own])


def _check_columns(conversations: Sequence[Sequence[Row]], columns: Mapping[str, str], options: ReadOptions) -> None:
    """A column that was chosen for its name must hold what the name says."""
    text, speaker = columns["text"], columns.get("speaker")
    numbers = all(row.text(text).replace(".", "", 1).isdigit() for rows in conversations for row in rows)
    if numbers and sum(map(len, conversations)) > 2 and not options.text_column:
        raise NoConversation(f"the column {text!r} holds only numbers. Name the text's with --text-column.")
    names = ([row.text(speaker) for row in rows] for rows in conversations)
    if speaker and not options.speaker_column and all(map(nearly_all_differ, names)):
        raise InputError(
            f"nearly every row has a new {speaker!r}, so that may not be who speaks. Name the right column with "
            f"--speaker-column, or confirm this one with --speaker-column {speaker!r}."
        )
