"""Read one column of any dtype as numbers, or as the codes of a category."""

import itertools
from collections import defaultdict
from decimal import Decimal
from numbers import Real
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from .frames import convert_pandas_objects
from .text import ROWS_TO_LEARN_A_LEVEL, Text, may_hold_values, read_text, spell
from .times import array_seconds, is_date, is_time_type, seconds

_NUMBERS = (Real, Decimal, np.bool_)


class Cells(NamedTuple):
    """A column as floats, NaN where a value is missing.

    For an unordered category, the floats are places in `levels`, which are in order of appearance.
    Dates, times of day and durations are in seconds, whatever their container or unit. Dates count
    from 1970-01-01, in UTC if zoned and by their own clock if not; times of day from midnight.
    """

    values: np.ndarray
    levels: list[Any] | None = None
    is_time: bool = False  # dates, times of day or durations
    is_date: bool = False  # of those, dates, with or without a time of day

    def codes(self) -> np.ndarray:
        """Return a category's codes in order of appearance, with gaps as one more level."""
        is_missing = np.isnan(self.values)
        first_gap = is_missing.argmax()
        if not is_missing[first_gap]:
            return self.values.astype(np.int32)
        gap_code = self.values[:first_gap].max(initial=-1) + 1
        codes = np.where(is_missing, gap_code, self.values + (self.values >= gap_code))
        return codes.astype(np.int32)

    def mapped(self, numbers: np.ndarray, is_time: bool = False, is_date: bool = False) -> Cells:
        """Return a category with a number in the place of each level."""
        places = np.fmax(self.values, -1).astype(np.intp)
        return Cells(np.append(numbers, np.nan)[places], None, is_time, is_date)


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return codes and distinct values in order of appearance, which no relabelling changes."""
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order).astype(np.int32)[codes], distinct[order]


def read_array(column: np.ndarray, label: str, rows_per_code: int = 2) -> Cells:
    """Read a one-dimensional array. `label` names it in errors; see `interpret` for the rest."""
    if column.dtype.kind in "biuf":
        return Cells(column.astype(np.float64))
    if column.dtype.kind in "mM":
        return Cells(array_seconds(column), is_time=True, is_date=column.dtype.kind == "M")
    cells = column.tolist()
    types = set(map(type, cells)) - {NoneType}
    if set(map(_kind, types)) <= {"numbers"}:
        return Cells(_as_floats(cells, label))
    if (converted := convert_pandas_objects(column, types)) is not None:
        return read_array(converted, label)
    return interpret(labels_from_objects(cells, label), label, rows_per_code)


def labels_from_objects(cells: list[Any], label: str) -> Cells:
    """Read cells as a category, whatever they hold."""
    code_of: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
    except TypeError:
        raise _nested_cell_error(cells, label) from None
    if "collections" in _kinds(list(code_of)):
        raise _nested_cell_error(cells, label)
    # NaN and NaT differ from themselves, and pandas' NA is neither equal nor unequal.
    is_level = [
        cell is not None and ((same := cell == cell) is True or same is np.True_)
        for cell in code_of
    ]
    if all(is_level):
        return Cells(codes.astype(np.float64), list(code_of))
    places = np.where(is_level, np.cumsum(is_level) - 1, np.nan)
    return Cells(places[codes], list(itertools.compress(code_of, is_level)))


def labels_from_codes(codes: np.ndarray, dictionary: np.ndarray) -> Cells:
    """Read places in a dictionary, -1 for a gap, as a category.

    The dictionary may be far longer than the column: only the entries in use are touched.
    """
    codes, rows = codes.astype(np.intp, copy=False), np.arange(len(codes))
    first_row = np.empty(len(dictionary) + 1, np.intp)
    first_row[codes] = len(codes)
    np.minimum.at(first_row, codes, rows)
    first_row[-1] = -1
    in_use = codes[first_row[codes] == rows]
    places = np.empty(len(dictionary) + 1)
    places[in_use], places[-1] = rows[: len(in_use)], np.nan
    levels = dictionary[in_use]  # tolist would turn nanoseconds into plain integers
    return Cells(places[codes], list(levels) if levels.dtype.kind in "mM" else levels.tolist())


def merge_padded(labels: Cells) -> Cells:
    """Join the levels that differ only in surrounding spaces, under their shortest spelling."""
    levels = labels.levels or []
    try:
        bare: list[Any] = list(map(str.strip, levels))
    except TypeError:
        bare = [level.strip() if isinstance(level, str | bytes) else level for level in levels]
    if bare == levels or len(set(bare)) == len(levels):
        return labels
    merged = labels_from_objects(bare, "")
    shortest: dict[Any, Any] = {}
    for key, level in zip(bare, levels, strict=True):
        if key not in shortest or len(level) < len(shortest[key]):
            shortest[key] = level
    return Cells(labels.mapped(merged.values).values, list(shortest.values()))


def interpret(labels: Cells, label: str, rows_per_code: int = 2) -> Cells:
    """Turn a category into the numbers or times that its levels hold or spell, if they do.

    Text that spells whole numbers may be codes if it has `rows_per_code` rows for each level.
    """
    labels = merge_padded(labels)
    levels = labels.levels or []
    kinds = _kinds(levels)
    if kinds <= {"numbers"}:
        return labels.mapped(_as_floats(levels, label))
    if kinds == {"times"}:
        return labels.mapped(
            np.fromiter(map(seconds, levels), np.float64), True, is_date(levels[0])
        )
    if kinds == {"complex numbers"}:
        raise ValueError(
            f"Complex data not supported: {label} holds {levels[0]!r}. Split it into real columns."
        )
    if "text" in kinds and (cells := _read_spellings(labels, label, rows_per_code)):
        return cells
    if kinds <= {"text", "objects"}:
        return labels
    examples = {_kind(type(level)): level for level in reversed(levels)}
    mixture = " and ".join(f"{kind} ({example!r})" for kind, example in sorted(examples.items()))
    raise ValueError(
        f"{label} mixes {mixture}. Convert it to one type: numbers, with NaN for gaps, or text."
    )


def interpret_categorical(labels: Cells, label: str) -> Cells:
    """Do the same for a categorical dtype, which is believed unless it holds measurements."""
    labels = merge_padded(labels)
    levels, n_rows = labels.levels or [], len(labels.values)
    kinds = _kinds(levels)
    is_thin = ROWS_TO_LEARN_A_LEVEL * len(levels) > n_rows
    if kinds not in ({"numbers"}, {"times"}) and not ("text" in kinds and is_thin):
        return labels
    cells = _read_spellings(labels, label) if "text" in kinds else interpret(labels, label)
    if cells is None:
        return labels
    if cells.is_time or has_fractions(cells.values):
        return cells
    # Whole numbers that hardly repeat are amounts, unless they count the rows off, as IDs do.
    span = np.nanmax(cells.values) - np.nanmin(cells.values)
    are_amounts = 2 * len(levels) > n_rows and span > 2 * len(levels)
    return cells if are_amounts else labels


def has_fractions(values: np.ndarray) -> bool:
    """Tell whether any number is not whole. NaN and infinity count as whole."""
    return bool((values > np.floor(values)).any())


def _as_floats(numbers: list[Any], label: str) -> np.ndarray:
    try:
        return np.array(numbers, np.float64)
    except OverflowError:
        raise ValueError(
            f"{label} holds a number beyond 1.8e308, the largest float. Take its logarithm or, if "
            "it is a label, make it text."
        ) from None


def _read_spellings(labels: Cells, label: str, rows_per_code: int = 2) -> Cells | None:
    levels = labels.levels or []
    if not may_hold_values(levels):
        return None
    is_text = set(map(type, levels)) == {str}
    text = Text(
        levels if is_text else list(map(spell, levels)),
        labels.values,
        may_be_codes=rows_per_code * len(levels) <= len(labels.values),
        has_values=not is_text and _kinds(levels) != {"text"},
    )
    if (reading := read_text(text, label)) is None:
        return None
    return labels.mapped(reading.values, reading.is_time, reading.is_date)


def _kinds(cells: list[Any]) -> set[str]:
    types = set(map(type, cells))
    return {"text"} if types == {str} else set(map(_kind, types))


def _kind(cell_type: type) -> str:
    if issubclass(cell_type, str | bytes):
        return "text"
    if is_time_type(cell_type):
        return "times"
    if issubclass(cell_type, _NUMBERS):
        return "numbers"
    if issubclass(cell_type, complex):
        return "complex numbers"
    if issubclass(cell_type, tuple | frozenset) or cell_type.__hash__ is None:
        return "collections"
    return "objects"


def _nested_cell_error(cells: list[Any], label: str) -> TypeError:
    nested = next(cell for cell in cells if _kind(type(cell)) == "collections")
    return TypeError(
        f"{label} holds a {type(nested).__name__}, but every cell of the argument must be a "
        "single string, number, date or gap. Expand it into columns, or drop it."
    )
