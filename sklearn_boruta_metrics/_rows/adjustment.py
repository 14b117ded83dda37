"""Take out of each column what the covariates say about it.

A column's own values are dealt out again among the rows. Among rows with like covariates they keep
their order, but all such sets of rows get the same spread of values. What is left is independent of
the covariates, so it relates to y only if the column adds to them. Nothing is assumed about y or
the model, and the column keeps its dtype, its gaps and its sparsity.
"""

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from scipy.stats import chi2, rankdata
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from .._input.table import Table
from .covariate_fit import CovariateFit

_MAX_LEVELS = 10  # a numeric covariate with no more values than this is read as a category
_MIN_STRATUM = 5  # rows
_SPLIT_LEVEL = 0.01  # of the test that a split of the rows tells a category's levels apart
_FEW_DEGREES = 3


class Adjustment:
    """Says how to deal out a column's values so that they no longer track the covariates."""

    def __init__(self, table: Table, covariates: np.ndarray) -> None:
        self._rng = np.random.default_rng(0)
        self._n_windows = round(table.n_rows ** (1 / 3))
        self._fit = CovariateFit(table, covariates, np.ones(table.n_rows))
        self._summaries = sparse.hstack([_summary(table, i) for i in covariates.tolist()], "csc")

    def donors(self, values: np.ndarray, is_category: bool) -> np.ndarray:
        """Return the row that each row takes its value from."""
        by_value = self._sorting(values)  # gaps come last
        if is_category:
            return self._for_category(np.unique(values, return_inverse=True)[1], by_value)
        scores = np.empty(len(values))
        scores[by_value] = ndtri((np.arange(len(values)) + 0.5) / len(values))
        expected = self._fitted(scores)
        # Subtracting removes a shift. Ranking among like rows removes a change of shape, as in a
        # yes/no column, and doing so again by the expected size removes a change of spread.
        quantiles = self._quantiles(scores - expected, self._windows(expected))
        quantiles = self._quantiles(quantiles, self._windows(self._fitted(abs(quantiles - 0.5))))
        return by_value[np.argsort(self._sorting(quantiles))]

    def _for_category(self, codes: np.ndarray, by_value: np.ndarray) -> np.ndarray:
        """Give each stratum a fair share of each level, changing as few rows as possible."""
        n_rows, n_levels = len(codes), codes.max() + 1
        if 2 * n_levels > n_rows:  # an identifier: its levels are too rare to share out
            return np.arange(n_rows)
        # The first split must beat chance. If it does, smaller ones are worth making.
        if np.ptp(self._strata(codes, max(n_levels - 1, 1))) == 0:
            return np.arange(n_rows)
        strata = self._strata(codes, min(n_levels - 1, _FEW_DEGREES))
        fair = by_value[np.argsort(self._sorting(self._quantiles(np.zeros(n_rows), strata)))]

        # Within a stratum, a row takes a donor of its own level while one is left.
        def tickets(levels: np.ndarray) -> np.ndarray:
            cells = strata * n_levels + levels
            return cells * n_rows + self._places(np.zeros(n_rows), cells)

        def unmatched(matched: np.ndarray) -> np.ndarray:
            rest = np.setdiff1d(np.arange(n_rows), matched)
            return rest[self._sorting(strata[rest])]

        _, takers, givers = np.intersect1d(
            tickets(codes), tickets(codes[fair]), return_indices=True
        )
        donors = np.empty(n_rows, np.intp)
        donors[takers], donors[unmatched(takers)] = fair[givers], fair[unmatched(givers)]
        return donors

    def _strata(self, codes: np.ndarray, degrees_of_freedom: int) -> np.ndarray:
        """Split the rows by their covariates while a G-test says that the levels differ."""
        chance_gain = chi2.isf(_SPLIT_LEVEL, degrees_of_freedom) / (2 * len(codes) * np.log(2))
        tree = DecisionTreeClassifier(
            criterion="entropy",
            min_samples_leaf=_MIN_STRATUM,
            min_impurity_decrease=chance_gain,
            random_state=0,
        )
        return tree.fit(self._summaries, codes).apply(self._summaries)

    def _fitted(self, values: np.ndarray) -> np.ndarray:
        # Rounding makes rows with equal covariates tie.
        return np.round(values - self._fit.residuals(values[None])[0], 9)

    def _windows(self, keys: np.ndarray) -> np.ndarray:
        """Cut the rows into windows of like keys, never between equal ones."""
        return (rankdata(keys) * self._n_windows / (len(keys) + 1)).astype(np.intp)

    def _sorting(self, values: np.ndarray) -> np.ndarray:
        """Sort with ties in random order, since the order of the rows may follow y."""
        rows = self._rng.permutation(len(values))
        return rows[np.argsort(values[rows], kind="stable")]

    def _places(self, values: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """Return each value's rank in its stratum, from 0."""
        rows = self._sorting(values)
        rows = rows[np.argsort(strata[rows], kind="stable")]
        places = np.empty(len(rows), np.int64)
        places[rows] = np.arange(len(rows)) - np.searchsorted(strata[rows], strata[rows])
        return places

    def _quantiles(self, values: np.ndarray, strata: np.ndarray) -> np.ndarray:
        places = self._places(values, strata) + self._rng.random(len(values))
        return places / np.bincount(strata)[strata]


def _summary(table: Table, column: int) -> sparse.csr_matrix:
    """Return a covariate as a tree can split it: a flag per level, or its ranks."""
    block = table.read([column])
    distinct, codes = np.unique(block.values[0], return_inverse=True)
    if block.categories or len(distinct) <= _MAX_LEVELS:
        return sparse.csr_matrix(OneHotEncoder().fit_transform(codes[:, None]))
    return sparse.csr_matrix(codes[:, None] + 1.0)
