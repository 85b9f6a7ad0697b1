"""Settings that a recipe and flags spell differently."""

from collections.abc import Mapping, Sequence
from typing import Any

from .conversation import InputError


def name_value_pairs(pairs: Mapping[str, Any] | Sequence[str] | None, usage: str) -> dict[str, Any]:
    """A mapping as a recipe gives it, or as flags do: `NAME=VALUE ...`"""
    if pairs is None or isinstance(pairs, Mapping):
        return dict(pairs or {})
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"{malformed[0]!r} has no '='. Write {usage}")
    return dict(pair.split("=", 1) for pair in pairs)
