"""Noise stays out of tables with covariates, keys and trends, whatever gives the importances."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import designs
from helpers import correlation, thorough
from sklearn_boruta_metrics import BorutaSelector

SLOW = (designs.counts_by_batch, designs.flags_on_many_rows, designs.panel)


def means(make, rng, n_tables, **options):
    seeds = rng.integers(2**31, size=n_tables).tolist()
    return pd.DataFrame([designs.outcome(make, seed, **options) for seed in seeds]).mean()


@pytest.mark.parametrize(
    "make", designs.COVARIATES + designs.KEYS + designs.WANDERING + thorough(*designs.OTHER_FORMS)
)
def test_real_columns_are_found_and_few_others(rng, make):
    """Ignoring their structure confirms a quarter to all of these tables' noise."""
    found = means(make, rng, 2 if make in SLOW else 4, maxRuns=20)
    assert found["recall"] >= 0.7
    assert found["false"] <= 2


@pytest.mark.parametrize(
    "source", [{"estimator": Ridge()}, {"importance": correlation}, {"importance": "permutation"}]
)
@pytest.mark.parametrize(
    "make",
    [designs.split_series, designs.controls_then_cases, designs.growth],
)
def test_other_importances_get_the_same_shadows(rng, make, source):
    found = means(make, rng, 3, maxRuns=14, **source)
    assert found["recall"] > 0.6
    assert found["false"] <= 2


def test_a_callable_still_finds_the_lags_of_a_walk(rng):
    assert means(designs.lags_of_a_walk, rng, 4, maxRuns=14, importance=correlation)["recall"] > 0.7


def test_a_tracker_does_not_stand_in_for_its_covariate_in_an_interaction(rng):
    def make(rng):
        age, x = rng.normal(size=(2, 1500))
        flags = age[:, None] + 0.5 * rng.normal(size=(1500, 12)) > 0
        y = x * np.sign(age) + rng.normal(size=1500)
        return designs.Case(designs.frame(x, flags, age=age), y, ["age"])

    found = means(make, rng, 6, maxRuns=20)
    assert found["recall"] == 1
    assert found["false"] <= 1.5


@pytest.mark.thorough
def test_many_curves_do_not_make_their_trackers_lucky(rng):
    """The same directions leave y and the columns, so they have fewer to differ in."""

    def make(rng):
        Z = pd.DataFrame(rng.normal(size=(300, 48))).add_prefix("z")
        noise = Z.to_numpy() @ rng.normal(size=(48, 20)) + rng.normal(size=(300, 20))
        x = rng.normal(size=300)
        return designs.Case(designs.frame(x, noise, **Z), x + rng.normal(size=300), list(Z))

    assert means(make, rng, 40, maxRuns=20)["false"] < 0.45


def test_the_rate_of_false_discoveries_holds_among_trackers(rng):
    def make(rng):
        batch = rng.integers(3, size=400)
        y = rng.random(400) < 0.15 + 0.35 * batch
        level = rng.normal(size=(3, 60))[batch] - 0.5
        level[:, :8] += 0.9 * y[:, None]
        counts = rng.poisson(np.exp(level))
        X = designs.frame(counts[:, :8], counts[:, 8:], batch=batch.astype(str))
        return designs.Case(X, y, ["batch"])

    found = means(make, rng, 25, fdr=0.1, maxRuns=14)
    assert found["recall"] > 0.7
    assert found["false share"] < 0.17


def matched_sets(rng, n_sets, size):
    """Each case is listed before its controls, and only the first column tells them apart."""
    member, is_case = np.divmod(np.arange(n_sets * size), size)
    is_case = is_case == 0
    X = pd.DataFrame(3 * rng.normal(size=(n_sets, 30))[member] + rng.normal(size=(len(member), 30)))
    X[0] += is_case * 12 / n_sets**0.5
    return X.add_prefix("x").assign(set=[f"set {number}" for number in member]), is_case


@pytest.mark.parametrize(("n_sets", "size"), [(30, 2), (2000, 2), (300, 4)])
def test_matched_sets_are_no_series_and_show_no_interactions(rng, n_sets, size):
    fits = [
        BorutaSelector(covariates="set", random_state=seed).fit(*matched_sets(rng, n_sets, size))
        for seed in range(12)
    ]
    assert {each.rows_ for each in fits} == {"independent"}
    assert np.mean([each.support_[0] for each in fits]) > 0.9
    assert np.mean([each.support_[1:30].sum() for each in fits]) < 1.1


def test_matched_pairs_leave_room_for_another_covariate(rng):
    supports = []
    for seed in range(12):
        X, y = matched_sets(rng, 60, 2)
        age = rng.normal(size=120) + y
        X.iloc[:, 1:15] += age[:, None]
        selector = BorutaSelector(covariates=["set", "age"], random_state=seed)
        supports.append(selector.fit(X.assign(age=age), y).support_)
    assert np.mean(supports, axis=0)[0] > 0.7
    assert np.mean(supports, axis=0)[1:30].sum() < 1.3
    with pytest.raises(ValueError, match=r"89 terms to fit, too many for 120 rows.*'set'"):
        BorutaSelector(covariates="set").fit(X.assign(set=[f"s{n % 89}" for n in range(120)]), y)
