"""One input file, as bytes or as text, and what a reader makes of it."""

import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from charset_normalizer import from_bytes

from ..conversation import Conversation, InputError, checked_turns
from .options import ReadOptions

MAX_LOADED_BYTES = 1_000_000_000
MAX_LINE_CHARACTERS = 100_000_000
ENCODING_ADVICE = "Name its encoding with --encoding, or save it as UTF-8."

_SAMPLE_BYTES = 1 << 20
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")


@dataclass(frozen=True)
class Rejected:
    """A record that cannot be used. The rest of its file still can."""

    message: str
    record: Any = None


Item = Conversation | Rejected


@dataclass
class Source:
    name: str  # in messages
    default_id: str
    file: BinaryIO
    options: ReadOptions
    notes: dict[str, str] = field(default_factory=dict)  # what `cept inspect` says of how it was read

    def __post_init__(self) -> None:
        self.head = self.file.read(_SAMPLE_BYTES)

    def content(self) -> bytes:
        content = self.head
        while len(content) <= MAX_LOADED_BYTES and (more := self.file.read(max(len(content), _SAMPLE_BYTES))):
            content += more
        if len(content) > MAX_LOADED_BYTES:
            raise InputError(f"it is over the limit of {MAX_LOADED_BYTES:,} bytes. Split it, or use JSON Lines.")
        return content

    def text(self) -> str:
        """All of the text, with every kind of line end as a line feed."""
        content = self.content()
        encoding = self._encoding(content)
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line} is not {encoding}. {ENCODING_ADVICE}") from None
        if "\0" in text:
            raise InputError(f"it holds NUL bytes, so it is no text in a known encoding. {ENCODING_ADVICE}")
        return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def transcript(self) -> str:
        """The text without the colour codes and no-break spaces that copying it around leaves behind."""
        return _COLOUR_CODE.sub("", self.text()).replace("\xa0", " ")

    def opening(self) -> str:
        """The start of the text, for telling formats apart."""
        return self.head.decode(self._head_encoding(), "replace").lstrip("\ufeff").replace("\r", "\n").lstrip()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines, as a stream. Bytes that don't decode are left as lone surrogates."""
        stream = io.BufferedReader(_Replayed(self.head, self.file))
        text = io.TextIOWrapper(stream, self._head_encoding(), "surrogateescape")
        for number in itertools.count(1):
            if not (line := text.readline(MAX_LINE_CHARACTERS)):
                return
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters. Split it.")
            yield number, line.lstrip("\ufeff")

    def _head_encoding(self) -> str:
        if len(self.head) < _SAMPLE_BYTES:
            return self._encoding(self.head)
        # The sample must not end inside a character: it ends at a space or a quote, on a UTF-16 boundary.
        end = max(self.head.rfind(b" "), self.head.rfind(b'"'))
        return self._encoding(self.head[: end + end % 2])

    def _encoding(self, sample: bytes) -> str:
        if self.options.encoding:
            return self.options.encoding
        known = ["utf_8", "utf_16", "cp1252"]
        matches = from_bytes(sample, cp_isolation=known, threshold=10, preemptive_behaviour=False)
        # Not .best(), which takes a short UTF-8 text with a euro sign for Windows-1252.
        match = min(matches, key=lambda match: known.index(match.encoding), default=None)
        if match is None:
            raise InputError(f"it is not text in UTF-8, UTF-16 or Windows-1252. {ENCODING_ADVICE}")
        self.notes["encoding"] = match.encoding
        return match.encoding

    def conversation(self, turns: Any, conversation_id: Any = None, **extras: Any) -> Conversation:
        if not (checked := checked_turns(turns)):
            raise InputError("it holds no turns. A line such as `Ann: Hello` is a turn.")
        record: Any = {"id": self.default_id if conversation_id is None else conversation_id, "turns": checked}
        return {**record, **extras}  # type: ignore[typeddict-item]

    def reject(self, problem: object, record: Any = None) -> Rejected:
        return Rejected(f"{self.name}: {problem}", record)


class _Replayed(io.RawIOBase):
    """The head that was already read, then the rest: standard input cannot be rewound."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self.head, self.rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head.read(len(buffer)) or self.rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
