"""The day on which a conversation began, as the file writes it: no time zone is converted."""

import contextlib
import functools
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

from cept_hf.core.conversation import InputError
from cept_hf.core.records import Fields
from cept_hf.readers.columns import NAMES, column_key

PERIODS = ("day", "week", "month")

_COLUMNS = (*NAMES["time"], "createddate", "datecreated", "opened", "openedat", "startdate", "startedat")
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d:.])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\d:])")
_MONTH_NAME = re.compile("[A-Za-z]{3}")
_EPOCH_SECONDS = (6e8, 4.2e9)  # 1989 to 2103


@dataclass(frozen=True)
class Calendar:
    """Reads dates in two steps, since only all of a file's dates may show whether 01/02 starts with the day."""

    date_order: str | None = None
    time_column: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"the date order is dmy or mdy, not {self.date_order!r}.")

    def written_day(self, record: Fields) -> str | None:
        """`2025-03-14`, or `14/3/2025` where the order of day and month is yet to be settled."""
        is_named = self.time_column and self.time_column.lower() != "none"
        wanted = (column_key(self.time_column), *_COLUMNS) if is_named else _COLUMNS
        first_cells: dict[str, object] = {}
        for fields in (record, *record["turns"]):
            for column, cell in fields.items():
                if (key := column_key(column)) in wanted and cell not in (None, ""):
                    first_cells.setdefault(key, cell)
        days = (_written_day(str(first_cells[key]).strip()[:100]) for key in wanted if key in first_cells)
        return next(filter(None, days), None)

    def days(self, written_days: Collection[str]) -> dict[str, date]:
        """The date that each `written_day` means. Raises an InputError if they do not show it."""
        orders, readings = [self.date_order] if self.date_order else ["dmy", "mdy"], []
        if not self.date_order and not any("/" in day for day in written_days):
            orders = ["dmy"]  # nobody puts the month first between dots
        for order in orders:
            with contextlib.suppress(ValueError):
                readings.append({day: _date(day, order) for day in written_days})
        if readings and readings[0] == readings[-1]:
            return readings[0]
        example = next(day for day in written_days if "-" not in day)
        if readings:
            raise InputError(
                f"dates such as {example} may start with the day or the month. Pass --date-order dmy or mdy."
            )
        raise InputError(f"dates such as {example} cannot all be read as {' or '.join(orders)}. Write 2025-03-14.")


def period_of(day: date, period: str) -> str:
    """A day, the Monday of its week, or its month, written so that they sort."""
    if period == "month":
        return f"{day:%Y-%m}"
    return (day - timedelta(day.weekday()) if period == "week" else day).isoformat()


def fitting_period(days: Collection[date]) -> str:
    """The period of which a line over these days has neither too few nor too many."""
    span = (max(days) - min(days)).days if days else 0
    return "day" if span < 15 else "week" if span < 190 else "month"


def epoch_moment(number: float) -> datetime | None:
    """The moment, if the number is one of seconds, or of a smaller unit, since 1970."""
    for per_second in (1, 1e3, 1e6, 1e9):
        if _EPOCH_SECONDS[0] < number / per_second < _EPOCH_SECONDS[1]:
            return datetime.fromtimestamp(number / per_second, UTC)
    return None


@functools.lru_cache(maxsize=16)  # each of a report's tables asks for the same conversation's
def _written_day(text: str) -> str | None:
    with contextlib.suppress(ValueError, OverflowError):
        if match := _YEAR_FIRST.match(text):
            return date(*map(int, match.groups())).isoformat()
        if match := _YEAR_LAST.search(text):
            first, separator, second, year = match.groups()
            return ("." if separator == "." else "/").join([first, second, year if len(year) == 4 else f"20{year}"])
        if _MONTH_NAME.search(text):
            # The parser takes what the text lacks from the default, so two defaults show whether it lacks anything.
            defaults = (datetime(2000, 1, 1), datetime(2004, 3, 2))
            day, other = (parser.parse(text, default=default, ignoretz=True).date() for default in defaults)
            return day.isoformat() if day == other else None
        if moment := epoch_moment(float(text)):
            return moment.date().isoformat()
    return None


def _date(written_day: str, order: str) -> date:
    if "-" in written_day:
        return date.fromisoformat(written_day)
    first, second, year = map(int, re.split("[./]", written_day))
    return date(year, second, first) if order == "dmy" else date(year, first, second)
