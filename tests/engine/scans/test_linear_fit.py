"""What only a regression on all the columns sees, and that it sees nothing in noise."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import designs
from helpers import fit, thorough
from sklearn_boruta_metrics._engine import sizing
from sklearn_boruta_metrics._engine.scans import evidence

twins = partial(designs.twins, p=20)


def recall(make, rng, form=None, n_tables=3):
    found = []
    for _ in range(n_tables):
        X, y, _ = make(rng)
        arguments = {"X": X, "y": y} | (form(X, y, rng) if form else {})
        kept = fit(**arguments, maxRuns=20).support_[: X.shape[1]]
        found.append(kept[X.columns.str.startswith("true")].mean())
        assert kept[X.columns.str.startswith("noise")].sum() <= 3
    return np.mean(found)


@pytest.mark.parametrize("make", designs.SIGNALS)
def test_each_signal_is_found(rng, make):
    assert recall(make, rng) > 0.95


def weights(X, y, rng):
    return {"sample_weight": rng.exponential(size=len(X))}


def groups(X, y, rng):
    subjects = rng.integers(40, size=len(X))
    return {"y": y + rng.normal(size=40)[subjects], "groups": subjects}


def covariate(X, y, rng):
    z = rng.normal(size=len(X))
    return {"X": X.add(z, axis=0).assign(z=z), "y": y + 5 * np.sin(z), "covariates": "z"}


def gaps(X, y, rng):
    return {"X": X.mask(rng.random(X.shape) < 0.1)}


def classes(X, y, rng):
    return {"y": np.digitize(y, [-1, 0, 1]).astype(str)}


def survival(X, y, rng):
    return {"y": np.rec.fromarrays([rng.random(len(y)) < 0.7, np.exp(y)])}


def copies(X, y, rng):
    return {"X": X.assign(again=X["true0"], doubled=2 * X["true1"])}


def as_sparse(X, y, rng):
    return {"X": sparse.csr_array(X.to_numpy())}


def huge(X, y, rng):
    return {"X": X * 1e200, "y": y * 1e-200}


@pytest.mark.parametrize(
    "form", [weights, groups, covariate, gaps, classes, survival, copies, as_sparse, huge]
)
def test_a_small_difference_is_found_through_every_input(rng, form):
    assert recall(twins, rng, form) == 1


@pytest.mark.parametrize("form", [None, covariate])
def test_a_sample_of_the_rows_will_do(rng, form, monkeypatch):
    monkeypatch.setattr(sizing, "fitted_rows", lambda *_: 500)
    assert recall(twins, rng, form) == 1


def test_incomplete_rows_are_left_out_if_they_are_few(rng):
    def some_gaps(X, y, rng):
        return {"X": X.assign(true0=X["true0"].mask(rng.random(len(X)) < 0.2))}

    assert recall(designs.fading_terms, rng, some_gaps) > 0.95


def test_a_ratio_of_skewed_columns_takes_the_normal_scores(rng):
    def make(rng):
        X, y, _ = twins(rng)
        return designs.Case(X.assign(true0=np.exp(3 * X["true0"])), y)

    assert recall(make, rng) == 1


def rare_flags(rng):
    return {"X": rng.random((200, 40)) < 0.015, "y": rng.random(200) < 0.05}


def heavy_tails(rng):
    scales = np.abs(rng.standard_cauchy((300, 1)))
    return {"X": scales * rng.normal(size=(300, 30)), "y": scales[:, 0] * rng.normal(size=300)}


def traits(rng):
    subjects = np.arange(400) // 20
    X = rng.normal(size=(20, 18))[subjects] + 0.1 * rng.normal(size=(400, 18))
    y = rng.normal(size=20)[subjects] + 0.1 * rng.normal(size=400)
    return {"X": X, "y": y, "groups": subjects}


def trackers(rng):
    z = rng.normal(size=500)
    X = pd.DataFrame(np.exp(z[:, None] + rng.normal(size=(500, 20)))).assign(z=z)
    return {"X": X, "y": np.exp(z + rng.normal(size=500)), "covariates": [20]}


def wild_weights(rng):
    X, y = rng.normal(size=(300, 30)), rng.normal(size=300)
    return {"X": X, "y": y, "sample_weight": np.exp(2 * rng.normal(size=300))}


@pytest.mark.parametrize(
    "make", [rare_flags, traits, *thorough(heavy_tails, trackers, wild_weights)]
)
def test_noise_is_seldom_significant(rng, make, monkeypatch):
    found, linear_scores = [], evidence.linear_scores

    def record(*arguments):
        found.append(linear_scores(*arguments))
        return found[-1]

    monkeypatch.setattr(evidence, "linear_scores", record)
    for _ in range(25):
        fit(**make(rng), maxRuns=14, n_estimators=2)
    assert np.any(found, axis=1).sum() <= 1
