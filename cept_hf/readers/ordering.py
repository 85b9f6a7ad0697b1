"""Putting a conversation's rows in the order in which they were said, or saying why that cannot be done."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from dateutil import parser

from ..conversation import InputError

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}(?!\d)")
_NO_DATE = datetime(1970, 1, 1)
_DAY = 86_400
_EARLIEST_DATE = 100_000_000  # in seconds; smaller values count from the start of a call, or from midnight


def date_orders(times: Sequence[str], chosen: str | None) -> list[bool]:
    """The values of `dayfirst` under which a whole column can be read."""
    dates = [(int(match[1]), int(match[2])) for time in times if (match := _NUMERIC_DATE.search(time[:100]))]
    if chosen or not dates:
        return [chosen == "dmy"]
    return [dayfirst for dayfirst in (True, False) if all(date[dayfirst] <= 12 for date in dates)] or [True]


def time_order(times: Sequence[str], places: Sequence[str], orders: Sequence[bool], sort: bool) -> list[int]:
    """Row numbers in order of time. Unless `sort`, times that have no date must already rise or fall throughout."""
    if len(set(times)) == 1:
        return list(range(len(times)))
    readings = [[_seconds(time, place, dayfirst) for time, place in zip(times, places)] for dayfirst in orders]
    steady = [reading for reading in readings if _rises(reading) or _rises(reading[::-1])]
    results = [_order(reading, places, sort) for reading in steady or readings]
    if results[0] != results[-1]:
        raise InputError(
            f"{places[0]}: the order of turns depends on whether {times[0]!r} starts with the day or the month. "
            "Pass --date-order dmy or --date-order mdy."
        )
    return results[0]


def _rises(seconds: Sequence[float | None]) -> bool:
    known = [second for second in seconds if second is not None]
    return all(_over_midnight(a, b) if a > b else not _over_midnight(b, a) for a, b in pairwise(known))


def _over_midnight(before: float, after: float) -> bool:
    return 0.9 * _DAY < before < _DAY and after < 0.1 * _DAY


def _order(seconds: Sequence[Any], places: Sequence[str], sort: bool) -> list[int]:
    rows = list(range(len(seconds)))
    if _rises(seconds):
        return rows
    if _rises(seconds[::-1]):
        return rows[::-1]
    if None not in seconds and (sort or min(seconds) > _EARLIEST_DATE):
        return sorted(rows, key=seconds.__getitem__)
    known = [row for row in rows if seconds[row] is not None]
    fall = next((b for a, b in pairwise(known) if seconds[b] < seconds[a]), known[-1])
    raise InputError(
        f"{places[fall]}: the time goes back. If another conversation starts here, name the column that tells them "
        "apart with --id-column. Else pass --time-column NAME to sort by time, or --time-column none to keep the order."
    )


def _seconds(time: str, place: str, dayfirst: bool) -> float | None:
    if not time:
        return None
    if _NUMBER.fullmatch(time):
        return float(time.replace(",", "."))
    if clock := _CLOCK.fullmatch(time):
        first, second, third = (float((part or "0").replace(",", ".")) for part in clock.groups())
        # With two parts, minutes and seconds sort as hours and minutes do, and only the latter cross midnight.
        return first * 3600 + second * 60 + third if clock[1] else second * 3600 + third * 60
    try:
        iso = re.match(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:\d\d[\d:.+Z-]*$)", time)
        dayfirst = dayfirst and not re.match(r"\d{4}", time)
        moment = datetime.fromisoformat(time) if iso else parser.parse(time[:100], default=_NO_DATE, dayfirst=dayfirst)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{place}: {time[:60]!r} is no time that can be read, so the order of turns cannot be checked. Write it as "
            "2025-03-14 09:01:07, or pass --time-column none to keep the rows' order."
        ) from None
