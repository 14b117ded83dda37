"""Name the shape of a column's effect."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from .._statistics.error_rates import (
    EFFECT_LEVEL,
    LEAST_TURN_SHARE,
    MAIN_EFFECT_LEVEL,
    SPREAD_RATIO,
    SUFFICIENT_TURN_SHARE,
    TURN_CHI_SQUARE,
)
from .._statistics.ranks import mid_ranks
from .slices import Slices

NO_SHAPE = "only with others"


class _Effect(NamedTuple):
    """How a score differs between some slices."""

    strength: float  # chi-square, less its degrees of freedom
    p_value: float


class Shift(NamedTuple):
    """How a mean changes from slice to slice."""

    word: str
    strength: float
    p_value: float


def shape_of(shift: Shift, is_spread: bool, interacts: Callable[[], bool]) -> str:
    """Say in a word how a column acts.

    `interacts` tells whether the column adds more to others than it explains alone. It fits
    forests, so it is called only when the answer matters.
    """
    # A factor of a product widens y too, but a model that has the other factor can use it.
    if is_spread and not interacts():
        return "spread"
    is_faint = EFFECT_LEVEL <= shift.p_value < MAIN_EFFECT_LEVEL
    return NO_SHAPE if is_faint and interacts() else shift.word


def shift_of(
    slices: Slices, means: np.ndarray, precisions: np.ndarray, cycle: str | None = None
) -> Shift:
    """Test the slices' means, and say in a word how they change."""
    present = slice(slices.count)
    shift = _effect(means[present], precisions[present], slices.is_ordered)
    word = f"by {cycle}" if cycle else None if slices.is_ordered else "by category"
    if slices.has_gaps and slices.count:
        rest = np.average(means[present], weights=precisions[present])
        sides = np.array([precisions[present].sum(), precisions[-1]])
        gap = _effect(np.array([rest, means[-1]]), sides, is_ordered=False)
        if gap.strength > shift.strength or gap.p_value < EFFECT_LEVEL < shift.p_value:
            shift, word = gap, "when missing"
    if shift.p_value >= MAIN_EFFECT_LEVEL:
        return Shift(NO_SHAPE, *shift)
    return Shift(word or _trend(means[present], precisions[present]), *shift)


def changes_spread(slices: Slices, scores: np.ndarray, groups: np.ndarray, shift: Shift) -> bool:
    """Tell whether the slices differ in spread, and far more so than by `shift`.

    This is Levene's test (1960) on distances from the median. Where most amounts are 0, those from
    a slice's mean would count any shift twice.
    """
    distances = np.abs(scores - np.median(scores))
    spread = _effect(*slices.averages(distances, groups), slices.is_ordered)
    return spread.p_value < EFFECT_LEVEL and spread.strength > SPREAD_RATIO * shift.strength


def _effect(means: np.ndarray, precisions: np.ndarray, is_ordered: bool) -> _Effect:
    """Test for equal means, and return the best result of up to five chi-square tests.

    One is against any difference. Ordered slices add a line, a parabola, and each end against the
    rest, which have fewer degrees of freedom and so more power.
    """
    if len(means) < 2:
        return _Effect(0, 1)
    fits = [(means, len(means) - 1)]
    if is_ordered:
        middles = mid_ranks(precisions) / precisions.sum()
        for degree in range(1, min(3, len(means) - 1)):
            design, roots = np.vander(middles, degree + 1), np.sqrt(precisions)
            slopes = np.linalg.lstsq(design * roots[:, None], means * roots, rcond=None)[0]
            fits.append((design @ slopes, degree))
        for end in (0, len(means) - 1):
            rest = np.average(np.delete(means, end), weights=np.delete(precisions, end))
            fits.append((np.where(np.arange(len(means)) == end, means, rest), 1))
    squares = np.array([_between_squares(fitted, precisions) for fitted, _ in fits])
    freedom = np.array([degrees for _, degrees in fits])
    return _Effect((squares - freedom).max(), chdtrc(freedom, squares).min())


def _between_squares(means: np.ndarray, precisions: np.ndarray) -> float:
    return float(precisions @ (means - np.average(means, weights=precisions)) ** 2)


def _trend(means: np.ndarray, precisions: np.ndarray) -> str:
    """Compare isotonic with unimodal regression (Frisén, 1986), and name the better fit."""

    def squared_error(sign: int, turn: int) -> float:
        """Measure the error when ``sign * means`` rises before slice `turn`, then falls."""
        total = 0.0
        for part, direction in ((slice(turn), sign), (slice(turn, None), -sign)):
            values, weights = direction * means[part], precisions[part]
            if len(values) > 1:
                total += weights @ (values - _isotonic(values, weights)) ** 2
        return total

    monotone = min(
        (squared_error(1, len(means)), "rising"), (squared_error(-1, len(means)), "falling")
    )
    unimodal = min(
        (squared_error(1, int(means.argmax())), "peak"),
        (squared_error(-1, int(means.argmin())), "valley"),
    )
    effect = _between_squares(means, precisions)
    needed = np.clip(TURN_CHI_SQUARE, LEAST_TURN_SHARE * effect, SUFFICIENT_TURN_SHARE * effect)
    return unimodal[1] if monotone[0] - unimodal[0] > needed else monotone[1]


def _isotonic(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the best rising fit, by the max-min formula over the means of all stretches.

    scikit-learn's takes longer to check so few values, and a table of many classes needs thousands.
    """
    within = np.triu(np.tile(weights, (len(values), 1)))
    masses, sums = within.cumsum(axis=1), (within * values).cumsum(axis=1)
    means = np.divide(sums, masses, out=np.full_like(sums, -np.inf), where=masses > 0)
    return np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1].max(axis=0)
