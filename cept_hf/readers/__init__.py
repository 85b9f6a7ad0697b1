"""Reading conversations from the files that users have."""

import contextlib
import dataclasses
import io
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..conversation import Conversation, InputError
from . import records
from .formats import SUFFIXES, read_source
from .options import ReadOptions, name_value_pairs
from .source import Item, Rejected, Source

__all__ = ["ReadOptions", "Rejected", "name_value_pairs", "read_conversations", "read_records"]

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
REJECTS_SUFFIX = ".rejects.jsonl"


class InputFile(NamedTuple):
    path: str
    short_name: str  # the id of a conversation that has none


def input_files(paths: Sequence[str | Path]) -> list[InputFile]:
    """The files that `paths` name, with each folder's in order of name."""
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            files += _files_in(path, named_from=path if len(paths) == 1 else path.parent)
        elif str(path) == STANDARD_INPUT or path.exists():
            files.append(InputFile(str(path), "stdin" if str(path) == STANDARD_INPUT else path.name))
        else:
            raise InputError(f"{path}: there is no such file or folder.")
    return files


def _files_in(folder: Path, named_from: Path) -> list[InputFile]:
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not path.name.endswith(REJECTS_SUFFIX)
        and not any(
            part.startswith((".", "~$")) or part.endswith(".partial") for part in path.relative_to(folder).parts
        )
    ]
    if others := [path.name for path in visible if path.suffix.lower() not in SUFFIXES]:
        logger.warning("%s: passing over %d files of other kinds, such as %s.", folder, len(others), others[0])
    if len(others) == len(visible):
        raise InputError(f"{folder}: it holds no file of a known kind ({', '.join(sorted(SUFFIXES))}).")
    known = [path for path in visible if path.suffix.lower() in SUFFIXES]
    return [InputFile(str(path), path.relative_to(named_from).as_posix()) for path in known]


def read_file(file: InputFile, options: ReadOptions, notes: dict[str, str] | None = None) -> Iterator[Item]:
    """A file's conversations, with a `Rejected` in place of each that cannot be read."""
    name = file.short_name if file.path == STANDARD_INPUT else file.path
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if file.path == STANDARD_INPUT else open(name, "rb") as stream:
            yield from read_source(Source(name, file.short_name, stream, options, {} if notes is None else notes))
    except (ValueError, OSError, OverflowError) as error:
        yield Rejected(f"{name}: {getattr(error, 'strerror', None) or error}")


def read_files(files: Sequence[InputFile], options: ReadOptions) -> Iterator[tuple[InputFile, Item]]:
    for file in files:
        for item in read_file(file, options):
            # Ids start again in each file, so `source` says whose they are.
            if len(files) > 1 and not isinstance(item, Rejected) and item["id"] != file.short_name:
                item = {"id": item["id"], "source": file.short_name} | item  # type: ignore[assignment]
            yield file, item


def read_conversations(path: str | Path, options: ReadOptions | None = None, **settings: Any) -> Iterator[Conversation]:
    """Yield `{"id", "turns"}` for each conversation in a file, a folder, or standard input (`-`).

    `settings` are the fields of `ReadOptions`. The first bad record raises an `InputError`.
    """
    options = dataclasses.replace(options or ReadOptions(), **settings)
    return _accepted(item for _, item in read_files(input_files([path]), options))


def read_records(rows: Iterable[Any], name: str, options: ReadOptions) -> Iterator[Conversation]:
    """The conversations of a data set that has a turn or a conversation a row."""
    placed = ((f"row {number}", row) for number, row in enumerate(rows, 1))
    return _accepted(records.read_records(Source(name, name, io.BytesIO(), options), placed))


def _accepted(items: Iterable[Item]) -> Iterator[Conversation]:
    for item in items:
        if isinstance(item, Rejected):
            raise InputError(item.message)
        yield item
