"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from typing import Any

from ...core.conversation import MAX_NESTING, InputError
from ..source import InputSource, Item, decoded
from .values import read_records, read_value


def read_json(source: InputSource) -> Iterator[Item]:
    yield from read_value(source, _parse(decoded(source.loaded().read()), first_line=1))


def read_json_lines(source: InputSource) -> Iterator[Item]:
    lines = ((number, line) for number, line in source.streamed_lines() if line.lstrip("\ufeff").strip())
    yield from read_records(source, ((f"line {number}", _line(source, number, line)) for number, line in lines))


def has_a_value_a_line(opening: str) -> bool:
    lines = [line.strip() for line in opening.split("\n", 50)[:50] if line.strip()]
    return len(lines) > 1 and lines[0][0] + lines[0][-1] in ("{}", "[]") and lines[1][0] in "{["


def _line(source: InputSource, number: int, line: str) -> Any:
    try:
        return _parse(decoded(line, number).rstrip(), number)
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
