"""Name the shape of a column's effect."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats
from sklearn.isotonic import isotonic_regression

from .._input.target import Kind
from .sample import Sample, standardise
from .slices import Slices

_SURE, _LIKELY = 0.001, 0.02  # p-values
_TURN_EVIDENCE = 8  # the chi-square that a turn must add to a steady trend
_TURN_SHARES = (0.1, 0.4)  # of the whole effect: too little for a turn, and enough in any case
_SPREAD_DOMINATES = 3  # any shift squeezes ranks at the ends, which looks like a little spread


class _Effect(NamedTuple):
    """How a score differs between some slices."""

    strength: float  # chi-square, less what chance gives
    p_value: float


def shape_of(
    slices: Slices, scores: np.ndarray, sample: Sample, helps_others: Callable[[], bool]
) -> str:
    """Say in a word how standardised `scores` change from slice to slice.

    `helps_others` tells whether a model gains from the column. It is asked only when in doubt.
    """
    means, precisions = _averages(slices, scores, sample)
    present = slice(slices.count)
    shift = _effect(means[present], precisions[present], slices.is_ordered)
    word = _trend(means[present], precisions[present]) if slices.is_ordered else "by category"
    if slices.has_gaps and slices.count:
        rest = np.average(means[present], weights=precisions[present])
        sides = np.array([precisions[present].sum(), precisions[-1]])
        gap = _effect(np.array([rest, means[-1]]), sides, is_ordered=False)
        if gap.strength > shift.strength or gap.p_value < _SURE < shift.p_value:
            shift, word = gap, "when missing"

    # For classes the mean fixes the spread, and for survival the censoring sways it.
    if sample.kind is Kind.AMOUNTS:
        distances = standardise(np.abs(scores - means[slices.codes]), sample.weights)
        spread = _effect(*_averages(slices, distances, sample), slices.is_ordered)
        if spread.p_value < _SURE and spread.strength > _SPREAD_DOMINATES * shift.strength:
            # A factor of a product widens y too, but a model that has the other factor can use it.
            if not helps_others():
                return "spread"
            return word if shift.p_value < _SURE else "only with others"
    if shift.p_value < _SURE or (shift.p_value < _LIKELY and not helps_others()):
        return word
    return "only with others"


def _averages(slices: Slices, scores: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return each slice's mean, and how many independent rows it is worth."""
    masses = slices.masses
    means = slices.sums(scores) / masses
    # Uneven weights, and rows that move with their group, are worth less than their number.
    errors = scores - means[slices.codes]
    as_independent = slices.sums(errors**2).sum()
    loss = max(slices.noise(errors, sample).sum() / as_independent, 1) if as_independent else 1
    return means, masses / loss


def _effect(means: np.ndarray, precisions: np.ndarray, is_ordered: bool) -> _Effect:
    if len(means) < 2:
        return _Effect(0, 1)
    # Any difference at all; and with more power in ordered slices, a line, a parabola or an end.
    fits = [(means, len(means) - 1)]
    if is_ordered:
        middles = (precisions.cumsum() - precisions / 2) / precisions.sum()
        for degree in range(1, min(3, len(means) - 1)):
            design, roots = np.vander(middles, degree + 1), np.sqrt(precisions)
            slopes = np.linalg.lstsq(design * roots[:, None], means * roots, rcond=None)[0]
            fits.append((design @ slopes, degree))
        for end in (0, len(means) - 1):
            rest = np.average(np.delete(means, end), weights=np.delete(precisions, end))
            fits.append((np.where(np.arange(len(means)) == end, means, rest), 1))
    squares = np.array([_between(fitted, precisions) for fitted, _ in fits])
    freedom = np.array([degrees for _, degrees in fits])
    return _Effect((squares - freedom).max(), stats.chi2.sf(squares, freedom).min())


def _between(means: np.ndarray, precisions: np.ndarray) -> float:
    return float(precisions @ (means - np.average(means, weights=precisions)) ** 2)


def _trend(means: np.ndarray, precisions: np.ndarray) -> str:
    """Choose the monotone shape that fits best, unless one with a turn fits clearly better."""
    if len(means) < 2:
        return "rising"

    def misfit(sign: int, turn: int) -> float:
        """Measure the error when ``sign * means`` rises before slice `turn`, then falls."""
        total = 0.0
        for part, increasing in ((slice(turn), True), (slice(turn, None), False)):
            values, weights = sign * means[part], precisions[part]
            if len(values) > 1:
                fitted = isotonic_regression(values, sample_weight=weights, increasing=increasing)
                total += weights @ (values - fitted) ** 2
        return total

    steady = min((misfit(1, len(means)), "rising"), (misfit(-1, len(means)), "falling"))
    turning = min(
        (misfit(1, int(means.argmax())), "peak"), (misfit(-1, int(means.argmin())), "valley")
    )
    effect = _between(means, precisions)
    needed = np.clip(_TURN_EVIDENCE, _TURN_SHARES[0] * effect, _TURN_SHARES[1] * effect)
    return turning[1] if steady[0] - turning[0] > needed else steady[1]
