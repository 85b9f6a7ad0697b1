"""Which reader a file needs."""

import pkgutil
import re
from collections.abc import Iterator
from pathlib import PurePath

from ..core.conversation import InputError
from .records import json_files
from .source import InputSource, Item, NoConversation
from .tables import delimited
from .text import subtitles

# By name, so that a format's library is imported only when a file needs it.
READERS = {
    "csv": "tables.delimited:read",
    "docx": "text.word:read",
    "json": "records.json_files:read_json",
    "jsonl": "records.json_files:read_json_lines",
    "parquet": "tables.parquet:read",
    "sbv": "text.subtitles:read",
    "srt": "text.subtitles:read",
    "txt": "text.transcripts:read",
    "vtt": "text.subtitles:read",
    "whatsapp": "text.transcripts:read",
    "xlsx": "tables.workbook:read",
}
_SAME_AS = {"tsv": "csv", "ndjson": "jsonl", "xlsm": "xlsx"}
SUFFIXES = sorted(f".{name}" for name in [*READERS, *_SAME_AS] if name != "whatsapp")

# By their first bytes.
_UNREADABLE = {
    rb"RIFF....(WAVE|AVI )|ID3[\2-\4]|\xff[\xf1-\xfb\xe3]|OggS\0|fLaC|\0...ftyp|"
    rb"\x1aE\xdf\xa3|FORM....AIF|#!AMR|0&\xb2u": (
        "it is a recording, and only text is read. WhisperX makes a transcript with speakers on your machine: run "
        "`whisperx FILE --diarize --hf_token TOKEN --output_format json`, and pass that JSON file. See docs/formats.md."
    ),
    rb"%PDF": "it is a PDF, which cannot be read. Save its text as .txt or .docx.",
    rb"\xd0\xcf\x11\xe0|{\\rtf": "it is rich text, or an old or locked Office file. Save it as .docx or .xlsx.",
    rb"PK\x03\x04|\x1f\x8b|7z\xbc|Rar!\x1a": "it is an archive. Unpack it, and pass the folder or a file in it.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": "it is a picture, and only text is read. Export the chat itself.",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|\?xml)": "it is HTML or XML. Export the chat as JSON or text.",
}


def read_source(source: InputSource) -> Iterator[Item]:
    name = source.notes["format"] = _format_of(source)
    return pkgutil.resolve_name(f"{__package__}.{READERS[name]}")(source)


def _format_of(source: InputSource) -> str:
    suffix = PurePath(source.name).suffix.lower().lstrip(".")
    suffix = _SAME_AS.get(suffix, suffix)
    if source.head.startswith(b"PK\3\4") and (office := re.search(rb"(word)/document|xl/workbook", source.head)):
        return "docx" if office[1] else "xlsx"
    if source.head.startswith(b"PAR1"):
        return "parquet"
    if source.head.startswith(b"PK\3\4") and suffix in ("docx", "xlsx"):
        return suffix
    for signature, problem in _UNREADABLE.items():
        if re.match(signature, source.head, re.DOTALL):
            raise InputError(problem)
    if not (opening := source.opening()):
        raise NoConversation("it is empty. A line such as `Ann: Hello` is a turn.")
    if chosen := source.options.input_format:
        if _SAME_AS.get(chosen, chosen) not in READERS:
            raise InputError(f"--input-format is one of {', '.join(READERS)}, not {chosen!r}.")
        return _SAME_AS.get(chosen, chosen)
    if suffix in ("csv", "docx", "sbv", "srt", "vtt", "xlsx", "parquet"):
        return suffix
    if suffix == "jsonl":
        return "json" if opening.split("\n", 1)[0].strip() in ("[", "{") else "jsonl"
    if suffix == "json" or re.match(r'\{\s*"|\[\s*[\[{]', opening):
        return "jsonl" if json_files.has_a_value_a_line(opening) else "json"
    return subtitles.kind_of(opening) or ("csv" if delimited.is_table(opening, source.options) else "txt")
