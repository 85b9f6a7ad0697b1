"""Where results go, and in which format. An existing file is replaced only by a finished one."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.conversation import InputError
from ..core.records import Record
from ..readers import STANDARD_INPUT
from ..writers import Writer

_ENDINGS = {"txt": "table", "htm": "html", "ndjson": "jsonl", "": "jsonl"}


@dataclass(frozen=True)
class Destination:
    path: Path | None  # None is standard output
    format: str
    writer: Writer

    @classmethod
    def checked(
        cls, path: Path | None, chosen: str | None, writers: Mapping[str, Writer], inputs: Sequence[str]
    ) -> "Destination":
        if path is None:
            name = chosen or ("table" if sys.stdout.isatty() else "jsonl")
            return cls(None, name, writers[name])
        ending = path.suffix.lower().lstrip(".")
        if (name := chosen or _ENDINGS.get(ending, ending)) not in writers:
            raise InputError(f"{path}: its ending names no format. Pass --format with one of: {', '.join(writers)}.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is no ordinary file. Give -o a file's name.")
        refuse_to_overwrite(path, inputs)
        return cls(path.resolve(), name, writers[name])

    def write(self, records: Iterable[Record]) -> None:
        if self.path is None:
            self.writer(records, sys.stdout)
            return
        with tempfile.TemporaryDirectory(".partial", ".", self.path.parent) as folder:
            finished = Path(folder, self.path.name)
            with finished.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
                self.writer(records, stream)
            if self.path.exists():
                shutil.copymode(self.path, finished)
            finished.replace(self.path)


def refuse_to_overwrite(path: Path, inputs: Sequence[str]) -> None:
    for name in inputs if path.exists() else ():
        if os.path.samestat(path.stat(), os.fstat(0) if name == STANDARD_INPUT else os.stat(name)):
            raise InputError(f"{path} is also an input, and would be overwritten. Choose another -o FILE.")
