"""Forward selection finds the columns that predict best together."""

import numpy as np
import pandas as pd
import pytest
from samples import sample_of
from scipy import sparse, stats

from sklearn_boruta_metrics._effects import ordering
from sklearn_boruta_metrics._effects.forest import Fit, HeldOutForest
from sklearn_boruta_metrics._effects.short_list import ShortList, best_first
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table


def best(size, X, y, covariates=(), seed=0, prunes=False, **metadata):
    data = read_dataset(read_table(X), y, covariates=covariates, **metadata)
    return best_first(data, [np.ones(X.shape[1], bool)], data.covariates, size, seed, prunes)


def xor(rng):
    X = rng.normal(size=(1000, 50))
    y = 2 * np.sign(X[:, 0] * X[:, 1]) + X[:, 2] + 0.5 * rng.logistic(size=1000) > 0
    return X, y, 3


def xor_among_hundreds(rng):
    X = rng.normal(size=(300, 150))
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


def difference_of_near_copies(rng):
    X = rng.normal(size=(600, 6))
    X[:, 1] = X[:, 0] + 0.3 * X[:, 1]
    return X, 8 * X[:, 1] - 7 * X[:, 0] + 0.5 * X[:, 2], 2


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
        difference_of_near_copies,
        rare_class_in_a_tall_sparse_table,
        two_outputs,
        four_classes,
        beside_row_labels,
        one_wild_amount,
        survival_with_informative_censoring,
    ],
)
def test_the_best_columns_are_found(make, rng):
    found, n_seeds = 0, 8 if make is xor else 4
    for seed in range(n_seeds):
        X, y, size = make(rng)
        order = best(size, X, y, seed=seed, prunes=make is beside_a_stand_in)
        found += set(order) == set(range(size))
    assert found >= n_seeds - 1


@pytest.mark.parametrize("blur", [0, 0.2])
def test_copies_count_once(blur, rng):
    found = 0
    for seed in range(4):
        X = rng.normal(size=(500, 13))
        y = 3 * X[:, 2] + X[:, 1] + 0.6 * X[:, 0] + rng.normal(size=500)
        X[:, 3:] = X[:, [2]] * rng.choice([-1, 1], 10) + blur * X[:, 3:]
        found += {0, 1} < set(best(3, X, y, seed=seed))
    assert found >= 3


@pytest.mark.parametrize(("n_errors", "is_as_good"), [(0.4, True), (0.6, False)])
def test_a_list_may_fall_short_by_half_a_standard_error(n_errors, is_as_good, rng):
    forest = HeldOutForest(sample_of(*rng.normal(size=(2, 400, 1))), [0], 0)
    gain = n_errors / np.sqrt(400)
    losses = 30 - gain - stats.zscore(rng.normal(size=400))
    fit, best = Fit(0.0, np.full((1, 400), np.sqrt(30))), Fit(gain, losses[None] ** 0.5)
    assert ordering.is_as_good(forest, fit, best) == is_as_good


def test_a_few_extremes_do_not_end_an_automatic_list(rng):
    found = 0
    for seed in range(4):
        X = rng.normal(size=(1000, 4))
        y = np.where(X[:, 0] > 1.5, 1000 * rng.exponential(size=1000), X[:, 1] + X[:, 2])
        order, size = ordering.order_until_enough(
            read_dataset(read_table(X), y), range(4), [], seed
        )
        found += {0, 1, 2} <= set(order[:size])
    assert found >= 3


def test_on_few_rows_noise_in_the_residuals_does_not_decide(rng):
    found = 0
    for seed in range(10):
        X, y = rng.normal(size=(24, 60)), np.arange(24) % 2
        X[:, :6] += 2 * y[:, None]
        found += sum(column < 6 for column in best(5, X, y, seed=seed))
    assert found >= 41


def test_copies_wait_in_a_long_list_too(rng, monkeypatch):
    monkeypatch.setattr(ordering, "_TRIAL_STEPS", 4)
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


@pytest.mark.parametrize("n_rows", [2, 3, 9])
def test_degenerate_tables(n_rows, rng):
    odd = np.resize([np.inf, -np.inf, np.nan, 1e308], n_rows)
    X = np.c_[np.zeros(n_rows), np.full(n_rows, np.nan), odd, rng.normal(size=n_rows)]
    for y in (np.arange(n_rows) % 2, 1e300 * rng.normal(size=n_rows)):
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            assert len(set(best(3, X, y, prunes=True))) == 3
