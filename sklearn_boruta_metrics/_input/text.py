"""Tell text that spells numbers or times from text that names things.

Only what Python itself parses is read: plain numbers and ISO 8601. Other spellings, such as
``1,234`` or ``01/02/2024``, mean different things in different places, so they are recognised
only in order to refuse them.
"""

import datetime as dt
import math
import re
from typing import NamedTuple

import numpy as np

from .times import seconds

_FEW_LEVELS = 12  # so few are read in full as a category, whatever they spell
_FEW_ODD_CELLS = 3
_SAMPLE_SIZE = 7
_HEAD_SIZE = 50
_MAX_UNITS = 5  # more are the letters of a code, as in the postcode 1012 AB
_POSTCODE_WIDTH = 5
_IF_LABELS = "If these are labels, give the column a categorical dtype."

_CURRENCY = r"(?:[A-Z]{0,2}[$£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|INR)"
_SIGNS = r"[-+\u2212\u2013('<>≤≥~= ]*"
_GROUPED = r"[1-9]\d{0,2}(?P<mark>[,.'\u2019\s])(?:\d{2,3}(?P=mark))*\d{3}"
_DIGITS = rf"(?:{_GROUPED}(?:(?!(?P=mark))[.,]\d+)?|(?:0|[1-9]\d*)(?:[.,]\d+)?)(?:[eE][-+]?\d+)?"
# Not the letter of a seat or a house, nor the name of a street.
_UNIT = r"(?![A-Fa-f]$)\s?(?![A-Z][a-z]{3})(?:[^\W\d_]|[%‰°$£¥\u20a0-\u20bf])[a-zA-Z²³/. ]{0,10}"
_AMOUNT = (
    rf"{_SIGNS}(?P<prefix>{_CURRENCY}|[A-Za-z]{{1,3}}\.?(?= \d+[.,]\d))?\s?{_SIGNS}"
    rf"{_DIGITS}(?P<unit>{_UNIT})?[-)]?"
)
_DAY = r"(?:[0-2]?\d|3[01])"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    rf"[12]\d{{3}}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.][12]\d{{3}}"
    rf"|{_DAY}[-/]{_DAY}[-/]\d\d|[0-3]\d\.[01]\d\.\d\d|{_DAY}\.? [^\W\d]{{3,9}}\.? [12]\d{{3}}"
    rf"|(?:[A-Za-z]{{3,9}},? )?(?:{_DAY}[a-z]{{0,2}}[- ]?{_MONTH}|{_MONTH} {_DAY}[a-z]{{0,2}})"
    r",?[- ]?\d{2,4}"
)
_CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[APap][Mm])?(?: ?[-+A-Z][\w:+/]{0,20})?"
_TIME = rf"(?:{_DATE})(?:,?[ T]{_CLOCK})?|(?:-?\d+ days?,? \+?)?{_CLOCK}"

_as_amount = re.compile(_AMOUNT).fullmatch
_as_time = re.compile(_TIME).fullmatch
_has_digit = re.compile(r"\d").search
_is_like_a_code = re.compile(r"[A-Z].*\d|\d.*[A-Z]|\d[-/_]\d").search
# Most names fail this at once. It lets through all that the patterns above might match.
_may_be_value = re.compile(
    rf"\W*(?:\d|{_CURRENCY}|[A-Za-z]{{1,3}}\.? \d+[.,]\d)|(?:[A-Z][a-z]+,? )?{_MONTH} \d"
    r"|[A-Z][a-z]+,? \d\d? [A-Z]"
).match


class Reading(NamedTuple):
    """The value of each distinct cell, NaN for a stray such as ``?``."""

    values: np.ndarray
    is_time: bool = False
    is_date: bool = False


class SpellingError(ValueError):
    """A column holds amounts or times in a spelling that is not read."""


def read_text(levels: list[str], label: str, max_codes: float) -> Reading | None:
    """Read a column's distinct cells as values, or return None if they are a category's levels.

    Up to `max_codes` distinct whole numbers may be codes, such as postcodes.
    """
    sample = levels[:: math.ceil(len(levels) / _SAMPLE_SIZE)]
    if not any(map(_may_be_value, sample)):
        return None
    cells = [level.strip() for level in levels]
    reading = _parse(cells)
    unread = [cells[place] for place in np.flatnonzero(np.isnan(reading.values)).tolist()]
    if len(cells) > _FEW_LEVELS:
        _refuse_other_spellings(unread, len(cells), label)
    if not _are_strays(unread, reading):
        return None
    if not reading.is_time and len(cells) <= max_codes and _are_codes(cells, reading.values):
        return None
    return reading


def _parse(cells: list[str]) -> Reading:
    """Parse the cells as whichever most of them are: dates, times of day or else numbers."""
    n_dates = sum(cell[4:5] == "-" == cell[7:8] for cell in cells[:_HEAD_SIZE])
    n_clocks = sum(cell[2:3] == ":" for cell in cells[:_HEAD_SIZE])
    are_dates, are_clocks = (2 * n >= min(len(cells), _HEAD_SIZE) for n in (n_dates, n_clocks))
    parse = _date if are_dates else _clock if are_clocks else _number
    values = np.full(len(cells), np.nan)
    for place, cell in enumerate(cells):
        try:
            values[place] = parse(cell)
        except ValueError:
            continue
    return Reading(values, are_dates or are_clocks, are_dates)


def _number(cell: str) -> float:
    return np.nan if "_" in cell else float(cell)  # Python would read the ID 12_34 as 1234


def _date(cell: str) -> float:
    # Python takes any character before the time, and so would read the ID 2024-01-31-07.
    return seconds(dt.datetime.fromisoformat(cell)) if cell[10:11] in "T " else np.nan


def _clock(cell: str) -> float:
    return seconds(dt.time.fromisoformat(cell)) if ":" in cell else np.nan


def _refuse_other_spellings(unread: list[str], n_cells: int, label: str) -> None:
    """Raise if the column holds amounts or times, of which we would lose more than a stray."""
    times = list(filter(_as_time, unread))
    amounts = list(filter(None, map(_as_amount, unread)))
    n_others = len(unread) - len(times) - len(amounts)
    if n_others > max(_FEW_ODD_CELLS, n_cells / 5):
        return
    if len(times) > _FEW_ODD_CELLS:
        raise SpellingError(
            f"{label} holds dates or times in a spelling that may be ambiguous, such as "
            f"{times[0]!r}. Parse it first, as with pandas.to_datetime(column, format=...), "
            f"pandas.to_timedelta or polars' str.to_datetime(format). {_IF_LABELS}"
        )
    affixes = {amount.group("prefix", "unit") for amount in amounts}
    # Even one 1,200 among smaller numbers is no stray: a gap would hide the largest value.
    telling = [amount for amount in amounts if "," in amount[0] or amount["mark"]]
    if len(affixes) <= _MAX_UNITS and (telling or len(amounts) > _FEW_ODD_CELLS):
        raise SpellingError(
            f"{label} holds numbers written with separators, signs or units, such as "
            f"{(telling or amounts)[0][0]!r}. Convert it to numbers first: pass thousands= and "
            "decimal= to pandas.read_csv, or decimal_comma= to polars', or remove the extra "
            f"characters with str.replace and cast the rest. {_IF_LABELS}"
        )


def _are_strays(unread: list[str], reading: Reading) -> bool:
    """Tell whether the unread cells stand for gaps, or are levels as good as the others."""
    values = reading.values[~np.isnan(reading.values)]
    if len(reading.values) <= _FEW_LEVELS:  # one gap is still a value of its own; two would merge
        words = set(unread) - {""}
        is_lossless = len(words) <= 1 and not any(map(_has_digit, words))
        return not unread or (is_lossless and len(values) > 1)
    if len(unread) >= len(values):
        return False
    if reading.is_time or np.mean(values != np.floor(values)) > 0.5:
        return True
    n_codes = sum(1 for cell in unread if _is_like_a_code(cell))  # as among tickets or diagnoses
    return n_codes <= max(_FEW_ODD_CELLS, len(values) / 50)


def _are_codes(cells: list[str], values: np.ndarray) -> bool:
    """Tell whether numbers that repeat name things, rather than count them."""
    is_read = ~np.isnan(values)
    if (values[is_read] != np.floor(values[is_read])).any():
        return False
    if is_read.all():  # nothing made it text but someone's choice
        return True
    numbers = [cells[place] for place in np.flatnonzero(is_read).tolist()]
    is_padded = any(number[0] == "0" and number.isdigit() for number in numbers if number != "0")
    widths = set(map(len, numbers))
    is_fixed = len(widths) == 1 and min(widths) >= _POSTCODE_WIDTH and numbers[0].isdigit()
    return is_padded or is_fixed
