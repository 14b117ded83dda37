"""Parameters, fitted attributes and bad input."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

from helpers import assert_same_fit, chosen, fit
from sklearn_boruta_metrics import BorutaSelector


def test_fitted_attributes_explain_each_decision(graded):
    selector = fit(*graded)
    history, decision = selector.ImpHistory_, selector.decision_
    assert history.shape == (selector.n_iter_, 24 + 3)
    assert (history[:, -3] >= history[:, -2]).all()
    assert (history[:, -2] >= history[:, -1]).all()
    hits = history[:, :-3] > np.maximum(history[:, [-3]], 0)
    np.testing.assert_array_equal(selector.hits_, hits.sum(axis=0))
    last_run = selector.summary().loc[[f"x{i}" for i in range(24)], "decided_in"]
    runs = np.where(decision == "Rejected", last_run.fillna(0), selector.n_iter_)
    np.testing.assert_array_equal(
        np.isneginf(history[:, :-3]), np.arange(len(history))[:, None] >= runs
    )
    np.testing.assert_array_equal(selector.ranking_ == 1, decision == "Confirmed")
    rest = np.sort(selector.ranking_[decision != "Confirmed"])
    np.testing.assert_array_equal(rest, np.arange(len(rest)) + 2)
    by_rank = selector.summary().loc[[f"x{i}" for i in np.argsort(selector.ranking_)]]
    for verdict in ("Tentative", "Rejected"):
        alike = by_rank[by_rank["decision"] == verdict]
        keys = list(zip(alike["hit_share"], alike["median"], strict=True))
        assert keys == sorted(keys, reverse=True)
    assert by_rank["decision"].eq("Rejected").is_monotonic_increasing


@pytest.fixture
def close_calls(rng):
    """So many columns near the bar that some stay undecided on either side of it."""
    X, y = rng.normal(size=(300, 300)), rng.normal(size=300)
    return X + np.outer(y, np.linspace(0.1, 0.3, 300)), y


def test_it_stops_when_all_is_decided(table):
    selector = fit(table[0][:, :2], table[1])
    assert (selector.n_iter_, selector.stop_reason_) == (8, "all_decided")  # 2**-8 < 0.01 / 2
    assert fit(table[0][:, :2], table[1], mcAdj=False).n_iter_ == 7


def test_tentative_and_min_features_need_no_refit(close_calls):
    selector = fit(*close_calls, maxRuns=20)
    assert selector.stop_reason_ == "max_runs"
    decision, dropped = selector.decision_.copy(), chosen(selector)
    rough = chosen(selector.set_params(tentative="rough_fix"))
    kept = chosen(selector.set_params(tentative="keep"))
    assert dropped < rough < kept == set(np.flatnonzero(decision != "Rejected"))
    assert selector.transform(close_calls[0]).shape[1] == len(kept)
    selector.set_params(tentative="drop", min_features=280)
    assert chosen(selector) == set(np.argsort(selector.ranking_)[:280])
    assert selector.set_params(min_features=999).support_.all()
    np.testing.assert_array_equal(selector.decision_, decision)


def test_history_changes_no_selection(graded):
    a, b = (
        fit(*graded, maxRuns=20, tentative="rough_fix", holdHistory=hold) for hold in (True, False)
    )
    assert b.ImpHistory_ is None
    np.testing.assert_array_equal(a.ranking_, b.ranking_)
    pd.testing.assert_frame_equal(a.summary(), b.summary())


@pytest.mark.parametrize("hold", [True, False])
@pytest.mark.filterwarnings("ignore:maxRuns")
def test_a_warm_start_ends_as_one_longer_fit(close_calls, hold, capsys):
    selector = fit(*close_calls, maxRuns=5, holdHistory=hold)
    for runs in (15, 33):
        selector.set_params(warm_start=True, maxRuns=runs).fit(*close_calls)
    selector.set_params(maxRuns=60, doTrace=2).fit(*close_calls)
    assert capsys.readouterr().out.startswith("Run 34:")
    whole = fit(*close_calls, maxRuns=60, holdHistory=hold)
    assert_same_fit(selector, whole)
    pd.testing.assert_frame_equal(selector.summary(), whole.summary())


@pytest.mark.parametrize("changed", ["X", "y", "sample_weight", "groups", "pValue", "covariates"])
def test_a_warm_start_begins_afresh_on_another_problem(graded, rng, changed):
    data = {"X": graded[0], "y": graded[1], "sample_weight": rng.uniform(1, 2, 300)}
    data |= {"groups": rng.integers(50, size=300)}
    selector = fit(**data, maxRuns=15, warm_start=True)
    options = {"pValue": {"pValue": 0.1}, "covariates": {"covariates": 15}}.get(changed, {})
    if not options:
        data[changed] = rng.permutation(data[changed])
    selector.set_params(maxRuns=20, **options).fit(**data)
    assert_same_fit(selector, fit(**data, maxRuns=20, **options))


def test_early_stopping_saves_runs_and_keeps_the_selection(graded, rng):
    tables = [(graded[0], graded[1] + rng.normal(size=300)) for _ in range(15)]
    full = [fit(*table) for table in tables]
    early = [fit(*table, early_stopping=True) for table in tables]
    assert sum(s.n_iter_ for s in early) < sum(s.n_iter_ for s in full)
    assert "early_stopping" in {s.stop_reason_ for s in early}
    assert sum(len(chosen(a) ^ chosen(b)) for a, b in zip(full, early, strict=True)) <= 3
    endless = [fit(*table, early_stopping=True, maxRuns=10**9).n_iter_ for table in tables]
    assert np.median(endless) < 500


def test_seeds(graded):
    assert_same_fit(fit(*graded), fit(*graded, random_state=np.random.RandomState(0)))
    first, second = (fit(*graded, random_state=seed).ImpHistory_[:10, -3] for seed in (0, 1))
    assert (first != second).all()


def test_constant_columns_are_rejected_without_a_run(table):
    X, y = table
    X[:, 2], X[:, 3] = 7, np.nan
    selector = fit(X, y, tentative="keep")
    assert selector.decision_[2:4].tolist() == ["Rejected"] * 2
    assert np.isneginf(selector.ImpHistory_[:, 2:4]).all()
    with pytest.warns(UserWarning, match="every column is constant"):
        assert fit(X[:, 2:4], y).n_iter_ == 0


def test_warnings_name_the_cause(table):
    X, y = table
    with (
        pytest.warns(UserWarning, match="at least 10 runs"),
        pytest.warns(UserWarning, match="8 are still tentative"),
    ):
        fit(X, y, maxRuns=9)
    with pytest.warns(UserWarning, match="all were rejected"):
        selector = fit(X, y, importance=lambda X, y: np.ones(X.shape[1]))
    with pytest.warns(UserWarning, match="min_features"):
        assert selector.transform(X).shape == (300, 0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("maxRuns", 0), ("maxRuns", 2.5), ("maxRuns", True), ("doTrace", 3), ("holdHistory", "yes"),
        ("pValue", 0), ("pValue", 0.9), ("pValue", np.nan), ("mcAdj", None), ("shadows", "fixed"),
        ("task", "ranking"), ("n_estimators", 0), ("tentative", True), ("min_features", -1),
        ("n_jobs", 0), ("random_state", "x"), ("importance", "gain"), ("criterion", "mse"),
        ("criterion", "squared_error"), ("estimator", "forest"), ("progress", "yes"),
        ("fdr", 0), ("fdr", 1), ("fdr", "5%"),
    ],
)  # fmt: skip
def test_a_wrong_parameter_is_named(table, name, value):
    selector = BorutaSelector(**{name: value})
    with pytest.raises(ValueError, match=f"{name}.*{value}"):
        selector.fit(*table)
    with pytest.raises(NotFittedError):
        selector.get_support()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1.5, np.nan, 2, 3]}, "y is missing, NaN or infinite in 1 of 4"),
        ({"y": [1.5, np.inf, 2, 3]}, "y is missing"),
        ({"y": ["a", np.nan, "b", None]}, "y is missing, NaN or infinite in 2 of 4"),
        ({"y": np.array(["1", "2", "nan", "3"]), "task": "regression"}, "y is missing"),
        ({"y": [0, 1]}, r"y has shape \(2,\), but X has 4 rows"),
        ({"y": ["a"] * 4}, "one class"),
        ({"y": [0.5] * 4}, "constant"),
        ({"y": np.zeros(4, "f8,f8,f8")}, "y has shape.*callable"),
        ({"X": np.empty((0, 4)), "y": []}, "0 sample"),
        ({"X": pd.DataFrame({"a": []}), "y": []}, "needs rows"),
        ({"X": sparse.csr_array((4, 10**7))}, "limits"),
        ({"sample_weight": [1, -1, 1, 1]}, "sample_weight has 1 negative"),
        ({"sample_weight": [1, 0, 1, 0]}, "one class"),
        ({"groups": [1, 1, 2, 2]}, "groups has 2 distinct"),
        ({"groups": [1, 2, 3, None]}, "groups.*missing"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"X": np.eye(4), "y": [0, 1, 0, 1], **arguments})
