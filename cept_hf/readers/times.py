"""Times as tables write them, read as seconds."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from dateutil import parser

from ..conversation import InputError

DAY = 86_400

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?")
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}(?!\d)")


def has_date(seconds: float) -> bool:
    """Smaller values count from the start of a call, or from midnight."""
    return seconds > 100_000_000


def date_orders(times: Sequence[str], chosen: str | None) -> list[bool]:
    """The values of `dayfirst` under which a whole column can be read."""
    dates = [(int(match[1]), int(match[2])) for time in times if (match := _NUMERIC_DATE.search(time[:100]))]
    if chosen or not dates:
        return [chosen == "dmy"]
    return [dayfirst for dayfirst in (True, False) if all(date[dayfirst] <= 12 for date in dates)] or [True]


def in_seconds(times: Sequence[str], places: Sequence[str], dayfirst: bool) -> list[float | None]:
    # Beside 1:00:05, 59:50 is minutes and seconds. Alone, it sorts the same as hours and minutes would.
    scale = 1 if any(time.count(":") == 2 for time in times) else 60
    return [_seconds(time, place, dayfirst, scale) if time else None for time, place in zip(times, places)]


def _seconds(time: str, place: str, dayfirst: bool, two_part_scale: int) -> float:
    if _NUMBER.fullmatch(time):
        return float(time.replace(",", "."))
    if clock := _CLOCK.fullmatch(time):
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in clock.groups())
        return (hours * 3600 + minutes * 60 + seconds) * (1 if clock[1] else two_part_scale)
    try:
        if _ISO.fullmatch(time):
            moment = datetime.fromisoformat(time)
        else:
            dayfirst = dayfirst and not re.match(r"\d{4}", time)
            moment = parser.parse(time[:100], default=datetime(1970, 1, 1), dayfirst=dayfirst)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{place}: {time[:60]!r} is no time that can be read, so the order of turns cannot be checked. Write it as "
            "2025-03-14 09:01:07, or pass --time-column none to keep the rows' order."
        ) from None
