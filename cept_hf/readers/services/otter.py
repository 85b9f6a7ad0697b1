"""Otter's text and Word exports, with names and times. Their turns are laid out as in Teams."""

import re
from collections.abc import Iterable, Iterator

from ...core.conversation import Turn
from ..source import InputSource
from ..text.lines import Line, without_notices
from .teams import named_above

NAME = "Otter"

_CREDIT = re.compile(r"Transcribed by https://otter\.ai/?")


def has_signature(text: str) -> bool:
    marked = _CREDIT.search(text[-500:]) or re.search("^SUMMARY KEYWORDS *$", text[:1000], re.MULTILINE)
    return bool(marked and re.search(r"^[^:\n]{1,80} \d\d?:\d\d(?::\d\d)? *$", text[:5000], re.MULTILINE))


def read_lines(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    yield from named_above(source, list(without_notices(source, lines, _CREDIT)))
