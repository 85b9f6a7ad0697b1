"""One input, as bytes or as text, and the account of what a reader made of it."""

import io
import itertools
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple, TextIO, TypeVar, cast

from charset_normalizer import from_bytes

from ..core.conversation import MAX_TURNS, Conversation, InputError, Turn
from .options import ReadOptions

MAX_LOADED_BYTES = 1_000_000_000
MAX_TRANSCRIPT_BYTES = 100_000_000
MAX_TRANSCRIPT_LINES = 1_000_000
MAX_LINE_CHARACTERS = 100_000_000
TOO_MANY_TURNS = f"it is over the limit of {MAX_TURNS:,} turns. Split it."
NO_TURNS = "it holds no turns. A line such as `Ann: Hello` is a turn."

_SAMPLE_BYTES = 1 << 20
_MAX_LISTED = 1000
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")
_UNDECODED = re.compile("[\0\udc80-\udcff]")
_ENCODING_ADVICE = "Name its encoding with --encoding, or save it as UTF-8."

T = TypeVar("T")


class NoConversation(InputError):
    """The file seems to be something else. In a folder, that is no fault."""


@dataclass(frozen=True)
class Rejected:
    """A record that cannot be used. The rest of its file still can."""

    message: str
    record: Any = None
    no_conversation: bool = False


Item = Conversation | Rejected


class LeftOut(NamedTuple):
    """A line, row or message that is in no turn."""

    place: str
    reason: str
    text: str


@dataclass
class Account:
    """How a file was read, as `cept inspect` shows it."""

    notes: dict[str, str] = field(default_factory=dict)
    reasons: Counter[str] = field(default_factory=Counter)
    left_out: list[LeftOut] = field(default_factory=list)  # the first thousand


@dataclass
class InputSource:
    name: str  # in messages
    default_id: str
    file: BinaryIO
    options: ReadOptions
    account: Account = field(default_factory=Account)
    in_memory: bool = False

    def __post_init__(self) -> None:
        self.head = self.file.read(_SAMPLE_BYTES)
        self.notes = self.account.notes

    def content(self, limit: int = MAX_LOADED_BYTES) -> bytes:
        content = io.BytesIO()
        size = os.path.getsize(self.name) if len(self.head) == _SAMPLE_BYTES and os.path.isfile(self.name) else 0
        more = self.head
        while more and size <= limit:  # a pipe's size is known only by reading it
            content.write(more)
            more = self.file.read(_SAMPLE_BYTES)
            size = max(size, content.tell())
        if size > limit:
            raise InputError(f"it is over the limit of {limit:,} bytes. Split it, or use JSON Lines.")
        return content.getvalue()

    def archive(self, limit: int = MAX_LOADED_BYTES) -> BinaryIO:
        """The content of an Office file, which is a zip archive."""
        content = io.BytesIO(self.content(limit))
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > limit:
            raise InputError(f"it unpacks to over the limit of {limit:,} bytes. Split it.")
        return content

    def loaded(self, limit: int = MAX_LOADED_BYTES) -> TextIO:
        """All of the text, with every kind of line end as a line feed. Pass what is read from it to `decoded`."""
        content = self.content(limit)
        # Plain ASCII says nothing of the encoding.
        starts = range(0, len(content), _SAMPLE_BYTES)
        start = next((at for at in starts if not content[at : at + _SAMPLE_BYTES].isascii()), 0)
        encoding = self._encoding(content[start : start + 2 * _SAMPLE_BYTES])
        return io.TextIOWrapper(io.BytesIO(content), encoding, "surrogateescape")

    def transcript(self) -> str:
        """The text without the colour codes and no-break spaces that copying it around leaves behind."""
        text = decoded(self.loaded(MAX_TRANSCRIPT_BYTES).read())
        if text.count("\n") >= MAX_TRANSCRIPT_LINES:
            raise InputError(f"it is over the limit of {MAX_TRANSCRIPT_LINES:,} lines. Split it.")
        return _COLOUR_CODE.sub("", text).replace("\xa0", " ")

    def opening(self) -> str:
        """The start of the text, for telling formats apart."""
        return self.head.decode(self._encoding(self.head), "replace").lstrip("\ufeff").replace("\r", "\n").lstrip()

    def streamed_lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines of a file of any size. Pass each to `decoded`."""
        stream = io.BufferedReader(_Replayed(self.head, self.file))
        text = io.TextIOWrapper(stream, self._encoding(self.head), "surrogateescape")
        for number in itertools.count(1):
            if not (line := text.readline(MAX_LINE_CHARACTERS)):
                return
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters. Split it.")
            yield number, line

    def _encoding(self, sample: bytes) -> str:
        if self.options.encoding:
            return self.options.encoding
        if len(sample) >= _SAMPLE_BYTES and (end := max(sample.rfind(b" "), sample.rfind(b'"'))) > 0:
            # The sample must not end inside a character: it ends at a space or a quote, on a UTF-16 boundary.
            sample = sample[: end + end % 2]
        known = ["utf_8", "utf_16", "cp1252"]
        matches = from_bytes(sample, cp_isolation=known, threshold=10, preemptive_behaviour=False)
        # Not .best(), which takes a short UTF-8 text with a euro sign for Windows-1252.
        match = min(matches, key=lambda match: known.index(match.encoding), default=None)
        if match is None:
            raise InputError(f"it is not text in UTF-8, UTF-16 or Windows-1252. {_ENCODING_ADVICE}")
        self.notes["encoding"] = match.encoding
        return match.encoding

    def leave_out(self, place: str, reason: str, text: object = "") -> None:
        self.account.reasons[reason] += 1
        if len(self.account.left_out) < _MAX_LISTED:
            self.account.left_out.append(LeftOut(place, reason, str(text or "")[:200]))

    def conversation(self, turns: Iterable[Turn], conversation_id: Any = None) -> Conversation:
        """The record of `turns`, each of which has been checked."""
        if not (listed := within_limit(turns)):
            raise NoConversation(NO_TURNS)
        return {"id": self.default_id if conversation_id is None else conversation_id, "turns": listed}

    def reject(self, problem: object, record: Any = None) -> Rejected:
        return Rejected(f"{self.name}: {problem}", record, isinstance(problem, NoConversation))


def decoded(text: str, first_line: int = 1) -> str:
    """`text` without a byte order mark, if all of it was in the file's encoding."""
    if bad := _UNDECODED.search(text):
        line = first_line + text.count("\n", 0, bad.start())
        raise InputError(f"line {line} is no text in the file's encoding. {_ENCODING_ADVICE}")
    return text.lstrip("\ufeff")


def within_limit(turns: Iterable[T]) -> list[T]:
    """Stops at the first turn too many."""
    listed = list(itertools.islice(turns, MAX_TURNS + 1))
    if len(listed) > MAX_TURNS:
        raise InputError(TOO_MANY_TURNS)
    return listed


def at_least_one(items: Iterator[Item]) -> Iterator[Item]:
    if (first := next(items, None)) is None:
        raise NoConversation(NO_TURNS)
    yield first
    yield from items


def with_details(conversation: Conversation, details: dict[str, Any]) -> Conversation:
    """The record with further keys, such as a title, which pass through to the output."""
    if "source" in details and "models" not in details:  # only in our own results is it a file's name
        details = {"input_source" if key == "source" else key: value for key, value in details.items()}
    return cast(Conversation, {**conversation, **{k: v for k, v in details.items() if k not in conversation}})


def from_file(conversation: Conversation, name: str) -> Conversation:
    """Ids start again in each file, so `source` says whose they are."""
    return cast(Conversation, {"id": conversation["id"], "source": name} | conversation)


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
