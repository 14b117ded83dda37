"""Give the levels of unordered categories an order that trees can split, afresh in each run."""

import numpy as np

from .._jit import kernel

_FEW_LEVELS = 12  # up to here a tree can take a random order apart, and interactions survive
_PRIOR_WEIGHT = 2.0  # rows of average target that every level starts with
_BINS_PER_DEVIATION = 50.0


def order_levels(
    codes: np.ndarray,
    n_levels: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Turn each row of level codes into bins.

    A few levels are put in a random order. With many, rows are visited in a random order, and each
    gets the mean target of the *earlier* rows of its level, outside its own group. No row's bin
    depends on its own target, so an identifier gains nothing from its many levels.
    """
    bins = np.empty(codes.shape, np.uint8)
    has_many = n_levels > _FEW_LEVELS
    for column in np.flatnonzero(~has_many):
        rng.permutation(n_levels[column]).astype(np.uint8).take(codes[column], out=bins[column])
    if has_many.any():
        if groups is None:
            turns, visits = np.arange(len(weights)), rng.permutation(len(weights))
        else:
            turns = rng.permutation(groups.max() + 1)[groups]
            visits = np.argsort(turns, kind="stable")
        target = rng.normal(size=len(targets)) @ targets
        target -= np.average(target, weights=weights)
        target /= np.sqrt(np.average(target**2, weights=weights)) or 1.0
        for column in np.flatnonzero(has_many):
            sums = np.zeros((n_levels[column], 2))
            _running_means(codes[column], target, weights, visits, turns, sums, bins[column])
    return bins


@kernel
def _running_means(
    codes: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    visits: np.ndarray,
    turns: np.ndarray,
    sums: np.ndarray,
    bins: np.ndarray,
) -> None:
    n_counted = 0
    for row in visits:
        while turns[visits[n_counted]] != turns[row]:
            earlier = visits[n_counted]
            sums[codes[earlier], 0] += weights[earlier] * target[earlier]
            sums[codes[earlier], 1] += weights[earlier]
            n_counted += 1
        mean = sums[codes[row], 0] / (sums[codes[row], 1] + _PRIOR_WEIGHT)
        bins[row] = int(min(max(128.5 + _BINS_PER_DEVIATION * mean, 0.0), 255.0))
