"""Tell text that spells numbers or times from text that names things.

Reading never makes two distinct labels one, except for spellings of one amount among measurements,
and a few strays. A column that parsing would so blur stays a category.
"""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .parsing import Reading, parse_clocks, parse_dates, parse_numbers
from .spellings import (
    FEW_ODD_CELLS,
    SpellingError,
    is_gap_marker,
    is_spelt_value,
    may_be_value,
    refuse_dates,
    refuse_spelt_values,
)

ROWS_TO_LEARN_A_LEVEL = 10
_FEW_LEVELS = 12  # so few are read in full as a category, whatever they spell
_GLANCE_SIZE = 8
_SAMPLE_SIZE = 40
_POSTCODE_WIDTH = 5
_EXACT_INTEGERS = 2**53  # float64 rounds larger ones
# Multiples of the golden ratio spread evenly, at no fixed stride that strays could fall in with.
_SAMPLE_PLACES = [step * (1 + math.sqrt(5)) / 2 % 1 for step in range(_SAMPLE_SIZE)]

_has_digit = re.compile(r"\d").search
_is_like_a_code = re.compile(r"[A-Z]\D{0,12}\d|\d[A-Z]|\d[-/_]\d").search
# 3.10, 007, 12E3 and a day's shift; but not -0.0 or 7e-2, which only arithmetic writes.
_parses_by_chance = re.compile(
    r"\+?[\d.]+(?:[eE]\d+)?|.*[ T]\d+:\d\d(?::\d\d-\d\d:|-)\d\d:\d\d"
).fullmatch
_without_digits = re.compile(r"\d+").sub


@dataclass
class Text:
    """A column of text, as its distinct cells and each row's place among them, NaN for a gap."""

    levels: list[str]
    places: np.ndarray
    may_be_codes: bool  # the levels repeat enough to be learnt as a category, as postcodes may
    has_values: bool  # some cells were numbers or times before they were spelt out

    @cached_property
    def cells(self) -> list[str]:
        """The levels, without surrounding spaces."""
        return list(map(str.strip, self.levels))

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows of each level."""
        return np.bincount(np.fmax(self.places, -1).astype(np.intp) + 1)[1:]

    @property
    def has_few_levels(self) -> bool:
        """Whether nothing is lost by reading the column as a category."""
        return len(self.levels) <= _FEW_LEVELS


def spell(level: Any) -> str:
    """Return a cell of any type as text."""
    return level.decode(errors="replace") if isinstance(level, bytes) else str(level)


def may_hold_values(levels: list[Any]) -> bool:
    """Tell from a few distinct cells whether a column is worth parsing."""
    return any(map(may_be_value, map(spell, _sample(levels, _GLANCE_SIZE))))


def read_text(text: Text, label: str) -> Reading | None:
    """Read a column's distinct cells as values, or return None if they are a category's levels."""
    if (reading := _parse(text)) is None:
        return None
    unread = np.flatnonzero(np.isnan(reading.values)).tolist()
    if unread and not text.has_few_levels:
        refuse_spelt_values([text.cells[place] for place in unread], len(text.levels), label)
    if unread and not _are_strays(unread, text, reading, label):
        return None
    if reading.doubt:
        if not text.has_few_levels:
            refuse_dates(label, reading.doubt)
        return None
    if text.may_be_codes and not reading.is_time and _are_codes(text.levels, reading.values):
        return None
    return None if _merges_labels(text, reading.values) else reading


def _sample(levels: list[Any], size: int) -> list[Any]:
    n_levels = len(levels)
    if n_levels <= size:
        return levels
    return [levels[int(place * n_levels)] for place in _SAMPLE_PLACES[:size]]


def _parse(text: Text) -> Reading | None:
    """Parse the column as a sample suggests, or return None if it plainly holds something else."""
    sample = [level.strip() for level in _sample(text.levels, _SAMPLE_SIZE)]
    readings, n_read = {}, {}
    for parse in (parse_numbers, parse_dates, parse_clocks):
        readings[parse] = parse(sample)
        n_read[parse] = sum(map(math.isfinite, readings[parse].values.tolist()))
        if 2 * n_read[parse] > len(sample):
            break
    else:
        parse = max(n_read, key=n_read.__getitem__)
        is_value = ~np.isnan(readings[parse].values)
        if not text.has_few_levels:  # or else they would not be refused
            is_value |= list(map(is_spelt_value, sample))
        if 4 * np.count_nonzero(is_value) < len(sample):
            return None
    if parse is parse_numbers and _are_plainly_tickets(sample):
        return None
    return readings[parse] if len(text.levels) <= _SAMPLE_SIZE else parse(text.cells)


def _are_plainly_tickets(sample: list[str]) -> bool:
    """Spot digits among many codes with letters, which spares parsing every cell."""
    others = [cell for cell in sample if not cell.isdigit()]
    is_code = (_is_like_a_code(cell) and not is_spelt_value(cell) for cell in others)
    return len(others) > _SAMPLE_SIZE / 8 and all(is_code)


def _are_strays(unread: list[int], text: Text, reading: Reading, label: str) -> bool:
    """Tell whether the unread cells stand for gaps, or are levels as good as the others."""
    values = reading.values[~np.isnan(reading.values)]
    if text.has_few_levels:  # one gap is still a value of its own; two would merge
        words = {text.cells[place] for place in unread} - {""}
        return len(values) > 1 and len(words) <= 1 and not any(map(_has_digit, words))
    if len(unread) >= len(values):
        return False
    unread = [place for place in unread if not is_gap_marker(text.cells[place])]
    odd = [text.cells[place] for place in unread]
    if reading.is_time:  # the season 2012-13 shows that 2003-04 is no month
        read = (
            text.cells[place] for place in np.flatnonzero(~np.isnan(reading.values))[:_SAMPLE_SIZE]
        )
        forms = {_without_digits("0", cell) for cell in read}
        n_alike = sum(_without_digits("0", cell) in forms for cell in odd)
        if n_alike > max(0 if text.may_be_codes else FEW_ODD_CELLS, len(values) / 20):
            return False
    if len(odd) <= FEW_ODD_CELLS:
        return True
    if not reading.is_time and (text.may_be_codes or np.mean(values != np.floor(values)) <= 0.5):
        n_codes = sum(1 for cell in odd if _is_like_a_code(cell))  # as among tickets or diagnoses
        if n_codes > max(FEW_ODD_CELLS, len(values) / 50):
            return False
    counts = text.counts[unread]
    lesser = np.sort(counts)[:-FEW_ODD_CELLS]
    if text.may_be_codes:
        return lesser.sum() <= len(text.places) / 100 and lesser.max() < ROWS_TO_LEARN_A_LEVEL
    if (
        lesser.max() >= ROWS_TO_LEARN_A_LEVEL
    ):  # as gaps the labels would be lost, as labels the rest
        raise SpellingError(
            f"{label} mixes measurements with {np.count_nonzero(counts >= ROWS_TO_LEARN_A_LEVEL)} "
            f"labels, such as {odd[counts.argmax()]!r}. Move the labels to a column of their own "
            "or, if they stand for gaps, pass them to the CSV reader as missing values."
        )
    return True


def _merges_labels(text: Text, values: np.ndarray) -> bool:
    """Tell whether cells of one value may be distinct labels, as 3.1 and 3.10 may."""
    if text.has_values:
        return False
    if text.has_few_levels:
        known = values[~np.isnan(values)].tolist()
        return len(set(known)) < len(known)
    if not text.may_be_codes or np.count_nonzero(values < 0) > FEW_ODD_CELLS:  # measurements
        suspects = np.sort(values[values >= _EXACT_INTEGERS])
    else:
        suspects = np.sort(values)
    if not len(shared := suspects[1:][suspects[1:] == suspects[:-1]]):
        return False
    spellings: dict[float, Counter[str]] = defaultdict(Counter)
    for place in np.flatnonzero(np.isin(values, shared)).tolist():
        if _parses_by_chance(cell := text.cells[place]):
            spellings[values[place]][cell.removesuffix(".0")] += text.counts[place]
    return sum(rows.total() - max(rows.values()) for rows in spellings.values()) > FEW_ODD_CELLS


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
