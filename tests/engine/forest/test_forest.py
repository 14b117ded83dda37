"""Each kernel against a slow, obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesRegressor

from helpers import fit
from sklearn_boruta_metrics._engine.binning import rank_bins
from sklearn_boruta_metrics._engine.forest import forest
from sklearn_boruta_metrics._engine.forest.grow import Growth, Plan, grow
from sklearn_boruta_metrics._engine.forest.levels import order_levels
from sklearn_boruta_metrics._engine.forest.permutation import permutation_losses
from sklearn_boruta_metrics._engine.forest.tile import lay_out
from sklearn_boruta_metrics._engine.layout import row_masks


class Grown:
    def __init__(self, rng, n_rows, n_columns, n_bins=256, entropy=False, n_trees=4):
        self.bins = rng.integers(n_bins, size=(n_columns, n_rows), dtype=np.uint8)
        self.y = (rankdata(self.bins[0] + rng.normal(0, n_bins / 3, n_rows)) - 0.5) / n_rows
        self.w = rng.uniform(0.5, 1.5, n_rows)
        self.bags = rng.random((n_trees, n_rows)) < 0.5
        self.bags[0, 32:64] = True  # a block with no held-out row
        self.tile = lay_out(self.bins, self.y[None], self.w, rng)
        masks = row_masks(self.bags), row_masks(~self.bags)
        self.plan = Plan(*masks, np.zeros(n_trees, np.int64), 1.0)
        self.trees = grow(self.tile, self.plan, Growth(20, 6.0, entropy), rng)

    def splits(self, tree):
        """Yield each split's number, the bag's rows in its node, and which of them go left."""
        members = {0: self.bags[tree]}
        for split in range(self.trees.n_splits[tree]):
            rows = members[self.trees.node[tree, split]]
            left = self.bins[self.trees.column[tree, split]] <= self.trees.threshold[tree, split]
            members[2 * split + 1], members[2 * split + 2] = rows & left, rows & ~left
            yield split, rows, left

    def predict(self, tree, bins):
        nodes = np.zeros(bins.shape[1], int)
        for split in range(self.trees.n_splits[tree]):
            right = bins[self.trees.column[tree, split]] > self.trees.threshold[tree, split]
            nodes = np.where(nodes == self.trees.node[tree, split], 2 * split + 1 + right, nodes)
        return self.trees.value[tree, nodes]

    def gain(self, tree, rows, left, entropy):
        def impurity(part):
            w, y = self.w[part], self.y[part]
            mean = np.average(y, weights=w) if part.any() else 0
            return w.sum() * (entr(mean) + entr(1 - mean)) if entropy else w @ (y - mean) ** 2

        decrease = impurity(rows) - impurity(rows & left) - impurity(rows & ~left)
        return decrease / self.w[self.bags[tree]].sum()


@pytest.mark.parametrize("entropy", [False, True])
@pytest.mark.parametrize("n_columns", [1, 7, 70])
def test_nodes_hold_the_means_and_gains_of_their_rows(rng, n_columns, entropy):
    grown = Grown(rng, 211, n_columns, entropy=entropy)
    assert grown.trees.n_splits.min() > 5
    for tree in range(4):
        for split, rows, left in grown.splits(tree):
            for child, part in [(2 * split + 1, rows & left), (2 * split + 2, rows & ~left)]:
                mean = np.average(grown.y[part], weights=grown.w[part])
                assert grown.trees.value[tree, child] == pytest.approx(mean, abs=1e-4)
            expected = grown.gain(tree, rows, left, entropy)
            assert grown.trees.gain[tree, split] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("entropy", [False, True])
def test_the_best_candidate_wins(rng, entropy):
    grown = Grown(rng, 300, 20, n_bins=2, entropy=entropy)  # one possible threshold a column
    for split, rows, _ in grown.splits(0):
        best = max(grown.gain(0, rows, column == 0, entropy) for column in grown.bins)
        assert grown.trees.gain[0, split] == pytest.approx(best, rel=2e-4, abs=1e-6)


@pytest.mark.parametrize(("n_rows", "n_columns"), [(75, 2), (350, 4), (100, 40)])
def test_z_scores_equal_trying_every_donor_on_every_row(rng, n_rows, n_columns):
    grown = Grown(rng, n_rows, n_columns)
    rises = np.zeros((4, n_columns))
    for tree, bag in enumerate(grown.bags):
        bins, y, w = grown.bins[:, ~bag], grown.y[~bag], grown.w[~bag]
        for column in range(n_columns):
            for donor in bins[column]:
                permuted = bins.copy()
                permuted[column] = donor
                after, before = grown.predict(tree, permuted), grown.predict(tree, bins)
                rises[tree, column] += np.mean(w * ((y - after) ** 2 - (y - before) ** 2)) / len(y)

    moments = np.zeros((3, n_columns))
    losses = permutation_losses(grown.tile, grown.plan, grown.trees)
    forest._add_moments(grown.trees, losses, moments)
    np.testing.assert_allclose(moments[0], rises.sum(axis=0), atol=1e-6)
    used, z = rises.any(axis=0), forest._z_scores(moments, 4)
    error = rises.std(axis=0, ddof=1) / np.sqrt(4)
    padded = np.hypot(error, 2 * np.sort(error)[n_columns // 4])
    np.testing.assert_allclose(z[used], rises.mean(axis=0)[used] / padded[used], atol=1e-3)
    assert not z[~used].any()


def test_impurity_agrees_with_scikit_learn(rng):
    X = rng.uniform(size=(2000, 6))
    y = X @ [4, 3, 2, 1, 0, 0] / 10
    ours = forest.Forest(permute=False, entropy=False).importances(
        rank_bins(X.T), y[None], np.ones(2000), None, 300, rng
    )
    theirs = ExtraTreesRegressor(max_features=4, min_samples_split=0.05, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours / ours.sum(), theirs.feature_importances_, atol=0.04)


@given(
    st.lists(st.one_of(st.floats(), st.sampled_from([0.0, 1.0])), min_size=1, max_size=60),
    st.integers(1, 12),
)
def test_bins_are_dense_quantiles_of_the_middle_rank(cells, spread):
    values = np.concatenate([np.array(cells) / (k + 1) for k in range(spread)])
    present = ~np.isnan(values)
    middle = (2 * rankdata(values[present]) - 1) * (1 / (2 * max(present.sum(), 1)))
    quantile = np.full(len(values), -1)
    quantile[present] = np.digitize(middle, np.sin(np.linspace(0, np.pi / 2, 256)) ** 2)
    np.testing.assert_array_equal(
        rank_bins(values[None])[0], np.unique(quantile, return_inverse=True)[1]
    )


def test_a_bag_holds_all_of_a_group_or_none(rng):
    groups = rng.integers(30, size=200)
    bags = np.unpackbits(forest._draw_bags(50, 200, groups, rng).view(np.uint8), 1, 200, "little")
    first = np.unique(groups, return_index=True, return_inverse=True)
    np.testing.assert_array_equal(bags, bags[:, first[1]][:, first[2]])
    assert 0.4 < bags.mean() < 0.6


def test_every_tile_gets_the_trees_asked_for(rng, monkeypatch):
    sizes, importances = [], forest.Forest.importances

    def record(self, bins, targets, weights, groups, n_trees, rng):
        sizes.append((len(bins), n_trees))
        return importances(self, bins, targets, weights, groups, n_trees, rng)

    monkeypatch.setattr(forest.Forest, "importances", record)
    X = rng.normal(size=(40, 5000))
    with pytest.warns(UserWarning, match="maxRuns=1 |No features"):
        fit(X, X[:, 0], importance="permutation", n_estimators=300, maxRuns=1)
    assert sum(width for width, _ in sizes) == 10_000
    assert [n_trees for _, n_trees in sizes] == [300] * 3


def test_rare_values_beside_a_frequent_one_keep_their_own_bins():
    assert rank_bins(np.array([[-1.0, 1.0] + [0.0] * 9999]))[0, :3].tolist() == [0, 2, 1]


@pytest.mark.parametrize("group_size", [1, 5])
def test_a_level_is_ordered_by_earlier_groups_alone(rng, group_size):
    y, groups = rng.random((1, 500)), np.arange(500) // group_size
    codes = np.array([groups, np.arange(500) % 20], np.int32)
    y[0, codes[1] == 3] += 1
    weights = np.ones(500, np.float32)
    identifier, useful = order_levels(
        codes, codes.max(axis=1) + 1, y, weights, groups if group_size > 1 else None, rng
    )
    assert np.ptp(identifier) == 0
    assert abs(useful[codes[1] == 3].mean() - useful[codes[1] != 3].mean()) > 60
