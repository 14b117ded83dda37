"""p-values and q-values: where each column's score falls among the shadows'."""

import math

import numpy as np
from scipy.stats import false_discovery_control


def runs_for_rate(fdr: float | None) -> int:
    """Return the runs whose shadows let a single column be selected at this rate."""
    return 0 if fdr is None else math.ceil(round(1 / fdr, 9))


def p_values(scores: np.ndarray, of_shadows: np.ndarray) -> np.ndarray:
    """Return the share of the shadows, and of the column itself, that score as much or more.

    As for a hit, a score must be above 0 to count.
    """
    n_below = np.searchsorted(np.sort(of_shadows), scores)
    return np.where(scores > 0, (1 + len(of_shadows) - n_below) / (1 + len(of_shadows)), 1.0)


def q_values(p_values: np.ndarray, is_tested: np.ndarray) -> np.ndarray:
    """Adjust the tested columns' p-values by Benjamini and Hochberg's method."""
    adjusted = np.ones(len(p_values))
    adjusted[is_tested] = false_discovery_control(p_values[is_tested])
    return adjusted
