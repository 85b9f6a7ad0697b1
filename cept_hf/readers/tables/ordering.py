"""Putting a conversation's rows in the order in which they were said, or saying why that cannot be done."""

import contextlib
import functools
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from ...core.conversation import InputError
from ..columns import are_results, column_key, column_named
from ..options import ReadOptions
from ..rows import Row
from ..source import Json
from ..times import DAY, date_orders, has_date, in_seconds, is_moment, may_be_the_clock

_SEVERAL = "If another conversation starts here, name or add a column that tells them apart (--id-column)."


class Ordering:
    """Orders the conversations of one table, which share a way of writing dates and a direction."""

    def __init__(self, conversations: Sequence[Sequence[Row]], columns: Mapping[str, str], options: ReadOptions):
        self.conversations, self.columns, self.options = conversations, columns, options
        times = [time for rows in conversations if "time" in columns for time in self._times(rows)]
        self.date_orders = date_orders(times, options.date_order)

    def in_order(self, rows: Sequence[Row]) -> list[Row]:
        if self.options.is_none("time_column"):
            return list(rows)
        if not self.columns.keys() & {"time", "order"}:
            self._check_unknown_times(rows)
            return list(rows)
        if numbers := self._turn_numbers(rows):
            return [row for _, row in sorted(zip(numbers, rows), key=lambda pair: pair[0])]
        results = [self._by_time(rows, seconds) for seconds in self._readings(rows)]
        if results[0] != results[-1]:
            raise InputError(
                f"{rows[0].place}: the order of turns depends on whether {self._times(rows)[0]!r} starts with the day "
                "or the month. Pass --date-order dmy or --date-order mdy."
            )
        return results[0]

    def _check_unknown_times(self, rows: Sequence[Row]) -> None:
        """Refuse if columns of other names hold times, and none of them bears out the order of the rows."""
        times = {column: [row.text(column) for row in rows] for column in rows[0].without(self.columns)}
        times = {column: cells for column, cells in times.items() if all(is_moment(column, cell) for cell in cells)}
        places, orders = [row.place for row in rows], self.options.date_order
        rise = (_rises(in_seconds(x, places, first)) for x in times.values() for first in date_orders(x, orders))
        if times and not any(rise):
            flags = " or ".join(f"--time-column {column!r}" for column in times)
            raise InputError(f"{places[0]}: times go back. Pass {flags} to sort by them, or --time-column none.")

    def _turn_numbers(self, rows: Sequence[Row]) -> list[int] | None:
        column = self.columns.get("order")
        if self.options.time_column or not all(re.fullmatch(r"[0-9]{1,18}", row.text(column)) for row in rows):
            return None
        numbers = [int(row.text(column)) for row in rows]
        for (before, after), row in zip(pairwise(numbers), rows[1:]):
            if numbers[0] == after < before:
                raise InputError(
                    f"{row.place}: {column} starts again. {_SEVERAL} Else pass --time-column none to keep the order."
                )
        # Scattered numbers are ids, and an `index` is often a data frame's row count: neither says anything of time.
        counts_turns = max(numbers) - min(numbers) < 3 * len(numbers)
        counts_rows = "time" in self.columns and column_key(column) == "index" and not are_results(rows[0].cells)
        return numbers if counts_turns and not counts_rows else None

    def _times(self, rows: Sequence[Row]) -> list[str]:
        time = self.columns.get("time")
        date = column_named(rows[0].cells, ["date"]) if column_key(time) in ("time", "starttime") else None
        # A workbook gives a date as its midnight.
        return [f"{row.text(date).removesuffix('T00:00:00')} {row.text(time)}".strip() for row in rows]

    def _readings(self, rows: Sequence[Row]) -> list[list[float | None]]:
        """The times in seconds, under each order of day and month that may be meant."""
        times = self._times(rows)
        if len(set(times)) == 1:
            return [[0.0 if times[0] else None] * len(rows)]
        readings = [in_seconds(times, [row.place for row in rows], dayfirst) for dayfirst in self.date_orders]
        return [reading for reading in readings if _rises(reading) or _rises(reading[::-1])] or readings

    @functools.cached_property
    def _newest_first(self) -> bool:
        """Whether the conversations that clearly have a direction all run backwards."""
        falls = set()
        for rows in self.conversations:
            with contextlib.suppress(InputError):  # reported when that conversation is read
                seconds = self._readings(rows)[0]
                if _rises(seconds) != _rises(seconds[::-1]) and (_rises(seconds) or self._clearly_falls(rows, seconds)):
                    falls.add(not _rises(seconds))
        return falls == {True}

    def _clearly_falls(self, rows: Sequence[Row], seconds: Sequence[Json]) -> bool:
        known = [second for second in seconds if second is not None]
        if all(map(has_date, known)):  # bare dates say nothing of the order within a day
            ordered = len(set(known)) == len(known) or any(second % DAY for second in known)
            return ordered and (len(set(known)) > 3 or not may_be_the_clock(self._times(rows), seconds))
        # One fall may be noon, midnight or the new year; and a short `time` may be how long the turn took.
        lengths = column_key(self.columns["time"]) == "time" and max(known) < 3600
        return len(set(known)) > 2 and not lengths

    def _by_time(self, rows: Sequence[Row], seconds: Sequence[Json]) -> list[Row]:
        rises, falls = _rises(seconds), _rises(seconds[::-1])
        if rises and not (falls and len(rows) > 1 and None not in seconds and self._newest_first):
            return list(rows)
        if falls and (self._clearly_falls(rows, seconds) or self._newest_first):
            return list(rows)[::-1]
        sortable = None not in seconds
        dated = sortable and not falls and has_date(min(seconds)) and not may_be_the_clock(self._times(rows), seconds)
        if dated or (sortable and self.options.time_column):
            return [row for _, row in sorted(zip(seconds, rows), key=lambda pair: pair[0])]
        known = [(second, row) for second, row in zip(seconds, rows) if second is not None]
        place = next(row.place for (before, _), (after, row) in pairwise(known) if after < before)
        sort = f"Pass --time-column {self.columns['time']!r} to sort by it" if sortable else "Fill in the missing times"
        raise InputError(
            f"{place}: the time goes back. {_SEVERAL} {sort}, or pass --time-column none to keep the order."
        )


def _rises(seconds: Sequence[float | None]) -> bool:
    known = [second for second in seconds if second is not None]
    return all(a <= b or (0.9 * DAY < a < DAY and b < 0.1 * DAY) for a, b in pairwise(known))  # or passes midnight
