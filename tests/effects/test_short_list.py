"""The selector's max_features."""

from copy import copy

import numpy as np
import pandas as pd
import pytest
from samples import censored
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from helpers import chosen, fit


def test_the_selector_keeps_at_most_so_many(graded):
    whole, short = fit(*graded), fit(*graded, max_features=3)
    assert len(chosen(short)) == short.transform(graded[0]).shape[1] == 3
    assert chosen(short) < chosen(whole)
    assert chosen(short) == chosen(clone(short).fit(*graded))
    assert (short.decision_ == whole.decision_).all()
    assert chosen(fit(*graded, max_features=23)) == chosen(whole)


@pytest.mark.parametrize("size", [2, 9, 20])
def test_changes_that_need_no_refit_still_need_none(size, graded, monkeypatch):
    monkeypatch.setattr("sklearn_boruta_metrics._effects.ordering._TRIAL_STEPS", 4)  # for speed
    selector = fit(*graded, maxRuns=14, max_features=size)
    for change in ({"tentative": "keep"}, {"tentative": "rough_fix"}, {"min_features": size}):
        refitted = clone(selector.set_params(**change)).fit(*graded)
        unlimited = clone(selector).set_params(max_features=None).fit(*graded)
        assert chosen(selector) == chosen(refitted) <= chosen(unlimited)
        assert len(chosen(selector)) == min(size, len(chosen(unlimited)))


@pytest.mark.parametrize(
    "target",
    [
        lambda index, rng: index + rng.normal(size=len(index)),
        lambda index, rng: np.digitize(index + rng.normal(size=len(index)), [-1, 1]),
        lambda index, rng: np.c_[index, -index] + rng.normal(size=(len(index), 2)),
        censored,
    ],
    ids=["amounts", "classes", "outputs", "survival"],
)
def test_auto_keeps_what_is_needed_and_little_else(target, rng):
    lists = []
    for _ in range(4):
        X = rng.normal(size=(800, 9))
        X[:, 3:] += X[:, [0, 1, 2] * 2]
        y = target(X[:, :3] @ [1.5, 1, -1], rng)
        lists.append(chosen(fit(X, y, max_features="auto", maxRuns=15)))
    assert sum(kept >= {0, 1, 2} for kept in lists) >= 3
    assert np.mean(list(map(len, lists))) <= 6  # of the nine that are confirmed


def test_auto_keeps_a_pair_and_drops_a_stand_in(rng):
    right = np.zeros(2)
    for _ in range(4):
        X = rng.normal(size=(1000, 3))
        right[0] += chosen(fit(X, X[:, 0] * X[:, 1] > 0, max_features="auto")) == {0, 1}
        X[:, :2] = X[:, :2] > 0
        X[:, 2] = X[:, 0] + X[:, 1] + 0.5 * X[:, 2]
        right[1] += chosen(fit(X, X[:, 0] + X[:, 1], max_features="auto")) == {0, 1}
    assert right.min() >= 3


def test_auto_beside_covariates_and_min_features(rng):
    X = rng.normal(size=(600, 5))
    X[:, 2:4] = X[:, [1]]
    selector = fit(X, X[:, 0] + X[:, 1], max_features="auto", covariates=4)
    assert len(chosen(selector)) == 3
    assert {0, 4} < chosen(selector)
    assert len(chosen(selector.set_params(min_features=4))) == 4


def test_a_category_of_thousands_of_levels_comes_first(rng):
    codes, x = rng.integers(3000, size=20_000), rng.normal(size=20_000)
    X = pd.DataFrame({"x": x, "level": pd.Series(codes).map("l{}".format)})
    y = 0.3 * x + 0.75**0.5 * rng.normal(size=3000)[codes] + 0.4 * rng.normal(size=20_000)
    assert chosen(fit(X, y, max_features=1, maxRuns=12, rows="independent")) == {1}


@pytest.mark.parametrize("size", [2, "auto"])
def test_a_setting_changed_after_a_fit_works_or_asks_for_another(size, graded):
    selector = fit(*graded, max_features=size, maxRuns=14)
    for change in ({"max_features": 3}, {"fdr": 0.9}):
        with pytest.raises(NotFittedError, match=f"{next(iter(change))}.*Fit again"):
            copy(selector).set_params(**change).get_support()
    selector.set_params(max_features=None, min_features=3)
    assert chosen(selector) == chosen(fit(*graded, maxRuns=14, min_features=3))
    with pytest.raises(NotFittedError, match=r"max_features is .*, but was None"):
        fit(*graded, maxRuns=14).set_params(max_features=size).transform(graded[0])


def test_another_size_repeats_no_run(table, capsys):
    selector = fit(*table, warm_start=True).set_params(max_features=1, doTrace=2).fit(*table)
    assert "hits" not in capsys.readouterr().out
    assert len(chosen(selector)) == 1


def test_refusals(table):
    for size in (0, 0.5, True, "all"):
        with pytest.raises(ValueError, match="'max_features' parameter"):
            fit(*table, max_features=size)
    with pytest.raises(ValueError, match="min_features=3 is above max_features=2"):
        fit(*table, min_features=3, max_features=2)
    with pytest.raises(ValueError, match="min_features=3 is above max_features=2"):
        fit(*table, max_features=2).set_params(min_features=3).get_support()
    with pytest.raises(ValueError, match="max_features has to predict y"):
        fit(table[0], np.zeros((300, 2, 2)), importance=lambda X, y: X[0], max_features=2)
