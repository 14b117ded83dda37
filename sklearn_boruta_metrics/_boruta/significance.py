"""p-values and q-values: where each column's score falls among the shadows'."""

import math

import numpy as np
from scipy.stats import false_discovery_control

_TAIL_SHARE, _FEWEST_IN_TAIL = 1 / 20, 10
_CHI_SQUARE_SCALE = 2.0  # the tail of a squared z falls as exp(-score / 2)


def runs_for_rate(fdr: float | None) -> int:
    """Return the runs whose shadows let a single column be selected at this rate."""
    return 0 if fdr is None else math.ceil(round(1 / max(fdr, 1e-15), 9))


def p_values(scores: np.ndarray, of_shadows: np.ndarray) -> np.ndarray:
    """Return the share of the shadows, and of the column itself, that score as much or more.

    As for a hit, a score must be above 0 to count.
    """
    n_below = np.searchsorted(np.sort(of_shadows), scores)
    return np.where(scores > 0, (1 + len(of_shadows) - n_below) / (1 + len(of_shadows)), 1.0)


def extrapolated_p_values(scores: np.ndarray, of_shadows: np.ndarray) -> np.ndarray:
    """Do the same for scores that are z's, with an exponential tail past the highest shadows.

    Its scale is those shadows' mean excess, but no less than that of a chi-square.
    """
    found, n_tail = p_values(scores, of_shadows), int(_TAIL_SHARE * len(of_shadows))
    n_tail = max(n_tail, _FEWEST_IN_TAIL)
    if len(of_shadows) <= n_tail:
        return found
    start, *highest = np.square(np.sort(of_shadows)[-n_tail - 1 :])
    scale = max(np.mean(highest) - start, _CHI_SQUARE_SCALE)
    excess = np.square(np.maximum(scores, 0)) - start
    in_tail = (n_tail + 1) / (len(of_shadows) + 1) * np.exp(-np.maximum(excess, 0) / scale)
    return np.where(excess > 0, np.maximum(in_tail, np.finfo(float).tiny), found)


def q_values(p_values: np.ndarray, is_tested: np.ndarray) -> np.ndarray:
    """Adjust the tested columns' p-values by Benjamini and Hochberg's method."""
    adjusted = np.ones(len(p_values))
    adjusted[is_tested] = false_discovery_control(p_values[is_tested])
    return adjusted
