"""Chats that are saved as text: Discord, Zoom, WhatsApp and Salesforce."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from ...core.conversation import MAX_TURN_CHARACTERS, InputError, Turn, checked_turn
from ..placeholders import without_placeholders
from ..source import InputSource
from ..text.lines import Line, blocks, leave_out, numbered, without_notices
from ..text.speakers import label_of, looks_like_a_name
from .registry import AGENT, service

_DISCORD_BANNER = re.compile(r"^={20,}\s*\n\s*Guild: .*\n\s*Channel: ", re.MULTILINE)
_DISCORD_FRAME = re.compile(r"={62}|Exported [\d,. \u202f]+ message\(s\)")
_DISCORD_HEADER = re.compile(
    r"\[(?P<time>\d{1,4}[./-][^\]]{4,20}\d[:.]\d\d[^\]]{0,12})\] (?P<name>[^:]{1,80}?)(?: \(pinned\))?"
)
_DISCORD_EXTRAS = re.compile(r"\{(?:Attachments|Reactions|Embed|Stickers|Components|Forwarded Message)\}")
_DISCORD_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|(?:Added|Removed) a recipient"
    r"|Started a call that lasted [\d,]+ minutes|Added .{1,80} to the group|Removed .{1,80} from the group"
    r"|Changed the channel (?:icon|name))\.|Changed the channel name: .*"
)
_ZOOM_TIME = r"(?P<time>(?:\d{4}-\d\d-\d\d )?\d\d?:\d\d:\d\d(?: [AP]M)?)"
_ZOOM_NAME = r"(?:[^:(]|\([^()]{0,60}\)){1,100}"  # a colon may stand in brackets
_ZOOM_HEADERS = [
    re.compile(rf"{_ZOOM_TIME}\s{{1,9}}{sender}:\s*(?P<text>.*)")
    for sender in (
        rf"From {{1,4}}(?P<name>{_ZOOM_NAME}) [Tt]o (?:.{{1,120}}?\((?i:direct message|privately)\) ?|{_ZOOM_NAME})",
        rf"From {{1,4}}(?P<name>{_ZOOM_NAME})",
        r"(?<=\t)(?P<name>[^:\t]{1,100})(?=:\t)",
    )
]
_QUOTATION = re.compile(r"Replying to [\"“].{0,200}?(?:[\"”]:?$|(?:\.\.\.|…)[\"”]:?)", re.MULTILINE | re.DOTALL)
_REACTION = re.compile(
    r"Reacted to [\"“].{0,200}[\"”] with .{1,40}|Removed an? .{1,40} (?:reaction )?from [\"“].{0,200}[\"”]", re.DOTALL
)
_WORD = r"[^\W\d]{1,12}\.?"  # à, um, Uhr, 下午, in the phone's language
_STAMP = (
    rf"\d{{1,4}}[./-] ?\d\d?[./-] ?\d{{1,4}}\.?[,،]?\s(?:{_WORD}\s?){{0,2}}\d\d?[:.]\d\d(?:[:.]\d\d)?"
    rf"(?:\s?{_WORD}){{0,3}}"
)
_WHATSAPP_HEADER = re.compile(
    rf"[\u200e\u200f]{{0,4}}(?P<bracket>\[)?(?P<time>{_STAMP})(?P<mark>(?(bracket)\]|(?:\s[-–]|(?<=[\dMm.]):)))\s"
    r"(?:(?P<name>[^:\"“]{1,80}?)(?::\s|(?<!\d):(?!//)|:$))?(?P<text>.*)"
)
_WHATSAPP_NOTICE = re.compile(r" (?:changed|created) (?:the |this )?(?:subject|group)")
_NO_MESSAGE = re.compile(r"<[^\W\d][^<>]{0,30} [^<>]{1,30}>|null")  # a placeholder in any language
_SALESFORCE_HEADER = re.compile(r"(?m)^\( ?(?P<start>(?:\d+[hms] ?){1,3})\) (?P<name>[^:\n]{1,80}):(?P<text>.*)")
_SALESFORCE_NOTICE = re.compile(
    r"Chat (?:Started|Origin|Ended): .*|(?:Agent|Chat Transferred From .{1,80} To) ([^:?!]{1,60})"
)


@service("text", "Discord", lambda text: _DISCORD_BANNER.search(text[:2000]))
def discord(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    for block in blocks(source, without_notices(source, lines, _DISCORD_FRAME), _DISCORD_HEADER.fullmatch):
        said = list(takewhile(lambda line: not _DISCORD_EXTRAS.fullmatch(line.text), block.body))
        text = block._replace(body=said).text()
        if text and not _DISCORD_NOTICE.fullmatch(text):
            yield block.turn(text, time=block.header["time"])
        else:
            leave_out(source, [block.line, *said], "notice" if text else "no text")
        leave_out(source, block.body[len(said) :], "attachment or reaction")


def _is_zoom(text: str) -> bool:
    headers = [line.text for line in numbered(text[:2000]) if re.match(_ZOOM_TIME, line.text)]
    return bool(headers) and all(map(_zoom_header, headers[:2]))


@service("text", "Zoom chat", _is_zoom)
def zoom(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    for block in blocks(source, lines, _zoom_header):
        text = block.text()
        if quotation := _QUOTATION.match(text):
            source.leave_out(block.line.place, "quotation", quotation[0])
            text = text[quotation.end() :].strip()
        if not text or _REACTION.fullmatch(text):
            leave_out(source, [block.line, *block.body], "reaction" if text else "no text")
        else:
            yield block.turn(text, start=block.header["time"])


def _zoom_header(text: str) -> re.Match[str] | None:
    return next(filter(None, (header.fullmatch(text) for header in _ZOOM_HEADERS)), None)


def _is_whatsapp(text: str) -> bool:
    """Whether messages start before any `Name:` line does. A plain transcript may quote a few dated lines too."""
    undated = 0
    for line in numbered(text[:5000]):
        if (match := _WHATSAPP_HEADER.fullmatch(line.text)) and match["name"]:
            return undated < 2
        label = None if match else label_of(line.text, None)
        undated += bool(label and looks_like_a_name(label.name))
    return False


@service("text", "WhatsApp", _is_whatsapp)
def whatsapp(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    shapes = set[str]()

    def header(text: str) -> re.Match[str] | None:
        """A phone writes all its dates alike, so one of another shape, with no sender, was typed in a message."""
        if not (match := _WHATSAPP_HEADER.fullmatch(text)):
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
        if not name or _WHATSAPP_NOTICE.search(name) or text.startswith("\u200e"):
            leave_out(source, [block.line, *block.body], "notice")
        elif not text or _NO_MESSAGE.fullmatch(text):
            leave_out(source, [block.line, *block.body], "placeholder")
        else:
            speaker = name.strip("~\u200e\u200f\u202a\u202c\u202f ")
            yield checked_turn({"speaker": speaker, "text": text, "time": block.header["time"]}, block.line.place)


@service("text", "Salesforce chat", lambda text: _SALESFORCE_HEADER.search(text[:3000]))
def salesforce(source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]:
    lines = list(lines)
    starts = [line for line in lines if line.text.startswith("Chat Started:")]
    if len(starts) > 1 + sum(line.text.startswith("Chat Transferred") for line in lines):  # a transfer starts anew
        raise InputError(f"{starts[1].place}: another chat starts here. Give each its own file, or its own row.")
    agents = {notice[1] for line in lines if (notice := _SALESFORCE_NOTICE.fullmatch(line.text))}
    for block in blocks(source, without_notices(source, lines, _SALESFORCE_NOTICE), _SALESFORCE_HEADER.fullmatch):
        role = {"role": AGENT} if block.header["name"] in agents else {}
        yield block.turn(block.text(" "), start=block.header["start"].strip(), **role)
