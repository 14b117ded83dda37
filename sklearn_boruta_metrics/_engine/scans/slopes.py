"""Measure the luck that shuffling whole groups does not reproduce.

If each patient has a trend of their own in a column, and another in y, the two agree or disagree
over all that patient's visits. A shadow's visits are out of step, so it sees less of that luck.
"""

import math

import numpy as np

from ..._input.table import split_columns
from ..binned import BinnedTable

_CELLS_PER_BLOCK = 2**19


def excess_within_groups(table: BinnedTable, groups: np.ndarray, views: np.ndarray) -> np.ndarray:
    """Return what such trends add to the variance of each column's z, a column per view.

    That is how much more the groups' own sums of products differ than independent rows' would.
    """
    rows, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = np.cumsum(sizes) - sizes

    def within(values: np.ndarray) -> np.ndarray:
        """Standardise each row of `values`, then take out the groups' means."""
        scaled = values / np.maximum(values.std(axis=1, keepdims=True), 1e-9).astype(np.float32)
        means = np.add.reduceat(scaled, starts, axis=1) / sizes.astype(np.float32)
        return scaled - means.repeat(sizes, axis=1)

    targets = within(views.take(rows, axis=1))
    shares = (sizes - 1) / max(len(rows) - len(sizes), 1)
    by_luck = 1 + 2 * math.sqrt(2 / len(sizes))
    excess = np.zeros((table.n_columns, len(views)), np.float32)
    columns = np.flatnonzero((table.schemes > 0) & table.is_filled)
    for some in split_columns(columns, len(rows), _CELLS_PER_BLOCK):
        values = within(table.store.take(some, rows))
        for view, target in enumerate(targets):
            products = values * target
            sums = np.add.reduceat(products, starts, axis=1)
            observed = np.square(sums - np.outer(sums.sum(axis=1), shares)).sum(axis=1)
            expected = np.einsum("ij,ij->i", products, products)
            excess[some, view] = np.maximum(observed - by_luck * expected, 0) / len(rows)
    return excess
