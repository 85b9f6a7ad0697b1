"""Reading a command's files one after another, and saying what was left out."""

import contextlib
import itertools
import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.conversation import Conversation, InputError
from .folders import STANDARD_INPUT, InputFile
from .formats import read_source
from .options import ReadOptions
from .source import (
    Account,
    InputSource,
    Item,
    NoConversation,
    Rejected,
    at_least_one,
    from_file,
    with_details,
    within_limit,
)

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
    """Each conversation or rejected record, with its file."""
    for folder, group in itertools.groupby(_counted(files, options), key=lambda found: found[0]):
        found = ((file, item) for _, file, item in group)
        for file, item in _joined(list(found)) if folder else found:
            if len(files) > 1 and not folder and not isinstance(item, Rejected) and item["id"] != file.short_name:
                item = from_file(item, file.short_name)
            yield file, item


def _counted(files: Sequence[InputFile], options: ReadOptions) -> Iterator[tuple[str | None, InputFile, Item]]:
    """Items, each with the folder whose conversation it is a part of, if any. Then says how much was left out."""
    reasons, names = Counter[str](), []
    for file, account, items in readings(files, options):
        for item in items:
            yield None if isinstance(item, Rejected) else account.notes.get("part of"), file, item
        if "note" in account.notes:
            logger.warning("%s: %s", file.path, account.notes["note"])
        reasons += account.reasons
        names += [file.path] * bool(account.reasons)
    if names:
        where = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"
        counts = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
        message = "%s: lines or messages left out as no turns: %s (%s). `cept inspect` lists them."
        logger.warning(message, where, f"{reasons.total():,}", counts)


def _joined(parts: Sequence[tuple[InputFile, Item]]) -> list[tuple[InputFile, Item]]:
    """One conversation from the files into which a service has cut it."""
    file, folder = parts[0][0], Path(parts[0][0].path).parent
    chats: list[Conversation] = [item for _, item in parts if not isinstance(item, Rejected)]
    try:
        turns = sorted(within_limit(turn for chat in chats for turn in chat["turns"]), key=lambda turn: turn["time"])
    except InputError as error:
        return [(file, Rejected(f"{folder}: {error}"))]
    name = file.short_name.rpartition("/")[0] or folder.resolve().name
    return [(file, with_details({"id": name, "turns": turns}, dict(chats[0])))]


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
