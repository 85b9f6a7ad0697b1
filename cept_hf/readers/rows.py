"""From rows with named columns to turns. Tables and JSON both come through here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..core.conversation import InputError, Turn, checked_turn
from ..core.labels import LABEL_WORDS, label_key, mapped_label
from ..core.settings import name_value_pairs
from .columns import NAMES, are_results, column_key, column_named, number, required_columns, result_value
from .nested import is_prose, parsed, text_of
from .options import ReadOptions
from .placeholders import is_placeholder
from .source import InputSource, Json

BY_MACHINE = "system or tool message"
MACHINE_ROLES = {"system", "developer", "tool", "function"}

_PERSON_KEYS = "name displayname username login email id role type".split()
_KEPT_BY_ROLE = ("emotion", "triggers", "label", "score", "input_label", "input_score", "role")


class Row(NamedTuple):
    place: str
    cells: Mapping[str, Json]
    surplus: tuple[Json, ...] = ()  # cells beyond the header

    def text(self, column: str | None) -> str:
        value = self.cells.get(column or "")
        return "" if value is None or value != value else str(value).strip()

    def with_cells(self, **cells: Json) -> "Row":
        return self._replace(cells={**self.cells, **cells})

    def without(self, columns: Mapping[str, str]) -> dict[str, Json]:
        """The cells that pass through."""
        return {column: cell for column, cell in self.cells.items() if column not in columns.values()}


def header_of(rows: Sequence[Row]) -> list[str]:
    return list({column: None for row in rows for column in row.cells})


def columns_of(source: InputSource, rows: Sequence[Row], required: Iterable[str] = ()) -> dict[str, str]:
    """The column for each role, by its name and, for the text and `label`, by what it holds."""
    options, header = source.options, header_of(rows)
    columns = required_columns(header, options, required)
    if not options.text_column and not any(row.cells.get(columns["text"]) for row in rows):
        filled = [column for column in header if any(row.cells.get(column) for row in rows)]
        columns["text"] = column_named(filled, NAMES["text"]) or columns["text"]
    if "answer" in columns and not options.answer_column and column_key(columns["text"]) in NAMES["text"][:-1]:
        answers = (text_of(parsed(row.cells.get(columns["answer"]))) for row in rows)
        has_sides = len({row.text(columns.get("role")) for row in rows}) > 1
        if has_sides or are_results(header) or not any(is_prose(text) or " " in text for text in answers):
            del columns["answer"]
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
    source.warn(f"the column {label!r} holds no usual emotions. If they are yours, use --emotion-column label.")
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
    from_api = column_key(columns["text"]) in ("content", "parts")
    machines = MACHINE_ROLES if from_api else MACHINE_ROLES - {"developer"}
    if not (from_api and messages) and _system_is_a_speaker(rows, columns):
        machines = machines - {"system"}
    header, kept = rows[0].cells if "ticket" in column_key(columns.get("id")) else {}, []  # only tickets have notes
    public, private = column_named(header, ["public", "ispublic"]), column_named(header, ["private", "internal"])
    for row in rows:
        content, role = row.cells.get(columns["text"]), row.text(columns.get("role")).lower()
        text, other_key = text_of(content).strip(), column_named(filter(row.cells.get, row.cells), NAMES["text"])
        if messages and not text and other_key not in (None, columns["text"]):
            raise InputError(f'{row.place} has no "{columns["text"]}", but "{other_key}". Use one key for the text.')
        name = row.text(columns.get("speaker")) if columns.get("speaker") != columns.get("role") else ""
        # Beside people's names, a role is a job title, unless this is a chat API's log.
        by_machine = role in machines and (not name or (from_api and (messages or role != "developer")))
        by_machine = by_machine or (not name and row.text("type") == "system_message")
        if by_machine or (not text and (row.cells.get("tool_calls") or row.cells.get("function_call"))):
            source.leave_out(row.place, BY_MACHINE, text)
        elif not text and ((messages and not isinstance(content, str)) or not (name or role)):
            source.leave_out(row.place, "no text", " ".join(map(row.text, row.cells)))
        elif row.text(public).lower() == "false" or row.text(private).lower() == "true":
            source.leave_out(row.place, "internal note", text)
        elif is_placeholder(text) and not are_results(row.cells):
            source.leave_out(row.place, "placeholder", " ".join(map(row.text, row.cells)))
        else:
            kept.append(row)
    return kept


def _system_is_a_speaker(rows: Sequence[Row], columns: Mapping[str, str]) -> bool:
    """In dialogue data sets `system` is what answers the user. Where there is an answerer, it writes prompts."""
    said = [(row.text(columns.get("id")), row.text(columns.get("role")).lower()) for row in rows]
    others = {role for _, role in said} - MACHINE_ROLES - {""}
    answers = any(a[0] == b[0] and a[1] in others and b[1] == "system" for a, b in pairwise(said))
    greets = column_key(columns["text"]) != "content"
    return len(others) == 1 and others != {"assistant"} and (answers or greets)


def as_turns(rows: Sequence[Row], kept: Sequence[Row], columns: Mapping[str, str], options: ReadOptions) -> list[Turn]:
    """One conversation's turns, from the rows that were `kept`, in their new order."""
    marked = "triggers" in columns and any(r.text(columns["triggers"]).lower() not in ("", "none", "[]") for r in kept)
    if marked and (moved := next((old for old, new in zip(rows, kept) if old is not new), None)):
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
        speaker = speaker.get(column_named(filter(speaker.get, speaker), _PERSON_KEYS) or "", speaker)
    turn = {"speaker": speaker, "text": text_of(text)}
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
