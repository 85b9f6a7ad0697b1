"""Which files a command's paths stand for, and which reader each needs."""

import logging
import os
import pkgutil
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.conversation import MAX_TURN_CHARACTERS, InputError
from .columns import RESULTS_START
from .records.inputs import has_a_value_a_line
from .source import InputSource, Item, NoConversation
from .tables import grids
from .text import subtitles

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
REJECTS_SUFFIX = ".rejects.jsonl"
_PAPERWORK = re.compile(r"(?i)(licen[cs]e|copying|notice|readme|changelog|requirements|constraints)([-_.].*)?\.txt")
# By name, since the reader of Word files comes back here.
READERS = {
    "csv": "tables.grids:read_delimited",
    "docx": "office:read_word",
    "eml": "mailboxes:read",
    "json": "records.inputs:read_json",
    "jsonl": "records.inputs:read_json_lines",
    "parquet": "records.inputs:read_parquet",
    "xlsx": "office:read_workbook",
    **dict.fromkeys(["sbv", "srt", "vtt"], "text.subtitles:read"),
    **dict.fromkeys(["txt", "whatsapp"], "text.transcripts:read"),
}
_SAME_AS = {"tsv": "csv", "ndjson": "jsonl", "xlsm": "xlsx", "mbox": "eml"}
SUFFIXES = sorted(f".{name}" for name in [*READERS, *_SAME_AS] if name != "whatsapp")

# By their first bytes.
_UNREADABLE = {
    rb"RIFF....(WAVE|AVI )|ID3[\2-\4]|\xff[\xf1-\xfb\xe3]|OggS\0|fLaC|\0...ftyp|"
    rb"\x1aE\xdf\xa3|FORM....AIF|#!AMR|0&\xb2u": (
        "it is a recording, and only text is read. WhisperX makes a transcript with speakers on your machine: run "
        "`whisperx FILE --diarize --hf_token TOKEN --output_format json`, and pass that JSON file. See docs/formats.md."
    ),
    rb"%PDF": "it is a PDF, which cannot be read. Save its text as .txt or .docx.",
    rb"\xd0\xcf\x11\xe0|{\\rtf": "it is rich text, or an old or locked Office file. Save it as .docx, .xlsx or .eml.",
    rb"PK\x03\x04|\x1f\x8b|7z\xbc|Rar!\x1a": "it is an archive. Unpack it, and pass the folder or a file in it.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": "it is a picture, and only text is read. Export the chat itself.",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|\?xml)": "it is HTML or XML. Export the chat as JSON or text.",
}


class InputFile(NamedTuple):
    path: str
    short_name: str  # the id of a conversation that has none
    in_folder: bool = False  # and so not named by the user


def input_files(paths: Sequence[str | os.PathLike[str]], results: bool = False) -> list[InputFile]:
    """The files that `paths` name, with each folder's in order of name.

    Of a folder that holds both inputs and our earlier results, `results` says which are wanted.
    """
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            top = path if len(paths) == 1 else path.parent
            files += [InputFile(str(file), file.relative_to(top).as_posix(), True) for file in _files_in(path, results)]
        elif str(path) == STANDARD_INPUT or path.exists():
            files.append(InputFile(str(path), "stdin" if str(path) == STANDARD_INPUT else path.name))
        else:
            raise InputError(f"{path}: there is no such file or folder.")
    return files


def _files_in(folder: Path, results: bool) -> list[Path]:
    visible = []
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        is_hidden = any(part.startswith((".", "~$")) or part.endswith((".partial", REJECTS_SUFFIX)) for part in parts)
        if path.is_file() and not is_hidden:
            visible.append(path)
    known = [path for path in visible if path.suffix.lower() in SUFFIXES and not _PAPERWORK.fullmatch(path.name)]
    if not known:
        raise InputError(f"{folder}: it holds no conversation in a file of a known kind ({', '.join(SUFFIXES)}).")
    wanted = [path for path in known if _holds_results(path) == results] or known
    _say_skipped(folder, "files of other kinds", set(visible) - set(known))
    _say_skipped(folder, "files that are no results" if results else "earlier results", set(known) - set(wanted))
    return wanted


def _holds_results(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return bool(RESULTS_START.match(file.read(2 * MAX_TURN_CHARACTERS)))
    except OSError:  # reported when the file is read
        return False


def _say_skipped(folder: Path, what: str, paths: set[Path]) -> None:
    if paths:
        names = sorted(path.relative_to(folder).as_posix() for path in paths)
        more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
        logger.warning("%s: skipping %s: %s%s.", folder, what, ", ".join(names[:5]), more)


def read_source(source: InputSource) -> Iterator[Item]:
    name = source.notes["format"] = _format_of(source)
    return pkgutil.resolve_name(f"{__package__}.{READERS[name]}")(source)


def _format_of(source: InputSource) -> str:
    suffix = Path(source.name).suffix.lower().lstrip(".")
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
    if suffix in ("csv", "docx", "eml", "sbv", "srt", "vtt", "xlsx", "parquet"):
        return suffix
    if suffix == "jsonl":
        return "json" if opening.split("\n", 1)[0].strip() in ("[", "{") else "jsonl"
    if suffix == "json" or re.match(r'\{\s*"|\[\s*[\[{]', opening):
        return "jsonl" if has_a_value_a_line(opening) else "json"
    if re.match(r"From \S+ .*\d:\d\d|(?:[\w-]+: .*\n+){0,12}(?i:Received|Message-ID|MIME-Version): ", opening[:3000]):
        return "eml"
    return subtitles.kind_of(opening) or ("csv" if grids.is_table(opening, source.options) else "txt")
