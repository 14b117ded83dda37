"""Fit y on all the columns at once, which shows a small difference of two, or one term of many.

The fit is made on the columns' own values and on their normal scores. Shadows take no part in it,
so a coefficient counts only if it is significant.
"""

import numpy as np

from ..._input.dataset import Dataset
from ..._input.target import Kind
from ..._rows.covariate_fit import CovariateFit
from ..._rows.strata import make_strata
from ..._rows.structure import RowStructure
from ..._statistics.error_rates import multiplicity_penalty, significant_score
from ..._statistics.least_squares import LeastSquares, Terms
from ..._statistics.neighbours import nearest_neighbours
from ..._statistics.regression import Regression
from ..._support.threads import in_threads, serial_blas, threads_for
from .. import sizing
from ..binned import BinnedTable
from .views import View

_ROWS_FOR_NEIGHBOURS = 128  # enough to tell a correlation of 0.9 from chance


@serial_blas()
def linear_scores(
    table: BinnedTable,
    data: Dataset,
    structure: RowStructure,
    views: list[View],
    significant: np.ndarray,
    sought: np.ndarray,
    threshold: float,
) -> np.ndarray:
    """Return each column's score if it is above `threshold`, or else 0.

    `significant` columns, best first, only serve to explain y and the `sought` ones.
    """
    scores, columns = np.zeros(table.n_columns), _choose_columns(table, significant, sought)
    is_sought = np.isin(columns, sought)
    if len(columns) < 2 or not is_sought.any():
        return scores
    rows = _some_rows(table.n_rows, sizing.fitted_rows(table.n_rows, len(columns)))
    own = data.table.take_sample(rows).read(columns).values.astype(np.float64, order="C")
    is_known = np.isfinite(own)
    if table.n_rows > (is_whole := is_known.all(axis=0)).sum() >= _enough(len(rows), len(columns)):
        rows, own, is_known = rows[is_whole], own[:, is_whole], is_known[:, is_whole]
    ranked = table.take_normal_scores(columns, rows)
    # Only the bins have had their trends taken out.
    wanders = np.isin(columns, structure.wandering_columns)
    own[wanders] = ranked[wanders]

    forms = [view.values[rows] for view in views if view.is_main]
    if data.target.kind is Kind.AMOUNTS:
        forms += list(data.target.values[:, rows])
    sample = _Sample(data, structure, rows)
    targets = sample.prepared(_standardised(np.array(forms, np.float64), np.True_))
    bar = threshold + (penalty := multiplicity_penalty(2 * len(targets)))

    def fit(values: np.ndarray) -> np.ndarray:
        values = _standardised(values, is_known)
        _fill_from_neighbours(values, is_known)
        regression = Regression(sample.prepared(values), targets, sample.n_rows)
        found = regression.classical_scores() * is_sought[:, None]
        tested = np.flatnonzero(found.max(axis=1) > bar)
        for groups in sample.groupings if len(tested) else ():
            found[tested] = np.minimum(found[tested], regression.jackknife_scores(tested, groups))
        return found.max(axis=1)

    best = np.max(in_threads(fit, [own, ranked], threads_for(1e-8 * own.size, table.n_jobs)), 0)
    scores[columns] = np.where(best > bar, best - penalty, 0)
    return scores


class _Sample:
    """The rows of the fit, with their weights, covariates and groups."""

    def __init__(self, data: Dataset, structure: RowStructure, rows: np.ndarray) -> None:
        some = data.take_sample(rows)
        weights, self._covariates, n_terms = some.relative_weights, None, 1
        self._weights = None if some.weights is None else weights
        self.groupings = [
            np.unique(each.groups[rows], return_inverse=True)[1] for each in structure.groupings
        ]
        fit, strata = structure.covariate_fit, structure.strata
        if fit is not None and strata is not None:
            if len(rows) < len(strata):
                fit = CovariateFit(some)
                strata = make_strata(fit.cells, next(iter(self.groupings), None))
            self._covariates = LeastSquares([Terms.of_levels(strata), *fit.terms], weights)
            # A category that the strata keep apart costs nothing more.
            n_terms = max(fit.n_terms, strata.max() + 1 + fit.n_terms - _n_levels(fit))
        self.groupings = self.groupings or [np.arange(len(rows))]
        self.n_rows = max(len(rows) - n_terms, 0) / np.square(weights).mean()

    def prepared(self, values: np.ndarray) -> np.ndarray:
        """Take the covariates or the weighted mean out of standardised rows, and weight them."""
        if self._covariates is not None:
            values = self._covariates.residuals(values)
        if self._weights is None:
            return values
        return (
            values - (values @ self._weights)[:, None] / len(self._weights)
        ) * self._weights**0.5


def _n_levels(fit: CovariateFit) -> int:
    return max(len(cells.levels or [None]) for cells in fit.cells)


def _enough(n_rows: int, n_columns: int) -> int:
    """Return how many complete rows make it better to drop the others than to fill them in."""
    return max(n_rows // 2, 2 * n_columns)


def _some_rows(n_rows: int, count: int) -> np.ndarray:
    if count >= n_rows:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, count, replace=False, shuffle=False))


def _choose_columns(table: BinnedTable, significant: np.ndarray, sought: np.ndarray) -> np.ndarray:
    """Take all that have an order or, if they are too many, the best and the closest pairs.

    Picking any others by their link to y would flatter them.
    """
    significant, sought = (some[~table.is_category[some]] for some in (significant, sought))
    columns, most = np.concatenate([significant, sought]), sizing.fitted_columns(table.n_rows)
    if len(columns) <= most:
        return columns
    columns = columns[table.is_filled[columns]]
    if len(columns) < 2:
        return columns
    bins = table.store.take(columns, _some_rows(table.n_rows, _ROWS_FOR_NEIGHBOURS))
    is_high = bins >= table.flag_ranges(columns)[:, 0, :1]
    closeness, nearest = nearest_neighbours(is_high)
    by_chance = significant_score(len(columns) ** 2) / is_high.shape[1]
    is_close = np.isin(columns, sought) & (closeness**2 > by_chance)
    close = np.flatnonzero(is_close)[np.argsort(-closeness[is_close], kind="stable")]
    pairs = columns[np.column_stack([close, nearest[close]])].ravel()
    chosen = np.concatenate([significant[: most // 2], pairs])
    return chosen[np.sort(np.unique(chosen, return_index=True)[1])][:most]


def _standardised(values: np.ndarray, is_known: np.ndarray | np.bool_) -> np.ndarray:
    """Centre each row and keep it from overflowing, in place. Gaps become 0."""
    if has_gaps := not is_known.all():
        values[~is_known] = 0
    values /= np.maximum(np.maximum(values.max(axis=1), -values.min(axis=1)), 1e-300)[:, None]
    counts = np.maximum(is_known.sum(axis=1), 1) if has_gaps else values.shape[1]
    values -= (values.sum(axis=1) / counts)[:, None]
    if has_gaps:
        values *= is_known
    return values


def _fill_from_neighbours(values: np.ndarray, is_known: np.ndarray) -> None:
    """Fill each gap from the most correlated column, as a mean would drown their difference."""
    holed = np.flatnonzero(~is_known.all(axis=1))
    if not len(holed):
        return
    closeness = np.abs(values[holed] @ values.T) / (np.linalg.norm(values, axis=1) + 1e-300)
    closeness[np.arange(len(holed)), holed] = 0
    nearest = closeness.argmax(axis=1)
    x, y, both = values[nearest], values[holed], is_known[nearest] & is_known[holed]
    counts = np.maximum(both.sum(axis=1, keepdims=True), 1)
    x_mean, y_mean = ((each * both).sum(axis=1, keepdims=True) / counts for each in (x, y))
    x -= x_mean
    slopes = (x * y * both).sum(axis=1) / ((x * x * both).sum(axis=1) + 1e-300)
    filled = np.where(is_known[holed], y, y_mean + slopes[:, None] * x)
    values[holed] = filled - filled.mean(axis=1, keepdims=True)
