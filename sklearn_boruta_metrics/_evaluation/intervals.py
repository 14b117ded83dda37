"""Confidence intervals, from bootstrap resamples or from the folds of a cross-validation."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import special


def check_level(interval: Any) -> None:
    """Raise unless `interval` is a confidence level."""
    if not (isinstance(interval, Real) and 0 < float(interval) < 1):
        raise ValueError(f"interval must be between 0 and 1, such as 0.95. Got {interval!r}.")


@dataclass(frozen=True)
class Replicates:
    """A score, and what the bootstrap does to it. Those of two models can be subtracted."""

    score: float
    resampled: np.ndarray  # on each resample; not finite where it is undefined
    influence: np.ndarray  # how much one more draw of each unit adds to it

    def __sub__(self, other: Replicates) -> Replicates:
        return Replicates(
            self.score - other.score,
            self.resampled - other.resampled,
            self.influence - other.influence,
        )


def bootstrap_interval(replicates: Replicates, level: float) -> tuple[float, float]:
    """Return Student's interval, lengthened towards a long tail; NaN if it is often undefined.

    Percentiles cannot reach beyond the units at hand, so they fail on few units and on long tails.
    Student's interval, from the bootstrap's standard error, allows for the first. For the second,
    Hall's cubic transformation corrects for the units' skewness. A sample tends to lack the far end
    of a long tail, so there is also room for one more unit as extreme as the most extreme.
    """
    score, influence, tail = replicates.score, replicates.influence, (1 - level) / 2
    defined = replicates.resampled[np.isfinite(replicates.resampled)]
    if math.isnan(score) or len(defined) < (1 - tail) * len(replicates.resampled):
        return math.nan, math.nan
    if not (unit := np.abs(defined - score).max()) or not np.ptp(defined):
        return score, score
    spread = unit * np.std((defined - score) / unit)  # cannot overflow
    n_units, z = len(influence), -special.ndtri(tail)
    student = -special.stdtrit(n_units - 1, tail) * math.sqrt(n_units / (n_units - 1))
    influence = influence / spread
    skewness, excess = np.clip(np.sum(influence**3), -1, 1), influence.max() + influence.min()
    below, above = (
        spread * (student + _lengthening(side * skewness, z) + max(side * excess, 0))
        for side in (-1, 1)
    )
    return float(score - below), float(score + above)


def _lengthening(skewness: float, z: float) -> float:
    """Return the standard errors by which Hall's transformation raises an upper limit, if any."""
    root = np.cbrt(1 - skewness * (z + skewness / 6))
    return max(3 * (z + skewness / 6) / (1 + root + root**2) - z, 0)


def corrected_interval(
    differences: np.ndarray, level: float, test_to_train: float
) -> tuple[float, float]:
    """Return the interval of the corrected resampled t test, for the mean difference over folds.

    Folds share training rows, so the variance of the mean of k differences is taken to be their
    sample variance times ``1 / k + test rows / training rows``, instead of ``1 / k`` (Nadeau and
    Bengio 2003, Inference for the generalization error).
    """
    n_folds, mean = len(differences), float(differences.mean())
    deviation = math.hypot(*(differences - mean)) / math.sqrt(n_folds - 1)  # cannot overflow
    standard_error = deviation * math.sqrt(1 / n_folds + test_to_train)
    margin = standard_error * float(special.stdtrit(n_folds - 1, (1 + level) / 2))
    return mean - margin, mean + margin
