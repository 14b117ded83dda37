"""Find the column with which each one interacts.

Two columns' coarse slices make a two-way table of the additive model's residuals. They interact if
a sum of row and column effects does not fit that table.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, rel_entr

from .._input.target import Kind
from .._statistics.error_rates import EFFECT_LEVEL
from .adjustment import N_STRONG, AdditiveModel
from .slices import Column, Slices

_N_SLICES, _N_LEVELS = 4, 8
_WIDTH = _N_LEVELS + 1  # of a table, with the gaps
_N_ROUNDS = 40  # of proportional fitting
_LEAST_SHARE = 0.05  # of the variance of the weaker column's own effect


class Factor(NamedTuple):
    """A column as one side of a table."""

    codes: np.ndarray
    explained: np.ndarray  # the share of each response's variance

    @classmethod
    def of(cls, column: Column, model: AdditiveModel) -> Self:
        """Cut a column coarsely."""
        slices = column.cut(model.weights, _N_LEVELS if column.cells.levels else _N_SLICES)
        return cls(slices.codes.astype(np.uint8), slices.explained(model.centred_values))


def find_partners(
    model: AdditiveModel, factors: Sequence[Factor], clusters: np.ndarray
) -> list[int | None]:
    """Return the place of each column's partner, if it clearly has one."""
    strong, n_responses = np.unique(clusters)[:N_STRONG], len(model.responses.all)
    weighted = model.weights[:, None] * np.c_[np.ones(len(model.weights)), model.residuals]
    weighted = weighted[:, : 1 + n_responses]
    noise = np.maximum((weighted[:, 1:] ** 2).mean(axis=0), 1e-12)
    offsets = np.column_stack([factors[place].codes for place in strong]).astype(np.int32)
    offsets += np.arange(len(strong), dtype=np.int32) * _WIDTH**2
    starts = np.arange(0, offsets.size + 1, len(strong), dtype=np.int32)
    ones, shape = np.ones(offsets.size), (len(strong) * _WIDTH**2, len(offsets))
    level = EFFECT_LEVEL / (len(strong) * n_responses)

    partners: list[int | None] = [None] * len(factors)
    for place, factor in enumerate(factors):
        cells = (offsets + _WIDTH * factor.codes[:, None]).ravel()
        sums = sparse.csc_array((ones, cells, starts), shape) @ weighted
        tables = sums.reshape(len(strong), _WIDTH, _WIDTH, -1)
        excess = _excess(tables, noise)
        for axis in (1, 2):
            excess -= _excess(tables.sum(axis, keepdims=True), noise)
        excess[strong == clusters[place]] = 0
        best, response = divmod(int(excess.argmax()), n_responses)
        other = int(strong[best])
        if excess.max() > 0 and _interact(model, factor, factors[other], response, level):
            partners[place] = other
            if partners[other] is None:  # this column may not be among the strong ones
                partners[other] = place
    return partners


def _excess(tables: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return chi-square less its degrees of freedom, from cells of a weight and then the sums."""
    masses, sums = tables[..., :1], tables[..., 1:]
    return (sums**2 / np.where(masses, masses, 1) / noise - (masses > 0)).sum(axis=(1, 2))


def _interact(
    model: AdditiveModel, first: Factor, second: Factor, response: int, level: float
) -> bool:
    """Tell whether an interaction is both significant and large enough to speak of."""
    cells, codes = np.unique(_WIDTH * first.codes + second.codes, return_inverse=True)
    slices = Slices(codes, len(cells), False, False, model.weights)
    design = np.hstack([np.eye(_WIDTH)[side] for side in np.divmod(cells, _WIDTH)])
    means, precisions = slices.averages(model.residuals[:, response], model.sample.groups, False)
    roots = np.sqrt(precisions)
    effects, _, rank, _ = np.linalg.lstsq(design * roots[:, None], means * roots, rcond=None)
    misfit, freedom = means - design @ effects, len(cells) - rank
    least = _LEAST_SHARE * min(first.explained[response], second.explained[response])

    def is_clear(chi_square: float, freedom: int, misfit: np.ndarray) -> bool:
        size = np.average(misfit**2, weights=slices.masses)
        return freedom > 0 and chdtrc(freedom, chi_square) < level and size > least

    is_found = is_clear(precisions @ misfit**2, freedom, misfit)
    if not is_found or model.sample.kind is not Kind.CLASSES:
        return is_found

    # Shares stop at 0 and 1, so effects that only add up in the log-odds seem to interact.
    own = model.responses.all[response]
    others = [each for each in model.responses.all if each.output == own.output and each is not own]
    shares = slices.means(np.column_stack([each.values for each in (own, *others)]))
    shares = np.c_[shares, 1 - shares.sum(axis=1)].round(12)
    shares = shares[:, shares.any(axis=0)]
    counts = shares * (slices.masses**2 / np.bincount(codes, model.weights**2))[:, None]
    fitted = _logistic_fit(cells, counts)
    deviance = 2 * counts.sum(axis=1) @ rel_entr(shares, fitted).sum(axis=1)
    spread = np.sqrt(np.cov(own.values, aweights=model.weights, ddof=0))
    return is_clear(deviance, freedom * (shares.shape[1] - 1), (shares - fitted)[:, 0] / spread)


def _logistic_fit(cells: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return each cell's shares of the classes if the two columns add up in the log-odds.

    That is the table with no three-way interaction, from iterative proportional fitting.
    """
    table = np.zeros((_WIDTH, _WIDTH, counts.shape[1]))
    places = np.divmod(cells, _WIDTH)
    table[places] = counts
    fitted, margins = np.ones_like(table), [table.sum(axis, keepdims=True) for axis in range(3)]
    for axis in [0, 1, 2] * _N_ROUNDS:
        fitted *= margins[axis] / np.maximum(fitted.sum(axis, keepdims=True), 1e-300)
    return fitted[places] / counts.sum(axis=1, keepdims=True)
