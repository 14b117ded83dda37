"""Measure a column's effect in the target's own units."""

from collections.abc import Iterator

import numpy as np

from .._input.target import Kind
from .._statistics.ranks import mid_ranks
from .profile import Profile
from .slices import Slices

_PERCENTILES = (0.1, 0.9)
_N_SLICES, _ROWS_PER_SLICE = 60, 8
_MOST_DEGREE = 4
_N_PIECES = (2, 5, 10, 20, _N_SLICES)
_SIGNS = {"rising": 1, "falling": -1}


def effect_of(profile: Profile, response: int, shape: str) -> float:
    """Return a difference of means or of shares, or a ratio of hazards."""
    if shape in _SIGNS:
        ends = _at_percentiles(profile, response)
        if (ends[1] - ends[0]) * _SIGNS[shape] < 0:  # outliers or a turn hide the change
            return np.nan
    else:
        slices = profile.slices
        if shape == "when missing":
            slices = Slices((slices.codes == slices.count) * 1, 1, True, False, slices.weights)
        means = _shrunk(profile, slices, response)
        ends = np.array([means.min(), means.max()])
    start, end = profile.model.responses.in_own_units(ends, response)
    kind = profile.model.sample.kind
    if kind is Kind.SURVIVAL:
        with np.errstate(over="ignore"):  # one side may have no events
            return float(np.exp(end - start))
    return float(np.clip(end - start, -1, 1) if kind is Kind.CLASSES else end - start)


def _at_percentiles(profile: Profile, response: int) -> np.ndarray:
    """Read the mean at two percentiles off the curve with the best AIC."""
    model, values = profile.model, profile.column.tamed
    most = int(np.clip(len(values) // _ROWS_PER_SLICE, 4, _N_SLICES))
    slices = profile.column.cut(model.weights, most)
    present = slice(slices.count)
    positions = slices.means(np.nan_to_num(values))[present]
    means, precisions = (each[present] for each in profile.estimates(slices, response))

    ends = profile.column.quantiles(model.sample.weights, _PERCENTILES)
    if ends[0] == ends[1]:  # one value fills the middle, as in a rare flag
        return means[[0, -1]]

    fits, roots = [], np.sqrt(precisions)
    for design in _designs(np.append(positions, ends), mid_ranks(slices.masses[present])):
        heights, _, rank, _ = np.linalg.lstsq(design[:-2] * roots[:, None], means * roots, None)
        fitted = design @ heights
        fits.append((precisions @ (means - fitted[:-2]) ** 2 + 2 * rank, fitted[-2:]))
    return min(fits, key=lambda fit: fit[0])[1]


def _designs(positions: np.ndarray, ranks: np.ndarray) -> Iterator[np.ndarray]:
    """Yield polynomials, then linear splines with knots among the positions that have `ranks`."""
    for degree in range(1, min(_MOST_DEGREE + 1, len(ranks))):
        yield np.vander((positions - positions.mean()) / np.ptp(positions), degree + 1)
    for n_pieces in _N_PIECES:
        steps = np.linspace(ranks[0], ranks[-1], n_pieces + 1)
        knots = positions[np.unique(np.abs(ranks - steps[:, None]).argmin(axis=1))]
        yield np.transpose([np.interp(positions, knots, hat) for hat in np.eye(len(knots))])


def _shrunk(profile: Profile, slices: Slices, response: int) -> np.ndarray:
    """Shrink the slices' means by empirical Bayes, or luck would pick the extremes."""
    means, precisions = profile.estimates(slices, response)
    if len(means) < 2:
        return means
    centre, total = np.average(means, weights=precisions), precisions.sum()
    excess = precisions @ (means - centre) ** 2 - (len(means) - 1)
    variance = max(excess, 0) / max(total - precisions @ precisions / total, 1e-12)
    return centre + (means - centre) * variance / (variance + 1 / precisions)
