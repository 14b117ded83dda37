"""The tree kernel, against a slow and obvious version."""

import numpy as np

from sklearn_boruta_metrics._effects.trees import TreeArrays, grow_trees


def test_a_tree_predicts_as_the_obvious_version_does(rng):
    panel = rng.integers(256, size=(200, 64), dtype=np.uint8)
    y, weights = rng.normal(size=200).astype(np.float32), rng.uniform(1, 3, 200).astype(np.float32)
    train, held = np.arange(200, dtype=np.uint32).reshape(2, 100)
    shrinkage, tree = np.arange(32, dtype=np.float32)[None], TreeArrays.for_rows(200)
    targets, predictions = np.tile(y[:, None], 32), np.zeros((200, 32), np.float32)
    arguments = (1, 5, 100, np.uint64(1), targets, shrinkage, tree, predictions)
    grow_trees(panel, y, weights, train, held, *arguments, np.zeros((1, 64), np.float32))

    def check(node, parent_estimate, parent_mean, factor):
        start, stop, first, last, child = tree.nodes[node]
        mean = np.average(y[train[start:stop]], weights=weights[train[start:stop]])
        estimate = parent_estimate + factor * (mean - parent_mean)
        if not child:
            assert stop - start < 5
            assert np.allclose(predictions[held[first:last]], estimate, atol=1e-4)
            return last - first
        left, right = (
            panel[np.r_[train[a:b], held[c:d]]] for a, b, c, d, _ in tree.nodes[child : child + 2]
        )
        assert (left.max(axis=0) < right.min(axis=0)).any()
        factor = (stop - start) / (stop - start + shrinkage[0])
        return check(child, estimate, mean, factor) + check(child + 1, estimate, mean, factor)

    assert check(0, 0, 0, 1) == 100
