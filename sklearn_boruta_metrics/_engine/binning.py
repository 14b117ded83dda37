"""Turn columns into one byte a cell."""

import numpy as np

from .._support.jit import kernel

_VALUE_BINS = 255  # one more is kept for missing values


def rank_bins(columns: np.ndarray) -> np.ndarray:
    """Bin each row of `columns` by rank, numbering the bins from 0 without gaps.

    Missing values, if any, take bin 0. Equal values share a bin, chosen by their middle rank, so a
    frequent value (the zero of a sparse column) is not merged with its rare neighbours.
    """
    columns = np.require(columns, np.float64, ["C", "W"])
    bins = np.empty(columns.shape, np.uint8)
    _assign_bins(columns, np.sort(columns), np.empty(_VALUE_BINS + 1), bins)
    return bins


@kernel
def _assign_bins(
    columns: np.ndarray, ordered: np.ndarray, edges: np.ndarray, bins: np.ndarray
) -> None:
    n_columns, n_rows = columns.shape
    for column in range(n_columns):
        n_present = n_rows
        while n_present and np.isnan(ordered[column, n_present - 1]):
            n_present -= 1

        # edges[b] is the lowest value of bin b. No value reaches an edge that is NaN.
        for unused in range(len(edges)):
            edges[unused] = np.nan
        n_bins = int(n_present < n_rows)
        scale = _VALUE_BINS / (2 * n_present)
        start, last_quantile = 0, -1
        for stop in range(1, n_present + 1):
            if stop == n_present or ordered[column, stop] != ordered[column, start]:
                quantile = int((start + stop) * scale)
                if quantile != last_quantile:
                    edges[n_bins] = ordered[column, start]
                    n_bins += 1
                start, last_quantile = stop, quantile

        for row in range(n_rows):
            found = np.uint64(0)
            for level in range(7, -1, -1):
                step = np.uint64(1 << level)
                found += step * np.uint64(edges[found + step] <= columns[column, row])
            bins[column, row] = found
