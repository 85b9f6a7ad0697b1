"""Times as tables write them, read as seconds."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise

from dateutil import parser

from ..core.conversation import InputError

DAY = 86_400

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?")
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d)")
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}(?!\d)")


def has_date(seconds: float) -> bool:
    """Smaller values count from the start of a call, or from midnight."""
    return seconds > 100_000_000


def may_be_the_clock(times: Sequence[str], seconds: Sequence[float | None]) -> bool:
    """Whether dated times go back only as a wall clock does: when summer time ends, or at 1 with no AM or PM."""
    if all(_NUMBER.fullmatch(time) or _ZONE.search(time) for time in times):
        return False
    moments = [datetime.fromtimestamp(second, UTC) for second in seconds if second is not None]
    twelve_hours = all(0 < moment.hour <= 12 for moment in moments) and not re.search("(?i)[ap]\\.?m", times[0])
    for before, after in pairwise(moments):
        hours_back = (before - after).total_seconds() / 3600
        clocks_change = after.month in (3, 4, 10, 11) and after.weekday() == 6 and before.hour < 4
        if (clocks_change and 0 < hours_back <= 1) or (twelve_hours and 6 < hours_back < 12):
            return True
    return False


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
