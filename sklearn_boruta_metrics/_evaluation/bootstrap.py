"""The nonparametric bootstrap, for many metrics and models on the same resamples.

A resample draws units with replacement (Efron and Tibshirani 1993, An Introduction to the
Bootstrap). A unit is a row or, for dependent rows, a whole group: the cluster bootstrap (Field and
Welsh 2007, Bootstrapping clustered data). Each built-in metric is a function of a few means, so a
resample's means are one matrix product: how often it draws each unit, times the units' sums.

Beyond `_MAX_CLUSTERS` units, they are split at random into that many clusters, which are drawn
in their place, as in the method of random groups (Wolter 2007, Introduction to Variance
Estimation, chapter 2). The clusters' sums are independent and have the same total as the units',
so they estimate the same standard error, and a resample costs the same however long the table is.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._metrics.chunk import Mean, Term
from .._metrics.definition import score_outputs
from .._metrics.residuals import SQUARED_OFFSET, Residuals, UndefinedMetricError
from .criteria import Criterion, ScoredPrediction, comparable
from .intervals import Replicates

_MAX_CLUSTERS = 2000  # a standard error from k sums is off by about 1 / sqrt(2 * k), here 1.6%
_COUNTS_PER_BATCH = 2**19


class Bootstrap:
    """One set of resamples, which every model that is scored on them shares."""

    def __init__(
        self, n_rows: int, groups: np.ndarray | None, n_resamples: int, random_state: Any
    ) -> None:
        units = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        n_units = int(units.max()) + 1
        if not isinstance(random_state, np.random.Generator):
            random_state = check_random_state(random_state).randint(2**31 - 1)
        rng = np.random.default_rng(random_state)
        self.n_resamples, self.n_clusters = n_resamples, min(n_units, _MAX_CLUSTERS)
        self._clusters = (rng.permutation(n_units) % self.n_clusters)[units]
        self._rng = rng

    def draw(
        self, criteria: Mapping[str, Criterion], scored: Mapping[Any, ScoredPrediction]
    ) -> dict[tuple[Any, str], tuple[Replicates, Replicates]]:
        """Score every model by every metric on each resample: as it is, and as it is compared."""
        keys = [(model, name) for model in scored for name in criteria]
        overall = np.array(
            [_both(scored[model].scores.by_output[name], criteria[name]) for model, name in keys]
        )
        scores = np.full((len(keys), 2, self.n_resamples), np.nan)
        influence = np.zeros((2 * len(keys), self.n_clusters))
        with np.errstate(all="ignore"):
            resampled = {model: _Resampled(scored[model].rows, self._clusters) for model in scored}
            for batch, counts in self._batches() if self.n_clusters > 1 else ():
                for rows in resampled.values():
                    rows.use(counts)
                for place, (model, name) in enumerate(keys):
                    if name not in scored[model].scores.reasons:
                        options = criteria[name].pick(scored[model].supplied)
                        by_output = resampled[model].score(criteria[name], options)
                        scores[place, :, batch] = _both(by_output, criteria[name])
                # A cluster's influence is the covariance of the score with how often it is drawn.
                changes = (scores[..., batch] - overall[..., None]) / self.n_resamples
                changes = np.where(np.isfinite(changes), changes, 0).reshape(len(influence), -1)
                influence += changes @ counts - changes.sum(axis=1, keepdims=True)
        return {
            key: (
                Replicates(float(overall[place, 0]), scores[place, 0], influence[2 * place]),
                Replicates(float(overall[place, 1]), scores[place, 1], influence[2 * place + 1]),
            )
            for place, key in enumerate(keys)
        }

    def _batches(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield how often each resample (a row) draws each cluster (a column)."""
        step = _COUNTS_PER_BATCH // max(self.n_clusters, 256)
        for start in range(0, self.n_resamples, step):
            size = min(step, self.n_resamples - start)
            drawn = self._rng.integers(self.n_clusters, size=(size, self.n_clusters))
            drawn += self.n_clusters * np.arange(size)[:, None]
            counts = np.bincount(drawn.ravel(), minlength=drawn.size)
            yield slice(start, start + size), counts.reshape(drawn.shape).astype(np.float64)


def _both(by_output: np.ndarray, criterion: Criterion) -> tuple[np.ndarray, np.ndarray]:
    return by_output.mean(axis=-1), comparable(by_output, criterion.best)


class _Resampled(Residuals):
    """Rows whose every mean has a row per resample, so that a formula scores them all at once."""

    def __init__(self, rows: Residuals, clusters: np.ndarray) -> None:
        super().__init__(rows.true, rows.pred, rows.weights)
        self._clusters, self._n_clusters = clusters, int(clusters.max()) + 1
        self.omits_gaps, self.n_given, self.kept = rows.omits_gaps, rows.n_given, rows.kept
        # Variances are computed about this origin, and lose digits if it is far from the mean.
        # The median is near the mean of every resample, on the scale of that resample's spread.
        self.origin = np.quantile(rows.true, 0.5, axis=0, method="lower")
        self._whole = Residuals(rows.true, rows.pred, rows.weights)
        self._whole.origin = self.origin
        self._weights = self._by_cluster(lambda chunk: np.ones_like(chunk.true))
        self._sums: dict[Term, np.ndarray] = {}

    def use(self, counts: np.ndarray) -> None:
        """Switch to a batch of resamples, given how often each draws each cluster."""
        self._counts, self._resampled_weight = counts, counts @ self._weights
        self._means.clear()

    def score(self, criterion: Criterion, options: dict[str, Any]) -> np.ndarray:
        """Return the scores, with a row per resample."""
        if criterion.is_builtin:
            return criterion.formula(self, **options)
        scores = np.full((len(self._counts), 1), np.nan)
        for resample, counts in enumerate(self._counts.astype(np.intp)):
            drawn = np.repeat(np.arange(len(self.true)), counts[self._clusters])
            weights = None if self.weights is None else self.weights[drawn]
            rows = Residuals(self.true[drawn], self.pred[drawn], weights)
            with contextlib.suppress(UndefinedMetricError):
                scores[resample] = score_outputs(criterion.formula, rows, options).mean()
        return scores

    def compute(self, *terms: Term) -> None:
        for term in set(terms) - self._means.keys():
            exponent = self._whole.mean(term).exponent
            if term not in self._sums:
                self._sums[term] = self._sum_by_cluster(term, exponent)
            means = self._counts @ self._sums[term] / self._resampled_weight
            self._means[term] = Mean(means, exponent)

    def total(self, values: np.ndarray) -> np.ndarray:
        sums = [np.bincount(self._clusters, output) for output in (values * self.cell_weights).T]
        return self._counts @ np.transpose(sums)

    def variance(self) -> Mean:
        """Return each resample's variance of the truth, as 0 if it is only rounding error."""
        variance = self._variance_about_origin()
        is_rounding = variance.scaled < 1e-12 * self.mean(SQUARED_OFFSET).scaled
        return Mean(np.where(is_rounding, 0, variance.scaled), variance.exponent)

    def undefined(self, reason: str, conventional: np.ndarray | None = None) -> None:
        """Do not raise, so that only the resamples with no score get NaN or infinity."""

    def _sum_by_cluster(self, term: Term, exponent: Any) -> np.ndarray:
        shift = -(exponent // term.power)
        return self._by_cluster(lambda chunk: np.ldexp(term.values(chunk), shift) ** term.power)

    def _by_cluster(self, values_of: Callable[[Any], np.ndarray]) -> np.ndarray:
        n_outputs = self.true.shape[1]
        sums = np.zeros(self._n_clusters * n_outputs)  # flat, for which `add.at` is fast
        for rows, chunk in self.chunks():
            values = values_of(chunk).reshape(-1, n_outputs)
            if chunk.weights is not None:
                values = values * chunk.weights.reshape(len(values), -1)
            cells = self._clusters[rows, None] * n_outputs + np.arange(n_outputs)
            np.add.at(sums, cells.ravel(), values.ravel())
        return sums.reshape(-1, n_outputs)
