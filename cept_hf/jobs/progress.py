"""The finished chunks of a job, on disk, and cheap signs that its files or models have changed since."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from transformers.utils import CONFIG_NAME, cached_file

from ..core.conversation import InputError
from ..core.records import Fields, Record
from .locks import changes_since, write_description


@dataclass(frozen=True)
class Progress:
    folder: Path

    def start(self, description: Fields, resume: bool) -> None:
        """`description` is all that the results depend on: chunks of another job must not be mixed in."""
        path = self.folder / "job.json"
        if any(self.folder.glob("*.chunk")):
            if not resume:
                raise InputError(
                    f"{self.folder} holds an unfinished job. Continue it with --resume, or delete it to start again."
                )
            if changes := changes_since(path, description):
                raise InputError(
                    f"these have changed since the job in {self.folder} was started: {changes}. Run it as it was, or "
                    "delete that folder to start again."
                )
            return
        if self.folder.exists() and any(self.folder.iterdir()) and not path.exists():
            raise InputError(
                f"{self.folder} is in the way of the job's own folder. Move it, or choose another -o FILE."
            )
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_description(path, description)

    def has(self, number: int) -> bool:
        return self._path(number).exists()

    def save(self, number: int, records: Sequence[Record], rejects: Sequence[Fields]) -> None:
        unfinished = self._path(number).with_suffix(".unfinished")
        unfinished.write_text(json.dumps({"records": records, "rejects": rejects}, default=str))
        unfinished.replace(self._path(number))

    def saved(self, kind: Literal["records", "rejects"]) -> Iterable[Record]:
        """The `records` or the `rejects`, in input order, read anew at each pass."""
        return _Saved(sorted(self.folder.glob("*.chunk")), kind)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def discard_if_empty(self) -> None:
        if not any(self.folder.glob("*.chunk")):
            self.discard()

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:09}.chunk"


@dataclass(frozen=True)
class _Saved:
    paths: Sequence[Path]
    kind: str

    def __iter__(self) -> Iterator[Record]:
        for path in self.paths:
            yield from json.loads(path.read_bytes())[self.kind]


_MODEL_FILES = ("*config.json", "*.safetensors", "tokenizer*", "*.jinja", "adapter/*")


def file_fingerprint(path: str | Path) -> dict[str, int]:
    stat = os.stat(path)
    return {"size": stat.st_size, "modified": stat.st_mtime_ns}


def model_fingerprint(name: str | Path) -> dict[str, object]:
    """Of a folder, its files and those of a base model in another folder; of a Hub id, its commit."""
    folder = Path(name)
    try:
        if not folder.is_dir():
            return {"commit": Path(str(cached_file(name, CONFIG_NAME))).parent.name} if "/" in str(name) else {}
        base = json.loads((folder / CONFIG_NAME).read_bytes()).get("base_model_name")
    except (OSError, ValueError):  # loading the model will say what is wrong with it
        return {}
    files = [path for pattern in _MODEL_FILES for path in folder.glob(pattern)]
    fingerprint: dict[str, object] = {str(path.relative_to(folder)): file_fingerprint(path) for path in files}
    return fingerprint | ({"base": model_fingerprint(base)} if base and os.path.isdir(base) else {})
