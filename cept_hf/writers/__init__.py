"""Writing results. A writer takes records, which it goes through once, and a text stream."""

import json
from collections.abc import Callable, Iterable
from typing import TextIO

from ..core.records import Fields, Record
from .spreadsheet import write_csv
from .terminal import write_table

Writer = Callable[[Iterable[Record], TextIO], None]


def write_json_lines(records: Iterable[Fields], stream: TextIO) -> None:
    for record in records:
        stream.write(_as_json(record) + "\n")
        stream.flush()


def write_json(records: Iterable[Fields], stream: TextIO) -> None:
    stream.write("[")
    for number, record in enumerate(records):
        stream.write(",\n" if number else "\n")
        stream.write(_as_json(record))
    stream.write("\n]\n")


def _as_json(record: Fields) -> str:
    return json.dumps(record, ensure_ascii=False, default=str).translate(_ESCAPES)


# JSON leaves C1 control codes and Unicode's line separators raw; terminals and line readers act on them.
_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(0x7F, 0xA0), 0x2028, 0x2029]}

WRITERS: dict[str, Writer] = {"table": write_table, "jsonl": write_json_lines, "json": write_json, "csv": write_csv}
