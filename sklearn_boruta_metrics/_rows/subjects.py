"""Find where one subject's rows end and the next one's begin, from the jumps in the columns.

Blocks that ignore those places are too kind to noise: a subject's traits change on the very rows
where its outcome does, and their shadows would not.
"""

import math

import numpy as np

from .._statistics.error_rates import KEY_CORRELATION

_TRIAL_ROWS = 4096
_FEWEST_SUBJECTS = 8
_LEAST_NOISE = 0.003  # of a column's variance
_QUARTILE_OF_JUMPS = 0.2  # the lower one of the squared jumps of normal noise, over its variance
_JUMP_Z = 4
_MOST_CARRY_OVER = 0.4  # the correlation between neighbours across the cuts, over that elsewhere
_MOST_ALIKE = 0.2  # the correlation between neighbouring subjects' means


def find_subjects(columns: np.ndarray, y: np.ndarray | None) -> np.ndarray | None:
    """Number the runs of rows over which the columns hold a level, if y bears them out.

    A y that is sorted cannot, so pass None. The columns must then be as nearly constant within
    the runs as they would have to be within a key's levels.
    """
    n_rows = columns.shape[1]
    trial = slice(_TRIAL_ROWS)
    if y is not None and n_rows > 4 * _TRIAL_ROWS and not _are_clean(columns[:, trial], y[trial]):
        return None
    starts = _level_runs(columns)
    sizes = np.diff(starts, append=n_rows)
    if len(starts) < _FEWEST_SUBJECTS:
        return None
    means = np.add.reduceat(columns, starts, axis=1) / sizes
    if y is None:
        within = np.square(columns - means.repeat(sizes, axis=1)).sum() / max(
            n_rows - len(sizes), 1
        )
        if 2 * len(sizes) > n_rows or within > (1 - KEY_CORRELATION) * columns.var(axis=1).sum():
            return None
    elif not _y_starts_afresh(y, starts):
        return None
    means -= means.mean(axis=1, keepdims=True)
    if np.sum(means[:, 1:] * means[:, :-1]) > _MOST_ALIKE * np.sum(means**2):
        return None  # they are steps of a longer series, such as the days in a table of hours
    return np.repeat(np.arange(len(starts)), sizes)


def _are_clean(columns: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether a first stretch of rows leaves hope for the rest."""
    starts = _level_runs(columns)
    return len(starts) < _FEWEST_SUBJECTS or _y_starts_afresh(y, starts)


def _y_starts_afresh(y: np.ndarray, starts: np.ndarray) -> bool:
    """Compare y's jumps at the cuts, which were made without it, with its other jumps."""
    likeness = y.var() - np.square(np.diff(y)) / 2
    across = likeness[starts[1:] - 1]
    n_within = len(likeness) - len(across)
    within = (likeness.sum() - across.sum()) / max(n_within, 1)
    error = across.std() / math.sqrt(len(across))
    return bool(across.mean() < min(_MOST_CARRY_OVER * within + error, within - 2 * error))


def _level_runs(columns: np.ndarray) -> np.ndarray:
    """Join neighbouring runs while noise explains their difference; return each one's first row."""
    n_columns, n_rows = columns.shape
    sums, starts = columns.T / np.sqrt(_noise(columns)), np.arange(n_rows)
    bar = n_columns + _JUMP_Z * math.sqrt(2 * n_columns) + math.log(n_rows)
    rng = np.random.default_rng(0)
    while len(starts) > 1:
        sizes = np.diff(starts, append=n_rows)
        steps = np.diff(sums / sizes[:, None], axis=0)
        costs = np.einsum("ij,ij->i", steps, steps) / (1 / sizes[1:] + 1 / sizes[:-1])
        costs += rng.random(len(costs))  # or else a drift would be joined a pair at a time
        padded = np.r_[np.inf, costs, np.inf]
        is_joined = (costs < bar) & (costs < padded[:-2]) & (costs <= padded[2:])
        if not is_joined.any():
            break
        kept = np.flatnonzero(np.r_[True, ~is_joined])
        sums, starts = np.add.reduceat(sums, kept), starts[kept]
    return starts


def _noise(columns: np.ndarray) -> np.ndarray:
    """Estimate each column's variance within a subject, from its smaller jumps."""
    jumps, variances = np.square(np.diff(columns)), columns.var(axis=1) + 1e-12
    together = (jumps / variances[:, None]).sum(axis=0)
    # The first is too low if there are few columns, and the second for one with few values.
    of_calm_rows = jumps[:, together <= np.median(together)].mean(axis=1) / 2
    of_own_quartile = np.quantile(jumps, 0.25, axis=1) / _QUARTILE_OF_JUMPS
    return np.max([of_calm_rows, of_own_quartile, _LEAST_NOISE * variances], axis=0)
