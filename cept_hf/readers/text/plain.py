"""`Name: text` transcripts, with or without times. Each line is in a turn, or is left out for a reason."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from ...core.conversation import MAX_TURNS, Conversation, InputError, Turn, checked_turn
from ..columns import KINDS_OF_CONVERSATION
from ..placeholders import is_placeholder
from ..source import TOO_MANY_TURNS, InputSource, NoConversation
from .lines import Line, ends_a_sentence, leave_out, numbered
from .speakers import ROLE_WORDS, Label, is_data, label_of, looks_like_a_name, nearly_all_differ, speakers_among

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,6})?(?:\s?[AaPp][Mm])?"
_OFFSET = rf"(?:{_CLOCK}|\d{{1,6}}\.\d{{1,3}}s?)"
_ELAPSED = r" ?(?:\d+[hms] ?){1,3}"
_TO = r"\s{0,2}(?:--?>|-|–)\s{0,2}"
_DATE = r"(?:\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|(?:\w{3,9} \d\d?|\d\d? \w{3,9}),? \d{4})"
_SPAN = rf"(?P<start>{_OFFSET}|{_ELAPSED})(?:{_TO}(?P<end>{_OFFSET}))?"
_IN_BRACKETS = rf"[\[(](?:{_SPAN}|(?P<time>[^\])]{{1,30}}:\d\d[^\])]{{0,12}}))[\])]"
_TIME_FIRST = [
    re.compile(rf"{stamp}(?:\s?[-–|:,](?:\s|$))?\s*(?P<rest>.*)")
    for stamp in (
        _IN_BRACKETS,
        rf"(?P<time>{_DATE},?[ T]{{1,2}}{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?)(?=[:,]?\s|$)",
        rf"(?P<start>{_CLOCK})(?:{_TO}(?P<end>{_CLOCK}))?(?=\s)",
    )
]
_NAME_AFTER = re.compile(rf"(?P<start>{_CLOCK})(?: \| |\t)(?P<name>[^:\t.?!]{{1,40}})(?:\t|$)(?P<rest>.*)")
_NAME_FIRST = [
    re.compile(rf"(?P<name>[^:]{{1,60}}?) ?{_IN_BRACKETS} ?:(?P<rest>.*)"),
    re.compile(rf"\[?(?P<name>[^:\s][^:]{{0,59}}?)(?:\]\s|\s{{2,20}}|\t)(?P<start>{_CLOCK})(?P<rest>)"),
]
_LIST_MARK = re.compile(r"(?:\d{1,6}[.)\t]|[-*•])\s+")
_RULE = re.compile(r"[-=_*~#]{3,}")
_NOTICE = re.compile(
    rf"([-=*])\1\1+ .* \1{{3,80}}|\d\d?:\d\d(?::\d\d)?|\w+day, {_DATE}|{_DATE} ?\(\w{{1,3}}\)|\(Read by .{{1,80}}\)"
)
_FOOTER = re.compile(
    r"(?i)\W*(?:thanks? (?:you )?for (?:chatting|contacting|using)|end of (?:the )?(?:chat|call|transcript)|powered by"
    r"|(?:chat|call|session|conversation) (?:has |was )?(?:ended|closed)|(?:transcribed|generated|exported) (?:by|on))"
)
_NEXT_CONVERSATION = re.compile(
    rf"(\W{{0,40}}(?i:{'|'.join(KINDS_OF_CONVERSATION)})\b\W{{0,3}}(?i:id|no|number)?\W{{0,3}})"
    r"(?:(?:[A-Z-]{0,6}\d.{0,80}|[A-Z]\W*)(?<![.?!])|[A-Z-]{0,6}\d+ ?[:–-] .{1,80})"
)
_HEADINGS = {"attendees", "date", "duration", "exported", "participants", "subject", "title", "topic", "transcript"}
_MAY_START = "another conversation may start here. Head each with `Conversation 1` and so on, or pass --id-column none."
_MAX_TITLE_LINES = 10


class _Entry(NamedTuple):
    line: Line
    times: dict[str, str]
    rest: str  # the text without its times
    label: Label | None
    in_a_list: bool  # it starts with a number or a bullet


def read(source: InputSource, lines: Iterable[Line]) -> Iterator[Conversation]:
    candidates = _entries(lines, source.options.speaker_names)
    entries = _with_speakers(candidates, source.options.speaker_names)
    starts = [index for index, entry in enumerate(entries) if entry.label]
    if not starts or (len(starts) == 1 and starts[0] > 0 and not source.options.speaker_names):
        spoken = _without_notices(source, entries)
        frequent = (line for line, count in Counter(e.rest for e in spoken).items() if count > max(1, len(spoken) / 8))
        alone = [line for line in frequent if looks_like_a_name(line) and not ends_a_sentence(line)]
        if len(alone) > 1 and not source.options.speaker_names:
            raise InputError(f"{alone} may be speakers. List all with --speaker-names, or pass --speaker-names none.")
        yield source.conversation(checked_turn({"text": e.rest, **e.times}, e.line.place) for e in spoken)
        return
    names = [entry.label.name for entry in entries if entry.label]
    if nearly_all_differ(names) and not source.options.speaker_names:
        raise NoConversation(
            f"nearly every turn has a new speaker ({names[0]!r}, {names[1]!r}, ...), so these may be no names. List "
            "the speakers with --speaker-names, or pass --speaker-names none if it names nobody."
        )
    doubtful = (old.label for old, new in zip(candidates[starts[0] :], entries[starts[0] :]) if not new.label)
    if fields := list({label.name: None for label in doubtful if label and looks_like_a_name(label.name)})[:5]:
        source.warn(f"taken as text, not as speakers: {', '.join(fields)}. --speaker-names can list them all.")
    parts = [entries] if source.options.is_none("id_column") else _conversations(entries)
    for number, part in enumerate(parts, 1):
        turns = _turns(source, _without_notices(source, part))
        yield source.conversation(turns, f"{source.default_id}:{number}" if len(parts) > 1 else None)


def is_chat(text: str, timed: bool = False) -> bool:
    """Whether a cell or comment holds a whole chat, and not a form's fields. `timed` asks for a time on each turn."""
    entries = _entries(islice(numbered(text[:5000]), 50), None) if text.count(":") > 1 else []
    labels = [entry.label for entry in entries if entry.label and (entry.times or not timed)]
    names = [label.name.casefold() for label in labels if looks_like_a_name(label.name) and not is_data(label.text)]
    take_turns = len(set(names)) < len(names) or set(names) <= ROLE_WORDS or any(label.keys for label in labels)
    return len(set(names)) > 1 and take_turns and 3 * len(names) >= len(entries)


def _entries(lines: Iterable[Line], names: Sequence[str] | None) -> list[_Entry]:
    entries, labelled = [], 0
    for line in lines:
        mark = _LIST_MARK.match(line.text)
        times, rest, said = _without_times(line.text[mark.end() if mark else 0 :])
        label = None if _NOTICE.fullmatch(rest) else label_of(said, names)
        if label:
            label = None if _NEXT_CONVERSATION.fullmatch(label.name) else label._replace(keys=times | label.keys)
        entries.append(_Entry(line, times, rest if times else line.text, label, bool(mark)))
        labelled += bool(label)
        if (labelled or len(entries)) > MAX_TURNS:
            raise InputError(TOO_MANY_TURNS)
    return entries


def _without_times(line: str) -> tuple[dict[str, str], str, str]:
    """The line's times, the line without them, and that again in the form `Name: text`."""
    for pattern in [_NAME_AFTER, *_TIME_FIRST, *_NAME_FIRST]:
        if match := pattern.fullmatch(line):
            times = {key: value for key, value in match.groupdict().items() if value and key not in ("name", "rest")}
            if "name" in pattern.groupindex:
                return times, line, f"[{match['name']}]: {match['rest']}"
            return times, match["rest"], match["rest"]
    return {}, line, line


def _with_speakers(entries: Sequence[_Entry], listed: Sequence[str] | None) -> list[_Entry]:
    """The entries, with a label only where it starts a turn."""
    labels = [entry.label for entry in entries]
    counts = Counter(label.name.casefold() for label in labels if label)
    for index, label in enumerate(labels):  # `Date:` above the first turn is a heading, unless it speaks
        if label and not listed and len(counts) > 1:
            key = label.name.casefold()
            if key not in _HEADINGS or counts[key] > 1 or ends_a_sentence(label.text):
                break
            labels[index] = None
    named = ((entry, label) for entry, label in zip(entries, labels) if label and looks_like_a_name(label.name))
    first = next((entry for entry, label in named if not is_data(label.text)), None)
    if first and not first.in_a_list and not listed:  # then `1. Price: too high` is an item of somebody's list
        labels = [None if entry.in_a_list else label for entry, label in zip(entries, labels)]
    return [entry._replace(label=label) for entry, label in zip(entries, speakers_among(labels, listed))]


def _conversations(entries: Sequence[_Entry]) -> list[Sequence[_Entry]]:
    """Cut at headings such as `Conversation 2`. Two conversations read as one would have a flip where they meet."""
    cuts, turns, seen = [0], 0, set()
    openings = {"conversation"}  # and how the headings above the first turn begin
    for index, entry in enumerate(entries):
        turns += bool(entry.label)
        if entry.label or entry.rest in seen or not (heading := _NEXT_CONVERSATION.fullmatch(entry.rest)):
            continue
        seen.add(entry.rest)
        opening = heading[1].strip("#=-* ").casefold()
        if not turns:
            openings.add(opening)
        elif opening in openings and any(below.label for below in entries[index : index + _MAX_TITLE_LINES]):
            cuts.append(index)
            turns = 0
        elif entry.line.after_gap and turns > 1 and any(below.label for below in entries[index + 1 : index + 2]):
            raise InputError(f"{entry.line.place}: {_MAY_START}")
    parts = [entries[start:stop] for start, stop in pairwise([*cuts, len(entries)])]
    for part in parts:
        rules = [index for index, entry in enumerate(part) if _RULE.fullmatch(entry.line.text)]
        stretches = (part[start:stop] for start, stop in pairwise([0, *rules, len(part)]))
        if len(talks := [stretch for stretch in stretches if sum(bool(entry.label) for entry in stretch) > 1]) > 1:
            raise InputError(f"{talks[1][0].line.place}: {_MAY_START}")
    return parts


def _without_notices(source: InputSource, entries: Iterable[_Entry]) -> list[_Entry]:
    kept = []
    for entry in entries:
        if not entry.rest or _NOTICE.fullmatch(entry.rest) or _RULE.fullmatch(entry.rest):
            leave_out(source, [entry.line], "notice")
        else:
            kept.append(entry)
    return kept


def _turns(source: InputSource, entries: Sequence[_Entry]) -> Iterator[Turn]:
    starts = [(index, entry.label) for index, entry in enumerate(entries) if entry.label]
    yield from _opening(source, [entry.line for entry in entries[: starts[0][0]]])
    # A paragraph below the last turn is speech, unless it is what programs write there.
    below = enumerate(entries[starts[-1][0] + 1 :], starts[-1][0] + 1)
    end = next((index for index, entry in below if entry.line.after_gap and _FOOTER.match(entry.rest)), len(entries))
    for (start, label), stop in zip(starts, [*(index for index, _ in starts[1:]), end]):
        lines = [entry.line for entry in entries[start:stop]]
        text = " ".join([label.text, *(line.text for line in lines[1:])]).strip()
        if is_placeholder(text):
            leave_out(source, lines, "placeholder")
        else:
            yield checked_turn({"speaker": label.name, "text": text, **label.keys}, lines[0].place)
    leave_out(source, (entry.line for entry in entries[end:]), "footer")


def _opening(source: InputSource, lines: Sequence[Line]) -> Iterator[Turn]:
    """Above the first name stands a title; but from the first whole sentence on, somebody speaks."""
    if len(lines) > _MAX_TITLE_LINES:
        raise NoConversation(
            f"the lines down to {lines[-1].place} have no speaker. Start each turn with `Name:`, remove them, or pass "
            "--speaker-names none to read each line as a turn."
        )
    said = (ends_a_sentence(line.text) and not _NEXT_CONVERSATION.fullmatch(line.text) for line in lines)
    first = next((index for index, is_said in enumerate(said) if is_said), len(lines))
    leave_out(source, lines[:first], "title")
    if spoken := lines[first:]:
        yield checked_turn({"text": " ".join(line.text for line in spoken)}, spoken[0].place)
