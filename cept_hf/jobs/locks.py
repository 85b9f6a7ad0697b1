"""Keeping two jobs apart: those that run at once, and one that would go on from another's unfinished work."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.conversation import InputError


@contextlib.contextmanager
def held_alone(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock, or refuse at once. The system releases it when the process ends, even if it is killed."""
    lock = FileLock(lock_file, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows deletes no open file; there filelock does it on release
            lock_file.unlink()
        lock.release()


def write_description(path: Path, description: Mapping[str, object]) -> None:
    """Store all that a job's results depend on, each thing under the name by which a message should call it."""
    path.write_text(json.dumps(description, indent=2, default=str) + "\n")


def changes_since(path: Path, description: Mapping[str, object]) -> str:
    """In words, where `description` differs from the stored one; empty if nowhere."""
    old, new = json.loads(path.read_bytes()), json.loads(json.dumps(description, default=str))
    if not isinstance(old, dict):
        return "the version of cept-hf"
    changed = [name for name in new | old if old.get(name) != new.get(name)]
    return "; ".join(_in_words(name, old.get(name), new.get(name)) for name in changed[:8])


def _in_words(name: str, old: object, new: object) -> str:
    is_fingerprint = isinstance(old, dict) or isinstance(new, dict)
    return name if is_fingerprint else f"{name} (was {old}, is {new})"
