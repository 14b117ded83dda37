"""Which columns and index levels are taken to name subjects or periods."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import designs
from helpers import assert_same_fit, fit
from structures import slow, structure_of

pytestmark = pytest.mark.filterwarnings("ignore:Neighbouring rows")


def by_level(rng, n_levels, correlation, n_rows=1500):
    """Columns with this correlation within the levels of a scattered label, and a y with 0.5."""
    level = rng.integers(n_levels, size=n_rows)
    shared = rng.normal(size=(n_levels, 4))
    shared = (shared - shared.mean(axis=0)) / shared.std(axis=0)
    X = correlation**0.5 * shared[level] + (1 - correlation) ** 0.5 * rng.normal(size=(n_rows, 4))
    y = shared[level, 3] + rng.normal(size=n_rows)
    return pd.DataFrame(X[:, :3]).add_prefix("x").assign(label=[f"l{i}" for i in level]), y


@pytest.mark.parametrize(
    ("n_levels", "correlation", "is_key"),
    [
        (15, 0.0, False),
        (15, 0.5, False),
        (15, 0.85, True),
        (6, 1.0, False),
        (60, 0.22, False),
        (60, 0.5, True),
    ],
)
def test_a_label_is_a_key_only_if_other_columns_follow_it(rng, n_levels, correlation, is_key):
    found = [structure_of(*by_level(rng, n_levels, correlation)).sources for _ in range(10)]
    assert found.count(["column 'label'"] if is_key else []) >= 9


def test_a_label_that_y_does_not_follow_is_no_key(rng):
    tables = (by_level(rng, 60, 1.0)[0] for _ in range(10))
    assert sum(bool(structure_of(X, rng.normal(size=1500)).groupings) for X in tables) <= 1


@pytest.mark.parametrize("spell", [np.array, lambda age: pd.to_datetime(age, unit="D")])
def test_an_amount_that_other_columns_follow_smoothly_is_no_key(rng, spell):
    n_alarms = 0
    for _ in range(10):
        age = rng.integers(18, 80, 1000)
        X = pd.DataFrame(np.sqrt(age)[:, None] + 0.1 * rng.normal(size=(1000, 5)))
        n_alarms += bool(
            structure_of(X.assign(age=spell(age)), age + rng.normal(size=1000)).groupings
        )
    assert n_alarms <= 1


def test_an_amount_is_no_key_for_having_squares_and_bands(rng):
    age = rng.integers(18, 80, 2000)
    bands = pd.cut(age, 5, labels=list("cadbe")).astype(str)
    X = pd.DataFrame(np.c_[age**2, (age - 50) ** 2, np.log(age), age // 10, age > 65])
    assert not structure_of(X.assign(age=age, band=bands), age + rng.normal(size=2000)).groupings


@pytest.mark.parametrize(("jump", "is_key"), [(0.0, False), (0.18, False), (0.55, True)])
def test_a_sorted_number_is_a_key_only_if_columns_jump_where_it_changes(rng, jump, is_key):
    number, n_keys = np.arange(2000) // 5, 0
    for _ in range(5):
        X = slow(rng, 2000, 6, 0.9) + jump * rng.normal(size=(400, 6))[number] / 1.2
        n_keys += "column 'x5'" in structure_of(np.c_[X[:, 1:], number], X[:, 0]).sources
    assert n_keys == 5 * is_key


DAYS = pd.date_range("2020", periods=400)
INDEXES = {
    "time index": [DAYS, DAYS[::-1].tz_localize("UTC"), DAYS.to_period(), DAYS - DAYS[0]],
    "index order": [pd.Index(np.arange(400) * 3), pd.Index(np.arange(400) / 7)],
}


@pytest.mark.parametrize(
    ("source", "index"), [(source, index) for source in INDEXES for index in INDEXES[source]]
)
def test_an_index_keeps_the_order_through_a_shuffle(rng, source, index):
    X = pd.DataFrame(slow(rng, 400, 8), index).iloc[rng.permutation(400)]
    (grouping,) = structure_of(X.iloc[:, 1:], X[0].to_numpy()).groupings
    assert grouping.source == source
    assert X.index[grouping.members].is_monotonic_increasing


@pytest.mark.parametrize(
    "labels",
    [
        lambda n: [f"row {i}" for i in range(n)],
        lambda n: pd.Index([(i, "a") if i % 2 else None for i in range(n)], tupleize_cols=False),
        lambda n: pd.interval_range(0, n),
        lambda n: pd.CategoricalIndex(np.arange(n) % 12),
        lambda n: np.where(np.arange(n) % 3, np.arange(n), np.nan),
        lambda n: pd.MultiIndex.from_arrays([np.arange(n) % 15, ["$1,200"] * n], names=["a", "a"]),
    ],
)
def test_any_other_index_changes_nothing_on_independent_rows(table, labels):
    X, y = pd.DataFrame(table[0]), table[1]
    assert_same_fit(fit(X.set_axis(labels(300)), y), fit(X, y))


@pytest.mark.parametrize("make", [designs.shuffled_dates, designs.scattered_customers])
def test_pandas_and_polars_find_the_same_key(rng, make):
    X, y, _ = make(rng)
    selector = fit(X, y, maxRuns=15)
    assert selector.row_keys_ == [f"column {X.columns[-1]!r}"]
    assert_same_fit(selector, fit(pl.from_pandas(X), y, maxRuns=15))


def test_a_key_is_found_among_many_rows_and_columns(rng):
    who = rng.integers(10_000, size=30_000)
    X = np.c_[rng.normal(size=(10_000, 300)).astype(np.float32)[who], who]
    assert structure_of(X, rng.normal(size=10_000)[who] + rng.normal(size=30_000)).sources == [
        "column 'x300'"
    ]


@pytest.mark.parametrize("options", [{}, {"fdr": 0.01}, {"estimator": Ridge(), "maxRuns": 12}])
def test_a_found_key_is_kept_and_named(rng, options):
    X, y, _ = designs.numbered_customers(rng)
    with pytest.warns(UserWarning, match="taken by column 'true_id'"):
        selector = fit(X.iloc[:1000], y[:1000], **options)
    assert (selector.rows_, selector.row_keys_) == ("grouped", ["column 'true_id'"])
    assert selector.support_[-1]


def test_an_id_that_is_passed_as_groups_is_rejected_and_independent_turns_all_off(rng):
    n_kept = 0
    for _ in range(5):
        X, y = by_level(rng, 60, 0.9, 600)
        with warnings.catch_warnings(action="error"):
            selector = fit(X, y, groups=X["label"], min_features=1)
            assert fit(X, y, rows="independent").row_keys_ == []
        assert selector.row_keys_ == ["groups"]
        n_kept += selector.decision_[-1] == "Confirmed"
    assert n_kept <= 1


def test_a_panels_periods_are_found_beside_given_subjects_or_given_with_them(rng):
    X, y, _ = designs.panel(rng)
    assert structure_of(X, y, X["shop"]).sources == ["groups", "column 'month'"]
    rows = rng.permutation(len(y))[:2000]
    X, y = X.iloc[rows].reset_index(drop=True), y[rows]
    groups, X = X[["shop", "month"]], X.drop(columns=["shop", "month"])
    for given in (groups, pl.from_pandas(groups), groups.astype(str).to_numpy()):
        subjects, periods = structure_of(X, y, given, rows="independent").groupings
        assert (subjects.n_units, periods.n_units) == (40, 120)
        assert groups["month"].iloc[periods.members].is_monotonic_increasing
    both, one = (fit(X, y, groups=g, maxRuns=20).support_ for g in (groups, groups["shop"]))
    assert both[3:].sum() <= 3 < one[3:].sum()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (list("abcde"), "such as 'a', but periods need an order"),
        ([1, 2, 3], "3 distinct values"),
        ([1, 2, 3, 4, None], "none missing"),
    ],
)
def test_periods_that_will_not_do_are_refused(table, second, message):
    groups = pd.DataFrame({"who": np.arange(300) // 15, "when": np.resize(second, 300)})
    with pytest.raises(ValueError, match=message):
        fit(*table, groups=groups)


def test_a_sample_refuses_no_text_that_the_whole_table_passes(rng):
    prices = pd.Categorical([f"${price},000" for price in np.arange(10_000) % 500 + 1])
    assert not structure_of(pd.DataFrame({"price": prices}), rng.normal(size=10_000)).groupings


def test_rows_with_no_id_are_subjects_of_their_own(rng):
    X, y = by_level(rng, 60, 0.9)
    X.loc[:99, "label"] = None
    assert structure_of(X, y).groupings[0].n_units == 160


def test_a_warm_start_notices_another_index(rng):
    X, y, _ = designs.split_series(rng)
    selector = fit(X, y.to_numpy(), warm_start=True, maxRuns=15)
    X = X.reset_index(drop=True)
    assert_same_fit(selector.fit(X, y.to_numpy()), fit(X, y.to_numpy(), maxRuns=15))
