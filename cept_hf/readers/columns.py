"""Which column of a table, or key of a JSON turn, holds what."""

import functools
import re
from collections.abc import Collection, Iterable, Sequence

from ..core.conversation import InputError
from .options import ReadOptions
from .source import NoConversation

_KINDS = "conversation conv convo dialogue dialog call chat ticket session thread meeting case interaction scene"
KINDS_OF_CONVERSATION = _KINDS.split()

# In order of preference, as `column_key` spells them.
_TEXTS = "text utterance message content body transcript sentence messagetext messagebody msg comment value parts"
_SPEAKERS = "speaker speakername speakerlabel author authorname sender sendername from name participant username user"
_TIMES = "start starttime timestamp datetime createdat sentat created sent time ts date"
NAMES = {
    "text": f"{_TEXTS} bodytext textbody commenttext commentbody chattranscript messages".split(),
    "speaker": f"{_SPEAKERS} who person speakerid authorid senderid".split(),
    "role": "role speakerrole authorrole senderrole participantrole speakertype authortype sendertype usertype".split(),
    "id": [thing + end for end in ("id", "no", "number", "sid", "") for thing in KINDS_OF_CONVERSATION],
    "time": f"{_TIMES} datecreated createddate sentdate datesent".split(),
    "emotion": "emotion emotionlabel gold goldlabel label".split(),
    "order": "turn turnid turnindex turnnumber turnno utteranceid index".split(),
    "triggers": ["triggers"],
}
ROLES = [*NAMES, "answer"]
# For rows that hold a message and its answer.
_SAID = "message text utterance msg".split()
_ASKED, _ANSWERED = "question query prompt input request".split(), "response answer reply output completion".split()
_ASKERS, _ANSWERERS = "user customer human".split(), "bot chatbot assistant agent ai model".split()
QUESTIONS = [*(who + what for who in _ASKERS for what in _SAID + _ASKED), *_ASKED]
ANSWERS = [*(who + what for who in _ANSWERERS for what in _SAID + _ANSWERED), *_ANSWERED, "responsetext"]
# How our own JSON, CSV and tables begin, with a row a turn or a row a conversation.
RESULTS_START = re.compile(
    r'\[?\s*\{"id": (?>.*?"turns": )\[\{"index": \d+, "speaker": .*?"truncated": '
    r"|\W*conversation_id\W+(?:index\W+speaker\W+text|outcome\W+concern)\b"
    r"|.*\n *# +Speaker +Emotion +Text|Conversation +Outcome +Concern"
)
_SCORES = ("score", "reason_score", "signal_score")
_FIRST_COLUMNS = ["conversation_id", "index", "speaker", "text", "label", "score"]
_TRUE = {"true", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "истина"}


@functools.lru_cache(maxsize=1024)
def column_key(name: object) -> str:
    """`Ticket ID`, `ticket_id` and `ticketId` are one name."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def column_named(header: Iterable[str], names: Sequence[str]) -> str | None:
    by_key = {column_key(column): column for column in reversed(list(header))}
    return next((by_key[name] for name in names if name in by_key), None)


def has_columns(header: Sequence[str], *columns: Sequence[str]) -> bool:
    return all(column_named(header, names) for names in columns)


def find_columns(header: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """The column for each role that has one. A column that the user named serves for nothing else, but as `role`."""
    flags = tuple(getattr(options, f"{role}_column", None) for role in ROLES)
    return dict(_columns(tuple(header), flags))


@functools.lru_cache(maxsize=256)  # JSON records have the same keys again and again
def _columns(header: tuple[str, ...], flags: tuple[str | None, ...]) -> dict[str, str]:
    named = dict(zip(ROLES, flags))
    free = [column for column in header if column_key(column) not in {column_key(flag) for flag in flags if flag}]
    names = NAMES | {"answer": [*ANSWERS, "bot", "assistant"]}
    if named["answer"] or column_named(free, names["answer"]):
        names["text"] = ["messages", *NAMES["text"], *QUESTIONS, "description", *_ASKERS]
    columns: dict[str, str] = {}
    for role, flag in named.items():
        unused = [column for column in free if column not in columns.values()]
        if column := column_named(header, [column_key(flag)]) if flag else column_named(unused, names[role]):
            columns[role] = column
    if column := column_named(header, NAMES["role"]):
        columns["role"] = column
    return columns if "text" in columns else {role: column for role, column in columns.items() if role != "answer"}


def required_columns(header: Sequence[str], options: ReadOptions, roles: Iterable[str] = ()) -> dict[str, str]:
    columns = find_columns(header, options)
    for role in roles or ROLES:
        name = getattr(options, f"{role}_column", None)
        if role not in columns and (role == "text" or (name and name.lower() != "none")):
            wanted = f"{name!r}" if name else "of text (text, utterance, message, ...)"
            listed = ", ".join(repr(column) for column in header[:30])
            fault = NoConversation if role == "text" else InputError
            raise fault(f"there is no column {wanted} among {listed}. Name the right one with --{role}-column.")
    return columns


def are_results(header: Collection[str]) -> bool:
    """Whether rows or turns with these keys were written by us."""
    return list(header)[:6] == _FIRST_COLUMNS or all(key in header for key in ("label", "score", "truncated"))


def number(cell: str) -> float | None:
    """A spreadsheet may have saved it with a decimal comma."""
    return float(cell.replace(",", ".")) if cell else None


def result_value(column: str, cell: str) -> str | float | bool | None:
    """What a cell of our CSV held before it was written. A spreadsheet saves truth in its own language."""
    if column in _SCORES and re.fullmatch(r"(?:\d*[.,]?\d+(?:[eE][-+]?\d+)?)?", cell):
        return number(cell)
    if column in ("speaker_is_staff", "truncated") and cell:
        return cell.casefold() in _TRUE
    return cell or None if column in ("reason_label", "signal_label") else cell
