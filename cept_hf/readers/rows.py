"""From rows with named columns to turns. Tables and JSON both come through here."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..conversation import InputError, Turn, checked_turn
from ..label_words import mapped_label
from .columns import column_key, column_named
from .options import ReadOptions, name_value_pairs
from .ordering import time_order
from .placeholders import is_placeholder

_MACHINE_ROLES = {"system", "developer", "tool", "function"}


class Row(NamedTuple):
    place: str
    cells: dict[str, Any]
    surplus: tuple[Any, ...] = ()  # cells beyond the header

    def text(self, column: str | None) -> str:
        value = self.cells.get(column or "")
        return "" if value is None else str(value).strip()


def header_of(rows: Sequence[Row]) -> list[str]:
    return list({column: None for row in rows for column in row.cells})


def without_predicted_labels(columns: dict[str, str], rows: Sequence[Row], options: ReadOptions) -> dict[str, str]:
    """A `label` beside a `score` that is a probability is a prediction, not a known emotion."""
    if column_key(columns.get("emotion")) != "label" or options.emotion_column:
        return columns
    score = column_named(header_of(rows), ["score"])
    scores = [row.text(score) for row in rows if row.text(score)]
    if not scores or not all(re.fullmatch(r"0([.,]\d+)?|1([.,]0+)?", score) for score in scores):
        return columns
    return {"label": columns["emotion"], "score": str(score)} | {k: v for k, v in columns.items() if k != "emotion"}


def is_turn(row: Row, columns: Mapping[str, str]) -> bool:
    role = row.text(column_named(row.cells, ["role"])).lower()
    content = row.cells.get(columns["text"])
    only_a_call = role == "assistant" and not content and ("tool_calls" in row.cells or "function_call" in row.cells)
    no_text_part = isinstance(content, list) and not _text_parts(content)
    blank = not row.text(columns["text"]) and not row.text(columns.get("speaker")) and not role
    return not (
        role in _MACHINE_ROLES or only_a_call or no_text_part or blank or is_placeholder(row.text(columns["text"]))
    )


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
        turn["score"] = float(score.replace(",", ".")) if (score := row.text(columns["score"])) else None
    if turn.get("emotion"):
        turn["emotion"] = mapped_label(turn["emotion"], name_value_pairs(options.label_map, "--label-map OLD=NEW"))
    return turn


def _text_parts(content: list[Any]) -> list[str]:
    parts = [part.get("text") if isinstance(part, Mapping) else part for part in content]
    return [part for part in parts if isinstance(part, str)]


def row_times(rows: Sequence[Row], columns: Mapping[str, str]) -> list[str]:
    time = columns.get("time")
    date = column_named(header_of(rows[:1]), ["date"]) if column_key(time) in ("time", "starttime") else None
    # A workbook gives a date as its midnight.
    return [f"{row.text(date).removesuffix('T00:00:00')} {row.text(time)}".strip() for row in rows]


def in_order(rows: Sequence[Row], columns: Mapping[str, str], options: ReadOptions, orders: list[bool]) -> list[Row]:
    """One conversation's rows by their turn numbers if they have any, else by time."""
    if (options.time_column or "").lower() == "none":
        return list(rows)
    numbers = [row.text(columns.get("order")) for row in rows]
    # A column named `index` is often a data frame's row count, which says nothing of time.
    by_time = "time" in columns and (options.time_column or column_key(columns.get("order")) == "index")
    if not by_time and all(re.fullmatch(r"[0-9]{1,18}", number) for number in numbers):
        for before, after, row in zip(numbers, numbers[1:], rows[1:]):
            if int(after) < int(before) and int(after) == int(numbers[0]):
                raise InputError(
                    f"{row.place}: {columns['order']} starts again. If another conversation starts here, name the "
                    "column that tells them apart with --id-column. Else pass --time-column none to keep the order."
                )
        return [row for _, row in sorted(zip(map(int, numbers), rows), key=lambda pair: pair[0])]
    order = time_order(row_times(rows, columns), [row.place for row in rows], orders, sort=bool(options.time_column))
    return [rows[number] for number in order]
