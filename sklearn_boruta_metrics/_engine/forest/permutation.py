"""Out-of-bag permutation importance (Breiman, 2001), averaged exactly over all permutations.

Permuting a column hands each held-out row the value of a random held-out *donor*. Switch the
column's splits from the row's value to the donor's one at a time, from the root down: the changes
in loss add up to the whole change, and each needs only the share of donors that would go each way
and what the two subtrees predict for the unpermuted row. So nothing is shuffled or descended twice.
"""

from typing import NamedTuple

import numpy as np

from ..._support.jit import kernel, subroutine
from .. import lanes
from ..lanes import WIDTH, at_most, load, splat, store, where
from ..layout import aligned_zeros
from .grow import Plan, Trees
from .tile import Tile

_STRETCH = 8  # blocks of rows predicted together: few enough to stay in the first-level cache


class _Scratch(NamedTuple):
    """The tree being scored. A block is `WIDTH` rows; only those with held-out rows are listed."""

    starts: np.ndarray  # per block: its first row
    held_out: np.ndarray  # per block: a mask
    goes_left: np.ndarray  # per split and block: a mask
    reaches: np.ndarray  # likewise, ignoring the splits above that use the same column
    shares: np.ndarray  # per split: donors at or below its threshold, sent left, sent right
    steps: np.ndarray  # per node: 0 for a leaf, whose prediction is the same in every block
    predictions: np.ndarray  # per node: what its subtree predicts for a stretch of rows


def permutation_losses(tile: Tile, plan: Plan, trees: Trees) -> np.ndarray:
    """Return each split's part in the rise of squared error when its column is permuted."""
    max_splits, n_nodes, n_blocks = trees.node.shape[1], trees.value.shape[1], plan.bag.shape[1]
    work = _Scratch(
        starts=np.empty(n_blocks, np.int64),
        held_out=np.empty(n_blocks, np.uint32),
        goes_left=np.empty((max_splits, n_blocks), np.uint32),
        reaches=np.empty((max_splits, n_blocks), np.uint32),
        shares=np.empty((max_splits, 3), np.float32),
        steps=np.empty(n_nodes, np.int64),
        # One spare block keeps the rows from all falling in the same cache sets.
        predictions=aligned_zeros((n_nodes, (_STRETCH + 1) * WIDTH), np.float32),
    )
    losses = np.zeros(trees.node.shape, np.float32)
    _score(tile, plan, trees, work, losses)
    return losses


@kernel
def _score(tile: Tile, plan: Plan, trees: Trees, work: _Scratch, losses: np.ndarray) -> None:
    for tree in range(len(losses)):
        n_blocks = n_rows = 0
        for block in range(plan.held_out.shape[1]):
            mask = plan.held_out[tree, block]
            work.starts[n_blocks], work.held_out[n_blocks] = block * WIDTH, mask
            n_blocks += mask != 0
            n_rows += lanes.count(mask)

        n_splits = trees.n_splits[tree] if n_rows else 0
        for node in range(2 * n_splits + 1):
            store(work.predictions, node, 0, splat(trees.value[tree, node]))
            work.steps[node] = 0
        for split in range(n_splits):
            work.steps[trees.node[tree, split]] = WIDTH
            _route(tile, trees, tree, split, work, n_blocks, n_rows)

        for first in range(0, n_blocks, _STRETCH):
            n_stretch = _STRETCH if first + _STRETCH < n_blocks else n_blocks - first
            for split in range(n_splits - 1, -1, -1):
                node, target = trees.node[tree, split], plan.target[tree]
                losses[tree, split] += (
                    _rise(tile, target, split, node, work, first, n_stretch) / n_rows
                )


@subroutine
def _route(
    tile: Tile, trees: Trees, tree: int, split: int, work: _Scratch, n_blocks: int, n_rows: int
) -> None:
    """Fill in a split's masks and shares from those of the splits above it."""
    column, threshold = trees.column[tree, split], splat(trees.threshold[tree, split])
    n_left = 0
    for block in range(n_blocks):
        goes_left = at_most(load(tile.bins, column, work.starts[block]), threshold)
        work.goes_left[split, block], work.reaches[split, block] = goes_left, work.held_out[block]
        n_left += lanes.count(goes_left & work.held_out[block])

    # The donors that arrive here are those between two quantiles of the column.
    low, high = np.float32(0), np.float32(1)
    node = np.int64(trees.node[tree, split])
    while node:
        above, is_left = (node - 1) >> 1, node & 1
        if trees.column[tree, above] != column:
            for block in range(n_blocks):
                work.reaches[split, block] &= work.goes_left[above, block] ^ (is_left - 1)
        elif is_left and work.shares[above, 0] < high:
            high = work.shares[above, 0]
        elif not is_left and work.shares[above, 0] > low:
            low = work.shares[above, 0]
        node = np.int64(trees.node[tree, above])
    share = np.float32(n_left / n_rows)
    work.shares[split, 0], work.shares[split, 1], work.shares[split, 2] = (
        share,
        share - low,
        high - share,
    )


@subroutine
def _rise(
    tile: Tile, target: int, split: int, node: int, work: _Scratch, first: int, n_blocks: int
) -> float:
    """Predict a stretch of rows at a split, and add up the loss of sending them the other way."""
    left, right = 2 * split + 1, 2 * split + 2
    left_step, right_step = work.steps[left], work.steps[right]
    to_left, to_right = splat(-work.shares[split, 1]), splat(work.shares[split, 2])
    zero = rise = splat(0.0)
    for i in range(n_blocks):
        block = np.uint64(first + i)
        start, goes_left = work.starts[block], work.goes_left[split, block]
        on_left = load(work.predictions, left, i * left_step)
        on_right = load(work.predictions, right, i * right_step)
        store(work.predictions, node, i * WIDTH, where(goes_left, on_left, on_right))
        w, wy = load(tile.weights, 0, start), load(tile.weighted_targets, target, start)
        right_minus_left = (on_left - on_right) * (wy + wy - w * (on_left + on_right))
        change = right_minus_left * where(goes_left, to_right, to_left)
        rise = rise + where(work.reaches[split, block], change, zero)
    return lanes.total(rise)
