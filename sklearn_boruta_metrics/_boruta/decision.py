"""The decision rule: a binomial test of each column's hits against a fair coin.

It is that of Kursa and Rudnicki (2010), Feature Selection with the Boruta Package.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtr
from scipy.stats import betabinom

from .._statistics.error_rates import HOPELESS_CHANCE

REJECTED, TENTATIVE, CONFIRMED = -1, 0, 1
DECISION_NAMES = {CONFIRMED: "Confirmed", TENTATIVE: "Tentative", REJECTED: "Rejected"}

_HORIZON = 100  # runs that early stopping looks ahead


@dataclass(frozen=True)
class Rules:
    """The settings that decide a selection's course.

    Attributes
    ----------
    level : float
        Of each of the two one-sided binomial tests, after any correction.
    holds_bar : bool
        Whether the bar stays at the best shadow of all the columns, rejected ones included.
    min_runs : int
        The fewest early runs.
    """

    level: float
    holds_bar: bool = True
    min_runs: int = 0

    @property
    def n_early_runs(self) -> int:
        """The runs with a shadow of every column, which give the p-values."""
        return max(self.runs_to_decide, self.min_runs)

    @property
    def runs_to_decide(self) -> int:
        """The fewest runs after which a column can be decided."""
        return math.floor(-math.log2(self.level)) + 1

    def decide(self, hits: np.ndarray, n_runs: int) -> np.ndarray:
        """Return the verdict on columns with so many hits in `n_runs` runs."""
        margin = _margin(n_runs, self.level)
        return CONFIRMED * (hits > n_runs - margin) + REJECTED * (hits < margin)

    def is_hopeless(self, hits: int, n_runs: int, max_runs: int) -> bool:
        """Tell whether a column has no real chance in the coming runs, on a flat prior."""
        misses, n_more = n_runs - hits, min(max_runs - n_runs, _HORIZON)
        affordable = _margin(n_runs + n_more, self.level) - 1 - misses
        return betabinom.cdf(affordable, n_more, misses + 1, hits + 1) < HOPELESS_CHANCE


@lru_cache(maxsize=4096)
def _margin(n_runs: int, level: float) -> int:
    """Fewer hits than this reject a column after `n_runs` runs; fewer misses confirm it."""
    return int(np.count_nonzero(bdtr(np.arange((n_runs + 1) // 2), n_runs, 0.5) < level))
