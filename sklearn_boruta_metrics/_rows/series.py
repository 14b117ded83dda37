"""Describe how values vary along the rows. Each function takes a series to a row.

A Haar transform splits a series' variance by scale: between single rows, between pairs, between
fours, and so on. Independent values give each scale a share in proportion to its contrasts.
"""

from collections.abc import Iterable

import numpy as np

from .._statistics.broken_line import BrokenLine
from .._statistics.chi_square import wilson_hilferty
from .._statistics.ranks import mid_ranks
from .row_hashes import hash_cells

_ROWS_FOR_QUANTILES = 200
_FEW_LEVELS = 16
_SEGMENTS = 1.5  # of a broken line, times the cube root of the rows
_LEVELS_PER_SEGMENT = 4  # or the line would pass through each subject's own value
_MOST_PIECES, _MOST_PIECES_OF_TWO_VALUES = 10, 4


def winsorise(values: np.ndarray, categories: Iterable[int] = ()) -> np.ndarray:
    """Return values from 0 to 1 with their tails cut off, gaps at -1/2, and levels at random."""
    sample = np.sort(values[:, :: -(-values.shape[1] // _ROWS_FOR_QUANTILES)]).astype(np.float64)
    sample[np.isinf(sample)] = np.nan
    n_known = np.count_nonzero(~np.isnan(sample), axis=1)
    tail, each = n_known // 20, np.arange(len(values))
    sample.sort()
    low, high = np.nan_to_num(sample[each, [tail, n_known - 1 - tail]])[:, :, None] / 2
    is_flat = high == low  # then all that counts is to be below the usual value, or above it
    with np.errstate(over="ignore"):
        scaled = (values / 2 - low) / np.where(is_flat, np.finfo(np.float64).tiny, high - low)
    scores = np.clip(scaled, -1.0 * is_flat, 1, out=scaled).astype(np.float32)
    scores[np.isnan(scores)] = -0.5
    for place in categories:
        scores[place] = hash_cells(values[[place]], np.zeros(1)) / 2.0**64
    return scores


def spectra(series: np.ndarray) -> np.ndarray:
    """Return each scale's share of the variance, finest first. Odd rows at the end are left out."""
    energies: list[np.ndarray] = []
    while (length := series.shape[1]) > 1:
        first, second = series[:, : length - 1 : 2], series[:, 1::2]
        contrasts, series = first - second, first + second
        energies.append(np.einsum("ij,ij->i", contrasts, contrasts) / 2 ** len(energies))
    shares = np.array(energies, np.float64).T
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)


def serial_z(shares: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the z of the excess of variance above any one scale, or else at the finest."""
    contrasts = _contrasts(n_rows)
    coarser = np.cumsum(contrasts[::-1])[:-1]
    excess = np.cumsum(shares[:, ::-1], axis=1)[:, :-1] * contrasts.sum() / coarser
    z = np.sqrt(wilson_hilferty(excess, coarser, 1 - coarser / contrasts.sum()))
    alternation = (shares[:, 0] - contrasts[0] / contrasts.sum()) * np.sqrt(2 * n_rows)
    return np.maximum(z.max(axis=1), alternation)


def inflation(shares: np.ndarray, other: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the variance of chance correlations with another series, over that when shuffled."""
    contrasts = _contrasts(n_rows)
    return np.einsum("ij,j->i", shares, other * contrasts.sum() / contrasts)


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


def residuals(series: np.ndarray, by: np.ndarray, is_category: bool) -> np.ndarray:
    """Take away the mean at each of a few levels, or else a broken line in `by`."""
    _, codes, counts = np.unique(by, return_inverse=True, return_counts=True)
    ranks, pieces = mid_ranks(counts), np.arange(len(counts))
    if len(counts) > _FEW_LEVELS and not is_category:
        n_pieces = min(round(_SEGMENTS * len(by) ** (1 / 3)), len(counts) // _LEVELS_PER_SEGMENT)
        pieces = (ranks * n_pieces / len(by)).astype(np.intp)
    line = BrokenLine(codes, np.ones(len(by)), pieces, ranks)
    return np.array([values - line.fit(values) for values in series], series.dtype)


def _contrasts(n_rows: int) -> np.ndarray:
    return n_rows >> np.arange(1, n_rows.bit_length())
