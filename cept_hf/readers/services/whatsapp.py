"""WhatsApp's exported chats, from Android and iOS."""

import re
from collections.abc import Iterable, Iterator

from ...core.conversation import MAX_TURN_CHARACTERS, Turn, checked_turn
from ..placeholders import without_placeholders
from ..source import InputSource
from ..text.lines import Line, blocks, leave_out, numbered
from ..text.speakers import label_of, looks_like_a_name

NAME = "WhatsApp"

_WORD = r"[^\W\d]{1,12}\.?"  # à, um, Uhr, 下午, in the phone's language
_STAMP = (
    rf"\d{{1,4}}[./-] ?\d\d?[./-] ?\d{{1,4}}\.?[,،]?\s(?:{_WORD}\s?){{0,2}}\d\d?[:.]\d\d(?:[:.]\d\d)?"
    rf"(?:\s?{_WORD}){{0,3}}"
)
_MESSAGE = re.compile(
    rf"[\u200e\u200f]{{0,4}}(?P<bracket>\[)?(?P<time>{_STAMP})(?P<mark>(?(bracket)\]|(?:\s[-–]|(?<=[\dMm.]):)))\s"
    r"(?:(?P<name>[^:\"“]{1,80}?)(?::\s|(?<!\d):(?!//)|:$))?(?P<text>.*)"
)
_NOTICE = re.compile(r" (?:changed|created) (?:the |this )?(?:subject|group)")
_NO_MESSAGE = re.compile(r"<[^\W\d][^<>]{0,30} [^<>]{1,30}>|null")  # a placeholder in any language


def has_signature(text: str) -> bool:
    """Whether messages start before any `Name:` line does. A plain transcript may quote a few dated lines too."""
    undated = 0
    for line in numbered(text[:5000]):
        if (match := _MESSAGE.fullmatch(line.text)) and match["name"]:
            return undated < 2
        label = None if match else label_of(line.text, None)
        undated += bool(label and looks_like_a_name(label.name))
    return False


def read_lines(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    shapes = set[str]()

    def header(text: str) -> re.Match[str] | None:
        """A phone writes all its dates alike, so one of another shape, with no sender, was typed in a message."""
        if not (match := _MESSAGE.fullmatch(text)):
            return None
        shape = re.sub(r"[\w\s]", "", re.sub(_WORD, "", match["time"])) + match["mark"]
        if shapes and shape not in shapes and not looks_like_a_name(match["name"] or ""):
            return None
        shapes.add(shape)
        return match

    for block in blocks(source, lines, header):
        name, text = block.header["name"], block.text()
        if len(text) <= MAX_TURN_CHARACTERS:
            text = without_placeholders(text)
        # On iOS a notice has a sender, and a direction mark before its text.
        if not name or _NOTICE.search(name) or text.startswith("\u200e"):
            leave_out(source, [block.line, *block.body], "notice")
        elif not text or _NO_MESSAGE.fullmatch(text):
            leave_out(source, [block.line, *block.body], "placeholder")
        else:
            speaker = name.strip("~\u200e\u200f\u202a\u202c\u202f ")
            yield checked_turn({"speaker": speaker, "text": text, "time": block.header["time"]}, block.line.place)
