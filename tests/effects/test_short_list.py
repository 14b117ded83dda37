"""max_features, and the forest behind it."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from helpers import chosen, fit
from sklearn_boruta_metrics._effects.forest import Forest
from sklearn_boruta_metrics._effects.sample import Sample
from sklearn_boruta_metrics._effects.short_list import ShortList, make_short_list
from sklearn_boruta_metrics._effects.trees import Workspace, grow_trees
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.structure import RowStructure


def best(size, X, y, covariates=(), seed=0, **metadata):
    data = read_dataset(read_table(X), y, covariates=covariates, **metadata)
    return make_short_list(data, [np.ones(X.shape[1], bool)], size, seed).order


def score(X, y, **metadata):
    data, columns = read_dataset(read_table(X), y, **metadata), range(X.shape[1])
    sample = Sample.draw(data, RowStructure(groups=data.groups), 4096, 0)
    return Forest(sample, columns, 0).fit(columns).score


def xor(rng):
    X = rng.normal(size=(1000, 50))
    y = 2 * np.sign(X[:, 0] * X[:, 1]) + X[:, 2] + 0.5 * rng.logistic(size=1000) > 0
    return X, y, 3


def xor_among_hundreds(rng):
    X = rng.normal(size=(600, 300))
    return X, X[:, 0] * X[:, 1] > 0, 2


def xor_of_categories(rng):
    codes = rng.integers(2, size=(400, 8))
    return pd.DataFrame(np.array(["a", "b"])[codes]), codes[:, 0] ^ codes[:, 1], 2


def three_way(rng):
    X = rng.normal(size=(2000, 7))
    return X, X[:, :3].prod(axis=1) > 0, 3


def behind_a_dominant_column(rng):
    X = rng.normal(size=(1500, 12))
    return X, 10 * X[:, 0] + X[:, 1] + X[:, 2] + 0.1 * X[:, 3:].sum(axis=1), 3


def beside_a_stand_in(rng):
    X = rng.normal(size=(1000, 6))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.7 * X[:, 2]
    return X, X[:, 0] + X[:, 1], 2


def rare_class_in_a_tall_sparse_table(rng):
    X = rng.random((60_000, 6)) < 0.001
    return sparse.csr_array(X), X[:, 0] | X[:, 1], 2


def two_outputs(rng):
    X = rng.normal(size=(500, 8))
    return X, np.c_[1e6 * X[:, 0], X[:, 1] ** 2], 2


def four_classes(rng):
    X = rng.normal(size=(500, 8))
    return X, np.array(list("abcd"))[2 * (X[:, 0] > 0) + (X[:, 1] > 1)], 2


def beside_row_labels(rng):
    X = pd.DataFrame(rng.normal(size=(600, 4)))
    X[4] = [f"row {row % 300}" for row in range(600)]
    return X, X[0] + X[1] + rng.normal(size=600), 2


def one_wild_amount(rng):
    X = rng.normal(size=(500, 8))
    return X, np.r_[1e12, X[1:, 0] + X[1:, 1]], 2


def survival_with_informative_censoring(rng):
    X = rng.normal(size=(800, 6))
    failure, censoring = rng.exponential(np.exp([X[:, 0] + 0.7 * X[:, 1], 2 * X[:, 2]]))
    return X, np.rec.fromarrays([failure < censoring, np.minimum(failure, censoring)]), 2


@pytest.mark.parametrize(
    "make",
    [
        xor,
        xor_among_hundreds,
        xor_of_categories,
        three_way,
        behind_a_dominant_column,
        beside_a_stand_in,
        rare_class_in_a_tall_sparse_table,
        two_outputs,
        four_classes,
        beside_row_labels,
        one_wild_amount,
        survival_with_informative_censoring,
    ],
)
def test_the_best_columns_are_found(make, rng):
    found = 0
    for seed in range(6):
        X, y, size = make(rng)
        found += set(best(size, X, y, seed=seed)) == set(range(size))
    assert found >= 5


@pytest.mark.parametrize("blur", [0, 0.2])
def test_copies_count_once(blur, rng):
    found = 0
    for seed in range(6):
        X = rng.normal(size=(800, 13))
        y = 3 * X[:, 2] + X[:, 1] + 0.6 * X[:, 0] + rng.normal(size=800)
        X[:, 3:] = X[:, [2]] * rng.choice([-1, 1], 10) + blur * X[:, 3:]
        found += {0, 1} < set(best(3, X, y, seed=seed))
    assert found >= 5


def test_copies_wait_in_a_long_list_too(rng):
    X = rng.normal(size=(300, 40))
    order = best(50, np.c_[X, -X], X.sum(axis=1))
    assert len(set(order)) == 50
    assert len({column % 40 for column in order[:40]}) >= 39


def test_covariates_are_in_every_model_and_come_on_top(rng):
    X = rng.normal(size=(600, 5))
    X[:, 1] = X[:, 0] + 0.6 * X[:, 1]
    y = 3 * X[:, 0] + X[:, 2]
    assert best(1, X, y) == [0]
    assert best(1, X, y, covariates=[0]) == [2]
    kept = ShortList(1, [0], [2]).cut(np.ones(5, bool), np.ones(5, int))
    assert np.flatnonzero(kept).tolist() == [0, 2]


@pytest.mark.parametrize("n_rows", [600, 20_000])
def test_weights_decide(n_rows, rng):
    X, is_first = rng.normal(size=(n_rows, 2)), np.arange(n_rows) % 4 == 0
    y = np.where(is_first, X[:, 0], X[:, 1])
    assert best(1, X, y) == [1]
    for light, heavy in [(0, 1), (1, 50), (1e-300, 1e307)]:
        assert best(1, X, y, sample_weight=np.where(is_first, heavy, light)) == [0]


def test_groups_are_held_out_whole(rng):
    groups = np.arange(60).repeat(15)
    X = np.c_[rng.normal(size=60)[groups], rng.normal(size=900)]
    y = 1.5 * rng.normal(size=60)[groups] + X[:, 1]
    assert best(1, X, y) == [0]  # it tells the groups apart
    assert best(1, X, y, groups=groups) == [1]
    assert score(X[:, :1], y, groups=groups) < 0.15


@pytest.mark.parametrize("n_rows", [1500, 30_000])
def test_scores_are_near_the_truth(n_rows, rng):
    x, noise = rng.normal(size=(2, n_rows))
    assert score(x[:, None], x + noise) == pytest.approx(0.5, abs=0.08)
    assert score(x[:, None], noise) == pytest.approx(0, abs=0.02)
    assert score(x[:, None], x > 2) > 0.85


def test_a_tree_predicts_as_the_obvious_version_does(rng):
    panel = rng.integers(256, size=(200, 64), dtype=np.uint8)
    y, weights = rng.normal(size=200).astype(np.float32), rng.uniform(1, 3, 200).astype(np.float32)
    train, held = np.arange(200, dtype=np.uint32).reshape(2, 100)
    damping, space = np.arange(32, dtype=np.float32)[None], Workspace.for_rows(200)
    targets, predictions = np.tile(y[:, None], 32), np.zeros((200, 32), np.float32)
    arguments = (1, 5, 100, np.uint64(1), targets, damping, space, predictions)
    grow_trees(panel, y, weights, train, held, *arguments, np.zeros((1, 64), np.float32))

    def check(node, parent_estimate, parent_mean, trust):
        start, stop, first, last, child = space.nodes[node]
        mean = np.average(y[train[start:stop]], weights=weights[train[start:stop]])
        estimate = parent_estimate + trust * (mean - parent_mean)
        if not child:
            assert stop - start < 5
            assert np.allclose(predictions[held[first:last]], estimate, atol=1e-4)
            return last - first
        left, right = (
            panel[np.r_[train[a:b], held[c:d]]] for a, b, c, d, _ in space.nodes[child : child + 2]
        )
        assert (left.max(axis=0) < right.min(axis=0)).any()
        trust = (stop - start) / (stop - start + damping[0])
        return check(child, estimate, mean, trust) + check(child + 1, estimate, mean, trust)

    assert check(0, 0, 0, 1) == 100


@pytest.mark.parametrize("n_rows", [2, 3, 9])
def test_degenerate_tables(n_rows, rng):
    odd = np.resize([np.inf, -np.inf, np.nan, 1e308], n_rows)
    X = np.c_[np.zeros(n_rows), np.full(n_rows, np.nan), odd, rng.normal(size=n_rows)]
    for y in (np.arange(n_rows) % 2, 1e300 * rng.normal(size=n_rows)):
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            assert len(set(best(3, X, y))) == 3


def test_the_selector_keeps_at_most_so_many(graded):
    whole, short = fit(*graded), fit(*graded, max_features=3)
    assert len(chosen(short)) == short.transform(graded[0]).shape[1] == 3
    assert chosen(short) < chosen(whole)
    assert chosen(short) == chosen(clone(short).fit(*graded))
    assert (short.decision_ == whole.decision_).all()
    assert chosen(fit(*graded, max_features=23)) == chosen(whole)


@pytest.mark.parametrize("size", [2, 9, 20])
def test_changes_that_need_no_refit_still_need_none(size, graded):
    selector = fit(*graded, maxRuns=14, max_features=size)
    for change in ({"tentative": "keep"}, {"tentative": "rough_fix"}, {"min_features": size}):
        refitted = clone(selector.set_params(**change)).fit(*graded)
        unlimited = clone(selector).set_params(max_features=None).fit(*graded)
        assert chosen(selector) == chosen(refitted) <= chosen(unlimited)
        assert len(chosen(selector)) == min(size, len(chosen(unlimited)))


def test_another_size_repeats_no_run(table, capsys):
    selector = fit(*table, warm_start=True).set_params(max_features=1, doTrace=2).fit(*table)
    assert "hits" not in capsys.readouterr().out
    assert len(chosen(selector)) == 1


def test_refusals(table):
    for size in (0, 0.5, True):
        with pytest.raises(ValueError, match="'max_features' parameter"):
            fit(*table, max_features=size)
    with pytest.raises(ValueError, match="min_features=3 is above max_features=2"):
        fit(*table, min_features=3, max_features=2)
    with pytest.raises(ValueError, match="min_features=3 is above max_features=2"):
        fit(*table, max_features=2).set_params(min_features=3).get_support()
    with pytest.raises(ValueError, match="max_features has to predict y"):
        fit(table[0], np.zeros((300, 2, 2)), importance=lambda X, y: X[0], max_features=2)
