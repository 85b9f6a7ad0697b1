"""Parquet files, with a turn or a conversation a row."""

from collections.abc import Iterator

import pyarrow
import pyarrow.parquet

from ...core.conversation import InputError
from ..records.in_memory import plain
from ..records.values import read_records
from ..source import InputSource, Item


def read(source: InputSource) -> Iterator[Item]:
    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(source.content()))
        rows = (row for batch in table.iter_batches(1000) for row in batch.to_pylist())
        yield from read_records(source, ((f"row {number}", plain(row)) for number, row in enumerate(rows, 1)))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"it is no Parquet file that can be read ({error}). Export it again.") from None
