"""The selector's max_features."""

import numpy as np
import pytest
from sklearn.base import clone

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
