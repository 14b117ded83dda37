"""Read the time from a pandas index, and cut errors that follow each other into stretches."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .._input.table import Table
from .._metrics.residuals import Residuals
from .._rows.series import (
    broken_line_residuals,
    count_sorted_pieces,
    serial_score,
    spectra,
    variance_inflation,
)
from .._rows.structure import FEWEST_GROUPS
from .._statistics import error_rates

_FEWEST_STRETCHES = 4  # Student's interval from two is four times as long
_WINSORISED = 0.01  # at each end, so that a few wild errors cannot hide how the others run


class TimeIndex(NamedTuple):
    """What an index says of each row, as codes from 0."""

    periods: np.ndarray  # in order of time; rows with no time come last
    series: np.ndarray  # from the other levels, if there are any


def read_time_index(data: Any) -> TimeIndex | None:
    """Read the first level of a pandas index that holds several times, as the selector would."""
    pandas = nw.dependencies.get_pandas()
    if pandas is None or not isinstance(data, pandas.DataFrame | pandas.Series):
        return None
    levels = Table(
        nw.from_native(pandas.DataFrame(index=data.index)), [], True, slice(None)
    ).index()
    if levels is None:
        return None
    block = levels.read(range(levels.n_columns))
    for place in sorted(block.times):
        periods = np.unique(block.values[place], return_inverse=True)[1]
        if periods.any():
            series = np.zeros_like(periods)
            for values in np.delete(block.values, place, axis=0):
                codes = np.unique(values, return_inverse=True)[1]
                series = np.unique(series * np.int64(len(series)) + codes, return_inverse=True)[1]
            return TimeIndex(periods, series)
    return None


def find_stretches(
    predictions: Iterable[Residuals], periods: np.ndarray | None
) -> np.ndarray | None:
    """Label stretches of rows whose errors are nearly independent, or return None if rows will do.

    It tries the order of the rows and that of their periods, by the test that the selector applies
    to its columns, and takes the one with the longer memory.
    """
    first, *others = predictions
    n_rows, truth = len(first.true), first.true[:, 0]
    errors = np.array([(rows.pred / 2 - rows.true / 2).T for rows in (first, *others)])
    sizes = np.abs(errors)
    series = np.concatenate([errors, sizes, sizes[1:] - sizes[0]]).reshape(-1, n_rows)
    series = series.clip(*np.quantile(series, [_WINSORISED, 1 - _WINSORISED], 1, keepdims=True))
    series /= np.abs(series).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)

    found = [_cut(series)]
    if found[0] is not None and count_sorted_pieces(truth):  # sorting makes errors alike, too
        found = [_cut(broken_line_residuals(series, truth))]
    if periods is not None:
        _, periods, counts = np.unique(periods, return_inverse=True, return_counts=True)
        stretches = _cut(np.array([np.bincount(periods, values) / counts for values in series]))
        if stretches is not None:
            found.append(stretches[periods])
        elif FEWEST_GROUPS <= len(counts) < n_rows:  # the rows of one period may share a shock
            found.append(periods)
    return min((labels for labels in found if labels is not None), key=np.max, default=None)


def _cut(series: np.ndarray) -> np.ndarray | None:
    length = series.shape[1]
    if length < _FEWEST_STRETCHES * error_rates.UNITS_PER_INFLATION:
        return None
    shares = spectra(series)
    shares = shares[serial_score(shares, length) > error_rates.significant_score(len(series))]
    if not len(shares):
        return None
    stretch = error_rates.UNITS_PER_INFLATION * variance_inflation(shares, shares, length).max()
    return (
        np.arange(length, dtype=np.int64) * max(int(length / stretch), _FEWEST_STRETCHES) // length
    )
