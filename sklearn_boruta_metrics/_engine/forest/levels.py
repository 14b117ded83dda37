"""Give the levels of unordered categories an order that trees can split, afresh in each run."""

import numpy as np

from ..._support.jit import kernel

_FEW_LEVELS = 12  # up to here a few splits can isolate any level, so a random order will do
_PRIOR_WEIGHT = 2.0  # a level's mean is shrunk as if it had this many more rows, all average
_BINS_PER_DEVIATION = 50.0  # so the bins span 2.5 standard deviations either side of the mean


def order_levels(
    codes: np.ndarray,
    n_levels: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Turn each row of level codes into bins. The table's rows must be in random order.

    A few levels are put in a random order. With many, each row gets the mean target of the
    *earlier* rows of its level, outside its own group. No row's bin depends on its own target, so
    an identifier gains nothing from its many levels. These are the ordered target statistics of
    Prokhorenkova and others (2018).
    """
    orders = rng.random((len(codes), _FEW_LEVELS)).argsort().astype(np.uint8)
    # A row is encoded from the rows of earlier times. A group's rows share one time.
    times = np.arange(len(weights)) if groups is None else rng.permutation(groups.max() + 1)[groups]
    projection = rng.normal(size=len(targets))
    target = np.einsum("i,ij->j", projection, targets)  # BLAS would start threads
    target -= (target * weights).sum() / weights.sum()
    target /= np.sqrt((target**2 * weights).sum() / weights.sum()) or 1.0
    bins, sums = np.empty(codes.shape, np.uint8), np.empty((n_levels.max(), 2))
    _order(
        codes, n_levels, orders, target, weights, times, times.argsort(kind="stable"), sums, bins
    )
    return bins


@kernel
def _order(
    codes: np.ndarray,
    n_levels: np.ndarray,
    orders: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    times: np.ndarray,
    by_time: np.ndarray,
    sums: np.ndarray,
    bins: np.ndarray,
) -> None:
    for column in range(len(codes)):
        if n_levels[column] <= _FEW_LEVELS:
            for row in range(codes.shape[1]):
                bins[column, row] = orders[column, codes[column, row]]
            continue
        for level in range(n_levels[column]):
            sums[level, 0], sums[level, 1] = 0.0, _PRIOR_WEIGHT
        n_counted = 0
        for row in by_time:
            while times[by_time[n_counted]] != times[row]:
                earlier = by_time[n_counted]
                sums[codes[column, earlier], 0] += weights[earlier] * target[earlier]
                sums[codes[column, earlier], 1] += weights[earlier]
                n_counted += 1
            mean = sums[codes[column, row], 0] / sums[codes[column, row], 1]
            bins[column, row] = int(min(max(128.5 + _BINS_PER_DEVIATION * mean, 0.0), 255.0))
