"""Shapes and effects against known truths."""

import numpy as np
import pandas as pd
import pytest
from samples import censored, explain, normal_columns
from scipy.special import ndtr, ndtri

from helpers import thorough

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:maxRuns=1 is too few")

Q = ndtri(0.9)


def behind_a_dominant_column(X, noise, rng):
    return X @ [10, 0.5, -0.4] + noise, {"a": 20 * Q, "b": Q, "c": -0.8 * Q}, {}


def curves(X, noise, rng):
    y = np.exp(X["a"]) - X["b"] ** 3 / 2 + 2 * (X["c"] > 0.5) + noise / 2
    return y, {"a": 2 * np.sinh(Q), "b": -(Q**3), "c": 2}, {}


def skewed_and_discrete_columns(X, noise, rng):
    X["a"], X["b"], X["c"] = np.exp(X["a"]), X["b"] > 1.6, X["c"].round()
    return np.log(X["a"]) + 2 * X["b"] - X["c"] + noise, {"a": 2 * Q, "b": 2, "c": -2}, {}


def against_a_covariate(X, noise, rng):
    X["b"] = 0.8 * X["a"] + 0.6 * X["b"]
    return X["b"] - 3 * X["a"] + noise, {"b": 2 * Q}, {"covariates": "a"}


def beside_a_related_column(X, noise, rng):
    """With no covariate, a column gets the effect of what goes with it too."""
    X["b"] = 0.8 * X["a"] + 0.6 * X["b"]
    return X["b"] - 3 * X["a"] + noise, {"b": (1 - 2.4) * 2 * Q}, {}


def shares(X, noise, rng):
    y = X["a"] - X["b"] / 2 + noise > 0
    return y, {"a": 2 * ndtr(Q / 1.25**0.5) - 1, "b": 1 - 2 * ndtr(Q / 8**0.5)}, {}


def weighted_rate(X, noise, rng):
    years = rng.uniform(0.05, 1, len(X))
    rates = rng.poisson(years * np.exp(X["a"] / 2)) / years
    return rates, {"a": 2 * np.sinh(Q / 2)}, {"sample_weight": years}


def hazards(X, noise, rng):
    return censored(X["a"] - X["b"] / 2, rng), {"a": 2 * Q, "b": -Q}, {}


def hazards_against_a_covariate(X, noise, rng):
    X["b"] = 0.8 * X["a"] + 0.6 * X["b"]
    return censored(X["b"] - 2 * X["a"], rng), {"b": 2 * Q}, {"covariates": "a"}


@pytest.mark.parametrize(
    "make",
    [
        *(behind_a_dominant_column, against_a_covariate, beside_a_related_column),
        *(weighted_rate, hazards),
        *thorough(curves, skewed_and_discrete_columns, shares, hazards_against_a_covariate),
    ],
)
def test_an_effect_is_within_a_tenth(make, rng):
    found = []
    for _ in range(5):
        X = normal_columns(rng, 3000)
        y, truth, arguments = make(X, rng.normal(size=3000), rng)
        effects = explain(X, y, **arguments).loc[list(truth)]
        assert effects["shape"].tolist() == [
            "falling" if t < 0 else "rising" for t in truth.values()
        ]
        found.append(np.log(effects["effect"]) if isinstance(y, np.recarray) else effects["effect"])
    np.testing.assert_allclose(np.mean(found, axis=0), list(truth.values()), rtol=0.1)


def test_other_shapes_go_from_lowest_to_highest(rng):
    found = []
    for _ in range(3):
        X, codes = normal_columns(rng, 2000, "ab"), rng.integers(100, size=2000)
        X["b"], X["c"] = X["b"].mask(X["b"] > 0.5), [f"level {code % 4}" for code in codes]
        X["noise"] = [f"level {code}" for code in rng.permutation(codes)]
        y = 2 * (X["a"].abs() < 0.7) - X["b"].isna() + codes % 4 + rng.normal(size=2000) / 2
        found.append(explain(X, y)["effect"].sort_index())
    np.testing.assert_allclose(np.mean(found, axis=0)[:3], [2, 1, 3], rtol=0.1)
    assert np.mean(found, axis=0)[3] < 0.2  # its extreme levels differ by 0.55


@pytest.mark.thorough
def test_the_sign_is_right_at_five_standard_errors(rng):
    wrong = 0
    for covariates in [None, "a"] * 50:
        X = normal_columns(rng, 400)
        y = X @ [10, 0.25, -0.25] + rng.normal(size=400)
        if covariates:
            X["b"] += X["a"]
        effects = explain(X, y, covariates).loc[["b", "c"]]
        wrong += np.sum(effects["shape"].to_numpy() != ["rising", "falling"])
    assert wrong <= 6  # of 200: a rate of one in a hundred passes 199 times in 200


def test_one_wild_amount_makes_no_shape(rng):
    shapes = []
    for _ in range(4):
        X = normal_columns(rng, 2000, "ab").assign(c=rng.integers(100, size=2000))
        X["c"] = pd.Series(X["c"]).map("level {}".format)
        shapes.append(explain(X, np.r_[1e9, (X["a"] + rng.normal(size=2000))[1:]])["shape"])
    shapes = pd.concat(shapes)
    assert set(shapes["a"]) == {"rising"}
    assert np.sum(shapes[["b", "c"]] != "only with others") <= 3
