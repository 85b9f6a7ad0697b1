"""The input's own columns, which a record holds on its turns or beside them."""

from collections.abc import Iterator

from cept_hf.core.conversation import name_key
from cept_hf.core.records import RESULT_KEYS, Fields, Record
from cept_hf.readers.columns import column_key

_OUR_KEYS = RESULT_KEYS | {*Record.__annotations__, "text"}


def column_names(conversation: Fields) -> list[str]:
    names = (name for fields in (conversation, *conversation["turns"]) for name in fields)
    return [name for name in dict.fromkeys(names) if name not in _OUR_KEYS]


def column_arrivals(conversation: Fields, name: str) -> dict[str, int] | None:
    """Each value of a column, and the index of the turn from which it holds. None if there is no such column.

    The column answers to its name with or without `input_`, which it may have gained on the way.
    """
    columns = {column_key(column): column for column in column_names(conversation)}
    spellings = (column_key(spelling) for spelling in (f"input_{name}", name, name.removeprefix("input_")))
    if (column := next((columns[key] for key in spellings if key in columns), None)) is None:
        return None
    arrivals: dict[str, tuple[str, int]] = {}
    for fields in (conversation, *conversation["turns"]):
        # The first value holds from the start, wherever it stands: a rating may be on the last row alone.
        index = fields.get("index", 0) if arrivals else 0
        for value in _values(fields.get(column)):
            arrivals.setdefault(name_key(value), (value, index))
    return dict(arrivals.values())


def _values(cell: object) -> Iterator[str]:
    """A list, such as of tags, has several."""
    for value in cell if isinstance(cell, list) else [cell]:
        if value is not None and value == value and (text := str(value).strip()):  # NaN is an empty cell
            yield text
