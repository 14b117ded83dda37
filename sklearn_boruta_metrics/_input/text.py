"""Tell text that spells numbers or times from text that names things.

Only what Python itself parses is read: plain numbers and ISO 8601.
"""

import datetime as dt
import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .spellings import FEW_ODD_CELLS, is_spelt_value, may_be_value, refuse_spelt_values
from .times import seconds

_FEW_LEVELS = 12  # so few are read in full as a category, whatever they spell
_GLANCE_SIZE = 8
_SAMPLE_SIZE = 40
_POSTCODE_WIDTH = 5
# Multiples of the golden ratio spread evenly, at no fixed stride that strays could fall in with.
_SAMPLE_PLACES = [step * (1 + math.sqrt(5)) / 2 % 1 for step in range(_SAMPLE_SIZE)]

_has_digit = re.compile(r"\d").search
_is_like_a_code = re.compile(r"[A-Z]\D{0,12}\d|\d[A-Z]|\d[-/_]\d").search


class Reading(NamedTuple):
    """The value of each distinct cell, NaN for a stray such as ``?``."""

    values: np.ndarray
    is_time: bool = False
    is_date: bool = False


def read_text(levels: list[str], label: str, may_be_codes: bool) -> Reading | None:
    """Read a column's distinct cells as values, or return None if they are a category's levels.

    With `may_be_codes`, the levels repeat enough to be learnt as a category, as postcodes may.
    """
    if not any(map(may_be_value, _sample(levels, _GLANCE_SIZE))):
        return None
    sample = [level.strip() for level in _sample(levels, _SAMPLE_SIZE)]
    parse = _choose_parser(sample)
    if parse is None or (parse is _number and _are_plainly_tickets(sample)):
        return None
    cells = list(map(str.strip, levels))
    reading = Reading(_parse(cells, parse), is_time=parse is not _number, is_date=parse is _date)
    unread = [cells[place] for place in np.flatnonzero(np.isnan(reading.values)).tolist()]
    if unread and len(cells) > _FEW_LEVELS:
        refuse_spelt_values(unread, len(cells), label)
    if unread and not _are_strays(unread, reading, may_be_codes):
        return None
    if may_be_codes and not reading.is_time and _are_codes(levels, reading.values):
        return None
    return reading


def _sample(levels: list[str], size: int) -> list[str]:
    n_levels = len(levels)
    if n_levels <= size:
        return levels
    return [levels[int(place * n_levels)] for place in _SAMPLE_PLACES[:size]]


def _choose_parser(sample: list[str]) -> Callable[[str], float] | None:
    """Return the parser to try on the whole column, or None if it plainly holds something else."""
    is_read = {}
    for parse in (_number, _date, _clock):
        is_read[parse] = ~np.isnan(_parse(sample, parse))
        if 2 * is_read[parse].sum() > len(sample):
            return parse
    best = max(is_read, key=lambda parse: is_read[parse].sum())
    n_values = (is_read[best] | list(map(is_spelt_value, sample))).sum()
    return best if 4 * n_values >= len(sample) else None


def _are_plainly_tickets(sample: list[str]) -> bool:
    """Spot digits among many codes with letters, which spares parsing every cell."""
    others = [cell for cell in sample if not cell.isdigit()]
    codes = [cell for cell in others if _is_like_a_code(cell) and not is_spelt_value(cell)]
    return len(codes) == len(others) > _SAMPLE_SIZE / 8


def _parse(cells: list[str], parse: Callable[[str], float]) -> np.ndarray:
    values = []
    for cell in cells:
        try:
            values.append(parse(cell))
        except ValueError:
            values.append(math.nan)
    return np.array(values)


def _number(cell: str) -> float:
    return math.nan if "_" in cell else float(cell)  # Python would read the ID 12_34 as 1234


def _date(cell: str) -> float:
    if len(cell) == len("2024-01") and cell[4] == "-":
        cell += "-01"
    # Python takes any character before the time, and so would read the ID 2024-01-31-07.
    is_iso = cell[8:9] == "T" or (cell[4:5] == "-" and cell[10:11] in "T ")
    return seconds(dt.datetime.fromisoformat(cell)) if is_iso else math.nan


def _clock(cell: str) -> float:
    return seconds(dt.time.fromisoformat(cell)) if ":" in cell else math.nan


def _are_strays(unread: list[str], reading: Reading, may_be_codes: bool) -> bool:
    """Tell whether the unread cells stand for gaps, or are levels as good as the others."""
    values = reading.values[~np.isnan(reading.values)]
    if len(reading.values) <= _FEW_LEVELS:  # one gap is still a value of its own; two would merge
        words = set(unread) - {""}
        return len(values) > 1 and len(words) <= 1 and not any(map(_has_digit, words))
    if len(unread) >= len(values):
        return False
    are_measured = not may_be_codes and np.mean(values != np.floor(values)) > 0.5
    if reading.is_time or are_measured:
        return True
    n_codes = sum(1 for cell in unread if _is_like_a_code(cell))  # as among tickets or diagnoses
    return n_codes <= max(FEW_ODD_CELLS, len(values) / 50)


def _are_codes(levels: list[str], values: np.ndarray) -> bool:
    """Tell whether numbers that repeat name things, rather than count them."""
    numbers = [levels[place] for place in np.flatnonzero(~np.isnan(values)).tolist()]
    if len(numbers) == len(levels) and all(number.endswith(".0") for number in numbers):
        return True  # codes that were floats, because of a gap, before they were made text
    if not all(map(str.isdigit, numbers)):  # a sign, a fraction or the space after a comma
        return False
    if len(numbers) == len(levels):  # nothing made it text but someone's choice
        return True
    is_padded = any(number[0] == "0" and number != "0" for number in numbers)
    widths = set(map(len, numbers))
    return is_padded or (len(widths) == 1 and min(widths) >= _POSTCODE_WIDTH)
