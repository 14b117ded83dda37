"""Read one column of any dtype as numbers, or as the codes of a category."""

import datetime as dt
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

_EPOCH = dt.datetime(1970, 1, 1)
_NUMBERS = (Real, Decimal, np.bool_)
_TIMES = (dt.date, dt.time, dt.timedelta, np.datetime64, np.timedelta64)


class Cells(NamedTuple):
    """A column as floats, NaN where a value is missing.

    For an unordered category, the floats are places in `levels`, which are in order of appearance.
    Dates, times of day and durations are in seconds; dates count from 1970, in UTC if zoned.
    """

    values: np.ndarray
    levels: list[Any] | None = None
    is_time: bool = False  # dates, times of day or durations
    is_date: bool = False  # of those, dates, with or without a time of day

    def codes(self) -> np.ndarray:
        """Return a category's codes, with missing values as one more level."""
        is_missing = np.isnan(self.values)
        codes = np.where(is_missing, -1, self.values).astype(np.int32)
        return factorize(codes)[0] if is_missing.any() else codes


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return codes and distinct values in order of appearance, which no relabelling changes."""
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order).astype(np.int32)[codes], distinct[order]


def is_plain_number(dtype: Any) -> bool:
    """Tell whether NumPy has a counterpart of this narwhals dtype."""
    return dtype.is_float() or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128))


def read_cells(column: Any, label: str) -> Cells:
    """Read a narwhals series or a one-dimensional array. `label` names it in errors."""
    if isinstance(column, np.ndarray):
        return _read_array(column, label)
    dtype = column.dtype
    if is_plain_number(dtype) or dtype.is_temporal() or dtype == nw.Boolean:
        return _read_array(column.to_numpy(), label)
    if dtype != nw.Enum and dtype != nw.Categorical:
        return _read_objects(column.to_list(), label)
    places, levels = _enumerate(column.to_list(), label)
    if dtype == nw.Categorical:
        return Cells(places, levels)
    order = {level: place for place, level in enumerate(dtype.categories)}
    return _look_up(places, [order[level] for level in levels])


def read_labels(column: Any, label: str) -> Cells:
    """Read a column as a category, whatever its dtype."""
    return Cells(
        *_enumerate(column.tolist() if isinstance(column, np.ndarray) else column.to_list(), label)
    )


def _read_array(column: np.ndarray, label: str) -> Cells:
    if column.dtype.kind in "biuf":
        return Cells(column.astype(np.float64))
    if column.dtype.kind in "mM":
        origin = np.datetime64(0, "s") if column.dtype.kind == "M" else np.timedelta64(0, "s")
        seconds = (column - origin) / np.timedelta64(1, "s")
        return Cells(seconds, is_time=True, is_date=column.dtype.kind == "M")
    return _read_objects(column.tolist(), label)


def _read_objects(cells: list[Any], label: str) -> Cells:
    places, levels = _enumerate(cells, label)
    kinds = {_kind(cell_type) for cell_type in set(map(type, levels))}
    if kinds == {"complex numbers"}:
        raise ValueError(
            f"Complex data not supported: {label} holds {levels[0]!r}. Split it into real columns."
        )
    if len(kinds) > 1:
        examples = {_kind(type(level)): level for level in reversed(levels)}
        mixture = " and ".join(
            f"{kind} ({example!r})" for kind, example in sorted(examples.items())
        )
        raise ValueError(
            f"{label} mixes {mixture}. Convert it to one type: numbers, with NaN for gaps, or text."
        )
    if kinds == {"times"}:
        is_date = not isinstance(levels[0], dt.time | dt.timedelta | np.timedelta64)
        seconds = _look_up(places, [_seconds(level) for level in levels]).values
        return Cells(seconds, is_time=True, is_date=is_date)
    if kinds != {"text"} or _is_spelt_measurement(levels, len(cells)):
        return _look_up(places, levels)
    return Cells(places, levels)


def _enumerate(cells: list[Any], label: str) -> tuple[np.ndarray, list[Any]]:
    """Return each cell's place among the distinct values that are not missing, and those values."""
    try:
        place_of = dict.fromkeys(cells, np.nan)
    except TypeError:
        place_of = {}
    if not place_of or not {tuple, frozenset}.isdisjoint(map(type, place_of)):
        nested = next(
            cell
            for cell in cells
            if type(cell).__hash__ is None or isinstance(cell, tuple | frozenset)
        )
        raise TypeError(
            f"{label} holds a {type(nested).__name__}, but every cell of the argument must be a "
            "single string, number, date or gap. Expand it into columns, or drop it."
        )
    # NaN and NaT differ from themselves, and pandas' NA is neither equal nor unequal.
    levels = [
        level
        for level in place_of
        if level is not None and ((same := level == level) is True or same is np.True_)
    ]
    place_of.update(zip(levels, range(len(levels)), strict=True))
    return np.fromiter(map(place_of.__getitem__, cells), np.float64, len(cells)), levels


def _look_up(places: np.ndarray, numbers: list[Any]) -> Cells:
    table = np.array([np.nan, *numbers], np.float64)
    return Cells(table[np.fmax(places + 1, 0).astype(np.intp)])


def _kind(cell_type: type) -> str:
    if issubclass(cell_type, _TIMES) or hasattr(cell_type, "to_timestamp"):
        return "times"
    if issubclass(cell_type, _NUMBERS):
        return "numbers"
    return "complex numbers" if issubclass(cell_type, complex) else "text"


def _seconds(time: Any) -> float:
    if hasattr(time, "to_timestamp"):  # a pandas Period
        time = time.to_timestamp()
    if isinstance(time, np.datetime64):
        time = time - np.datetime64(_EPOCH)
    if isinstance(time, np.timedelta64):
        return float(time / np.timedelta64(1, "s"))
    if isinstance(time, dt.time):
        time = dt.datetime.combine(_EPOCH, time)
    if isinstance(time, dt.datetime):
        time = time - (_EPOCH.replace(tzinfo=dt.UTC) if time.tzinfo else _EPOCH)
    elif isinstance(time, dt.date):
        time = time - _EPOCH.date()
    return float(time.total_seconds())


def _is_spelt_measurement(levels: list[Any], n_rows: int) -> bool:
    """Tell numbers stored as text from codes, such as postcodes, which are whole and repeat."""
    if not isinstance(levels[0], str | bytes):
        return False
    try:
        numbers = np.fromiter(map(float, levels), np.float64)
    except (TypeError, ValueError):
        return False
    return 2 * len(levels) > n_rows or bool((numbers != np.floor(numbers)).any())
