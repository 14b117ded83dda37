"""Grow extremely randomised trees on some rows, and predict the others.

A node takes one of its own rows as a threshold for every column, and keeps the best cut (after
Geurts, Ernst and Wehenkel, 2006). Predictions use hierarchical shrinkage (Agarwal and others,
2022): the step from a node of n rows to its child is multiplied by n / (n + shrinkage). So the same
deep trees serve for faint and for sharp signals.
"""

from typing import NamedTuple

import numpy as np

from .._engine import lanes
from .._engine.lanes import WIDTH, load, splat, store
from .._support.jit import draw, kernel, subroutine

# A node's fields: its spans of the training and the held-out rows, and its first child, if any.
_START, _STOP, _HELD_START, _HELD_STOP, _CHILD = range(5)
_ROUNDING = 1e-5  # a smaller share of a float32 sum may be rounding error


class TreeArrays(NamedTuple):
    """The arrays of the tree being grown, a row per node."""

    nodes: np.ndarray
    masses: np.ndarray
    means: np.ndarray
    estimates: np.ndarray

    @classmethod
    def for_rows(cls, n_rows: int) -> TreeArrays:
        """Return enough room for a tree with a leaf for each row."""
        n_nodes = 2 * n_rows + 1
        return cls(
            np.empty((n_nodes, 5), np.int64),
            np.empty(n_nodes, np.float32),
            *np.empty((2, n_nodes, WIDTH), np.float32),
        )


@kernel
def grow_trees(
    panel: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    train: np.ndarray,
    held: np.ndarray,
    n_trees: int,
    smallest_split: int,
    max_depth: int,
    state: np.uint64,
    targets: np.ndarray,
    shrinkage: np.ndarray,
    tree: TreeArrays,
    predictions: np.ndarray,
    screening: np.ndarray,
) -> None:
    """Grow trees that split on `y` in the rows `train`. It reorders `train` and `held`.

    `panel` has a row of bins per row, padded with zeros to a multiple of `WIDTH`. Each tree adds
    its estimates of `targets` to the `held` rows of `predictions`, with one `shrinkage` per lane.
    At every node, each column's entry in `screening` grows by the sum of squares that its cut
    explains, less the expectation under no effect. Cuts that lose count too, so that a column's
    score is not divided among its copies.
    """
    if not len(train):
        return
    nodes = tree.nodes
    for _ in range(n_trees):
        _set_leaf(nodes, 0, 0, len(train), 0, len(held))
        node, n_nodes = 0, 1
        depth, next_level = 0, 1  # nodes are numbered level by level
        while node < n_nodes and depth < max_depth:
            start, stop = nodes[node, _START], nodes[node, _STOP]
            if stop - start >= smallest_split:
                rows = train[start:stop]
                state, column, threshold = _best_cut(panel, y, weights, rows, state, screening)
                middle = start + _partition(panel, rows, column, threshold) if column >= 0 else stop
                if start < middle < stop:
                    first, last = nodes[node, _HELD_START], nodes[node, _HELD_STOP]
                    between = first + _partition(panel, held[first:last], column, threshold)
                    _set_leaf(nodes, n_nodes, start, middle, first, between)
                    _set_leaf(nodes, n_nodes + 1, middle, stop, between, last)
                    nodes[node, _CHILD] = n_nodes
                    n_nodes += 2
            node += 1
            if node == next_level:
                depth, next_level = depth + 1, n_nodes
        if len(held):
            _average(tree, n_nodes, train, targets, weights)
            _predict(tree, n_nodes, held, shrinkage, predictions)


@subroutine
def _set_leaf(nodes: np.ndarray, node: int, start: int, stop: int, first: int, last: int) -> None:
    nodes[node, _START], nodes[node, _STOP] = start, stop
    nodes[node, _HELD_START], nodes[node, _HELD_STOP] = first, last
    nodes[node, _CHILD] = 0


@subroutine
def _best_cut(
    panel: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    state: np.uint64,
    screening: np.ndarray,
) -> tuple[np.uint64, int, int]:
    """Return the generator's state, a column (-1 if no cut helps) and the last bin on the left."""
    mass = moment = squares = 0.0
    for row in rows:
        weighted = np.float64(weights[row]) * y[row]
        mass += weights[row]
        moment += weighted
        squares += weighted * y[row]
    total_squares = squares - moment * moment / mass
    best_gain, column, threshold = -1.0, -1, 0
    if total_squares <= _ROUNDING * squares:
        return state, column, threshold

    zero, whole, mean = splat(0.0), splat(mass), splat(moment / mass)
    state, pick = draw(state, 2 * len(rows))
    # The cut falls just above the picked row or just below it; if one divides nothing, the other.
    for attempt in range(2):
        below = splat((pick + attempt) % 2)
        for offset in range(0, panel.shape[1], WIDTH):
            cuts = load(panel, rows[pick // 2], offset) - below
            left_mass = left_moment = zero
            for row in rows:
                is_left = lanes.at_most(load(panel, row, offset), cuts)
                weight, weighted = splat(weights[row]), splat(weights[row] * y[row])
                left_mass = lanes.where(is_left, left_mass + weight, left_mass)
                left_moment = lanes.where(is_left, left_moment + weighted, left_moment)
            effective_mass = left_mass * (whole - left_mass) / whole
            divides = lanes.at_most(splat(_ROUNDING * mass), effective_mass)
            excess = left_moment - left_mass * mean
            gains = lanes.where(divides, excess * excess / effective_mass, splat(-1.0))
            above_null = lanes.where(divides, gains - splat(total_squares / (len(rows) - 1)), zero)
            store(screening, 0, offset, load(screening, 0, offset) + above_null)
            winner = lanes.argmax(gains) % WIDTH
            if lanes.lane(gains, winner) > best_gain:
                best_gain = lanes.lane(gains, winner)
                column, threshold = offset + winner, lanes.lane(cuts, winner)
        if column >= 0:
            break
    return state, column, threshold


@subroutine
def _partition(panel: np.ndarray, rows: np.ndarray, column: int, threshold: int) -> int:
    """Move the rows at or below the threshold to the front, with no branch, and count them."""
    n_left = np.uint64(0)
    for place in range(np.uint64(len(rows))):
        row = rows[place]
        rows[place] = rows[n_left]
        rows[n_left] = row
        n_left += np.uint64(panel[row, np.uint64(column)] <= threshold)
    return int(np.int64(n_left))


@subroutine
def _average(
    tree: TreeArrays, n_nodes: int, train: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> None:
    """Find each node's mean of the targets, from the leaves up."""
    nodes, masses, means = tree.nodes, tree.masses, tree.means
    for node in range(n_nodes - 1, -1, -1):
        mass, total = np.float32(0), splat(0.0)
        child = nodes[node, _CHILD]
        if child > 0:
            for part in range(child, child + 2):
                mass += masses[part]
                total = total + splat(masses[part]) * load(means, part, 0)
        else:
            for row in train[nodes[node, _START] : nodes[node, _STOP]]:
                mass += weights[row]
                total = total + splat(weights[row]) * load(targets, row, 0)
        masses[node] = mass
        store(means, node, 0, total / splat(mass))


@subroutine
def _predict(
    tree: TreeArrays, n_nodes: int, held: np.ndarray, shrinkage: np.ndarray, predictions: np.ndarray
) -> None:
    """Shrink each node's mean towards its parent's, and add the leaves' to their held-out rows."""
    nodes, means, estimates = tree.nodes, tree.means, tree.estimates
    store(estimates, 0, 0, load(means, 0, 0))
    for node in range(n_nodes):
        estimate = load(estimates, node, 0)
        child = nodes[node, _CHILD]
        if child > 0:
            size = splat(float(nodes[node, _STOP] - nodes[node, _START]))
            factor = size / (size + load(shrinkage, 0, 0))
            for part in range(child, child + 2):
                step = load(means, part, 0) - load(means, node, 0)
                store(estimates, part, 0, estimate + factor * step)
        else:
            for row in held[nodes[node, _HELD_START] : nodes[node, _HELD_STOP]]:
                store(predictions, row, 0, load(predictions, row, 0) + estimate)
