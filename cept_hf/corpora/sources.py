"""Where the corpora's files come from: a folder of the user's, or a pinned download with a checked digest."""

import hashlib
import os
import urllib.parse
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from huggingface_hub import cached_assets_path

from ..core.conversation import InputError


@dataclass(frozen=True)
class Source:
    folder: str  # under the data directory
    repository: str
    commit: str
    path: str
    # Where no digest is on record, the commit still pins the file.
    digests: dict[str, str | None] = field(default_factory=dict)
    host: str = "https://raw.githubusercontent.com"

    def file(self, name: str, data_dir: str | Path | None) -> Path:
        if folder := data_directory(data_dir):
            if not (path := folder / self.folder / name).is_file():
                raise InputError(f"{path} is missing. Put it there from {self.url(name)}")
            return path
        path = cached_assets_path("cept_hf", self.folder, self.commit) / name
        if not path.exists():
            self._download(name, path)
        return path

    def url(self, name: str) -> str:
        path = urllib.parse.quote(PurePosixPath(self.path, name).as_posix())
        return f"{self.host}/{self.repository}/{self.commit}/{path}"

    def _download(self, name: str, path: Path) -> None:
        advice = "Or keep the corpora in a folder, and name it with --data-dir or CEPT_DATA_DIR."
        try:
            with urllib.request.urlopen(self.url(name), timeout=60) as response:
                content = response.read()
        except OSError as error:
            raise InputError(f"could not download {self.url(name)} ({error}). Try again. {advice}") from None
        if self.digests.get(name) not in (None, hashlib.sha256(content).hexdigest()):
            raise InputError(f"{self.url(name)} does not have the expected SHA-256 digest. Try again. {advice}")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.{os.getpid()}")
        partial.write_bytes(content)
        partial.replace(path)


def data_directory(data_dir: str | Path | None) -> Path | None:
    folder = data_dir or os.environ.get("CEPT_DATA_DIR")
    return Path(folder) if folder else None
