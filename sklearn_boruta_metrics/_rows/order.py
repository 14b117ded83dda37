"""Tell whether, in some order, neighbouring rows resemble each other enough to fool the test.

Chance correlations grow when y and a column both vary slowly along the rows (Bartlett, 1935).
Sorting makes neighbours alike too, but only through the values sorted by. So a column counts only
for what neither y nor a sorted column explains.
"""

from typing import NamedTuple

import numpy as np

from .._statistics import error_rates
from .profiles import Profiles, Series
from .series import (
    N_STRETCHES,
    broken_line_residuals,
    serial_score,
    spectra,
    variance_inflation,
    wandering,
)

_FEWEST_ROWS = 40
_LEAST_LEFT = 0.002  # of a series' variance; less may be the misfit of its explanation
_FEWEST_UNUSUAL = 8  # rows; fewer can lie together by chance
_NOISE_SERIES = 9
_SUSPECTS, _SORTED = 32, 4  # the most columns that are examined closely, and that explain others


class Resemblance(NamedTuple):
    """How neighbouring rows are alike. The series are profiles, in the order that was tried."""

    y: Series
    is_y_sorted: bool
    columns: np.ndarray  # those that would fool the test, worst first, a column to a row
    is_trend: bool  # whether one of them surely wanders, beyond what y explains
    sorted_column: int | None  # the position of the column that the rows seem to be sorted by


class _Sorted(NamedTuple):
    """A column in sorted pieces. The likeliest reason for the order comes first."""

    is_no_time: bool
    n_pieces: int
    position: int
    values: np.ndarray


def measure_resemblance(profiles: Profiles, order: np.ndarray, is_time: bool) -> Resemblance | None:
    """Return None if this order of the rows is harmless. X is read only if y's order is suspect.

    With `is_time`, the order is known to be that of a series, and not one made by sorting.
    """
    n_rows, bar = len(order), error_rates.significant_score(profiles.data.table.n_columns)
    if n_rows < _FEWEST_ROWS or not (y := profiles.most_serial_output(order, error_rates.SERIAL_Y)):
        return None
    whole, in_pieces = _find_suspects(profiles, order, y, bar)
    if not len(whole):
        return None

    is_time = is_time or not all(column.is_no_time for column in in_pieces)
    left = apart_from_y = whole if is_time else y.residuals(whole)
    for column in [] if is_time else in_pieces:
        left = broken_line_residuals(left, column.values)  # many levels may be subjects
    shares, variances = spectra(left), left.var(axis=1)
    fourth_moments = np.square(np.square(left - left.mean(axis=1, keepdims=True))).mean(axis=1)
    fools = (
        (serial_score(shares, n_rows) > bar)
        & (variance_inflation(shares, shares, n_rows) > error_rates.HARMLESS_INFLATION)
        & (variances > _LEAST_LEFT * whole.var(axis=1))
        & (n_rows * variances**2 > _FEWEST_UNUSUAL * fourth_moments)
    )
    if not fools.any():
        return None
    is_y_sorted = not is_time and y.is_sorted
    is_trend = N_STRETCHES * max(wandering(apart_from_y[fools]).max(), 0) ** 2 > bar
    # Taking out a trend would leave nothing of a sorted column, so the first stands for the order.
    is_whole = bool(in_pieces) and (
        not in_pieces[0].is_no_time or wandering(y.profile[None])[0] > error_rates.WANDERING
    )
    columns = (apart_from_y if is_y_sorted else whole)[fools]
    return Resemblance(
        y, is_y_sorted, columns, is_trend, in_pieces[0].position if is_whole else None
    )


def _find_suspects(
    profiles: Profiles, order: np.ndarray, y: Series, bar: float
) -> tuple[np.ndarray, list[_Sorted]]:
    """Return the profiles that the order inflates most, worst first, and the sorted columns."""
    suspects: list[tuple[float, int, np.ndarray]] = []
    in_pieces: list[_Sorted] = []
    of_y = spectra(y.profile[None])[0]
    harmless = error_rates.HARMLESS_INFLATION * _inflation_by_covariates(profiles, order, of_y)
    for block, series in profiles.of_columns(profiles.examined):
        series = profiles.adjusted(series).take(order, axis=1)
        shares = spectra(series)
        inflations = variance_inflation(shares, of_y, len(order))
        for place in np.flatnonzero(serial_score(shares, len(order)) > bar).tolist():
            cells, position = block.categories.get(place), block.columns[place]
            values = (cells.codes() if cells else block.values[place])[order].astype(np.float64)
            column = Series(values, cells is not None, series[place].copy())
            if n_pieces := column.n_sorted_pieces:
                in_pieces.append(_Sorted(place not in block.times, n_pieces, int(position), values))
            elif inflations[place] > harmless:
                suspects.append((-inflations[place], position, column.profile))
        suspects, in_pieces = sorted(suspects)[:_SUSPECTS], sorted(in_pieces)[:_SORTED]
    return np.array([profile for *_, profile in suspects]), in_pieces


def _inflation_by_covariates(profiles: Profiles, order: np.ndarray, of_y: np.ndarray) -> float:
    """Return the inflation that adjusting gives to independent noise, which strata allow for.

    Once a matched pair's mean is taken out, for instance, its two rows are each other's opposite.
    """
    if not len(profiles.data.covariates):
        return 1.0
    noise = np.random.default_rng(0).random((_NOISE_SERIES, len(order)), np.float32)
    shares = spectra(profiles.adjusted(noise).take(order, axis=1))
    return max(float(np.median(variance_inflation(shares, of_y, len(order)))), 1)
