"""The figure that plot_effects returns."""

import io

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import censored, normal_columns, sample_of
from scipy import sparse

from helpers import fit
from sklearn_boruta_metrics._effects.clusters import find_clusters
from sklearn_boruta_metrics._effects.forest import HeldOutForest

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:maxRuns=1 is too few")


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def draw(X, y, render=True, covariates=None, **arguments):
    selector = fit(X, y, maxRuns=1, min_features=X.shape[1], covariates=covariates)
    figure = selector.plot_effects(X, y, **arguments)
    if render:
        figure.savefig(io.BytesIO(), dpi=20)
    return {ax.get_title(): ax for ax in figure.axes}


def ticks(ax):
    return [tick.get_text() for tick in ax.get_xticklabels()]


def to_polars(frame):
    grade = pl.col("^grade$").cast(pl.String).cast(pl.Enum(["low", "mid", "high"]))
    return pl.from_pandas(frame).with_columns(grade)


@pytest.mark.parametrize("container", [pd.DataFrame, to_polars, pa.table])
def test_panels_are_in_the_columns_own_units(container, rng):
    steps = rng.integers(3, size=300)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(122 * steps + rng.integers(122, size=300), "D"),
            "wait": pd.to_timedelta(rng.integers(20, size=300), "h"),
            "level": pd.Series(["$a_{$", "b", None]).to_numpy()[steps],
            "grade": pd.Categorical.from_codes(steps, ["low", "mid", "high"], ordered=True),
            "gappy": np.where(steps == 0, np.nan, rng.uniform(100, 200, 300)),
        }
    )
    y = pd.Series(0.5 - steps, name="$y_{$")
    panels = {name: draw(container(X[[name]]), y, container is pd.DataFrame)[name] for name in X}
    days = matplotlib.dates.num2date(panels["day"].lines[0].get_xdata())
    assert {day.year for day in days} == {2020}
    assert any(tick.isalpha() for tick in ticks(panels["day"]))  # months
    assert panels["wait"].get_xlabel() == "hours"
    assert 10 < panels["wait"].lines[0].get_xdata().max() < 20
    assert ticks(panels["level"]) == ["b", "$a_{$", "(missing)"]
    np.testing.assert_allclose(panels["level"].lines[0].get_ydata().sum(), -1.5)
    assert ticks(panels["grade"]) == ["low", "mid", "high"]
    x, means = panels["gappy"].lines[0].get_data()
    assert 100 < x[0] < x[-2] < 200 < x[-1]
    assert means[-1] == pytest.approx(0.5)
    assert [text.get_text() for text in panels["gappy"].texts] == ["missing"]


def test_class_shares_are_weighted(rng):
    X, y = (np.arange(600) % 2)[:, None], rng.choice(["$a_{$", "b", "c"], 600)
    weights = np.where(y == "b", 4.0, 1.0)
    ax = draw(X, y, sample_weight=weights)["x0"]
    assert [text.get_text() for text in ax.figure.legends[0].texts][1] == "y = b"
    shares = [np.average(y[side::2] == "b", weights=weights[side::2]) for side in (0, 1)]
    np.testing.assert_allclose(ax.lines[2].get_ydata(), shares)


def test_an_axis_fits_the_effect_and_a_copy_has_no_panel(rng):
    X = normal_columns(rng, 4000, "abs")
    y = 10 * X["a"] + X["b"] / 2 + np.exp(X["s"] / 2) * rng.normal(size=4000)
    panels = draw(X.assign(twin=-X["a"]), y, render=False)
    assert len(panels) == 3
    filled = {
        name: np.ptp(ax.lines[0].get_ydata()) / np.ptp(ax.get_ylim()) for name, ax in panels.items()
    }
    assert filled["b"] > 0.6
    assert filled["s"] < 0.2  # its effect is the scatter


def test_a_finer_category_is_no_copy(rng):
    codes = rng.integers(12, size=600)
    X = pd.DataFrame({"maker": codes % 3, "model": codes}).map("level {}".format)
    forest = HeldOutForest(
        sample_of(X, rng.permutation(12)[codes] * (codes > 5) + 0.5), [0, 1, 0], 0
    )
    assert find_clusters(forest).leaders.tolist() == [0, 0, 0]
    assert find_clusters(forest).is_copy.tolist() == [False, False, True]


def test_panels_are_adjusted_for_covariates(rng):
    X = normal_columns(rng, 1000, "ab")
    X["b"] += X["a"]
    y = X["b"] - 4 * X["a"] + rng.normal(size=1000)
    for covariates, slope in [(None, -1), ("a", 1)]:
        curve = draw(X, y, False, covariates)["b"].lines[0].get_data()
        assert np.polyfit(*curve, 1)[0] == pytest.approx(slope, abs=0.25)


def test_a_date_shows_its_cycle(rng):
    dates = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=1000), "s")
    X, noise = pd.DataFrame({"at": dates}), rng.normal(size=1000) / 5
    ax = draw(X, (dates.hour == 7) + noise, render=False)["at"]
    hours, means = ax.lines[0].get_data()
    assert (ax.get_xlabel(), hours[means.argmax()]) == ("hour", 7)
    ax = draw(X, (dates.day_name() == "Friday") + noise, render=False)["at"]
    assert ticks(ax)[ax.lines[0].get_ydata().argmax()] == "Fri"


def test_survival_shows_hazard_ratios(rng):
    X = rng.integers(2, size=(3000, 1))
    low, high = draw(X, censored(np.log(4) * X[:, 0], rng), False)["x0"].lines[0].get_ydata()
    assert (low, high) == pytest.approx((0.5, 2), rel=0.12)


def test_odd_columns(rng):
    odd = np.resize([np.inf, -np.inf, np.nan, 1.0], 60)
    X = pd.DataFrame({"flat": 1.0, "void": np.nan, "odd": odd, "id": list(map("r{}".format, odd))})
    X["x"] = y = rng.normal(size=60)
    for panels in (draw(X, y), draw(X, y > 0, render=False)):
        assert len(panels) >= 4  # "odd" and "id" may count as copies


def test_sparse_columns_take_names(rng):
    X = sparse.csr_array(rng.random((400, 30)) < 0.2)
    y, words = X[:, [7]].toarray().ravel(), np.array([f"$w_{{{i}$" for i in range(30)])
    assert list(draw(X, y, feature_names=words, max_features=1)) == ["$w_{7$"]


def test_refusals(table):
    X, y = table
    empty = fit(X, y, maxRuns=1)
    with pytest.raises(ValueError, match="nothing to plot"):
        empty.plot_effects(X, y)
    with pytest.raises(ValueError, match="max_features must be"):
        empty.plot_effects(X, y, max_features=0)
