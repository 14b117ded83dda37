"""Take out of a view what some columns explain, so that weaker columns show."""

import numpy as np

from ..._support.jit import kernel, subroutine
from ..binned import BinnedTable
from ..binning import rank_bins
from ..store import N_BINS
from .histograms import NORMAL_SCORES

_SWEEPS = 3
_ROWS_PER_TERM = 10  # a fit with more terms would eat the weak effects too
_MAX_PIECES = 32
_SCORE_PER_SQUARED_PIECE = 10  # a stronger column hides more, so it gets a finer curve
_PRIOR_ROWS = 0.5  # pull the mean of a rare level towards 0


def peel(
    table: BinnedTable,
    values: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
) -> np.ndarray:
    """Return `values` less a sum of curves, one in each column, fitted in turn several times."""
    wanted = np.sqrt(scores / _SCORE_PER_SQUARED_PIECE).astype(np.int64)
    n_pieces = np.clip(wanted, 1, _affordable_pieces(len(values), len(columns)))
    n_pieces[table.is_category[columns]] = 0
    bins = table.store.take(columns, np.arange(len(values)))
    return _subtract_curves(bins, n_pieces, table.has_gaps[columns], values, weights, _SWEEPS)


def bend(values: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return `values` less a curve in `fitted`: effects seldom add up on the view's own scale."""
    n_pieces = np.array([_affordable_pieces(len(values), 4)])
    bins = rank_bins(fitted[None])
    return _subtract_curves(bins, n_pieces, np.zeros(1, np.bool_), values - fitted, weights, 1)


def _affordable_pieces(n_rows: int, n_columns: int) -> int:
    return min(max(n_rows // (2 * _ROWS_PER_TERM * n_columns), 1), _MAX_PIECES)


def _subtract_curves(
    bins: np.ndarray,
    n_pieces: np.ndarray,
    has_gaps: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    n_sweeps: int,
) -> np.ndarray:
    left = np.array(values, np.float64)
    by_bin = np.empty((3, N_BINS))
    for _ in range(n_sweeps):
        _sweep(bins, n_pieces, has_gaps, weights, NORMAL_SCORES, by_bin, left)
    return left


@kernel
def _sweep(
    bins: np.ndarray,
    n_pieces: np.ndarray,
    has_gaps: np.ndarray,
    weights: np.ndarray,
    normal_scores: np.ndarray,
    by_bin: np.ndarray,
    left: np.ndarray,
) -> None:
    """Subtract a line from each piece of each column, or a mean from each level if it has none.

    The rows of `by_bin` are the weight, the sum (and then the fit) and the normal score.
    """
    for column in range(len(bins)):
        for b in range(N_BINS):
            by_bin[0, b] = by_bin[1, b] = 0.0
        for row in range(len(left)):
            by_bin[0, bins[column, row]] += weights[row]
            by_bin[1, bins[column, row]] += weights[row] * left[row]

        first = int(has_gaps[column]) if n_pieces[column] else N_BINS
        for b in range(first):
            by_bin[1, b] /= by_bin[0, b] + _PRIOR_ROWS
        present = 1e-9
        for b in range(first, N_BINS):
            present += by_bin[0, b]
        start, below = first, 0.0
        for b in range(first, N_BINS):
            quantile = (below + by_bin[0, b] / 2) / present
            by_bin[2, b] = normal_scores[int(quantile * (len(normal_scores) - 0.5))]
            piece = int(below / present * n_pieces[column])
            below += by_bin[0, b]
            if b + 1 == N_BINS or int(below / present * n_pieces[column]) > piece:
                _fit_line(by_bin, start, b + 1)
                start = b + 1

        for row in range(len(left)):
            left[row] -= by_bin[1, bins[column, row]]


@subroutine
def _fit_line(by_bin: np.ndarray, start: int, stop: int) -> None:
    weight, x, xx, y, xy = 1e-12, 0.0, 0.0, 0.0, 0.0
    for b in range(start, stop):
        weight += by_bin[0, b]
        x += by_bin[0, b] * by_bin[2, b]
        xx += by_bin[0, b] * by_bin[2, b] * by_bin[2, b]
        y += by_bin[1, b]
        xy += by_bin[1, b] * by_bin[2, b]
    slope = (xy - x * y / weight) / (xx - x * x / weight + 1e-9 * weight)
    for b in range(start, stop):
        by_bin[1, b] = y / weight + slope * (by_bin[2, b] - x / weight)
