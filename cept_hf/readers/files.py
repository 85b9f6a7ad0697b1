"""Reading a command's files one after another, and saying what was left out."""

import contextlib
import itertools
import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.conversation import MAX_TURNS, Conversation
from .formats import STANDARD_INPUT, InputFile, read_source
from .mailboxes import threads
from .options import ReadOptions
from .source import TOO_MANY_TURNS, Account, InputSource, Item, NoConversation, Rejected, at_least_one, with_source

logger = logging.getLogger(__name__)

_RECORDS_TO_JUDGE_BY = 20
_MAX_NAMED = 20


class Reading(NamedTuple):
    """A file's conversations, with a `Rejected` in place of each bad one. The account fills as they are read."""

    file: InputFile
    account: Account
    items: Iterator[Item]


def readings(files: Sequence[InputFile], options: ReadOptions) -> Iterator[Reading]:
    """Skips the files of a folder that hold no conversation, unless there is nothing else to read."""
    skipped = {}
    for file in files:
        reading = _reading(file, options)
        first = list(itertools.islice(reading.items, _RECORDS_TO_JUDGE_BY if file.in_folder else 0))
        reasons = [_why_no_conversation(item, reading) for item in first]
        if reasons and all(reasons):
            skipped[file] = reasons[0]
        else:
            yield reading._replace(items=itertools.chain(first, reading.items))
    if len(skipped) == len(files):
        yield from (_reading(file, options) for file in files)
    else:
        for reason in itertools.islice(skipped.values(), _MAX_NAMED):
            logger.warning("skipping %s", reason)
        if len(skipped) > _MAX_NAMED:
            logger.warning("skipping %d more files that hold no conversation.", len(skipped) - _MAX_NAMED)


def read_files(files: Sequence[InputFile], options: ReadOptions) -> Iterator[tuple[InputFile, Item]]:
    """Each conversation or rejected record, with its file. Then says how much was left out."""
    reasons, names = Counter[str](), []
    for _, in_folder in itertools.groupby(readings(files, options), lambda reading: Path(reading.file.path).parent):
        parts = []
        for file, account, items in in_folder:
            for item in items:
                if account.is_part and not isinstance(item, Rejected):
                    parts.append((file, item))
                else:
                    yield file, with_source(item, file.short_name) if len(files) > 1 else item
            for warning in account.warnings:
                logger.warning("%s: %s", file.path, warning)
            if account.reasons:
                reasons += account.reasons
                names.append(file.path)
        yield from _joined(parts)
    if names:
        where = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"
        counts = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common(_MAX_NAMED))
        message = "%s: lines or messages left out as no turns: %s (%s). `cept inspect` lists them."
        logger.warning(message, where, f"{reasons.total():,}", counts)


def _joined(parts: Sequence[tuple[InputFile, Conversation]]) -> Iterator[tuple[InputFile, Item]]:
    """The conversations that a service has cut into the files of one folder. A chat is named for that folder."""
    chats: dict[str, Conversation] = {}
    for file, part in parts:
        if "link" not in part:
            folder = file.short_name.rpartition("/")[0] or Path(file.path).resolve().parent.name
            name = folder if part["id"] == file.short_name else str(part["id"])
            chats.setdefault(name, part | {"id": name, "turns": []})["turns"] += part["turns"]
    for chat in chats.values():
        chat["turns"].sort(key=lambda turn: turn["time"])
    for chat in [*chats.values(), *threads(part for _, part in parts if "link" in part)]:
        yield parts[0][0], Rejected(f"{chat['id']}: {TOO_MANY_TURNS}") if len(chat["turns"]) > MAX_TURNS else chat


def _reading(file: InputFile, options: ReadOptions) -> Reading:
    account = Account()
    return Reading(file, account, _items(file, options, account))


def _items(file: InputFile, options: ReadOptions, account: Account) -> Iterator[Item]:
    name = file.short_name if file.path == STANDARD_INPUT else file.path
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if file.path == STANDARD_INPUT else open(name, "rb") as stream:
            yield from at_least_one(read_source(InputSource(name, file.short_name, stream, options, account)))
    except (ValueError, OSError, OverflowError) as error:
        yield Rejected(f"{name}: {getattr(error, 'strerror', None) or error}", None, isinstance(error, NoConversation))


def _why_no_conversation(item: Item, reading: Reading) -> str | None:
    if isinstance(item, Rejected):
        return item.message if item.no_conversation else None
    if reading.account.notes["format"] == "txt" and not any(turn["speaker"] for turn in item["turns"]):
        return f"{reading.file.path}: it names no speaker. Name the file itself to read it all the same."
    return None
