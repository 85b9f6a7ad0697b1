"""Conversations that a Python program already holds: lists, data frames and data sets."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from ...core.conversation import InputError
from ..columns import NAMES, column_named, find_columns
from ..options import ReadOptions, with_keywords
from ..rows import BY_MACHINE
from ..services import json_service
from ..source import InputSource, Item, Rejected, from_file
from .values import is_conversation, read_conversation, read_records, read_value

logger = logging.getLogger(__name__)


def read(source: InputSource, data: Any) -> Iterator[Item]:
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(f"give a path, a list of messages, a data frame or a data set, not {type(data).__name__}.")
    if isinstance(data, list | tuple) and _is_one_conversation(source, list(data)):
        yield read_conversation(source, list(data), next(iter(conversation_ids(data)), source.default_id), "")
    elif isinstance(data, list | tuple | Mapping):
        yield from read_value(source, dict(data) if isinstance(data, Mapping) else list(data))
    else:
        for key, part in _parts(source, data):
            source.default_id = key or source.default_id
            rows = ((f"row {number}", plain(row)) for number, row in enumerate(rows_of(part)))
            for item in read_records(source, rows):
                yield item if isinstance(item, Rejected) or key in ("", item["id"]) else from_file(item, key)
    if counts := source.account.reasons:
        # A chatbot would be told of its system prompt at every turn.
        level = logging.INFO if set(counts) == {BY_MACHINE} else logging.WARNING
        logger.log(level, "%s: rows left out as no turns: %s.", source.name, dict(counts))
    if "note" in source.notes:
        logger.warning("%s: %s", source.name, with_keywords(source.notes["note"]))


def conversation_ids(turns: Iterable[Mapping[str, Any]]) -> list[str]:
    """The different values of the key that tells conversations apart."""
    values = (turn.get(column_named(turn, NAMES["id"]) or "") for turn in turns)
    return list({str(value): None for value in values if value is not None})


def has_other_names(turns: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the text or the speaker stands under another key than ours."""
    keys = {key: None for turn in turns for key, value in turn.items() if value is not None}
    columns = find_columns(list(keys), ReadOptions())
    speaker = columns.get("speaker") or columns.get("role")
    hidden = any(not isinstance(turn.get("text"), str) and len(turn) > 2 and columns.get("text") for turn in turns)
    return hidden or columns.get("text", "text") != "text" or speaker not in ("speaker", None)


def _is_one_conversation(source: InputSource, values: list[Any]) -> bool:
    if not values or not all(isinstance(value, Mapping) for value in values):
        return False
    plain_ids = [str(value["id"]) for value in values if value.get("id") is not None]
    several = len(conversation_ids(values)) > 1 or 1 < len(set(plain_ids)) < len(plain_ids)
    several = several or bool(source.options.id_column and not source.options.is_none("id_column"))
    return not (several or is_conversation(values[0]) or json_service(values[0]) or json_service(values))


def _parts(source: InputSource, data: Any) -> Iterator[tuple[str, Any]]:
    """The frames that `pandas.concat` joined, each with its key; else all of `data`."""
    names = list(data.index.names) if _is_frame(data) and not source.options.is_none("id_column") else []
    levels = [level for level, name in enumerate(names[:-1]) if name not in data.columns]
    if not levels or None not in names:
        yield "", data
        return
    for key, part in data.groupby(level=levels if len(levels) > 1 else levels[0], sort=False, dropna=False):
        yield "/".join(map(str, key)) if isinstance(key, tuple) else str(key), part


def _is_frame(data: object) -> bool:
    return hasattr(data, "convert_dtypes") and hasattr(data, "columns")  # pandas is slow to import


def rows_of(data: Any) -> Iterable[Any]:
    """The rows of a data frame, or of a data set with the names of its class labels."""
    if _is_frame(data):
        in_index = [name for name in data.index.names if name is not None and name not in data.columns]
        frame = (data.reset_index(in_index) if in_index else data).convert_dtypes().astype(object)
        return frame.where(frame.notna(), None).to_dict("records")
    if hasattr(data, "with_format"):
        return (_with_class_names(row, data.features) for row in data.with_format(None))
    return data


def _with_class_names(value: Any, feature: Any) -> Any:
    if isinstance(value, int) and hasattr(feature, "int2str"):
        return feature.int2str(value) if value >= 0 else None
    if isinstance(value, dict) and isinstance(feature, dict):
        return {key: _with_class_names(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, list) and hasattr(feature, "feature"):
        return [_with_class_names(item, feature.feature) for item in value]
    return value


def plain(row: Any) -> Any:
    """A row as JSON would hold it, and as it will be in the output: dates as text, and NaN as null."""
    return json.loads(json.dumps(row, default=_as_json), parse_constant=lambda _: None)


def _as_json(value: Any) -> Any:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.tolist() if hasattr(value, "tolist") else str(value)
