"""Clear the target of what would blur one column's effect.

That is what the covariates explain, and what is explained by strong columns that are unrelated to
this one. The second leaves the effect as it is, and makes it far more precise. What then remains
are *partial residuals*, and a mean of them is an adjusted mean.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import chdtri

from .._input.target import Kind
from .._rows.covariate_fit import CovariateFit
from .._statistics.error_rates import EFFECT_LEVEL
from .._statistics.hazard import martingale_residuals
from .._statistics.least_squares import Terms
from .responses import Responses
from .sample import Sample, cycles_of, standardise
from .slices import Column, Slices

N_STRONG = 16  # the top columns, for which others are adjusted and with which they may interact
_ROWS_PER_TERM = 5
_MOST_PIECES = 10
_MOST_LEVELS = 32  # that are fitted beside the covariates
_MOST_PASSES = 20
_TOLERANCE = 1e-3  # a pass that changes the fit by this share of the noise is the last
_RIDGE = 1e-6
_LEAST_EVENTS = 1e-8  # that a row is expected to have
_LARGEST_LOG_RATIO = 15


class Adjusted(NamedTuple):
    """The partial residuals of a column."""

    values: np.ndarray  # as `Responses.values`
    inflation: np.ndarray  # for each of those, how far the covariates raise the effect's variance


class AdditiveModel:
    """A curve for each strong column, fitted by backfitting.

    For survival it is Cox's model, and the target becomes its working response: the log hazard
    ratio plus noise, weighted by the expected number of events. Effects are then means there too.

    Parameters
    ----------
    sample : Sample
    columns, clusters : sequence of int
        The columns, best first, and for each the place of the first of its cluster.

    Attributes
    ----------
    sample : Sample
    responses : Responses
    weights : ndarray of shape (n_rows,)
        Those to average with.
    centred_values, residuals : ndarray
        `responses.values` or the working response, and what the model leaves of that.
    """

    def __init__(self, sample: Sample, columns: Sequence[int], clusters: np.ndarray) -> None:
        self.sample, self.responses, self._clusters = sample, Responses(sample), clusters
        self._n_pieces = int(np.clip(np.sqrt(len(sample.rows)) / 8, 1, _MOST_PIECES))
        owners, designs = zip(*self._designs(columns), strict=True)
        coefficients, self._values, self.weights = _backfit(designs, self.responses.values, sample)
        self._design, self._coefficients = sparse.hstack(designs, "csr"), np.vstack(coefficients)
        self._owners, self._sizes = np.array(owners), list(map(len, coefficients))
        self.centred_values = self._centred(self._values)
        self.residuals = self._centred(self._values - self._design @ self._coefficients)

        # A curve is tested for a link to other columns on the response that it moves most.
        scores = (
            d @ c[:, self.responses.scores] for d, c in zip(designs, coefficients, strict=True)
        )
        curves = np.array([score[:, score.var(axis=0).argmax()] for score in scores])
        self._curves = self._adjusted_curves = self._standardised(curves)
        if len(sample.source.covariates):
            data = sample.source.take_sample(sample.rows)
            self._covariates = CovariateFit(replace(data, weights=self.weights))
            self._adjusted_curves = self._standardised(self._covariates.residuals(curves))

    def adjust(self, place: int, column: Column, slices: Slices) -> Adjusted:
        """Return the partial residuals for the column at `place`, or for one of its cycles.

        The covariates come first, and are not adjusted for one another.
        """
        has_covariates = 0 < len(self.sample.source.covariates) <= place
        plain = replace(slices, weights=self.sample.weights)
        n_effective = plain.weights.sum() ** 2 / (plain.weights @ plain.weights)
        bar = chdtri(max(len(plain.masses) - 1, 1), EFFECT_LEVEL) / n_effective
        links = plain.explained(self._adjusted_curves if has_covariates else self._curves)
        is_unrelated = (links < bar) & (self._owners != self._clusters[place])
        others = self._design @ (self._coefficients * is_unrelated.repeat(self._sizes)[:, None])
        values = self._values - self._centred(others)
        if not has_covariates:
            return Adjusted(values, np.ones(values.shape[1]))

        # The column's curve beside the covariates, by the Frisch-Waugh-Lovell theorem.
        basis = self._centred(self._terms(column, _MOST_LEVELS).matrix().toarray())
        own, left = (self._covariates.residuals(part.T).T for part in (basis, values))
        whole_gram, own_gram = (part.T * self.weights @ part for part in (basis, own))
        gram = own_gram + _RIDGE * np.diag(whole_gram.diagonal() + 1)
        slopes = np.linalg.solve(gram, own.T * self.weights @ left)
        whole, alone = ((each @ slopes * slopes).sum(axis=0) for each in (whole_gram, own_gram))
        inflation = np.maximum(whole / np.maximum(alone, np.finfo(np.float32).tiny), 1)
        mean = np.average(values, axis=0, weights=self.weights)
        return Adjusted(mean + left + (basis - own) @ slopes, inflation)

    def _designs(self, columns: Sequence[int]) -> Iterator[tuple[int, Any]]:
        """Yield the place and the terms of each curve that the rows can afford."""
        n_rows = len(self.sample.rows)
        n_columns = len(self.sample.source.covariates) + N_STRONG
        leaders, room = np.unique(self._clusters)[:n_columns], n_rows // _ROWS_PER_TERM
        yield -1, sparse.csr_array(np.ones((n_rows, 1)))
        strong = self.sample.read([columns[place] for place in leaders])
        for place, cells in zip(leaders, strong, strict=True):
            for view in (cells, *cycles_of(cells).values()):
                terms = self._terms(Column(view), n_rows)
                if terms.size - 1 <= room:
                    room -= terms.size - 1
                    yield place, terms.matrix()

    def _terms(self, column: Column, most_levels: int) -> Terms:
        """Return a term for each level, or those of a linear spline and one for the gaps."""
        weights = self.sample.weights
        if column.cells.levels is not None or not column.is_known.any():
            return Terms.of_levels(column.cut(weights, most_levels).codes)
        knots = np.unique(column.quantiles(weights, np.linspace(0, 1, self._n_pieces + 1)))
        along = np.interp(column.tamed, knots, np.arange(len(knots)))
        along[~column.is_known] = len(knots)
        places = np.column_stack([np.floor(along), np.ceil(along)]).astype(np.intp)
        shares = along - places[:, 0]
        return Terms(places, np.column_stack([1 - shares, shares]), int(places.max()) + 1)

    def _standardised(self, curves: np.ndarray) -> np.ndarray:
        return np.column_stack([standardise(curve, self.sample.weights) for curve in curves])

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - self.weights @ values / self.weights.sum()


def _backfit(
    designs: Sequence[Any], values: np.ndarray, sample: Sample
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Return each design's coefficients, the working response and its weights."""
    is_cox = sample.kind is Kind.SURVIVAL
    coefficients = [np.zeros((design.shape[1], values.shape[1])) for design in designs]
    left, weights = values.copy(), sample.weights
    solvers: list[Any] = []
    for _ in range(_MOST_PASSES):
        if is_cox:
            fitted = values - left
            values, weights = _working_response(fitted[:, 0], sample)
            left = values - fitted
        if is_cox or not solvers:
            solvers = [_solver(design, weights) for design in designs]
        before = left.copy()
        for design, solve, so_far in zip(designs, solvers, coefficients, strict=True):
            step = solve(left).clip(-1, 1) if is_cox else solve(left)  # Newton's method overshoots
            so_far += step
            left -= design @ step
        noise = len(weights) if is_cox else weights @ left**2
        if np.all(weights @ (left - before) ** 2 <= _TOLERANCE * noise):
            break
    if is_cox:
        values, weights = _working_response((values - left)[:, 0], sample)
    return coefficients, values, weights


def _solver(design: Any, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from responses to their weighted least-squares coefficients."""
    weighted = (sparse.diags(weights) @ design).T
    factors = splu((weighted @ design + _RIDGE * sparse.eye(design.shape[1])).tocsc())
    return lambda values: factors.solve(weighted @ values)


def _working_response(log_ratios: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Linearise Cox's model around these log hazard ratios, with Breslow's baseline hazard."""
    event, time = sample.given
    log_ratios = log_ratios - np.average(log_ratios, weights=sample.weights)
    risks = np.exp(log_ratios.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))
    residuals = risks * martingale_residuals(event / risks, time, sample.weights * risks)
    expected = np.maximum(event - residuals, _LEAST_EVENTS)
    weights = sample.weights * expected
    return (log_ratios + residuals / expected)[:, None], weights / weights.mean()
