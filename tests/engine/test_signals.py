"""Every kind of plain signal is found, through every kind of input."""

from copy import deepcopy
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from helpers import assert_same_fit, fit, thorough
from signals import SIGNALS
from sklearn_boruta_metrics._boruta.decision import REJECTED, TENTATIVE
from sklearn_boruta_metrics._boruta.loop import Boruta
from variations import CONFOUNDED, VARIATIONS
from workloads import HARDER


def rates(make, rng, n_tables=3, **options):
    """Return the mean recall, and the mean number of other columns selected."""
    results = []
    for _ in range(n_tables):
        arguments, n_relevant = make(rng)
        kept = fit(**arguments, **{"early_stopping": True, **options}).support_
        results.append((kept[:n_relevant].sum() / (n_relevant or 1), kept[n_relevant:].sum()))
    return np.mean(results, axis=0)


def worst_rates(make, rng, n_tables, n_others, **options):
    """Return pessimistic `rates`, which spare most of the runs that go on close calls.

    A fit stops once its relevant columns are decided and at most `n_others` others are left, and
    those all count as selected. If that comes to more than `n_others` a table, the fits are redone.
    """
    results, replay, usual_reason = [], deepcopy(rng), Boruta._stop_reason

    def stop_reason(boruta, *limits):
        relevant, others = np.split(boruta.decision, [n_relevant])
        is_settled = TENTATIVE not in relevant and np.sum(others != REJECTED) <= n_others
        return "settled" if is_settled else usual_reason(boruta, *limits)

    for _ in range(n_tables):
        arguments, n_relevant = make(rng)
        with patch.object(Boruta, "_stop_reason", stop_reason):
            selector = fit(**arguments, early_stopping=True, **options)
        is_left = selector.decision_ != "Rejected"
        kept = is_left if selector.stop_reason_ == "settled" else selector.support_
        results.append((kept[:n_relevant].mean(), kept[n_relevant:].sum()))
    worst = np.mean(results, axis=0)
    if worst[1] <= n_others:
        return worst
    return rates(make, replay, n_tables, early_stopping=False, **options)


LARGE = ("many_rows", "partner", "pair", "forty_classes")
SMALL = sorted({*SIGNALS, "three_way", "many_classes", "redundant_copies"} - set(LARGE))


@pytest.mark.parametrize("name", [*SMALL, *thorough(*LARGE)])
def test_each_signal_is_found(rng, name):
    def make(rng):
        X, y, n_relevant = (SIGNALS | HARDER)[name](rng)
        return {"X": X, "y": y.astype(str) if y.dtype.kind == "i" else y}, n_relevant

    recall, n_false = worst_rates(make, rng, 3, n_others=2)
    assert recall > 0.95
    assert n_false <= 2


@pytest.mark.thorough
@pytest.mark.parametrize(
    "name", sorted(set(VARIATIONS) - {"far_outliers", "trends_within_patients"})
)
def test_each_variation_is_found(rng, name):
    recall, n_false = worst_rates(VARIATIONS[name], rng, 3, n_others=2)
    assert recall > 0.88
    assert n_false <= 2


def test_patients_own_trends_are_mostly_kept_out(rng):
    recall, n_false = rates(VARIATIONS["trends_within_patients"], rng, 40)
    assert recall > 0.9
    assert n_false < 1.9


def far_outliers(x, rng):
    return rng.normal(size=len(x)) - 50 * (rng.random(len(x)) < 0.008 * (x > 0))


def claim_sizes(x, rng):
    return (rng.random(len(x)) < 0.4) * np.exp(0.1 * x + rng.normal(size=len(x)))


def many_grades(x, rng):
    return np.digitize(0.09 * x + rng.normal(size=len(x)), np.linspace(-1.5, 1.5, 20)).astype(str)


@pytest.mark.parametrize(("target", "z"), [(far_outliers, 4), (claim_sizes, 7.3), (many_grades, 8)])
def test_each_view_of_y_gets_most_of_the_evidence(rng, target, z):
    tables = rng.normal(size=(6, 20_000, 1))
    assert np.mean([fit(X, target(X[:, 0], rng)).ImpHistory_[-1, 0] for X in tables]) > z


def test_a_weak_column_shows_behind_several_that_decide_the_class(rng):
    tables = rng.normal(size=(6, 10_000, 7))
    fits = (fit(X, X @ [1, 1, 1, 1, 1, 0.07, 0] > 0) for X in tables)
    assert np.mean([selector.ImpHistory_[-1, 5] for selector in fits]) > 5.5


def test_a_covariate_with_many_levels_neither_hides_nor_invents(rng):
    def make(rng):
        X, site = rng.normal(size=(450, 20)), np.arange(450) // 3
        y = 0.5 * X[:, 0] + 3 * rng.normal(size=150)[site] + rng.normal(size=450)
        X += 20 * rng.normal(size=(150, 20))[site]
        return {"X": pd.DataFrame(X).assign(site=pd.Categorical(site)), "y": y}, 1

    recall, n_others = rates(make, rng, 50, covariates="site", rows="independent")
    assert recall > 0.95
    assert n_others - 1 < 0.65


def test_the_forest_finds_what_no_scan_can(rng):
    """Three columns that matter together, and only by their distance from the middle."""

    def make(rng):
        X = rng.uniform(-1, 1, size=(5000, 3))
        return {"X": X, "y": (abs(X) - 0.5).prod(axis=1) > 0}, 3

    assert rates(make, rng, 4, n_estimators=400, maxRuns=30)[0] > 0.7
    assert rates(make, rng, 4, n_estimators=2)[0] < 0.5


@pytest.mark.parametrize("kind", ["amounts", "weights", *thorough("classes", "groups", "rare")])
def test_noise_is_confirmed_about_once_in_three_fits(rng, kind):
    def make(rng):
        X, y, groups = rng.normal(size=(300, 25)), rng.normal(size=300), np.arange(300) // 6
        tables = {
            "amounts": {"X": X, "y": y},
            "classes": {"X": X, "y": np.digitize(y, [-0.5, 0.5])},
            "weights": {"X": X, "y": y, "sample_weight": np.exp(X[:, 0])},
            "groups": {"X": np.c_[X[groups, :12], X[:, 12:]], "y": y[groups], "groups": groups},
            "rare": {"X": X > 2, "y": y > 1.7},
        }
        return tables[kind], 0

    assert rates(make, rng, 80)[1] < 0.6


def test_shadows_keep_what_their_columns_share(rng):
    confirmed = []
    for _ in range(60):
        X = rng.normal(size=(300, 1)) + 0.1 * rng.normal(size=(300, 20))
        selector = fit(X, rng.normal(size=300), early_stopping=True)
        confirmed.append(selector.support_.any())
    assert np.mean(confirmed) < 0.5
    assert np.median(selector.ImpHistory_[:, -3] - selector.ImpHistory_[:, -1]) < 1


def test_a_sparse_matrix_gives_its_arrays_result(rng):
    X = sparse.random(2000, 150, 0.03, "csr", random_state=rng)
    y = X[:, :5].sum(axis=1).A1 + 0.2 * rng.normal(size=2000)
    assert_same_fit(fit(X, y, maxRuns=25), fit(X.toarray(), y, maxRuns=25))


@pytest.mark.parametrize("importance", ["auto", "permutation"])
@pytest.mark.parametrize("name", CONFOUNDED)
def test_columns_that_only_track_covariates_are_left_out(rng, name, importance):
    make, n_covariates = CONFOUNDED[name]
    options = {"covariates": range(40 - n_covariates, 40), "importance": importance, "maxRuns": 30}
    recall, n_others = worst_rates(make, rng, 6, n_covariates + 1, **options)
    assert recall > 0.8
    assert 0 <= n_others - n_covariates <= 1
    assert rates(make, rng, 1)[1] > 20


def test_a_covariate_is_kept_marked_and_never_tested(rng):
    X = rng.normal(size=(500, 6))
    selector = fit(X, np.sign(X[:, 0] * X[:, 4]) + rng.normal(size=500), covariates=[4, 5], fdr=0.1)
    assert selector.support_[[0, 4, 5]].all()
    assert selector.decision_[4:].tolist() == ["Confirmed"] * 2
    assert selector.pvalues_[4:].tolist() == selector.qvalues_[4:].tolist() == [1, 1]
    assert selector.summary()["covariate"].to_dict() == {f"x{i}": i > 3 for i in range(6)}


@pytest.mark.parametrize("covariates", [None, 1])
def test_a_column_that_drives_only_the_censoring_is_like_noise(rng, covariates):
    kept = []
    for _ in range(60):
        X = rng.normal(size=(600, 12))
        failure = rng.exponential(np.exp(-0.7 * X[:, 0] - X[:, 1]))
        end = rng.exponential(np.exp(2 * X[:, 2]))
        y = np.rec.fromarrays([failure <= end, np.minimum(failure, end)])
        selector = fit(X, y, covariates=covariates, early_stopping=True)
        kept.append(selector.support_)
    share = np.mean(kept, axis=0)
    assert selector.task_ == "survival"
    assert share[:2].min() > 0.95
    assert share[2] < 0.13


def test_censoring_does_not_seem_to_interact_with_a_real_effect(rng):
    """The effect is larger among rows that are followed for longer."""
    kept = []
    for X in rng.normal(size=(4, 5000, 4)):
        failure, end = rng.exponential(np.exp([-X[:, 0], 2 * X[:, 1]]).T).T
        y = np.rec.fromarrays([failure < end, np.minimum(failure, end)])
        kept.append(fit(X, y, maxRuns=12).ImpHistory_[0, :2])
    of_cause, of_censoring = np.median(kept, axis=0)
    assert of_censoring < 3 < of_cause


def test_gbsg2():
    X, y = pytest.importorskip("sksurv.datasets").load_gbsg2()
    for seed in range(3):
        assert {"pnodes", "progrec"} <= set(fit(X, y, random_state=seed).get_feature_names_out())
