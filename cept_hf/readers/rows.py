"""From rows with named columns to turns. Tables and JSON both come through here."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..conversation import InputError, Turn, checked_turn
from ..label_words import mapped_label
from .columns import column_key, column_named
from .options import ReadOptions, name_value_pairs
from .placeholders import is_placeholder

_MACHINE_ROLES = {"system", "tool", "function"}


class Row(NamedTuple):
    place: str
    cells: dict[str, Any]
    surplus: tuple[Any, ...] = ()  # cells beyond the header

    def text(self, column: str | None) -> str:
        value = self.cells.get(column or "")
        return "" if value is None else str(value).strip()


def header_of(rows: Sequence[Row]) -> list[str]:
    return list({column: None for row in rows for column in row.cells})


def with_predicted_labels(columns: dict[str, str], rows: Sequence[Row], options: ReadOptions) -> dict[str, str]:
    """A `label` beside a `score` that is a probability is a prediction, not a known emotion."""
    header = header_of(rows)
    label, score = column_named(header, ["label"]), column_named(header, ["score"])
    if not label or not score or column_key(options.emotion_column) == "label":
        return columns
    try:
        scores = [value for row in rows if (value := _score(row, score)) is not None]
    except ValueError:
        return columns
    if not all(0 <= value <= 1 for value in scores) or (not scores and columns.get("emotion") == label):
        return columns
    return {role: column for role, column in columns.items() if column != label} | {"label": label, "score": score}


def _score(row: Row, column: str) -> float | None:
    return float(row.text(column).replace(",", ".")) if row.text(column) else None


def is_turn(row: Row, columns: Mapping[str, str]) -> bool:
    text, speaker = row.text(columns["text"]), row.text(columns.get("speaker"))
    role_column = column_named(row.cells, ["role"])
    role, content = row.text(role_column).lower(), row.cells.get(columns["text"])
    # Beside people's names, a role is a job title, unless this is a chat API's log.
    named = bool(speaker) and columns["speaker"] != role_column
    from_api = column_key(columns["text"]) == "content"
    by_machine = (role in _MACHINE_ROLES and (from_api or not named)) or (
        role == "developer" and from_api and not named
    )
    only_a_call = not content and ("tool_calls" in row.cells or "function_call" in row.cells)
    no_text_part = isinstance(content, list) and not _text_parts(content)
    return bool(text or speaker or role) and not (by_machine or only_a_call or no_text_part or is_placeholder(text))


def as_turns(given: Sequence[Row], kept: Sequence[Row], columns: Mapping[str, str], options: ReadOptions) -> list[Turn]:
    """The turns of the rows that were `kept`, in their new order."""
    marked = [row for row in kept if row.text(columns.get("triggers")).lower() not in ("", "none", "[]")]
    if marked and (moved := next((old for old, new in zip(given, kept) if old is not new), None)):
        raise InputError(
            f"{moved.place} is no turn or is out of order, so the indices in {columns['triggers']!r} could mean other "
            "turns than intended. Keep only turns, in the order spoken, and count them from 0."
        )
    return [as_turn(row, columns, options) for row in kept]


def as_turn(row: Row, columns: Mapping[str, str], options: ReadOptions) -> Turn:
    """The columns that have a role get its name; the others pass through."""
    text = row.cells.get(columns["text"])
    speaker = row.cells.get(columns.get("speaker", ""))
    if speaker in (None, "") and not options.speaker_column:
        speaker = row.cells.get(column_named(row.cells, ["role"]) or "")
    if isinstance(speaker, Mapping):
        speaker = speaker.get("name") or speaker.get("id") or speaker
    turn = {"speaker": speaker, "text": "\n".join(_text_parts(text)) if isinstance(text, list) else text}
    roles = {columns[role]: role for role in ("emotion", "triggers", "label", "score") if role in columns}
    for column, value in row.cells.items():
        if column in roles:
            turn[roles[column]] = value
        elif column not in (columns["text"], columns.get("speaker"), columns.get("id")):
            turn[f"input_{column}" if column in ("speaker", "text", "emotion") else column] = value
    turn = checked_turn(turn, row.place)
    if "score" in columns:
        turn["score"] = _score(row, columns["score"])
    if turn.get("emotion"):
        turn["emotion"] = mapped_label(turn["emotion"], name_value_pairs(options.label_map, "--label-map OLD=NEW"))
    return turn


def _text_parts(content: list[Any]) -> list[str]:
    parts = [part.get("text") if isinstance(part, Mapping) else part for part in content]
    return [part for part in parts if isinstance(part, str)]
