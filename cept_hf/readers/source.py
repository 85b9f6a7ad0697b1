"""One input, as bytes or as text, and the account of what a reader made of it."""

import copy
import io
import itertools
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple, Self, TextIO, TypeVar, cast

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
Json = Any  # a value from a user's file or program, whose shape is not known until it has been looked at


class NoConversation(InputError):
    """The file seems to be something else. In a folder, that is no fault."""


@dataclass(frozen=True)
class Rejected:
    """A record that cannot be used. The rest of its file still can."""

    message: str
    record: Json = None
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
    warnings: dict[str, None] = field(default_factory=dict)  # each once, in order
    is_part: bool = False  # the other files of its folder may continue its conversations


@dataclass
class InputSource:
    name: str  # in messages
    default_id: Json
    file: BinaryIO
    options: ReadOptions
    account: Account = field(default_factory=Account)
    in_memory: bool = False

    def __post_init__(self) -> None:
        self.head = self.file.read(_SAMPLE_BYTES)
        self.notes = self.account.notes

    def within(self, default_id: Json, options: ReadOptions) -> Self:
        """The same input and account, for reading one record of it."""
        source = copy.copy(self)
        source.default_id, source.options = default_id, options
        return source

    def content(self, limit: int = MAX_LOADED_BYTES) -> bytes:
        size = os.path.getsize(self.name) if os.path.isfile(self.name) else 0  # a pipe's is known only by reading it
        content = self.head + self.file.read(limit) if len(self.head) == _SAMPLE_BYTES and size <= limit else self.head
        if max(size, len(content)) > limit:
            raise InputError(f"it is over the limit of {limit:,} bytes. Split it, or use JSON Lines.")
        return content

    def archive(self, limit: int = MAX_LOADED_BYTES) -> BinaryIO:
        """The content of an Office file, which is a zip archive."""
        content = io.BytesIO(self.content(limit))
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > limit:
            raise InputError(f"it unpacks to over the limit of {limit:,} bytes. Split it.")
        return content

    def loaded(self, limit: int = MAX_LOADED_BYTES) -> TextIO:
        """All of the text, with every kind of line end as a line feed. Pass what is read from it to `decoded`."""
        content = self.content(limit)
        return io.TextIOWrapper(io.BytesIO(content), self.encoding_of(content), "surrogateescape")

    def transcript(self) -> str:
        """The text without the colour codes and no-break spaces that copying it around leaves behind."""
        text = decoded(self.loaded(MAX_TRANSCRIPT_BYTES).read())
        if text.count("\n") >= MAX_TRANSCRIPT_LINES:
            raise InputError(f"it is over the limit of {MAX_TRANSCRIPT_LINES:,} lines. Split it.")
        return _COLOUR_CODE.sub("", text).replace("\xa0", " ")

    def opening(self) -> str:
        """The start of the text, for telling formats apart."""
        return self.head.decode(self._detected(self.head), "replace").lstrip("\ufeff").replace("\r", "\n").lstrip()

    def streamed_lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines of a file of any size. Pass each to `decoded`."""
        stream = io.BufferedReader(_Replayed(self.head, self.file))
        text = io.TextIOWrapper(stream, self.encoding_of(self.head), "surrogateescape")
        for number in itertools.count(1):
            if not (line := text.readline(MAX_LINE_CHARACTERS)):
                return
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters. Split it.")
            yield number, line

    def encoding_of(self, content: bytes) -> str:
        encoding = self.notes["encoding"] = self._detected(content)
        if not (self.options.encoding or encoding.startswith("utf")):
            self.warn(f"it is not Unicode, and was read as {encoding}. If letters look wrong, pass --encoding.")
        return encoding

    def _detected(self, content: bytes) -> str:
        if self.options.encoding:
            return self.options.encoding
        import chardet

        # Plain ASCII says nothing of the encoding, so the sample starts shortly before it ends.
        first = re.search(rb"[^\x01-\x7f]", content)
        sample = content[max(first.start() - 1000, 0) :][:_SAMPLE_BYTES] if first else b""
        era = chardet.EncodingEra.MODERN_WEB
        return chardet.detect(sample, encoding_era=era, prefer_superset=True, compat_names=False)["encoding"] or "utf-8"

    def warn(self, message: str) -> None:
        self.account.warnings[message] = None

    def leave_out(self, place: str, reason: str, text: object = "") -> None:
        self.account.reasons[reason] += 1
        if len(self.account.left_out) < _MAX_LISTED:
            self.account.left_out.append(LeftOut(place, reason, str(text or "")[:200]))

    def conversation(self, turns: Iterable[Turn], conversation_id: Json = None) -> Conversation:
        """The record of `turns`, each of which has been checked."""
        if not (listed := within_limit(turns)):
            raise NoConversation(NO_TURNS)
        return {"id": self.default_id if conversation_id is None else conversation_id, "turns": listed}

    def reject(self, problem: object, record: Json = None) -> Rejected:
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
    yield from itertools.chain([first], items)


def with_details(conversation: Conversation, details: Mapping[str, Json]) -> Conversation:
    """The record with further keys, such as a title, which pass through to the output."""
    if "source" in details and "models" not in details:  # only in our own results is it a file's name
        details = {"input_source" if key == "source" else key: value for key, value in details.items()}
    return cast(Conversation, {**conversation, **{k: v for k, v in details.items() if k not in conversation}})


def with_source(item: Item, name: str) -> Item:
    """Ids start again in each file, so `source` says whose they are."""
    if isinstance(item, Rejected) or name in ("", item["id"]):
        return item
    return cast(Conversation, {"id": item["id"], "source": name} | item)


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
