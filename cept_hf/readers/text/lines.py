"""The lines of a text file, and the messages that they make up."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...core.conversation import Turn, checked_turn
from ..source import InputSource

_SENTENCE_END = re.compile(r"[.?!…。？！][\"'”’)\]]{0,3}$")


class Line(NamedTuple):
    number: int
    text: str
    after_gap: bool  # the line above is blank

    @property
    def place(self) -> str:
        return f"line {self.number}"


class Block(NamedTuple):
    """A line that starts a message, and the lines up to the next."""

    line: Line
    header: re.Match[str]
    body: list[Line]

    def text(self, separator: str = "\n") -> str:
        """What the header's group `text` holds, if it has one, and the body."""
        first = self.header.groupdict().get("text") or ""
        return separator.join([first, *(line.text for line in self.body)]).strip()

    def turn(self, text: str, **keys: str) -> Turn:
        return checked_turn({"speaker": self.header["name"], "text": text, **keys}, self.line.place)


def ends_a_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-4:]))


def numbered(text: str) -> Iterator[Line]:
    """The lines that are not blank, stripped."""
    above = 0
    for number, match in enumerate(re.finditer("^.*", text, re.MULTILINE), 1):
        if stripped := match[0].strip():
            yield Line(number, stripped, number > above + 1)
            above = number


def leave_out(source: InputSource, lines: Iterable[Line], reason: str) -> None:
    for line in lines:
        source.leave_out(line.place, reason, line.text)


def without_notices(source: InputSource, lines: Iterable[Line], notice: re.Pattern[str]) -> Iterator[Line]:
    for line in lines:
        if notice.fullmatch(line.text):
            leave_out(source, [line], "notice")
        else:
            yield line


def blocks(
    source: InputSource, lines: Iterable[Line], header: Callable[[str], re.Match[str] | None]
) -> Iterator[Block]:
    """Cut `lines` at each header. What stands above the first is a title."""
    block = None
    for line in lines:
        if match := header(line.text):
            if block:
                yield block
            block = Block(line, match, [])
        elif block:
            block.body.append(line)
        else:
            leave_out(source, [line], "title")
    if block:
        yield block
