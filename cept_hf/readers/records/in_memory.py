"""Conversations that a Python program already holds: lists, data frames and data sets."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

from ...core.conversation import InputError
from ..columns import NAMES, column_named
from ..options import with_keywords
from ..rows import BY_MACHINE
from ..services import json_service
from ..source import InputSource, Item
from .values import is_conversation, read_conversation, read_records, read_value

logger = logging.getLogger(__name__)


def read(source: InputSource, data: Any) -> Iterator[Item]:
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(f"give a path, a list of messages, a data frame or a data set, not {type(data).__name__}.")
    if isinstance(data, list | tuple) and _is_one_conversation(source, list(data)):
        yield read_conversation(source, list(data), source.default_id, "")
    elif isinstance(data, list | tuple | Mapping):
        yield from read_value(source, dict(data) if isinstance(data, Mapping) else list(data))
    else:
        yield from read_records(source, ((f"row {number}", plain(row)) for number, row in enumerate(_rows(data))))
    if counts := source.account.reasons:
        # A chatbot would be told of its system prompt at every turn.
        level = logging.INFO if set(counts) == {BY_MACHINE} else logging.WARNING
        logger.log(level, "%s: rows left out as no turns: %s.", source.name, dict(counts))
    if "note" in source.notes:
        logger.warning("%s: %s", source.name, with_keywords(source.notes["note"]))


def _is_one_conversation(source: InputSource, values: list[Any]) -> bool:
    if not values or not all(isinstance(value, Mapping) for value in values):
        return False
    keys = {key for value in values for key in value}
    has_ids = source.options.id_column or column_named(keys, ["id", *NAMES["id"]])
    return not (has_ids or is_conversation(values[0]) or json_service(values[0]) or json_service(values))


def _rows(data: Any) -> Iterable[Any]:
    if hasattr(data, "convert_dtypes") and hasattr(data, "columns"):  # pandas, which is slow to import
        in_index = [name for name in data.index.names if name is not None and name not in data.columns]
        frame = (data.reset_index(in_index) if in_index else data).convert_dtypes().astype(object)
        return frame.where(frame.notna(), None).to_dict("records")
    return data.with_format(None) if hasattr(data, "with_format") else data


def plain(row: Any) -> Any:
    """A row as JSON would hold it, and as it will be in the output: dates as text, and NaN as null."""
    return json.loads(json.dumps(row, default=_as_json), parse_constant=lambda _: None)


def _as_json(value: Any) -> Any:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.tolist() if hasattr(value, "tolist") else str(value)
