"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..conversation import MAX_NESTING, InputError
from .records import holds_a_table, is_conversation, read_conversation, read_records, turn_list_key
from .source import ENCODING_ADVICE, Item, Source

_UNDECODED = re.compile("[\udc80-\udcff]")


def read_json(source: Source) -> Iterator[Item]:
    value = _parse(source.text(), first_line=1)
    key = turn_list_key(value)
    items = value[key] if key else value
    if isinstance(items, list) and items and (not key or is_conversation(items[0])):
        yield from read_records(source, ((f"item {number}", item) for number, item in enumerate(items, 1)))
    elif is_conversation(value) and not holds_a_table(value, source.options):
        yield read_conversation(source, value, source.default_id, "")
    else:
        yield from read_records(source, [("line 1", value)])


def read_json_lines(source: Source) -> Iterator[Item]:
    values = ((f"line {number}", _line(source, number, line)) for number, line in source.lines() if line.strip())
    yield from read_records(source, values)


def has_a_value_a_line(opening: str) -> bool:
    lines = [line.strip() for line in opening.split("\n", 50)[:50] if line.strip()]
    return len(lines) > 1 and lines[0][0] + lines[0][-1] in ("{}", "[]") and lines[1][0] in "{["


def _line(source: Source, number: int, line: str) -> Any:
    try:
        if _UNDECODED.search(line):
            raise InputError(f"line {number} is in another encoding than the file's start. {ENCODING_ADVICE}")
        return _parse(line.rstrip(), number)
    except InputError as error:
        return source.reject(error, line.rstrip("\n"))


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON ({error.msg}). Mend it there.") from None
    except RecursionError:
        raise InputError(
            f"line {first_line}: values are nested over {MAX_NESTING} levels deep. Flatten them."
        ) from None
    except ValueError as error:
        raise InputError(f"line {first_line}: {error}") from None
