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
import math
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils import check_random_state

from .._input.cells import labels_from_objects
from .._metrics.chunk import Mean, Term
from .._metrics.definition import score_outputs
from .._metrics.residuals import SQUARED_OFFSET, Residuals, UndefinedMetricError
from .criteria import Criterion, ScoredPrediction

_MAX_CLUSTERS = 2000  # a standard error from k sums is off by about 1 / sqrt(2 * k), here 1.6%
_COUNTS_PER_BATCH = 2**19


def check_level(interval: Any) -> None:
    """Raise unless `interval` is a confidence level."""
    if not (isinstance(interval, Real) and 0 < float(interval) < 1):
        raise ValueError(f"interval must be between 0 and 1, such as 0.95. Got {interval!r}.")


def group_codes(groups: ArrayLike, n_rows: int) -> np.ndarray:
    """Return an integer per row, equal where the labels are."""
    labels = np.asarray(groups, object)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups has shape {labels.shape}, but must have shape {(n_rows,)}.")
    codes = labels_from_objects(labels.ravel().tolist(), "groups").values
    if n_missing := np.count_nonzero(np.isnan(codes)):
        raise ValueError(f"groups is missing in {n_missing} rows. Give every row a label.")
    return codes.astype(np.intp)


class Replicates(NamedTuple):
    """One model's value of one metric on each resample; not finite where it is undefined."""

    scores: np.ndarray
    comparable: np.ndarray  # the same, but in absolute value if the metric has a sign


class Bootstrap:
    """One set of resamples, which every model that is scored on them shares."""

    def __init__(
        self, n_rows: int, groups: np.ndarray | None, n_resamples: int, random_state: Any
    ) -> None:
        units = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        n_units = int(units.max()) + 1
        if n_units < 2:
            raise ValueError(
                f"An interval needs at least 2 {'rows' if groups is None else 'groups'} to "
                "resample, but there is 1. Pass more, or interval=None."
            )
        if not isinstance(random_state, np.random.Generator):
            random_state = check_random_state(random_state).randint(2**31 - 1)
        rng = np.random.default_rng(random_state)
        self.n_resamples, self.n_clusters = n_resamples, min(n_units, _MAX_CLUSTERS)
        self._clusters = (rng.permutation(n_units) % self.n_clusters)[units]
        self._rng = rng

    def draw(
        self, criteria: Mapping[str, Criterion], scored: Mapping[Any, ScoredPrediction]
    ) -> dict[tuple[Any, str], Replicates]:
        """Score every model by every metric on each resample."""
        replicates = {
            (model, name): Replicates(*np.full((2, self.n_resamples), np.nan))
            for model in scored
            for name in criteria
        }
        with np.errstate(all="ignore"):
            resampled = {model: _Resampled(scored[model].rows, self._clusters) for model in scored}
            for batch, counts in self._batches():
                for model, prediction in scored.items():
                    resampled[model].use(counts)
                    for name, criterion in criteria.items():
                        if name in prediction.scores.reasons:
                            continue
                        scores = resampled[model].score(
                            criterion, criterion.pick(prediction.supplied)
                        )
                        replicates[model, name].scores[batch] = scores.mean(axis=1)
                        replicates[model, name].comparable[batch] = criterion.comparable(scores)
        return replicates

    def _batches(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield how often each resample (a row) draws each cluster (a column)."""
        step = _COUNTS_PER_BATCH // max(self.n_clusters, 256)
        for start in range(0, self.n_resamples, step):
            size = min(step, self.n_resamples - start)
            drawn = self._rng.integers(self.n_clusters, size=(size, self.n_clusters))
            drawn += self.n_clusters * np.arange(size)[:, None]
            counts = np.bincount(drawn.ravel(), minlength=drawn.size)
            yield slice(start, start + size), counts.reshape(drawn.shape).astype(np.float64)


def percentile_interval(replicates: np.ndarray, level: float, n_units: int) -> tuple[float, float]:
    """Return the expanded percentile interval, or NaN if too many replicates are undefined.

    With n units, plain percentiles act like a normal interval whose variance has divisor n, and
    are too narrow. The levels are moved out to match Student's interval with divisor n - 1
    (Hesterberg 2015, What teachers should know about the bootstrap).
    """
    tail = (1 - level) / 2
    defined = replicates[np.isfinite(replicates)]
    if len(defined) < (1 - tail) * len(replicates):
        return math.nan, math.nan
    student = special.stdtrit(n_units - 1, tail) * math.sqrt(n_units / (n_units - 1))
    low, high = np.quantile(defined, special.ndtr([student, -student]))
    return float(low), float(high)


class _Resampled(Residuals):
    """Rows whose every mean has a row per resample, so that a formula scores them all at once."""

    def __init__(self, rows: Residuals, clusters: np.ndarray) -> None:
        super().__init__(rows.true, rows.pred, rows.weights)
        self._clusters, self._n_clusters = clusters, int(clusters.max()) + 1
        self.omits_gaps = rows.omits_gaps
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
