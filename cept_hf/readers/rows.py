"""From rows with named columns to turns. Tables and JSON both come through here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..core.conversation import InputError, Turn, checked_turn
from ..core.labels import LABEL_WORDS, label_key, mapped_label
from .columns import NAMES, column_key, column_named, required_columns
from .options import ReadOptions, name_value_pairs
from .placeholders import is_placeholder
from .results import are_results, number, result_value
from .source import InputSource

BY_MACHINE = "system or tool message"

_MACHINE_ROLES = {"system", "developer", "tool", "function"}
_KEPT_BY_ROLE = ("emotion", "triggers", "label", "score", "input_label", "input_score", "role")


class Row(NamedTuple):
    place: str
    cells: Mapping[str, Any]
    surplus: tuple[Any, ...] = ()  # cells beyond the header

    def text(self, column: str | None) -> str:
        value = self.cells.get(column or "")
        return "" if value is None or value != value else str(value).strip()


def header_of(rows: Sequence[Row]) -> list[str]:
    return list({column: None for row in rows for column in row.cells})


def columns_of(source: InputSource, rows: Sequence[Row], required: Iterable[str] = NAMES) -> dict[str, str]:
    """The column for each role, by its name and, for the text and `label`, by what it holds."""
    options, header = source.options, header_of(rows)
    columns = required_columns(header, options, required)
    if not options.text_column and not any(row.cells.get(columns["text"]) for row in rows):
        filled = [column for column in header if any(row.cells.get(column) for row in rows)]
        columns["text"] = column_named(filled, NAMES["text"]) or columns["text"]
    label, score = column_named(header, ["label"]), column_named(header, ["score"])
    if not label or column_key(options.emotion_column) == "label":
        return columns
    others = {role: column for role, column in columns.items() if column != label}
    labels = [label_key(row.text(label)) for row in rows if row.text(label)]
    if score and _are_probabilities(rows, score, or_empty=columns.get("emotion") != label):
        # Sentiments have `neutral` too, so it says nothing.
        if are_results(header) or options.label_map is not None or _are_emotions(set(labels) - {"neutral"}):
            return others | {"label": label, "score": score}
        others |= {"input_label": label, "input_score": score}
    elif columns.get("emotion") != label or options.label_map is not None or _are_emotions(labels):
        return columns
    source.notes["note"] = (
        f"the column {label!r} holds no usual emotions. If they are yours, use --emotion-column label."
    )
    return others


def _are_emotions(labels: Collection[str]) -> bool:
    return 2 * sum(label in LABEL_WORDS for label in labels) >= len(labels)


def _are_probabilities(rows: Sequence[Row], score: str, or_empty: bool) -> bool:
    try:
        scores = [value for row in rows if (value := number(row.text(score))) is not None]
    except ValueError:
        return False
    return all(0 <= value <= 1 for value in scores) if scores else or_empty


def spoken_rows(source: InputSource, rows: Sequence[Row], columns: Mapping[str, str], messages: bool) -> list[Row]:
    """The rows that are turns; the others are left out. `messages` says that they are JSON, and not a table."""
    from_api = column_key(columns["text"]) == "content"
    machines = _MACHINE_ROLES if from_api else _MACHINE_ROLES - {"developer"}
    if not (from_api and messages) and _system_is_a_speaker(rows, columns):
        machines = machines - {"system"}
    kept = []
    for row in rows:
        content, role = row.cells.get(columns["text"]), row.text(columns.get("role")).lower()
        text = _text_of(content) if isinstance(content, list) else row.text(columns["text"])
        if (
            messages
            and not text
            and (key := column_named(filter(row.cells.get, row.cells), NAMES["text"])) not in (None, columns["text"])
        ):
            raise InputError(f'{row.place} has no "{columns["text"]}", but "{key}". Use one key for the text.')
        name = row.text(columns.get("speaker")) if columns.get("speaker") != columns.get("role") else ""
        # Beside people's names, a role is a job title, unless this is a chat API's log.
        by_machine = role in machines and (not name or (from_api and (messages or role != "developer")))
        if by_machine or (not text and (row.cells.get("tool_calls") or row.cells.get("function_call"))):
            source.leave_out(row.place, BY_MACHINE, text)
        elif not text and (isinstance(content, list) or (messages and content is None) or not (name or role)):
            source.leave_out(row.place, "no text", " ".join(map(row.text, row.cells)))
        elif is_placeholder(text):
            source.leave_out(row.place, "placeholder", " ".join(map(row.text, row.cells)))
        else:
            kept.append(row)
    return kept


def _system_is_a_speaker(rows: Sequence[Row], columns: Mapping[str, str]) -> bool:
    """In dialogue data sets `system` is what answers the user. Where there is an answerer, it writes prompts."""
    said = [(row.text(columns.get("id")), row.text(columns.get("role")).lower()) for row in rows]
    others = {role for _, role in said} - _MACHINE_ROLES - {""}
    answers = any(a[0] == b[0] and a[1] in others and b[1] == "system" for a, b in pairwise(said))
    greets = column_key(columns["text"]) != "content"
    return len(others) == 1 and others != {"assistant"} and (answers or greets)


def as_turns(given: Sequence[Row], kept: Sequence[Row], columns: Mapping[str, str], options: ReadOptions) -> list[Turn]:
    """One conversation's turns, from the rows that were `kept`, in their new order."""
    marked = "triggers" in columns and any(r.text(columns["triggers"]).lower() not in ("", "none", "[]") for r in kept)
    if marked and (moved := next((old for old, new in zip(given, kept) if old is not new), None)):
        raise InputError(
            f"{moved.place} is no turn or is out of order, so the indices in {columns['triggers']!r} could mean other "
            "turns than intended. Keep only turns, in the order spoken, and count them from 0."
        )
    if "role" in columns and "speaker" in columns and not options.speaker_column:
        names, roles = ({row.text(columns[role]) for row in kept} for role in ("speaker", "role"))
        if len(names) == 1 < len(roles - {""}):  # one name for both sides is that of the call, or of its customer
            columns = {role: column for role, column in columns.items() if role != "speaker"}
    return [as_turn(row, columns, options) for row in kept]


def as_turn(row: Row, columns: Mapping[str, str], options: ReadOptions) -> Turn:
    """The columns that have a role get its name; the others pass through."""
    text = row.cells.get(columns["text"])
    speaker = row.cells.get(columns.get("speaker", ""))
    if not row.text(columns.get("speaker")) and not options.speaker_column:
        speaker = row.cells.get(columns.get("role", ""))
    if isinstance(speaker, Mapping):
        speaker = speaker.get("name") or speaker.get("id") or speaker
    turn = {"speaker": speaker, "text": _text_of(text) if isinstance(text, list) else text}
    roles = {columns[role]: role for role in _KEPT_BY_ROLE if role in columns}
    is_result = are_results(row.cells)
    taken = ("speaker", "text", "emotion") if is_result else ("speaker", "text", "emotion", "source")
    for column, value in row.cells.items():
        if is_result and isinstance(value, str):
            value = result_value(column, value)
        if column in roles:
            turn[roles[column]] = value
        elif column not in (columns["text"], columns.get("speaker"), columns.get("id")):
            turn[f"input_{column}" if column in taken else column] = value
    turn = checked_turn(turn, row.place)
    if "score" in columns:
        turn["score"] = number(row.text(columns["score"]))
    if turn.get("emotion"):
        turn["emotion"] = mapped_label(turn["emotion"], name_value_pairs(options.label_map, "--label-map OLD=NEW"))
    return turn


def _text_of(content: list[Any]) -> str:
    """The parts of a message that are text, and not pictures or tool calls."""
    parts = [
        part.get("text") or part.get("content")
        if isinstance(part, Mapping) and part.get("type") not in ("tool_result", "reasoning")
        else part
        for part in content
    ]
    return "\n".join(part for part in parts if isinstance(part, str))
