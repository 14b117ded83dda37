"""The bootstrap, for many metrics and models on the same resamples.

Each of our metrics is a function of a few means, so a resample needs only how often it draws each
unit (a row or a group): its means are then one product of those counts with the units' sums.

Many units are first dealt at random into `_MOST_BUNDLES` bundles, which are drawn in their place.
The bundles' sums are still independent and add up to the same total, so its spread is estimated
without bias, to within about 2%, and a resample costs the same however long the table is.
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
from .criteria import Criterion, Entry

_MOST_BUNDLES = 2000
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


class Draws(NamedTuple):
    """One model's value of one metric on each resample; not finite where it is undefined."""

    scores: np.ndarray
    comparable: np.ndarray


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
        self.n_resamples, self.n_bundles = n_resamples, min(n_units, _MOST_BUNDLES)
        self._bundles = (rng.permutation(n_units) % self.n_bundles)[units]
        self._rng = rng

    def draw(
        self, criteria: Mapping[str, Criterion], entries: Mapping[Any, Entry]
    ) -> dict[tuple[Any, str], Draws]:
        """Score every model by every metric on each resample."""
        draws = {
            (model, name): Draws(*np.full((2, self.n_resamples), np.nan))
            for model in entries
            for name in criteria
        }
        with np.errstate(all="ignore"):
            resampled = {model: _Resampled(entries[model].rows, self._bundles) for model in entries}
            for batch, counts in self._batches():
                for model, entry in entries.items():
                    resampled[model].use(counts)
                    for name, criterion in criteria.items():
                        if name in entry.scores.reasons:
                            continue
                        scores = resampled[model].score(criterion, criterion.pick(entry.supplied))
                        draws[model, name].scores[batch] = scores.mean(axis=1)
                        draws[model, name].comparable[batch] = criterion.comparable(scores)
        return draws

    def _batches(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield how often each resample (a row) draws each bundle (a column)."""
        step = _COUNTS_PER_BATCH // max(self.n_bundles, 256)
        for start in range(0, self.n_resamples, step):
            size = min(step, self.n_resamples - start)
            drawn = self._rng.integers(self.n_bundles, size=(size, self.n_bundles))
            drawn += self.n_bundles * np.arange(size)[:, None]
            counts = np.bincount(drawn.ravel(), minlength=drawn.size)
            yield slice(start, start + size), counts.reshape(drawn.shape).astype(np.float64)


def percentile_interval(draws: np.ndarray, level: float, n_units: int) -> tuple[float, float]:
    """Return the middle `level` of the draws, or NaN if too many are undefined to place its ends.

    Plain percentiles are too narrow for few units, as a normal interval is beside Student's, so
    they are moved out by that much.
    """
    tail = (1 - level) / 2
    defined = draws[np.isfinite(draws)]
    if len(defined) < (1 - tail) * len(draws):
        return math.nan, math.nan
    student = special.stdtrit(n_units - 1, tail) * math.sqrt(n_units / (n_units - 1))
    low, high = np.quantile(defined, special.ndtr([student, -student]))
    return float(low), float(high)


class _Resampled(Residuals):
    """Rows whose every mean has a row per resample, so that a formula scores them all at once."""

    def __init__(self, rows: Residuals, bundles: np.ndarray) -> None:
        super().__init__(rows.true, rows.pred, rows.weights)
        self._bundles, self._n_bundles = bundles, int(bundles.max()) + 1
        self.omits_gaps = rows.omits_gaps
        # The median stays near the mean of every resample, with or without an outlier.
        self.origin = np.quantile(rows.true, 0.5, axis=0, method="lower")
        self._whole = Residuals(rows.true, rows.pred, rows.weights)
        self._whole.origin = self.origin
        self._weights = self._by_bundle(lambda chunk: np.ones_like(chunk.true))
        self._sums: dict[Term, np.ndarray] = {}

    def use(self, counts: np.ndarray) -> None:
        """Stand for another batch of resamples."""
        self._counts, self._resampled_weight = counts, counts @ self._weights
        self._means.clear()

    def score(self, criterion: Criterion, options: dict[str, Any]) -> np.ndarray:
        """Return the scores, with a row per resample."""
        if criterion.is_ours:
            return criterion.formula(self, **options)
        scores = np.full((len(self._counts), 1), np.nan)
        for resample, counts in enumerate(self._counts.astype(np.intp)):
            drawn = np.repeat(np.arange(len(self.true)), counts[self._bundles])
            weights = None if self.weights is None else self.weights[drawn]
            rows = Residuals(self.true[drawn], self.pred[drawn], weights)
            with contextlib.suppress(UndefinedMetricError):
                scores[resample] = score_outputs(criterion.formula, rows, options).mean()
        return scores

    def compute(self, *terms: Term) -> None:
        for term in set(terms) - self._means.keys():
            exponent = self._whole.mean(term).exponent
            if term not in self._sums:
                self._sums[term] = self._sum_by_bundle(term, exponent)
            means = self._counts @ self._sums[term] / self._resampled_weight
            self._means[term] = Mean(means, exponent)

    def variance(self) -> Mean:
        variance = self._variance_about_origin()
        is_rounding = variance.scaled < 1e-12 * self.mean(SQUARED_OFFSET).scaled
        return Mean(np.where(is_rounding, 0, variance.scaled), variance.exponent)

    def undefined(self, reason: str, conventional: np.ndarray | None = None) -> None:
        """Carry on: the formula gives NaN or infinity for just the resamples concerned."""

    def _sum_by_bundle(self, term: Term, exponent: Any) -> np.ndarray:
        shift = -(exponent // term.power)
        return self._by_bundle(lambda chunk: np.ldexp(term.values(chunk), shift) ** term.power)

    def _by_bundle(self, values_of: Callable[[Any], np.ndarray]) -> np.ndarray:
        n_outputs = self.true.shape[1]
        sums = np.zeros(self._n_bundles * n_outputs)  # flat, for which `add.at` is fast
        for rows, chunk in self.chunks():
            values = values_of(chunk).reshape(-1, n_outputs)
            if chunk.weights is not None:
                values = values * chunk.weights.reshape(len(values), -1)
            cells = self._bundles[rows, None] * n_outputs + np.arange(n_outputs)
            np.add.at(sums, cells.ravel(), values.ravel())
        return sums.reshape(-1, n_outputs)
