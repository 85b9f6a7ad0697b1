"""Telling a writer's own words from HTML, quoted mail and signatures."""

import functools
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from ...core.conversation import Turn, checked_turn
from ..source import InputSource
from .lines import ends_a_sentence

_HTML = re.compile(r"\A\s*<(?:!doctype|html|body|div|p|span|table|h\d|[ou]l|b|font)\b[^<>]*>|<br ?/?>|</p>", re.I)
_QUOTE_MARKS = re.compile(r"(?:>(?![:.;_=\d]) ?)*")  # not those of a smiley
_FIELD = re.compile(r"\*?[^\W\d][\w -]{0,15}[:：]")
_DATED = re.compile(r"\d:\d\d|\b20\d\d\b|\d[./]\d\d?[./]\d")
_RULE = re.compile(r"[-_]{5,}[\w ]{0,30}[-_]*|Begin forwarded message:|##- .* -##")
_SMALL_PRINT = re.compile(r"(?i)confidential|intended (?:only |solely )?(?:for|recipient)|\b(?:Inc|Ltd|Co|Corp)\.$")
_MORE_CLOSINGS = "(?:warm|many|with) (?:regards|thanks)|cheers|(?:yours )?(?:sincerely|faithfully)|best wishes"
_ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w.-]{1,200}\w")
# What stands before the name: `From:`, or a date and in some languages a verb.
_BEFORE_NAME = re.compile(
    r"\*?\w{1,8} ?[:：]\*?|.*\d(?:\s?[AaPp]\.?[Mm]\.?)?(?: (?:[A-Z]{1,3}T|UTC))?[,) ]+(?:schrieb|schreef|skrev)?"
)
_AFTER_NAME = re.compile(r"[<\[(].*|\b(?:wrote|a écrit|escribió|escreveu|ha scritto|napisał|napsal)\b.*")
_MAX_HEADER_CHARACTERS = 300  # the library's patterns take quadratic time
_MAX_SIGNATURE_LINES = 15


class Mail(NamedTuple):
    header: list[str]  # `On Monday Ann wrote:`, or the lines from `From:` to `Subject:`
    lines: list[str]


def without_html(text: str) -> str:
    if "```" in text or not _HTML.search(text):
        return text
    import inscriptis

    # Lines that only a line feed parts would be run together.
    markup = text if "</" in text else text.replace("\n", "<br>")
    return "\n".join(filter(None, map(str.strip, inscriptis.get_text(markup).splitlines())))


def mails_in(text: str) -> list[Mail]:
    """The writer's own lines, and then each mail that they quote. Blank lines are dropped."""
    stripped = [line.strip() for line in text.splitlines()]
    marked = [(line, _QUOTE_MARKS.sub("", line, 1).strip()) for line in stripped]
    lines = [bare for _, bare in marked if bare]
    depths = [line.removesuffix(bare).count(">") for line, bare in marked if bare]
    mails = [Mail([], [])]
    by_depth, index = {0: mails[0]}, 0
    while index < len(lines):
        if length := _header_length(lines[index : index + 8]):
            mails.append(Mail(lines[index : index + length], []))
            by_depth[depths[min(index + length, len(lines) - 1)]] = mails[-1]
        else:
            if depths[index] not in by_depth:
                mails.append(by_depth.setdefault(depths[index], Mail([], [])))
            by_depth[depths[index]].lines.append(lines[index])
        index += length or 1
    return mails


def _header_length(lines: Sequence[str]) -> int:
    """How many of `lines` say who wrote the mail below them."""
    fields = [line[:_MAX_HEADER_CHARACTERS] for line in takewhile(_FIELD.match, lines)]
    block = "\n".join(fields)
    is_complete = len(fields) > 3 or (len(fields) > 2 and "@" in block)
    if is_complete and _DATED.search(block) and _patterns()["header"].match(block):
        return len(fields)
    if _is_attribution(lines[0]):
        return 1
    is_wrapped = len(lines) > 1 and _DATED.search(lines[0]) and not _is_attribution(lines[1])
    return 2 if is_wrapped and _is_attribution(f"{lines[0]} {lines[1]}") else 0


def _is_attribution(line: str) -> bool:
    if len(line) > _MAX_HEADER_CHARACTERS or not line.endswith((":", "：")) or not _DATED.search(line):
        return False
    return bool(re.search(r"< ?\S+@\S+>", line) or _patterns()["header"].fullmatch(line))


def said_in(source: InputSource, lines: Sequence[str], place: str) -> list[str]:
    """A mail's lines without its signature. A sentence below the closing, such as a postscript, is said."""
    speech, closed = [], False
    for index, line in enumerate(lines):
        near_the_end = index > 0 and len(lines) - index <= _MAX_SIGNATURE_LINES and len(line) < 100
        is_closing = near_the_end and _patterns()["closing"].fullmatch(line.rstrip(",.!"))
        if is_closing and index + 1 < len(lines) and len(lines[index + 1].split()) <= 4:  # a name follows
            closed = True
        is_said = (ends_a_sentence(line) or len(line.split()) > 10) and not (is_closing or _SMALL_PRINT.search(line))
        is_device = near_the_end and _patterns()["device"].fullmatch(line)
        if (closed and not is_said) or is_device or _RULE.fullmatch(line):
            source.leave_out(place, "signature", line)
        else:
            speech.append(line)
    return speech


def thread_in(source: InputSource, text: str, place: str, sender: str | None, names: dict[str, str]) -> list[Turn]:
    """A mail and those that it quotes, oldest first. `names` are by address, for a header that gives only that."""
    turns = []
    for depth, (header, lines) in enumerate(mails_in(text)):
        if depth and not header:
            source.leave_out(place, "quotation", " ".join(lines))
        elif speech := said_in(source, lines, place):
            turn = {"speaker": _writer(header, names) if depth else sender, "text": "\n".join(speech)}
            times = [line.partition(":")[2].strip() for line in header if line.startswith(("Sent:", "Date:"))]
            turns.append(checked_turn(turn | {"time": times[0]} if times else turn, place))
    return turns[::-1]


def _writer(header: list[str], names: dict[str, str]) -> str:
    line = header[0] if len(header) > 2 else " ".join(header)
    name, address = _BEFORE_NAME.sub("", _AFTER_NAME.sub("", line), 1).strip(" *\"':,"), _ADDRESS.search(line)
    return names.get(address[0].lower(), address[0]) if address and (not name or "@" in name) else name


@functools.cache
def _patterns() -> dict[str, re.Pattern[str]]:
    """Only the library's patterns are used: its parser would cut a mail off at `Thanks, but that is outrageous`."""
    from mailparser_reply import EmailMessage
    from mailparser_reply.constants import MAIL_LANGUAGES

    closings = [closing.rstrip(",") for words in MAIL_LANGUAGES.values() for closing in words.get("signatures", [])]
    devices = "|".join(filter(None, (words.get("sent_from") for words in MAIL_LANGUAGES.values())))
    return {
        "header": EmailMessage("", list(MAIL_LANGUAGES)).HEADER_REGEX,
        "closing": re.compile("|".join(["--", _MORE_CLOSINGS, *closings]), re.IGNORECASE),
        "device": re.compile(rf"(?:{devices})(?: \S+){{0,4}}"),
    }
