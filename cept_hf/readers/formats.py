"""Which reader a file needs."""

import pkgutil
import re
from collections.abc import Iterator
from pathlib import PurePath

from ..conversation import InputError
from . import delimited, json_files, whatsapp
from .source import Item, Source

# By name, so that a format's library is imported only when a file needs it.
READERS = {
    "csv": "delimited:read",
    "json": "json_files:read_json",
    "jsonl": "json_files:read_json_lines",
    "parquet": "parquet:read",
    "srt": "subtitles:read_srt",
    "txt": "plain:read",
    "vtt": "subtitles:read_vtt",
    "whatsapp": "whatsapp:read",
    "xlsx": "workbook:read",
}
_SAME_AS = {"tsv": "csv", "ndjson": "jsonl", "xlsm": "xlsx"}
SUFFIXES = {f".{name}" for name in [*READERS, *_SAME_AS]} - {".whatsapp"}

_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_UNREADABLE = {b"%PDF": "a PDF", b"\xd0\xcf\x11\xe0": "an old Office file", b"{\\rt": "rich text"}


def read_source(source: Source) -> Iterator[Item]:
    name = source.notes["format"] = _format_of(source)
    return pkgutil.resolve_name(f"{__package__}.{READERS[name]}")(source)


def _format_of(source: Source) -> str:
    suffix = PurePath(source.name).suffix.lower().lstrip(".")
    suffix = _SAME_AS.get(suffix, suffix)
    if kind := _UNREADABLE.get(source.head[:4]) or {"docx": "a Word file", "zip": "an archive"}.get(suffix):
        raise InputError(f"it is {kind}, which cannot be read. Save or unpack it as .txt, .vtt, .csv or .xlsx.")
    if source.head[:4] in _SIGNATURES:
        return _SIGNATURES[source.head[:4]]
    if not (opening := source.opening()):
        raise InputError("it is empty. A line such as `Ann: Hello` is a turn.")
    if chosen := source.options.input_format:
        if _SAME_AS.get(chosen, chosen) not in READERS:
            raise InputError(f"--input-format is one of {', '.join(READERS)}, not {chosen!r}.")
        return _SAME_AS.get(chosen, chosen)
    if suffix in ("csv", "srt", "vtt", "xlsx", "parquet"):
        return suffix
    if suffix == "jsonl":
        return "json" if opening.split("\n", 1)[0].strip() in ("[", "{") else "jsonl"
    if suffix == "json" or re.match(r'\{\s*"|\[\s*[\[{]', opening):
        return "jsonl" if json_files.has_a_value_a_line(opening) else "json"
    if opening.startswith("WEBVTT"):
        return "vtt"
    if re.match(r"\d+\s+[\d:,.]+ *-->", opening):
        return "srt"
    if delimited.is_table(opening, source.options):
        return "csv"
    return "whatsapp" if whatsapp.recognises(opening) else "txt"
