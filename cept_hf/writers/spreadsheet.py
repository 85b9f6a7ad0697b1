"""Results as CSV that Excel opens right: a row a turn."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

_FORMULA = re.compile(r"[\t\r]|\s*[=+@＝＋＠－-]")
_FLIP_COLUMNS = ("flip_from", "flip_previous_index", "trigger_turns", "trigger_scores")


def write_csv(records: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    columns = list({column: None for record in records for row in _rows(record) for column in row})
    stream.write("\ufeff")  # without it Excel reads UTF-8 as the local code page
    writer = csv.writer(stream)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for record in records for row in _rows(record))


def _rows(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    flips = {flip["index"]: flip for flip in record.get("flips", ())}
    extras = {key: value for key, value in record.items() if key not in ("id", "turns", "flips", "models")}
    for turn in record["turns"]:
        row = {"conversation_id": record["id"]} | {
            key: turn.get(key) for key in ("index", "speaker", "text", "label", "score")
        }
        if "flips" in record:
            row |= _flip_cells(flips.get(turn["index"]))
        passing = [(k, v) for k, v in turn.items() if k not in ("index", "speaker", "text", "label", "score")]
        for key, value in [*passing, *extras.items()]:
            while key in row:
                key = f"input_{key}"
            row[key] = value
        yield row


def _flip_cells(flip: Mapping[str, Any] | None) -> dict[str, Any]:
    if flip is None:
        return dict.fromkeys(_FLIP_COLUMNS)
    # With "; " between them, no locale reads two indices as a number or a date.
    turns = "; ".join(str(trigger["index"]) for trigger in flip["triggers"]) or "none"
    scores = "; ".join(f"{trigger['score']:.2f}" for trigger in flip["triggers"])
    return dict(zip(_FLIP_COLUMNS, (flip["previous_label"], flip["previous_index"], turns, scores)))


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
