import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline

from helpers import assert_same_fit, chosen, correlation, fit
from sklearn_boruta_metrics import BorutaSelector
from sklearn_boruta_metrics._input.table import Table
from sklearn_boruta_metrics._rows import series
from sklearn_boruta_metrics._rows.structure import cut_stretches
from structures import slow, structure_of

pytestmark = pytest.mark.filterwarnings("ignore:Neighbouring rows")


def days(rng, n=1000, memory=0.9):
    X = slow(rng, n, 21, memory)
    return X[:, :20], X[:, 0] + X[:, 1] + 0.5 * X[:, 20]


def visits(rng, drift):
    patient = np.repeat(np.arange(60), rng.integers(2, 16, 60))
    traits = rng.normal(size=(60, 20))
    X = traits[patient] + drift * rng.normal(size=(len(patient), 20))
    y = (traits[:, 0] + 0.5 * rng.normal(size=60))[patient] + 0.3 * rng.normal(size=len(X))
    return X, y, patient


def resemblance(X, y, covariates=()):
    """Return the first grouping that is found, or None."""
    return next(iter(structure_of(X, y, covariates=covariates).groupings), None)


@pytest.mark.parametrize("memory", [0.8, 0.95, -0.9])
def test_unrelated_series_are_not_confirmed(rng, memory):
    counts = []
    for _ in range(8):
        X, y = days(rng, memory=memory)
        auto, as_given = fit(X, y), fit(X, y, rows="independent")
        assert (auto.rows_, as_given.rows_) == ("ordered", "independent")
        assert {0, 1} <= chosen(auto)
        counts.append([len(chosen(auto)) - 2, len(chosen(as_given)) - 2])
    in_blocks, row_by_row = np.mean(counts, axis=0)
    assert in_blocks < 2.5 < 4 < row_by_row


def test_the_hour_and_the_weekday_are_found(rng):
    day, hour = np.divmod(np.arange(3000), 24)
    X = slow(rng, 3000)
    y = 2 * (day % 7 >= 5) + np.sin(2 * np.pi * hour / 24) + X[:, 0]
    selector = fit(np.c_[day % 7, hour, X[:, 1:]], y)
    assert selector.rows_ == "ordered"
    assert {0, 1} <= chosen(selector)


def test_a_patients_traits_are_not_confirmed(rng):
    selections = [chosen(fit(*visits(rng, drift=0.3)[:2])) for _ in range(8)]
    assert all(0 in columns for columns in selections)
    assert np.mean(list(map(len, selections))) < 2.5


@pytest.mark.parametrize("drift", [0, 0.3])
def test_rows_are_cut_between_patients(rng, drift):
    X, y, patient = visits(rng, drift)
    cuts = np.diff(resemblance(X, y).units)
    assert np.sum(cuts != np.diff(patient)) < 20


def test_a_column_that_numbers_a_few_patients_does_not_explain_them_away(rng):
    patient = np.repeat(np.arange(20), 25)
    X = np.c_[patient, rng.normal(size=(20, 10))[patient]]
    assert resemblance(X, rng.normal(size=20)[patient] + 0.3 * rng.normal(size=500)) is not None


def test_a_series_is_not_cut_into_subjects(rng):
    X, y = days(rng, 100)
    assert resemblance(X, y).is_time
    X, y = np.repeat(X, 24, axis=0), np.repeat(y, 24) + 0.3 * rng.normal(size=2400)
    assert resemblance(X, y).is_time


@pytest.mark.parametrize(
    "convert",
    [
        lambda X, y: (sparse.csr_array(np.maximum(X - 1, 0)), y),
        lambda X, y: (X > 0, y > 0),
        lambda X, y: (np.where(X > 0, np.nan, np.inf), y),
        lambda X, y: (1e307 * X, np.exp(5 * y)),
        lambda X, y: (pd.DataFrame(np.array(list("abcd"))[np.digitize(X, [-1, 0, 1])]), y),
        lambda X, y: (X, np.digitize(y, [-1, 0, 1])),
        lambda X, y: (X, np.c_[np.random.default_rng(0).permutation(y), y]),
        lambda X, y: (X, np.rec.fromarrays([X[:, 5] < 1, np.exp(y)], names="event,time")),
        lambda X, y: (np.c_[np.arange(1000), X], y + np.arange(1000) / 200),
        lambda X, y: (X.cumsum(axis=0), y.cumsum()),
    ],
)
@pytest.mark.filterwarnings("error")
def test_order_is_seen_in_any_kind_of_table(rng, convert):
    X, y = convert(*days(rng))
    assert resemblance(X, y) is not None


@pytest.mark.parametrize("shape", [(40, 5), (100, 2000), (1000, 20)])
def test_order_in_y_alone_or_in_x_alone_is_harmless(rng, shape):
    n_alarms = 0
    for _ in range(10):
        fresh, lasting = rng.standard_t(2, shape), slow(rng, *shape)
        n_alarms += resemblance(fresh, lasting[:, 0]) is not None
        n_alarms += resemblance(fresh > 4, lasting[:, 0]) is not None
        n_alarms += resemblance(lasting, fresh[:, 0]) is not None
    assert n_alarms <= 2


def test_x_is_seldom_examined_when_y_is_in_no_order(rng, monkeypatch):
    reads, read = [], Table.blocks
    monkeypatch.setattr(Table, "blocks", lambda *given: reads.append(given) or read(*given))
    for _ in range(400):
        resemblance(np.zeros((300, 1)), rng.normal(size=300))
    assert 0.01 < len(reads) / 400 < 0.15


@pytest.mark.parametrize("pieces", [1, 4])
@pytest.mark.parametrize("key", ["y", "class", "amount", "flag", "shop"])
def test_sorting_is_not_dependence(rng, key, pieces):
    n_alarms = 0
    for _ in range(5):
        X = pd.DataFrame(rng.normal(size=(800, 8))).add_prefix("x")
        shop = rng.integers(5, size=800)
        X = X.assign(amount=X.x0 + X.x1, flag=X.x2 > 0, shop=np.array(list("abcde"))[shop])
        X["x3"] += shop
        y = X.amount + 2 * X.flag + shop + rng.normal(size=800)
        y = y > 3 if key == "class" else y
        rows = np.lexsort([pd.factorize(X.get(key, y), sort=True)[0], np.arange(800) % pieces])
        n_alarms += resemblance(X.iloc[rows].assign(row=range(800)), y.iloc[rows]) is not None
    assert n_alarms <= 1


@pytest.mark.parametrize(
    ("values", "n_pieces"),
    [
        ([np.nan, 0, 0, 1], 1),
        ([1, 1, 0, np.nan], 1),
        ([0, 1, 2] * 5, 5),
        ([0, 1] * 4, 4),
        ([0, 1] * 5, 0),
        ([1, np.nan] * 5, 0),
        ([3, 1, 4, 0, 5, 9, 2, 6], 0),
    ],
)
def test_sorted_pieces_are_counted(values, n_pieces):
    assert series.count_sorted_pieces(np.repeat(values, 3)) == n_pieces


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "sonar"])
def test_files_that_are_sorted_by_class_are_independent(name, dataset):
    load = getattr(datasets, f"load_{name}", None)
    X, y = load(return_X_y=True) if load else dataset(name)
    assert resemblance(X, y) is None


def test_batches_that_are_a_covariate_are_harmless(rng):
    batch = np.repeat(np.arange(40), 20)
    X = pd.DataFrame(rng.normal(size=(40, 5))[batch] + rng.normal(size=(800, 5))).add_prefix("x")
    X["batch"] = [f"plate {number}" for number in batch]
    y = 2 * rng.normal(size=40)[batch] + rng.normal(size=800)
    assert resemblance(X, y) is not None
    assert resemblance(X, y, covariates=[5]) is None


@pytest.mark.parametrize("method", ["fit", "fit_transform", "pipeline"])
def test_one_warning_points_at_the_callers_line(rng, method):
    selector = BorutaSelector()
    call = getattr(selector, method, make_pipeline(selector, LinearRegression()).fit)
    with pytest.warns(UserWarning, match='Neighbouring rows.*rows="independent"') as caught:
        call(*days(rng))
    assert [warning.filename for warning in caught] == [__file__]


def test_no_warning_when_the_user_has_said_so(rng):
    X, y = days(rng)
    auto = fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert_same_fit(fit(X, y, rows="ordered"), auto)
        assert fit(pd.DataFrame(X, pd.date_range("2020", periods=1000)), y).rows_ == "ordered"
        auto.explain(X, y)


def test_groups_take_precedence(rng):
    X, y = days(rng)
    groups = np.arange(1000) // 100
    selector = fit(X, y, groups=groups, rows="ordered")
    assert selector.rows_ == "grouped"
    assert_same_fit(selector, fit(X, y, groups=groups, rows="independent"))


def test_each_fold_of_a_time_series_picks_its_blocks(rng):
    model = make_pipeline(BorutaSelector(rows="ordered", random_state=0), LinearRegression())
    X, y = days(rng, 1800, memory=0.8)
    folds = cross_validate(model, X, y, cv=TimeSeriesSplit(), return_estimator=True)
    selections = [chosen(fitted[0]) for fitted in folds["estimator"]]
    assert all({0, 1} <= columns for columns in selections)
    assert np.mean(list(map(len, selections))) < 5.5


@pytest.mark.parametrize("n_rows", [3, 19, 39, 1000, 100_000])
def test_blocks_are_even_runs_and_many(n_rows):
    numbers = cut_stretches(n_rows)
    assert set(np.diff(numbers)) <= {0, 1}
    assert np.ptp(np.bincount(numbers)) <= 1
    assert numbers[-1] + 1 >= min(10, n_rows)


@pytest.mark.parametrize("memory", [0.6, 0.8, 0.9])
def test_stretches_are_as_long_as_the_memory_needs(rng, memory):
    """Shadows keep all but a twentieth of a chance correlation's variance, and little more."""
    lags, lengths = np.arange(200), []
    for _ in range(5):
        X = slow(rng, 2000, 3, memory)
        lengths.append(2000 / (resemblance(X[:, 1:], X[:, 0]).groups.max() + 1))
    products = memory ** (2 * lags) * np.where(lags, 2, 1)
    lost = products @ lags / np.median(lengths) / products.sum()
    assert 0.01 < lost < 0.075
    assert memory < 0.8 or lost > 0.033


def test_a_callable_is_offered_the_stretches(rng):
    X, y = days(rng)

    def importance(X, y, groups):
        np.testing.assert_array_equal(groups, expected)
        return correlation(X, y)

    expected = resemblance(X, y).groups
    assert_same_fit(
        fit(X, y, maxRuns=12, importance=importance), fit(X, y, maxRuns=12, importance=correlation)
    )


def test_a_warm_start_notices_a_change_of_rows(rng):
    X, y = days(rng)
    selector = fit(X, y, rows="independent", warm_start=True)
    assert_same_fit(selector.set_params(rows="auto").fit(X, y), fit(X, y))


def test_an_unknown_value_is_refused(table):
    with pytest.raises(ValueError, match=r"'rows'.*'ordered'.*'time'"):
        fit(*table, rows="time")


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_the_inflation_is_near_that_of_theory(rng, memory):
    shares = series.spectra(slow(rng, 100_000, 2, memory).T)
    expected = (1 + memory**2) / (1 - memory**2)
    assert series.variance_inflation(shares[:1], shares[1], 100_000) == pytest.approx(
        expected, rel=0.25
    )
