"""The forest that scores sets of columns."""

import numpy as np
import pandas as pd
import pytest
from samples import sample_of
from scipy import stats

from sklearn_boruta_metrics._effects.forest import Fit, HeldOutForest


def score(X, y, **metadata):
    columns = range(X.shape[1])
    return HeldOutForest(sample_of(X, y, **metadata), columns, 0).fit(columns).score


@pytest.mark.parametrize("n_rows", [1500, 30_000])
def test_scores_are_near_the_truth(n_rows, rng):
    x, noise = rng.normal(size=(2, n_rows))
    assert score(x[:, None], x + noise) == pytest.approx(0.5, abs=0.08)
    assert score(x[:, None], noise) == pytest.approx(0, abs=0.02)
    assert score(x[:, None], x > 2) > 0.85


def test_groups_are_held_out_whole(rng):
    groups = np.arange(60).repeat(15)
    X, y = rng.normal(size=(60, 1))[groups], rng.normal(size=60)[groups]
    assert score(X, y) > 0.8
    assert score(X, y, groups=groups) < 0.15


def test_a_category_scores_near_the_truth(rng):
    codes, effects = rng.integers(40, size=800), rng.permutation(np.linspace(-1.7, 1.7, 40))
    X, y = pd.DataFrame({"level": [f"l{code}" for code in codes]}), effects[codes]
    assert score(X, y + rng.normal(size=800)) == pytest.approx(0.46, abs=0.09)


def test_many_levels_are_learnt_on_more_rows_but_not_on_held_out_groups(rng):
    codes = rng.integers(3000, size=30_000)
    X, y = pd.DataFrame({"level": codes}).map("l{}".format), rng.normal(size=3000)[codes]
    y += rng.normal(size=30_000) / np.sqrt(3)
    assert 0.62 < score(X, y) < 0.77
    assert score(X, y, groups=codes) < 0.03


def test_an_identifier_does_not_mask_other_columns(rng):
    X = pd.DataFrame({"x": rng.normal(size=600), "id": [f"r{row % 500}" for row in range(600)]})
    assert score(X, X["x"] + rng.normal(size=600)) > 0.35


@pytest.mark.parametrize("repeats", [1, 4])
@pytest.mark.parametrize(("p_value", "is_significant"), [(0.0007, True), (0.0014, False)])
def test_a_gain_is_significant_at_one_in_a_thousand(p_value, is_significant, repeats, rng):
    groups = np.arange(400).repeat(repeats)  # rows repeated within a group add no evidence
    forest = HeldOutForest(sample_of(groups[:, None], groups / 7, groups=groups), [0], 0)
    gain = stats.norm.isf(p_value) / np.sqrt(400)
    losses = 30 - gain - stats.zscore(rng.normal(size=400))[groups]
    before, after = Fit(0.0, np.full((1, len(groups)), np.sqrt(30))), Fit(gain, losses[None] ** 0.5)
    assert (forest.gain_lower_bound(before, after) > 0) == is_significant
