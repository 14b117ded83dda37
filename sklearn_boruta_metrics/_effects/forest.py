"""Score any set of columns by how well a small forest predicts held-out rows from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._engine.binning import rank_bins
from .._engine.lanes import WIDTH
from .._statistics.error_rates import EFFECT_LEVEL
from .levels import LevelEncoder
from .sample import Sample, cycles_of
from .trees import TreeArrays, grow_trees

MAX_ROWS = 4096
INTERCHANGEABLE = 0.9  # the least correlation between the ranks of a column and of its copy

_SIGNIFICANT_Z = ndtri(1 - EFFECT_LEVEL)
_N_BAGS = 16
_ROWS_TIMES_TREES = 40_000  # a score's Monte Carlo variance is inverse to this product
_MOST_TREES_PER_BAG = 8
_SHRINKAGES = np.array([1, 8, 64, 512], np.float32)  # all are tried at once, and the best counts
_MAX_TARGETS = WIDTH // len(_SHRINKAGES)
_MAX_DEPTH, _MAX_SMALL_DEPTH = 64, 16  # for speed: a cut of a sparse column removes few rows


class Fit(NamedTuple):
    """How well some columns predict the rows that were held out."""

    score: float  # R2
    residuals: np.ndarray  # (targets, rows)


class _TreeSize(NamedTuple):
    """How far a tree grows."""

    smallest_split: int
    max_depth: int


class HeldOutForest:
    """The binned columns of a sample, and fixed halves of its rows to train on.

    Groups stay whole. Every fit has the same halves and the same random numbers, so that scores
    differ by their columns more than by chance. Columns are named by their place in `columns`.

    Attributes
    ----------
    weights : ndarray of shape (n_rows,)
    ranks : ndarray of shape (n_columns, n_rows)
        Each column's ranks, centred and of length 1, with gaps at 0.
    levels : dict
        The codes of each category, by its place.
    """

    def __init__(self, sample: Sample, columns: Sequence[int], seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.weights = sample.weights.astype(np.float32)
        self._targets = sample.targets(_MAX_TARGETS, seed).astype(np.float32)
        n_targets, n_rows = self._targets.shape
        self._groups = sample.groups
        in_bag = _halves(sample.groups, rng)
        self._halves = [np.flatnonzero(half).astype(np.uint32) for half in in_bag]
        self._states = rng.integers(2**63, size=_N_BAGS).astype(np.uint64)
        # A tree splits on one number a row, so each bag has a random projection of the targets.
        self._projections = rng.normal(size=(_N_BAGS, n_targets)).astype(np.float32)

        self._shrinkage_lanes = np.resize(_SHRINKAGES.repeat(n_targets), (1, WIDTH))
        self._tree = TreeArrays.for_rows(n_rows)
        self._n_trees = int(np.clip(_ROWS_TIMES_TREES / _N_BAGS / n_rows, 1, _MOST_TREES_PER_BAG))
        self._full = _TreeSize(int(np.clip(n_rows // 200, 2, 8)), _MAX_DEPTH)
        self._small = _TreeSize(max(n_rows // 64, 8), _MAX_SMALL_DEPTH)

        encoder = LevelEncoder(
            sample, in_bag, lambda rows: self._projections @ rows.targets(_MAX_TARGETS, seed)
        )
        # A column has a lane of bins, and one more for each cycle. A category's differ by bag.
        self._bins: list[list[np.ndarray]] = []
        self.ranks = np.empty((len(columns), n_rows), np.float32)
        self.levels: dict[int, np.ndarray] = {}
        for place, cells in enumerate(sample.read(columns)):
            if cells.levels is None:
                views = [cells, *cycles_of(cells).values()]
                self._bins.append([rank_bins(view.values[None]) for view in views])
            else:
                self.levels[place] = cells.codes()
                self._bins.append([encoder.bins(columns[place], self.levels[place])])
            self.ranks[place] = _unit_ranks(self._bins[place][0][0], np.isnan(cells.values))

    def fit(self, columns: Sequence[int]) -> Fit:
        """Predict each row from `columns`, by the trees that have not seen it."""
        if not len(columns):
            return Fit(0.0, self._targets)
        return self._predict(columns, self._targets, self._full)

    def boost(self, fit: Fit, columns: Sequence[int]) -> Fit:
        """Improve a fit by one step of boosting: small trees on its residuals."""
        if not len(columns):
            return fit
        return self._predict(columns, fit.residuals, self._small)

    def gain_lower_bound(self, before: Fit, after: Fit, n_errors: float = _SIGNIFICANT_Z) -> float:
        """Return the gain in score less so many standard errors, which are clustered by group."""
        gain = after.score - before.score
        by_row = (before.residuals**2 - after.residuals**2).sum(axis=0)
        by_group = np.bincount(self._groups, (by_row - gain) * self.weights)
        return float(gain - n_errors * np.linalg.norm(by_group) / len(by_row))

    def screening_scores(self, residuals: np.ndarray) -> np.ndarray:
        """Return roughly how much of the residuals each column explains, alone or with others."""
        by_lane = self._grow(range(len(self._bins)), residuals, self._small, predicts=False)[1]
        return np.maximum.reduceat(by_lane, np.cumsum([0, *map(len, self._bins[:-1])]))

    def _predict(self, columns: Sequence[int], targets: np.ndarray, size: _TreeSize) -> Fit:
        sums, _ = self._grow(columns, targets, size, predicts=True)
        n_targets, n_rows = targets.shape
        predictions = np.ascontiguousarray(sums[:, : n_targets * len(_SHRINKAGES)].T)
        predictions /= self._n_trees * _N_BAGS // 2
        residuals = targets - predictions.reshape(-1, n_targets, n_rows)
        losses = np.einsum("dtr,dtr,r->d", residuals, residuals, self.weights) / n_rows
        return Fit(1 - float(losses.min()), residuals[losses.argmin()])

    def _grow(
        self, columns: Sequence[int], targets: np.ndarray, size: _TreeSize, predicts: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        projected = self._projections @ targets
        target_lanes = np.zeros((len(self.weights), WIDTH), np.float32)
        target_lanes[:, : len(targets) * len(_SHRINKAGES)] = np.tile(targets.T, len(_SHRINKAGES))
        lanes = [bins for column in columns for bins in self._bins[column]]
        width = -(-len(lanes) // WIDTH) * WIDTH
        panel = np.zeros((len(self.weights), width), np.uint8)
        sums, screening = np.zeros_like(target_lanes), np.zeros((1, width), np.float32)
        to_write = list(enumerate(lanes))
        for bag in range(_N_BAGS):
            for lane, bins in to_write:
                panel[:, lane] = bins[bag]
            to_write = [(lane, bins) for lane, bins in to_write if len(bins) > 1]
            inside, outside = self._halves[bag].copy(), self._halves[bag ^ 1].copy()
            # Screening uses the other half, to which the order of the levels was not fitted.
            train, held = (inside, outside) if predicts else (outside, inside[:0])
            grow_trees(
                panel,
                projected[bag],
                self.weights,
                train,
                held,
                self._n_trees,
                *size,
                self._states[bag],
                target_lanes,
                self._shrinkage_lanes,
                self._tree,
                sums,
                screening,
            )
        return sums, screening[0, : len(lanes)]


def _halves(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a mask of rows per bag. Bags come in pairs, each the complement of the other."""
    sides = np.arange(groups.max() + 1) % 2 == 0
    masks = [rng.permutation(sides)[groups] for _ in range(_N_BAGS // 2)]
    return np.array([half for mask in masks for half in (mask, ~mask)])


def _unit_ranks(bins: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
    ranks, present = bins.astype(np.float64), bins[~is_gap]
    if len(present) and present.min() < present.max():  # or else the gaps are all that varies
        ranks[is_gap] = present.mean()
    ranks -= ranks.mean()
    return ranks / (np.linalg.norm(ranks) or 1)
