"""Turn columns into one byte a cell."""

import numpy as np

from .._support.jit import kernel, read_only

_VALUE_BINS = 255  # one more is kept for missing values
# The quantile at which each bin ends. Bins narrow towards the tails, where rare effects live.
_BIN_ENDS = np.sin(np.linspace(0, np.pi / 2, _VALUE_BINS + 1)[1:]) ** 2


def rank_bins(columns: np.ndarray, more_zeros: np.ndarray | None = None) -> np.ndarray:
    """Bin each row of `columns` by rank, numbering the bins from 0 without gaps.

    Missing values, if any, take bin 0. A single one shares it with the lowest values, since one row
    is no evidence. Equal values share a bin, chosen by their middle rank, so a frequent value (the
    zero of a sparse column) is not merged with its rare neighbours. A column that holds a zero can
    be ranked as if it held `more_zeros` besides.
    """
    columns = np.require(columns, np.float64, "C")
    more_zeros = np.zeros(len(columns), np.int64) if more_zeros is None else more_zeros
    bins, edges = np.empty(columns.shape, np.uint8), np.empty(_VALUE_BINS + 1)
    _assign_bins(read_only(columns), np.sort(columns), more_zeros, _BIN_ENDS, edges, bins)
    return bins


@kernel
def _assign_bins(
    columns: np.ndarray,
    ordered: np.ndarray,
    more_zeros: np.ndarray,
    bin_ends: np.ndarray,
    edges: np.ndarray,
    bins: np.ndarray,
) -> None:
    n_columns, n_rows = columns.shape
    for column in range(n_columns):
        n_present = n_rows
        while n_present and np.isnan(ordered[column, n_present - 1]):
            n_present -= 1

        # edges[b] is the lowest value of bin b. No value reaches an edge that is NaN.
        for unused in range(len(edges)):
            edges[unused] = np.nan
        n_bins = int(n_rows - n_present > 1)
        scale = 1 / (2 * (n_present + more_zeros[column]))
        start, n_below, place, end = 0, 0, 0, 0.0
        for stop in range(1, n_present + 1):
            value = ordered[column, np.uint64(start)]
            if stop == n_present or ordered[column, np.uint64(stop)] != value:
                n_equal = stop - start + (more_zeros[column] if value == 0 else 0)
                quantile = (2 * n_below + n_equal) * scale
                if quantile >= end:
                    edges[n_bins] = value
                    n_bins += 1
                    while bin_ends[place] <= quantile:
                        place += 1
                    end = bin_ends[place]
                start, n_below = stop, n_below + n_equal

        for row in range(n_rows):
            found = np.uint64(0)
            for level in range(7, -1, -1):
                step = np.uint64(1 << level)
                found += step * np.uint64(edges[found + step] <= columns[column, row])
            bins[column, row] = found
