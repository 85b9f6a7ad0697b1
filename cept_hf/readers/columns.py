"""Which column of a table, or key of a JSON turn, holds what."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.conversation import InputError
from .options import ReadOptions
from .source import NoConversation

KINDS_OF_CONVERSATION = (
    "conversation conv convo dialogue dialog call chat ticket session thread meeting case interaction scene".split()
)

# In order of preference, as `column_key` spells them.
NAMES = {
    "text": (
        "text utterance message content body transcript sentence messagetext messagebody msg comment value parts"
    ).split(),
    "speaker": (
        "speaker speakername speakerlabel author authorname sender sendername from name participant username user "
        "who person speakerid authorid senderid"
    ).split(),
    "role": "role speakerrole authorrole senderrole participantrole speakertype authortype sendertype usertype".split(),
    "id": [thing + end for end in ("id", "no", "number", "") for thing in KINDS_OF_CONVERSATION],
    "time": "start starttime timestamp datetime createdat sentat created sent time ts date".split(),
    "emotion": "emotion emotionlabel gold goldlabel label".split(),
    "order": "turn turnid turnindex turnnumber turnno utteranceid index".split(),
    "triggers": ["triggers"],
}


@functools.lru_cache(maxsize=1024)
def column_key(name: Any) -> str:
    """`Ticket ID`, `ticket_id` and `ticketId` are one name."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def column_named(header: Iterable[str], names: Sequence[str]) -> str | None:
    by_key = {column_key(column): column for column in reversed(list(header))}
    return next((by_key[name] for name in names if name in by_key), None)


def find_columns(header: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """The column for each role that has one. A column that the user named serves for nothing else, but as `role`."""
    named = {role: getattr(options, f"{role}_column", None) for role in NAMES}
    free = [column for column in header if column_key(column) not in {column_key(x) for x in named.values() if x}]
    found = {
        role: column_named(header, [column_key(name)]) if name else column_named(free, NAMES[role])
        for role, name in named.items()
    }
    found["role"] = column_named(header, NAMES["role"])
    return {role: column for role, column in found.items() if column is not None}


def required_columns(header: Sequence[str], options: ReadOptions, roles: Iterable[str] = NAMES) -> dict[str, str]:
    columns = find_columns(header, options)
    for role in roles:
        name = getattr(options, f"{role}_column", None)
        if role not in columns and (role == "text" or (name and name.lower() != "none")):
            wanted = f"{name!r}" if name else "of text (text, utterance, message, ...)"
            found = ", ".join(repr(column) for column in header[:30])
            fault = NoConversation if role == "text" else InputError
            raise fault(f"there is no column {wanted} among {found}. Name the right one with --{role}-column.")
    return columns
