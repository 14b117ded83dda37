"""Describe how values vary along the rows. Each function takes a series to a row.

A Haar transform splits a series' variance by scale: between single rows, between pairs, between
fours, and so on. Independent values give each scale a share in proportion to its contrasts.
"""

import numpy as np

from .._statistics import error_rates
from .._statistics.broken_line import BrokenLine
from .._statistics.chi_square import wilson_hilferty
from .._statistics.ranks import mid_ranks
from .structure import Grouping

N_STRETCHES = 30  # a series wanders if its memory outlasts so small a part of it
_LEAST_BENDS = 1 / 6  # of the variance; a parabola leaves less of steady growth, and more of a step
_FEW_LEVELS = 16
_SEGMENTS = 1.5  # of a broken line, times the cube root of the rows
_LEVELS_PER_SEGMENT = 4  # or the line would pass through each subject's own value
_MOST_PIECES, _MOST_PIECES_OF_TWO_VALUES = 10, 4


def spectra(series: np.ndarray) -> np.ndarray:
    """Return each scale's share of the variance, finest first. Odd rows at the end are left out."""
    energies: list[np.ndarray] = []
    while (length := series.shape[1]) > 1:
        first, second = series[:, : length - 1 : 2], series[:, 1::2]
        contrasts, series = first - second, first + second
        energies.append(np.einsum("ij,ij->i", contrasts, contrasts) / 2 ** len(energies))
    shares = np.array(energies, np.float64).T
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)


def serial_score(shares: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the squared z of the excess of variance above any one scale, or at the finest."""
    contrasts = _contrasts(n_rows)
    coarser = np.cumsum(contrasts[::-1])[:-1]
    excess = np.cumsum(shares[:, ::-1], axis=1)[:, :-1] * contrasts.sum() / coarser
    slow = wilson_hilferty(excess, coarser, 1 - coarser / contrasts.sum()).max(axis=1)
    alternating = np.maximum(shares[:, 0] - contrasts[0] / contrasts.sum(), 0) ** 2 * 2 * n_rows
    return np.maximum(slow, alternating)


def lag_correlation(series: np.ndarray) -> np.ndarray:
    """Return the correlation between neighbours."""
    centred = series - series.mean(axis=1, keepdims=True)
    return (centred[:, 1:] * centred[:, :-1]).sum(axis=1) / ((centred**2).sum(axis=1) + 1e-30)


def wandering(series: np.ndarray) -> np.ndarray:
    """Return the correlation between the means of neighbouring stretches: near 1 for a trend."""
    return lag_correlation(_stretch_means(series, N_STRETCHES))


def cointegration_score(series: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the squared z of a line through two series' stretches, less if its residuals drift.

    Unrelated trends also rise together, so a parabola in time is first taken out of both. Unrelated
    walks may still match, but they then drift apart (Engle and Granger, 1987).
    """
    means = _stretch_means(np.vstack([other, series]), N_STRETCHES)
    parabolas = np.linalg.qr(np.vander(np.linspace(-1, 1, means.shape[1]), 3))[0]
    variances = means.var(axis=1)
    means -= means @ parabolas @ parabolas.T
    means[means.var(axis=1) < _LEAST_BENDS * variances] = 0
    means /= np.linalg.norm(means, axis=1, keepdims=True) + 1e-30
    left = means[1:] - np.outer(means[1:] @ means[0], means[0])
    unexplained = np.where(means[1:].any(axis=1), np.square(left).sum(axis=1), 1)
    scores = -(means.shape[1] - 4) * np.log(unexplained + 1e-12)
    memory = np.maximum(lag_correlation(left), error_rates.SETTLED)
    return scores * (1 - memory) / (1 + memory)


def recurrence(series: np.ndarray) -> np.ndarray:
    """Return the variogram at each lag, over its peak at shorter ones: 0 after an exact cycle."""
    means = _stretch_means(series, 4 * N_STRETCHES)
    lags = range(1, 2 * means.shape[1] // 3)
    variogram = np.array([np.square(means[:, lag:] - means[:, :-lag]).mean(axis=1) for lag in lags])
    return (variogram / (np.maximum.accumulate(variogram) + 1e-30)).T


def _stretch_means(series: np.ndarray, most: int) -> np.ndarray:
    count = min(most, series.shape[1])
    starts = np.arange(count, dtype=np.int64) * series.shape[1] // count
    return np.add.reduceat(series, starts, axis=1) / np.diff(starts, append=series.shape[1])


def unit_means(series: np.ndarray, grouping: Grouping) -> np.ndarray:
    """Return the mean over each subject or period."""
    sizes, in_order = np.bincount(grouping.units), series.take(grouping.members, axis=1)
    if len(sizes) == series.shape[1]:
        return in_order
    return np.add.reduceat(in_order, np.cumsum(sizes) - sizes, axis=1) / sizes


def variance_inflation(shares: np.ndarray, other: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the variance of chance correlations with another series, over that when shuffled."""
    contrasts = _contrasts(n_rows)
    return (shares * other * (contrasts.sum() / contrasts)).sum(axis=1)


def lie_together(labels: np.ndarray) -> bool:
    """Tell whether, by and large, each label of one series has a single run of rows."""
    n_levels, n_runs = len(np.unique(labels)), 1 + np.count_nonzero(labels[1:] != labels[:-1])
    return bool(n_runs <= min(2 * n_levels, (n_levels + len(labels) - 1) / 2))


def count_sorted_pieces(values: np.ndarray) -> int:
    """Return the number of sorted pieces that one series is made of, or 0 unless they are few."""
    is_gap = np.isnan(values)
    known = values[~is_gap]
    later, earlier = known[1:], known[:-1]
    n_restarts, n_steps = sorted([np.sum(later > earlier), np.sum(later < earlier)])
    n_runs_of_gaps = np.sum(is_gap[1:] & ~is_gap[:-1])
    if n_restarts >= _MOST_PIECES or n_runs_of_gaps > n_restarts + 1:
        return 0
    # Each piece runs through most of the values. Two values make pieces in any order at all.
    n_levels = len(np.unique(known))
    is_thorough = n_steps >= min(n_levels - 1, _MOST_PIECES) * n_restarts
    is_sorted = is_thorough and (n_levels > 2 or n_restarts < _MOST_PIECES_OF_TWO_VALUES)
    return int(n_restarts + 1) if is_sorted else 0


def broken_line_residuals(
    series: np.ndarray, by: np.ndarray, by_level: bool | None = None
) -> np.ndarray:
    """Take away a broken line in `by`, or its levels' means. By default, few levels get means."""
    _, codes, counts = np.unique(by, return_inverse=True, return_counts=True)
    ranks, pieces = mid_ranks(counts), np.arange(len(counts))
    if not (len(counts) <= _FEW_LEVELS if by_level is None else by_level):
        n_pieces = min(round(_SEGMENTS * len(by) ** (1 / 3)), len(counts) // _LEVELS_PER_SEGMENT)
        pieces = (ranks * n_pieces / len(by)).astype(np.intp)
    line = BrokenLine(codes, np.ones(len(by)), pieces, ranks)
    return np.array([values - line.fit(values) for values in series], series.dtype)


def _contrasts(n_rows: int) -> np.ndarray:
    return n_rows >> np.arange(1, n_rows.bit_length())
