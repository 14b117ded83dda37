import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris

from helpers import chosen, fit

MADELON = {28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338}
MADELON |= {378, 433, 442, 451, 453, 455, 472, 475, 493}
SEEDS = range(4)


@pytest.mark.thorough
def test_madelon(dataset):
    X, y = dataset("madelon")
    found = [chosen(fit(X[:2000], y[:2000], random_state=seed, n_jobs=2)) for seed in SEEDS]
    assert np.mean([len(columns & MADELON) for columns in found]) > 19.5
    assert np.mean([len(columns - MADELON) for columns in found]) <= 0.5


@pytest.mark.parametrize("seed", SEEDS)
def test_srx(dataset, seed):
    assert set(fit(*dataset("srx"), random_state=seed).get_feature_names_out()) == {
        "A",
        "B",
        "AnB",
        "AoB",
        "nA",
    }


def test_iris_with_shuffled_copies(rng):
    X, y = load_iris(return_X_y=True)
    kept = [fit(np.c_[X, rng.permuted(X, axis=0)], y).support_ for _ in range(30)]
    assert np.all(kept, axis=0)[:4].all()
    assert np.mean(kept, axis=0)[4:].sum() < 0.5


@pytest.mark.parametrize("seed", SEEDS)
def test_ozone(dataset, seed):
    decision = fit(
        *dataset("ozone", complete=True), rows="independent", random_state=seed
    ).summary()["decision"]
    assert set(decision.index[decision == "Confirmed"]) == {f"V{i}" for i in (1, 5, *range(7, 14))}
    assert set(decision[["V2", "V3"]]) == {"Rejected"}


@pytest.mark.parametrize("name", ["ozone", "sonar", "house_votes"])
def test_the_classic_rule_confirms_what_r_confirms(dataset, data_file, name):
    by_r = pd.read_csv(data_file("r_decisions.csv")).query(
        "data == @name and decision == 'Confirmed'"
    )
    X, y = dataset(name, complete=True)
    fits = (fit(X, y, shadows="shrinking", rows="independent", random_state=seed) for seed in SEEDS)
    assert np.mean([by_r["column"].isin(s.get_feature_names_out()).mean() for s in fits]) >= 0.9


@pytest.mark.thorough
@pytest.mark.parametrize(
    "name",
    [
        "adult",
        "ames",
        "california_housing",
        "colon",
        "house_votes",
        "leukemia",
        "madelon",
        "ozone",
        "shuttle",
        "sonar",
        "srx",
        "titanic",
    ],
)
def test_pandas_and_polars_agree_straight_from_csv(data_file, name):
    by_pandas = pd.read_csv(data_file(name)).dropna(subset="target")
    by_polars = pl.read_csv(data_file(name), infer_schema_length=None).drop_nulls("target")
    a = fit(by_pandas.drop(columns="target"), by_pandas["target"], n_jobs=2)
    b = fit(by_polars.drop("target"), by_polars["target"], n_jobs=2)
    assert a.support_.any()
    np.testing.assert_array_equal(a.decision_, b.decision_)


def test_a_table_in_geographical_order_keeps_its_coordinates(dataset):
    X, y = dataset("california_housing")
    with pytest.warns(UserWarning, match="Neighbouring rows"):
        fits = [fit(X, y, max_features=4, random_state=seed) for seed in SEEDS]
    assert np.mean([selector.support_[:2] for selector in fits]) > 0.8


def test_titanic_identifiers_are_rejected(dataset):
    selected = set(fit(*dataset("titanic")).get_feature_names_out())
    assert {"Sex", "Pclass", "Age", "Fare"} <= selected
    assert not {"PassengerId", "Name"} & selected


def test_holding_the_bar_keeps_noise_out():
    confirmed = {"held": 0, "shrinking": 0}
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(100, 1000)), rng.integers(2, size=100)
        for rule in confirmed:
            confirmed[rule] += len(chosen(fit(X, y, shadows=rule)))
    assert confirmed["held"] <= 10 < confirmed["shrinking"]


def test_redundant_copies_are_all_confirmed(table):
    X, y = table
    assert chosen(fit(X[:, [0] * 30 + [1] * 5 + [2, 3, 4]], y)) >= set(range(35))


def test_strong_columns_survive_another_seed_or_order(rng):
    X, y = rng.normal(size=(200, 2000)), rng.integers(2, size=200)
    X[:, :5] += 1.2 * y[:, None]
    X[:, 5] = rng.permutation(200)
    for seed in (0, 1):
        order = rng.permutation(2000)
        found = set(order[fit(X[:, order], y, random_state=seed).support_])
        assert found & set(range(6)) == set(range(5))
