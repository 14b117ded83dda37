"""With a model or a callable, a column is judged by what it adds to the covariates."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from helpers import correlation, fit

N_ROWS = 400


def confirmed(X, y, judge, covariates, groups=None):
    settings = {"importance" if callable(judge) else "estimator": judge, "maxRuns": 20}
    selector = fit(X, y, groups=groups, covariates=list(covariates), **settings)
    assert selector.support_[list(covariates)].all()
    return np.delete(selector.support_, list(covariates))


def study(rng, kind):
    """Two true columns, 30 that only track the covariates, and then the covariates."""
    batch, site = rng.integers(4, size=N_ROWS), rng.integers(2, size=N_ROWS)
    age = rng.normal(size=N_ROWS)
    covariates, effect = {
        "batch": ([batch], np.array([1, -1, -1.5, 1.5])[batch]),
        "two batches": ([batch, site], 2.0 * (batch % 2 == site)),
        "curve": ([age], np.abs(age) * 1.7),
    }.get(kind, ([age], age))
    noise, true = rng.normal(size=(N_ROWS, 30)), rng.normal(size=(N_ROWS, 2))
    tracking = effect[:, None] + (0.05 if kind == "copies" else 1) * noise
    tracking = tracking > 0 if kind == "flags" else tracking
    y = effect + true.sum(axis=1) + 0.5 * rng.normal(size=N_ROWS)
    X = np.column_stack([true[:, 0], true[:, 1] + effect, tracking, *covariates])
    return X, y, range(32, X.shape[1])


@pytest.mark.parametrize("kind", ["batch", "two batches", "curve", "copies", "flags"])
@pytest.mark.parametrize("judge", [correlation, LinearRegression(), LogisticRegression()])
def test_columns_that_only_track_the_covariates_are_not_confirmed(rng, kind, judge):
    verdicts = []
    for _ in range(3):
        X, y, covariates = study(rng, kind)
        y = y > np.median(y) if isinstance(judge, LogisticRegression) else y
        verdicts.append(confirmed(X, y, judge, covariates))
    assert np.sum(verdicts, axis=0)[:2].min() >= 2
    assert np.sum(verdicts, axis=0)[2:].sum() <= 3
    assert confirmed(X, y, correlation, [])[2:32].sum() > 15


def test_the_covariates_are_in_every_fit_of_a_model(rng):
    X = rng.normal(size=(600, 4))
    y = np.sign(X[:, 0]) * np.sign(X[:, 3]) + np.sign(X[:, 3])  # column 0 is nothing without 3
    model = DecisionTreeRegressor(max_depth=3)
    assert confirmed(X, y + 0.1 * rng.normal(size=600), model, [3])[0]


def first_table(X, y, covariates, groups=None):
    tables = []

    def spy(table, y, groups=None):
        tables.append(table)
        return np.zeros(table.shape[1])

    confirmed(X, y, spy, covariates, groups)
    return tables[0]


@pytest.mark.parametrize("container", [lambda frame: frame, pl.from_pandas])
def test_numbers_stop_tracking_and_a_categorys_shadows_track_as_it_does(rng, container):
    batch = rng.integers(12, size=1200)
    X = pd.DataFrame(
        {
            "nested": [f"well {b}{letter}" for b, letter in zip(batch, "ab" * 600, strict=True)],
            "leaning": np.where(rng.random(1200) < 0.2 + 0.6 * (batch % 2), "red", "green"),
            "gaps": np.where(batch < 4, np.nan, rng.normal(size=1200)),
            "spread": rng.normal(size=1200) * np.where(batch % 3, 1, 10),
            "free": rng.choice(list("abcdef"), 1200),
            "batch": [f"run {b}" for b in batch],
        }
    )
    seen = first_table(container(X), rng.normal(size=1200), [5])
    assert type(seen) is type(container(X))
    assert list(seen.columns[:6]) == ["batch", *X.columns[:5]]
    for place, name in enumerate(["nested", "leaning"]):
        assert list(seen[name]) == list(X[name]) != list(seen[f"shadow_{place}"])
        assert Counter(zip(batch, X[name], strict=True)) == Counter(
            zip(batch, seen[f"shadow_{place}"], strict=True)
        )
    seen = pd.DataFrame({name: list(seen[name]) for name in X})
    assert (seen["batch"] == X["batch"]).all()
    for name in X:
        assert seen[name].value_counts().to_dict() == X[name].value_counts().to_dict()
    for levels in (seen["gaps"].isna(), seen["spread"].abs() > 2):
        assert chi2_contingency(pd.crosstab(levels, batch)).pvalue > 1e-4


@pytest.mark.parametrize("kind", ["flag", "interaction"])
def test_nothing_of_the_covariates_is_left(rng, kind):
    batch, age = rng.integers(2, size=4000), rng.normal(size=4000)
    cause = age if kind == "flag" else age * (2 * batch - 1)
    column = 2 * cause + rng.normal(size=4000)
    column = column > 2 if kind == "flag" else column
    seen = first_table(np.c_[batch, age, column], rng.normal(size=4000), [0, 1])[:, 2]
    tenths = pd.qcut(cause, 10, labels=False)
    assert chi2_contingency(pd.crosstab(seen > np.quantile(seen, 0.7), tenths)).pvalue > 1e-4


def test_sparse_input_stays_sparse(rng):
    X = sparse.random(300, 5, density=0.2, random_state=rng, format="csr")
    seen = first_table(X, rng.normal(size=300), [4])
    np.testing.assert_array_equal(seen[:, 0].toarray(), X[:, 4].toarray())
    assert seen[:, :5].nnz == X.nnz


def test_traits_of_groups_are_not_confirmed(rng):
    def judge(X, y, groups):
        return correlation(X, y)

    groups, counts = np.arange(600) // 10, []
    for _ in range(5):
        site = rng.integers(3, size=60)[groups]
        traits, true = rng.normal(size=(60, 20))[groups] + site[:, None], rng.normal(size=600)
        y = site + rng.normal(size=60)[groups] + 2 * true
        verdicts = confirmed(np.c_[true, traits, site], y, judge, [21], groups)
        counts.append([verdicts[0], verdicts[1:].sum()])
    n_true, n_false = np.sum(counts, axis=0)
    assert n_true == 5
    assert n_false <= 5


def test_a_covariate_that_leaves_nothing_to_compare_is_refused(rng):
    X = pd.DataFrame({"gene": rng.normal(size=60), "name": [f"id {row}" for row in range(60)]})
    with pytest.raises(ValueError, match=r"60 terms.* Leave out 'name'.*merge its levels"):
        confirmed(X, rng.normal(size=60), correlation, [1])
