"""Grow extremely randomised trees, trying a panel of 32 columns at each node.

The method is that of Geurts, Ernst and Wehenkel (2006).
Every tree is a regression on a target between 0 and 1. On a 0/1 target, variance is Gini impurity.
"""

from typing import NamedTuple

import numpy as np

from ..._support.jit import draw, kernel, subroutine
from .. import lanes
from ..lanes import WIDTH, Lanes, at_most, lane, load, splat, where
from .tile import Tile

_ATTEMPTS = 3  # panels that a node tries before it becomes a leaf
_POOL_SIZE = 2048  # random numbers, drawn in advance, that pick candidates and break ties
_JITTER = 1e-4  # the most that a gain is raised at random, as a share
_TINY = np.float32(1e-6)  # a share below this is float32 rounding


class Plan(NamedTuple):
    """What each tree is grown on; the arrays have a row per tree."""

    bag: np.ndarray  # masks over the tile's rows
    held_out: np.ndarray  # likewise
    target: np.ndarray  # a row of the tile's targets
    candidate_rate: float  # the chance that a lane is a candidate


class Growth(NamedTuple):
    """How all trees grow."""

    max_splits: int
    min_weight: float  # of a node that may be split
    entropy: bool


class Trees(NamedTuple):
    """Trees as arrays, a row per tree. Node 0 is the root; split s makes nodes 2s+1 and 2s+2."""

    n_splits: np.ndarray
    node: np.ndarray  # per split: the node that it divides
    column: np.ndarray  # per split
    threshold: np.ndarray  # per split: the highest bin that goes left
    gain: np.ndarray  # per split: the decrease in impurity, times the node's share of the bag
    value: np.ndarray  # per node but the root: the mean target in the bag


class _Nodes(NamedTuple):
    """The tree being grown. A node's rows are ``rows[side, start:stop]``."""

    rows: np.ndarray
    span: np.ndarray  # per node: side, start, stop
    weight: np.ndarray  # per node


def grow(tile: Tile, plan: Plan, growth: Growth, rng: np.random.Generator) -> Trees:
    """Grow the planned trees, breadth first."""
    n_trees, n_nodes = len(plan.bag), 2 * growth.max_splits + 1
    per_split = (n_trees, growth.max_splits)
    trees = Trees(
        n_splits=np.empty(n_trees, np.int64),
        node=np.empty(per_split, np.uint32),
        column=np.empty(per_split, np.uint32),
        threshold=np.empty(per_split, np.uint8),
        gain=np.empty(per_split, np.float32),
        value=np.empty((n_trees, n_nodes), np.float32),
    )
    nodes = _Nodes(
        rows=np.empty((2, tile.bins.shape[1]), np.uint32),
        span=np.empty((n_nodes, 3), np.int64),
        weight=np.empty(n_nodes, np.float32),
    )
    seeds = rng.bit_generator.random_raw(n_trees)
    pool = rng.random((1, _POOL_SIZE + WIDTH), np.float32)
    _grow(tile, plan, growth, seeds, pool, nodes, trees)
    return trees


@kernel
def _grow(
    tile: Tile,
    plan: Plan,
    growth: Growth,
    seeds: np.ndarray,
    pool: np.ndarray,
    nodes: _Nodes,
    trees: Trees,
) -> None:
    for tree in range(len(seeds)):
        _fill_root(tile, plan.bag, tree, nodes)
        trees.value[tree, 0] = 0.5
        state, node, split = seeds[tree], -1, 0
        while node < 2 * split and split < growth.max_splits:
            node += 1
            is_pure = not _TINY < trees.value[tree, node] < 1 - _TINY
            if is_pure or nodes.weight[node] < growth.min_weight:
                continue
            for _ in range(_ATTEMPTS):
                state, panel = draw(state, len(tile.panels))
                state, thresholds = _draw_thresholds(state, tile, panel, nodes, node)
                state, offset = draw(state, _POOL_SIZE)
                uniforms = load(pool, 0, offset)
                candidates = at_most(uniforms, splat(plan.candidate_rate)) & tile.used_lanes[panel]
                left_weight, right_weight, left_mean, right_mean = _scan(
                    tile, panel, thresholds, plan.target[tree], nodes, node
                )
                least = splat(_TINY * nodes.weight[node])
                candidates &= at_most(least, left_weight) & at_most(least, right_weight)
                gains = _gains(left_weight, right_weight, left_mean, right_mean, growth.entropy)
                candidates &= at_most(gains, gains)  # not NaN
                if not candidates:
                    continue
                # Ties are broken at random, or only the first of several copies could be confirmed.
                jittered = gains + gains * uniforms * _JITTER
                best = lanes.argmax(where(candidates, jittered, splat(-np.inf)))
                column, threshold = tile.panel_columns[panel, best], lane(thresholds, best)
                trees.node[tree, split] = node
                trees.column[tree, split] = column
                trees.threshold[tree, split] = threshold
                trees.gain[tree, split] = lane(gains, best) / nodes.weight[0]
                left, right = 2 * split + 1, 2 * split + 2
                trees.value[tree, left] = lane(left_mean, best)
                trees.value[tree, right] = lane(right_mean, best)
                nodes.weight[left] = lane(left_weight, best)
                nodes.weight[right] = lane(right_weight, best)
                if (
                    nodes.weight[left] >= growth.min_weight
                    or nodes.weight[right] >= growth.min_weight
                ):
                    _partition(tile, column, threshold, nodes, node, left)
                split += 1
                break
        trees.n_splits[tree] = split


@subroutine
def _fill_root(tile: Tile, bags: np.ndarray, tree: int, nodes: _Nodes) -> None:
    n_rows, weight = 0, splat(0.0)
    for block in range(bags.shape[1]):
        mask = np.int64(bags[tree, block])
        weight = weight + where(mask, load(tile.weights, 0, block * WIDTH), splat(0.0))
        while mask:
            nodes.rows[0, np.uint64(n_rows)] = block * WIDTH + lanes.first(mask)
            n_rows += 1
            mask &= mask - 1
    nodes.span[0, 0], nodes.span[0, 1], nodes.span[0, 2] = 0, 0, n_rows
    nodes.weight[0] = lanes.total(weight)


@subroutine
def _draw_thresholds(
    state: np.uint64, tile: Tile, panel: int, nodes: _Nodes, node: int
) -> tuple[np.uint64, Lanes]:
    """Cut just above or just below a random row of the node, but never outside a column."""
    side, start, stop = nodes.span[node, 0], nodes.span[node, 1], nodes.span[node, 2]
    state, pick = draw(state, 2 * (stop - start))
    bins = load(tile.panels, panel, nodes.rows[side, start + (pick >> 1)] * WIDTH)
    step, ceilings = splat(pick & 1), load(tile.ceilings, panel, 0)
    bins = where(at_most(step, bins), bins - step, bins)
    return state, where(at_most(bins, ceilings), bins, ceilings)


@subroutine
def _scan(
    tile: Tile, panel: int, thresholds: Lanes, target: int, nodes: _Nodes, node: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return the weight and the mean target on both sides of 32 splits, in one pass."""
    side, start, stop = nodes.span[node, 0], nodes.span[node, 1], nodes.span[node, 2]
    zero = left_weight = left_sum = splat(0.0)
    weight = total = np.float32(0)
    for i in range(start, stop):
        row = nodes.rows[side, np.uint64(i)]  # unsigned indices skip the test for negatives
        w, wy = tile.weights[0, row], tile.weighted_targets[target, row]
        goes_left = at_most(load(tile.panels, panel, row * WIDTH), thresholds)
        left_weight = left_weight + where(goes_left, splat(w), zero)
        left_sum = left_sum + where(goes_left, splat(wy), zero)
        weight += w
        total += wy
    right_weight, right_sum = splat(weight) - left_weight, splat(total) - left_sum
    return left_weight, right_weight, left_sum / left_weight, right_sum / right_weight


@subroutine
def _gains(
    left_weight: Lanes, right_weight: Lanes, left_mean: Lanes, right_mean: Lanes, entropy: bool
) -> Lanes:
    weight = left_weight + right_weight
    if entropy:
        mean = (left_weight * left_mean + right_weight * right_mean) / weight
        children = left_weight * _negentropy(left_mean) + right_weight * _negentropy(right_mean)
        return children - weight * _negentropy(mean)
    gap = left_mean - right_mean
    return gap * gap * left_weight * right_weight / weight


@subroutine
def _negentropy(p: Lanes) -> Lanes:
    q, least = splat(1.0) - p, splat(_TINY)
    is_mixed = at_most(least, p) & at_most(least, q)
    return where(is_mixed, p * lanes.log(p) + q * lanes.log(q), splat(0.0))


@subroutine
def _partition(
    tile: Tile, column: int, threshold: int, nodes: _Nodes, node: int, left: int
) -> None:
    """Copy the node's rows to the other side of the buffer, the left child's first."""
    side, start, stop = nodes.span[node, 0], nodes.span[node, 1], nodes.span[node, 2]
    other, low, high = 1 - side, start, stop - 1
    for i in range(start, stop):
        row = nodes.rows[side, np.uint64(i)]
        goes_left = tile.bins[column, row] <= threshold
        # Writing both ends and keeping one avoids a branch that no processor could predict.
        nodes.rows[other, np.uint64(low)] = nodes.rows[other, np.uint64(high)] = row
        low += goes_left
        high -= 1 - goes_left
    nodes.span[left, 0], nodes.span[left, 1], nodes.span[left, 2] = other, start, low
    nodes.span[left + 1, 0], nodes.span[left + 1, 1], nodes.span[left + 1, 2] = other, low, stop
