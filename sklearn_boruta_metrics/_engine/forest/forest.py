"""Grow a forest, and keep nothing but one importance per column."""

import math
from dataclasses import dataclass

import numpy as np

from ..._statistics.error_rates import FOREST_ERROR_PADDING
from ..._support.jit import kernel
from .. import sizing
from ..lanes import WIDTH
from ..layout import row_masks
from .grow import Growth, Plan, Trees, grow
from .permutation import permutation_losses
from .tile import lay_out

_ROWS_FOR_BLOCK_BAGS = 1000
_ROWS_PER_CALL = 2**22  # trees times rows in one kernel call, which Ctrl-C has to wait for
_TREES_PER_CALL = 1024


@dataclass(frozen=True)
class Forest:
    """The settings that all forests of a selection share. A tree grows on half of the rows."""

    permute: bool  # score by out-of-bag permutation, or else by decrease in impurity
    entropy: bool
    n_classes: int = 2

    def importances(
        self,
        bins: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None,
        n_trees: int,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Score each row of `bins`, a column of the table whose rows are in random order.

        Each tree fits one row of `targets`. A bag holds all of a group's rows or none.
        """
        n_columns, n_rows = bins.shape
        tile = lay_out(bins, targets, weights, rng)
        min_rows = sizing.smallest_node(n_rows, self.n_classes)
        growth = Growth(sizing.MAX_SPLITS, min_rows * float(weights.mean()), self.entropy)
        rate = sizing.candidate_rate(n_rows, n_columns)
        present = np.full(math.ceil(n_rows / WIDTH), 2**WIDTH - 1, np.uint32)
        present[-1] >>= -n_rows % WIDTH

        moments = np.zeros((3, n_columns))
        per_call = min(_TREES_PER_CALL, math.ceil(_ROWS_PER_CALL / n_rows))
        for start in range(0, n_trees, per_call):
            target = np.arange(start, min(start + per_call, n_trees)) % len(targets)
            bag = _draw_bags(len(target), n_rows, groups, rng)
            plan = Plan(bag & present, ~bag & present, target, rate)
            trees = grow(tile, plan, growth, rng)
            per_split = permutation_losses(tile, plan, trees) if self.permute else trees.gain
            _add_moments(trees, per_split, moments)
        return _z_scores(moments, n_trees) if self.permute else moments[0] / n_trees


def _draw_bags(
    n_trees: int, n_rows: int, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    if groups is not None:
        is_drawn = rng.integers(2, size=(n_trees, groups.max() + 1), dtype=np.bool_)
        return row_masks(is_drawn.take(groups, axis=1))
    bits = rng.bit_generator.random_raw((n_trees, math.ceil(n_rows / WIDTH))).astype(np.uint32)
    # With enough rows whole blocks will do, and scoring then skips half of them.
    return bits if n_rows < _ROWS_FOR_BLOCK_BAGS else -(bits & 1)


def _z_scores(moments: np.ndarray, n_trees: int) -> np.ndarray:
    """Divide each column's mean over trees by its standard error, padded with a typical one.

    Unpadded, a tiny but steady effect, which luck can supply, would outscore a large one that few
    trees stumble on, such as a three-way interaction.
    """
    mean, mean_square = moments[:2] / n_trees
    error = np.sqrt(np.maximum(mean_square - mean**2, 0) / (n_trees - 1))
    lower_quartile = np.sort(error)[len(error) // 4]
    error = np.hypot(error, FOREST_ERROR_PADDING * lower_quartile)
    return mean / np.maximum(error, 1e-30)


@kernel
def _add_moments(trees: Trees, per_split: np.ndarray, moments: np.ndarray) -> None:
    """Add each tree's total per column to row 0, and its square to row 1. Row 2 is scratch."""
    for tree in range(len(per_split)):
        for split in range(trees.n_splits[tree]):
            moments[2, trees.column[tree, split]] += per_split[tree, split]
        for split in range(trees.n_splits[tree]):
            column = trees.column[tree, split]
            moments[0, column] += moments[2, column]
            moments[1, column] += moments[2, column] * moments[2, column]
            moments[2, column] = 0
