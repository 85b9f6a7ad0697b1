"""Times as tables write them, read as seconds."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise

from dateutil import parser

from ..core.conversation import InputError
from .options import ReadOptions

DAY = 86_400

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?")
_MOMENT = re.compile(r"(?:[A-Z]\w{2,8},? ){0,2}\d.{0,20}\d[, T]+\d\d?:\d\d[\d:. +-]*(?:[A-Z]{1,4}[\d:+ -]*){0,2}")
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:[AP]M )?(?:Z|UTC|[A-Z]{2,3}T|[+-]\d\d)")
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}(?!\d)")
# dateutil ignores the names of zones that it is not told of. CST and IST are left out, since each means several.
_ZONE_HOURS = dict(PST=-8, PDT=-7, MST=-7, MDT=-6, CDT=-5, EST=-5, EDT=-4, GMT=0, BST=1, CET=1, CEST=2, JST=9)
_ZONES = {name: 3600 * hours for name, hours in _ZONE_HOURS.items()}


def is_moment(column: str, cell: str) -> bool:
    """Whether a cell is a date with a time, or a count of seconds since 1970 in a column that is named for it."""
    if re.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?", cell):
        return bool(re.search(r"(?i:time|date|when|epoch|stamp)|(?:_at|At)$", column))
    return len(cell) < 45 and bool(_MOMENT.fullmatch(cell))


def run_backwards(times: Sequence[str], options: ReadOptions) -> bool:
    """Whether dated times fall throughout, however their day and month are read. A sample says enough."""
    sample = [time for time in [*times[:50], *times[50:][-1:]] if time]
    try:
        readings = [in_seconds(sample, sample, dayfirst) for dayfirst in date_orders(sample, options.date_order)]
    except InputError:
        return False
    known = [[second for second in reading if second and has_date(second)] for reading in readings]
    falls = all(len(set(seconds)) > 1 and seconds == sorted(seconds, reverse=True) for seconds in known)
    is_clear = falls and (len(set(known[0])) > 2 or not may_be_the_clock(sample, known[0]))
    return is_clear and not options.is_none("time_column")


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
    zones = {zone for time in times for zone in re.findall(r"\b[A-Z]{2,3}T$", time)}
    if len(zones) > 1 and (unknown := zones - _ZONES.keys()):
        raise InputError(f"the time zone {min(unknown)} is not known. Write it as +01:00, or pass --time-column none.")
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
            written = re.sub(r"(?:GMT|UTC)(?=[+-])| \([\w ]+\)$", "", time[:100])  # dateutil inverts `GMT+0100`
            moment = parser.parse(written, default=datetime(1970, 1, 1), dayfirst=dayfirst, tzinfos=_ZONES)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{place}: {time[:60]!r} is no time that can be read, so the order of turns cannot be checked. Write it as "
            "2025-03-14 09:01:07, or pass --time-column none to keep the rows' order."
        ) from None
