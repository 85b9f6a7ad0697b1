"""Which files a command's paths stand for."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.conversation import MAX_TURN_CHARACTERS, InputError
from .formats import SUFFIXES
from .results import RESULTS_START

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
REJECTS_SUFFIX = ".rejects.jsonl"

_PAPERWORK = re.compile(
    r"(licen[cs]e|copying|notice|readme|changelog|requirements|constraints)([-_.].*)?\.txt", re.IGNORECASE
)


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
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not path.name.endswith(REJECTS_SUFFIX)
        and not any(
            part.startswith((".", "~$")) or part.endswith(".partial") for part in path.relative_to(folder).parts
        )
    ]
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
