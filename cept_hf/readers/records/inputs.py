"""Where records come from: JSON, JSON Lines and Parquet files, and the lists, frames and data sets of a program."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta

from ...core.conversation import MAX_NESTING, InputError
from ..columns import NAMES, column_named
from ..options import with_keywords
from ..rows import BY_MACHINE
from ..services.registry import service_for
from ..source import InputSource, Item, Json, decoded, with_source
from .values import is_conversation, read_conversation, read_records, read_value

logger = logging.getLogger(__name__)


def read_json(source: InputSource) -> Iterator[Item]:
    yield from read_value(source, _parse(decoded(source.loaded().read()), first_line=1))


def read_json_lines(source: InputSource) -> Iterator[Item]:
    lines = ((number, line) for number, line in source.streamed_lines() if line.lstrip("\ufeff").strip())
    yield from read_records(source, ((f"line {number}", _line(source, number, line)) for number, line in lines))


def read_parquet(source: InputSource) -> Iterator[Item]:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(source.content()))
        rows = (row for batch in table.iter_batches(1000) for row in batch.to_pylist())
        yield from read_records(source, ((f"row {number}", _plain(row)) for number, row in enumerate(rows, 1)))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"it is no Parquet file that can be read ({error}). Export it again.") from None


def has_a_value_a_line(opening: str) -> bool:
    lines = [line.strip() for line in opening.split("\n", 50)[:50] if line.strip()]
    return len(lines) > 1 and lines[0][0] + lines[0][-1] in ("{}", "[]") and lines[1][0] in "{["


def _line(source: InputSource, number: int, line: str) -> Json:
    try:
        return _parse(decoded(line, number).rstrip(), number)
    except InputError as error:
        return source.reject(error, line.rstrip("\n"))


def _parse(text: str, first_line: int) -> Json:
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON ({error.msg}). Mend it there.") from None
    except RecursionError:
        raise InputError(f"line {first_line}: it is nested over {MAX_NESTING} levels. Flatten them.") from None
    except ValueError as error:
        raise InputError(f"line {first_line}: {error}") from None


def read_data(source: InputSource, data: Json) -> Iterator[Item]:
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(f"give a path, a list of messages, a data frame or a data set, not {type(data).__name__}.")
    if isinstance(data, list | tuple) and _is_one_conversation(source, list(data)):
        yield from read_conversation(source, list(data), "messages", {}, "")
    elif isinstance(data, list | tuple | Mapping):
        yield from read_value(source, dict(data) if isinstance(data, Mapping) else list(data))
    else:
        for key, part in _parts(source, data):
            source.default_id = key or source.default_id
            rows = ((f"row {number}", _plain(row)) for number, row in enumerate(rows_of(part)))
            yield from (with_source(item, key) for item in read_records(source, rows))
    if counts := source.account.reasons:
        # A chatbot would be told of its system prompt at every turn.
        level = logging.INFO if set(counts) == {BY_MACHINE} else logging.WARNING
        logger.log(level, "%s: rows left out as no turns: %s.", source.name, dict(counts))
    for warning in source.account.warnings:
        logger.warning("%s: %s", source.name, with_keywords(warning))


def conversation_ids(turns: Iterable[Mapping[str, Json]]) -> set[str]:
    return {str(turn[key]) for turn in turns if (key := column_named(turn, NAMES["id"])) and turn[key] is not None}


def _is_one_conversation(source: InputSource, values: list[Json]) -> bool:
    if not values or not all(isinstance(value, Mapping) for value in values) or is_conversation(values[0]):
        return False
    ids = [str(value["id"]) for value in values if value.get("id") is not None]
    has_ids = source.options.id_column or len(conversation_ids(values)) > 1 or 1 < len(set(ids)) < len(ids)
    is_export = service_for("json", values[0]) or service_for("json", values)
    return not (has_ids or is_export or source.options.turns)


def _parts(source: InputSource, data: Json) -> Iterable[tuple[str, Json]]:
    """The frames that `pandas.concat` joined, each with its key; else all of `data`."""
    names = list(data.index.names) if _is_frame(data) and not source.options.is_none("id_column") else []
    levels = [level for level, name in enumerate(names[:-1]) if name not in data.columns]
    if not levels or None not in names:
        return [("", data)]
    parts = data.groupby([data.index.get_level_values(level) for level in levels], sort=False, dropna=False)
    return (("/".join(map(str, key)), part) for key, part in parts)


def _is_frame(data: object) -> bool:
    return hasattr(data, "convert_dtypes") and hasattr(data, "columns")  # pandas is slow to import


def rows_of(data: Json) -> Iterable[Json]:
    """The rows of a data frame, or of a data set with the names of its class labels."""
    if _is_frame(data):
        in_index = [name for name in data.index.names if name is not None and name not in data.columns]
        frame = (data.reset_index(in_index) if in_index else data).convert_dtypes().astype(object)
        return frame.where(frame.notna(), None).to_dict("records")
    if hasattr(data, "with_format"):
        return (_with_class_names(row, data.features) for row in data.with_format(None))
    return data


def _with_class_names(value: Json, feature: Json) -> Json:
    if isinstance(value, int) and hasattr(feature, "int2str"):
        return feature.int2str(value) if value >= 0 else None
    if isinstance(value, dict) and isinstance(feature, dict):
        return {key: _with_class_names(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, list) and hasattr(feature, "feature"):
        return [_with_class_names(item, feature.feature) for item in value]
    return value


def _plain(row: Json) -> Json:
    """A row as JSON would hold it, and as it will be in the output: dates as text, and NaN as null."""
    return json.loads(json.dumps(row, default=_as_json), parse_constant=lambda _: None)


def _as_json(value: Json) -> Json:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.tolist() if hasattr(value, "tolist") else str(value)
