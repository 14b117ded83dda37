"""Parse a column's distinct cells as numbers, as dates or as clock times, with NaN for the rest."""

import datetime as dt
import math
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from .spellings import FEW_ODD_CELLS, MONTH, WEEKDAY, YEAR
from .times import seconds

MINUS_SIGNS = str.maketrans("\u2212\u2013", "--")
_CJK_MARKS = str.maketrans("年月", "//", "日")

# By a date's fields (Year, month's name, other number): its format with the day first, the month
# first and the year first.
_FORMATS = {
    "nnY": ("%d %m %Y", "%m %d %Y", None),
    "nnn": ("%d %m %y", "%m %d %y", "%y %m %d"),
    "Ynn": ("%Y %m %d",) * 3,
    "nbY": ("%d %b %Y",) * 3,
    "nbn": ("%d %b %y",) * 3,
    "bnY": ("%b %d %Y",) * 3,
    "bnn": ("%b %d %y",) * 3,
    "Ybn": ("%Y %b %d",) * 3,
    "bY": ("%b %Y",) * 3,
    "Yb": ("%Y %b",) * 3,
    "nY": ("%m %Y",) * 3,
    "Yn": ("%Y %m",) * 3,
}
_NO_DATE = (math.nan,) * 3

_CLOCK = re.compile(
    r"(?<!\d)(\d{1,3}):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d+))?(?![:\d])(?: ?([APap])\.?[Mm]\.?)?"
    r"(?: ?(?:Z|UTC|[A-Z]{1,3}T))?(?: ?([-+])([01]\d)(?::?(\d\d))?)?"
)
_may_be_date = re.compile(rf"/|[-.年] ?\d+[-.月]|{MONTH}").search
_as_days = re.compile(r"(-?\d{1,9}) days?,? \+?").match
_without_extras = re.compile(rf"^{WEEKDAY}|(?<=\d)(?:st|nd|rd|th|T)\b|(?<=[Ss]ep)t\b| at\b").sub
_fields = re.compile(r"\d+|[^-/.,\s\d]+").findall
_is_year = re.compile(YEAR).fullmatch
_has_range = re.compile(r"[a-z.] \d+ ?[-/] ?\d", re.IGNORECASE).search  # March 5-10
# Not the version 1.2.10, nor the decimal 1.2024.
_is_numeric_date = re.compile(
    r"\d+([-/])\d+\1\d+|\d+/\d+|\d\d\.\d\d\.\d\d|(?=.*\d{4})\d+\. ?\d+\. ?\d+\.?"
).fullmatch


class Reading(NamedTuple):
    """The value of each distinct cell, NaN for one that was not parsed."""

    values: np.ndarray
    is_time: bool = False
    is_date: bool = False
    doubt: str = ""  # why the values may be wrong, for a message


def parse_numbers(cells: list[str]) -> Reading:
    """Parse plain numbers."""
    text = "".join(cells)
    return Reading(_parse(cells, float if text.isascii() and "_" not in text else _number))


def parse_dates(cells: list[str]) -> Reading:
    """Parse dates, with or without a time, in the one order of day, month and year that fits."""
    values = _parse(cells, _iso_date)
    places, doubt = np.isnan(values).nonzero()[0].tolist(), ""
    n_iso = len(cells) - len(places)
    if places := [place for place in places if _may_be_date(cells[place])]:
        others, day = [cells[place] for place in places], cache(_day_in_each_order)
        readings = np.array([_date_in_each_order(cell, day) for cell in others]).T
        n_fitting = (~np.isnan(readings)).sum(axis=1)
        # A few dates among others in ISO 8601 say too little about their order.
        if n_fitting.max() > min(FEW_ODD_CELLS, n_iso):
            values[places], doubt = _choose_order(readings, n_fitting, others)
    return Reading(values, is_time=True, is_date=True, doubt=doubt)


def parse_clocks(cells: list[str]) -> Reading:
    """Parse times of day, and durations such as ``59:30`` or ``3 days 04:05:06``."""
    values = _parse(cells, _clock)
    short = [place for place, cell in enumerate(cells) if cell.count(":") == 1]
    # Past hour 24, or with a fraction, two fields are minutes and seconds.
    if short and ((values[short] >= 25 * 3600) | (values[short] % 60 > 0)).any():
        minutes, fractions = np.divmod(values[short], 60)
        values[short] = minutes + fractions
    return Reading(values, is_time=True)


def _parse(cells: list[str], parse: Callable[[str], float]) -> np.ndarray:
    values = []
    for cell in cells:
        try:
            values.append(parse(cell))
        except ValueError:
            values.append(math.nan)
    return np.array(values)


def _number(cell: str) -> float:
    if "_" in cell:  # Python would read the ID 12_34 as 1234
        return math.nan
    return float(cell if cell.isascii() else cell.translate(MINUS_SIGNS))


def _iso_date(cell: str) -> float:
    if len(cell) == len("2024-01") and cell[4] == "-":
        cell += "-01"
    # Python takes any character before the time, and so would read the ID 2024-01-31-07.
    is_iso = cell[8:9] == "T" or (cell[4:5] == "-" and cell[10:11] in "T ")
    return seconds(dt.datetime.fromisoformat(cell)) if is_iso else math.nan


def _date_in_each_order(cell: str, day: Callable[[str], tuple[float, ...]]) -> tuple[float, ...]:
    if ":" not in cell or not (clock := _CLOCK.search(cell)):
        return day(cell)
    date, time = f"{cell[: clock.start()].rstrip(' :')} {cell[clock.end() :]}", _seconds_of(clock)
    return tuple(midnight + time for midnight in day(date))


def _day_in_each_order(date: str) -> tuple[float, ...]:
    date = _without_extras("", date if date.isascii() else date.translate(_CJK_MARKS)).strip(" ,")
    if not 2 <= len(fields := _fields(date)) <= 3:
        return _NO_DATE
    form = "".join("Y" if _is_year(each) else "n" if each.isdigit() else "b" for each in fields)
    is_punctuated_as_a_date = not _has_range(date) if "b" in form else _is_numeric_date(date)
    if form not in _FORMATS or not is_punctuated_as_a_date:
        return _NO_DATE
    month = "%B" if "b" in form and len(fields[form.index("b")]) > 3 else "%b"
    days = {None: math.nan} | {
        each: _day(" ".join(fields), each.replace("%b", month))
        for each in set(_FORMATS[form])
        if each
    }
    return tuple(days[each] for each in _FORMATS[form])


def _day(date: str, date_format: str) -> float:
    try:
        return seconds(dt.datetime.strptime(date, date_format))
    except ValueError:
        return math.nan


def _choose_order(
    readings: np.ndarray, n_fitting: np.ndarray, cells: list[str]
) -> tuple[np.ndarray, str]:
    """Return the reading that fits most cells, and what speaks against it, if anything."""
    best = readings[n_fitting.argmax()]
    is_read = ~np.isnan(best)
    for order, rival in enumerate(readings):
        if np.count_nonzero(fits_alone := ~np.isnan(rival) & ~is_read) > FEW_ODD_CELLS:
            one, other = cells[(is_read & np.isnan(rival)).argmax()], cells[fits_alone.argmax()]
            doubt = f"no one order of day, month and year fits both {one!r} and {other!r}"
            return np.where(is_read, best, rival), doubt
        differs = is_read & (rival != best)
        if n_fitting[order] < n_fitting.max() or not differs.any():
            continue
        # 31/12/24 may always be in 2031, but days taken for years spread over three decades.
        if order < 2 or np.nanstd(rival) < np.nanstd(best):
            first = "the month" if order < 2 else "the year"
            return (
                best,
                f"both the day and {first} could come first, as in {cells[differs.argmax()]!r}",
            )
    return best, ""


def _clock(cell: str) -> float:
    if cell[2:6:3] == "::" and cell < "24" and not cell[8:].strip(".0123456789"):
        return seconds(dt.time.fromisoformat(cell))  # the usual form, several times faster
    if "day" in cell and (days := _as_days(cell)):
        return 86_400 * int(days[1]) + _clock(cell[days.end() :])
    clock = _CLOCK.fullmatch(cell)
    if not clock or (clock[6] == "-" and not clock[3]):  # 07:00-19:00 is a range, not an offset
        return math.nan
    return _seconds_of(clock)


def _seconds_of(clock: re.Match[str]) -> float:
    hour, minute, second, fraction, half, sign, zone_hour, zone_minute = clock.groups()
    hours = int(hour) if half is None else int(hour) % 12 + 12 * (half in "Pp")
    time: float = 3600 * hours + 60 * int(minute) + (int(second) if second else 0)
    if sign:
        time -= int(f"{sign}1") * (3600 * int(zone_hour) + 60 * int(zone_minute or 0))
    return time + float(f".{fraction}") if fraction else time
