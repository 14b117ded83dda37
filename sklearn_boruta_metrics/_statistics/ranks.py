"""Ranks with ties, from the counts or weights of the distinct values in ascending order."""

import numpy as np
from scipy.special import ndtri


def mid_ranks(counts: np.ndarray) -> np.ndarray:
    """Return the weight below each value, plus half of its own."""
    return np.cumsum(counts) - counts / 2


def normal_scores(counts: np.ndarray) -> np.ndarray:
    """Return van der Waerden's scores: the normal quantile of each value's mid-rank."""
    return ndtri((mid_ranks(counts) + 0.5) / (counts.sum() + 1))
