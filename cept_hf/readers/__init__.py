"""Reading conversations from the files and objects that users have."""

import dataclasses
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import cast

from ..core.conversation import Conversation, InputError
from .columns import column_named, find_columns
from .files import read_files, readings
from .formats import REJECTS_SUFFIX, STANDARD_INPUT, InputFile, input_files
from .options import ReadOptions, with_keywords
from .records.inputs import conversation_ids, read_data, rows_of
from .source import InputSource, Item, Json, Rejected, at_least_one

__all__ = ["ReadOptions", "read_conversations", "read_labelled", "read_records"]
__all__ += ["REJECTS_SUFFIX", "STANDARD_INPUT", "InputFile", "Rejected", "input_files", "read_files", "readings"]
__all__ += ["conversation_ids", "find_columns", "rows_of"]  # for the pipelines


def read_conversations(
    path: str | os.PathLike[str] | Iterable[Json] | Mapping[str, Json],
    options: ReadOptions | None = None,
    **settings: Json,
) -> Iterator[Conversation]:
    """Yield `{"id", "turns"}` for each conversation in a file, a folder or an object.

    Args:
        path: A file, a folder or `-` for standard input. Or the data itself: a list of `role`/`content` messages or of
            turns, a pandas `DataFrame` or `datasets.Dataset` with a row a turn, or what a JSON file would hold.
        options: How to read it.
        **settings: Fields of `ReadOptions`, such as `speaker_column="Author"`.

    Raises:
        InputError: At the first record that cannot be read, with its place and the keyword that would help.

    Example:
        >>> [chat] = read_conversations([{"role": "system", "content": "Be kind"}, {"role": "user", "content": "Hi"}])
        >>> chat["turns"]
        [{'speaker': 'user', 'text': 'Hi', 'role': 'user'}]
    """
    try:
        options = dataclasses.replace(options or ReadOptions(), **settings)
        items = _from_path(path, options) if isinstance(path, str | os.PathLike) else _from_data(path, "input", options)
    except InputError as error:
        raise InputError(with_keywords(str(error))) from None
    return _accepted(items, with_keywords)


def read_labelled(path: str | os.PathLike[str], options: ReadOptions) -> Iterator[Conversation]:
    """The conversations that a command trains on or scores. Errors name flags."""
    return map(_with_known_labels, _accepted(_from_path(path, options.for_labelled_data())))


def read_records(rows: Iterable[Json], name: str, options: ReadOptions) -> Iterator[Conversation]:
    """As `read_labelled`, from a data set that has a turn or a conversation a row."""
    return map(_with_known_labels, _accepted(_from_data(rows, name, options.for_labelled_data())))


def _with_known_labels(conversation: Conversation) -> Conversation:
    """`Reason`, `SIGNAL` and the like under the keys that training and scoring look for."""
    for record in (cast(dict[str, object], conversation), *conversation["turns"]):
        for key in ("reason", "signal", "outcome"):
            if key not in record and (column := column_named(record, [key])):
                record[key] = record.pop(column)
    return conversation


def _from_path(path: str | os.PathLike[str], options: ReadOptions) -> Iterator[Item]:
    return (item for _, item in read_files(input_files([path]), options))


def _from_data(data: Json, name: str, options: ReadOptions) -> Iterator[Item]:
    return at_least_one(read_data(InputSource(name, name, io.BytesIO(), options, in_memory=True), data))


def _accepted(items: Iterable[Item], worded: Callable[[str], str] = str) -> Iterator[Conversation]:
    try:
        for item in items:
            if isinstance(item, Rejected):
                raise InputError(item.message)
            yield item
    except InputError as error:
        raise InputError(worded(str(error))) from None
