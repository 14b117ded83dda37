"""explain and plot_effects."""

import io

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

from helpers import fit
from sklearn_boruta_metrics import BorutaSelector

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:maxRuns=1 is too few")


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def keeping_all(X, y):
    return fit(X, y, maxRuns=1, min_features=X.shape[1])


def explain(X, y, **arguments):
    return keeping_all(X, y).explain(X, y, **arguments)


def draw(X, y, **arguments):
    figure = keeping_all(X, y).plot_effects(X, y, **arguments)
    figure.savefig(io.BytesIO(), dpi=20)
    return {ax.get_title(): ax for ax in figure.axes}


def ticks(ax):
    return [tick.get_text() for tick in ax.get_xticklabels()]


@pytest.mark.parametrize("as_classes", [False, True])
def test_shapes(as_classes, rng):
    names = ["rising", "falling", "peak", "valley", "when missing", "a", "b"]
    right = []
    for _ in range(6):
        X = pd.DataFrame(rng.normal(size=(2000, 7)), columns=names)
        X["by category"] = rng.choice(list("pqr"), 2000)
        X.loc[rng.random(2000) < 0.3, "when missing"] = np.nan
        y = 2 * (X["rising"] > 0.5) - X["falling"] - abs(X["peak"]) * 2 + X["valley"] ** 2
        y += 2 * X["when missing"].isna() + 2 * (X["by category"] == "q") + 2 * X["a"] * X["b"]
        shapes = explain(X, y > y.median() if as_classes else y)["shape"][X.columns]
        right.append(shapes == [*names[:5], "only with others", "only with others", "by category"])
    assert np.mean(right) >= 0.9
    assert np.sum(right, axis=0).min() >= 4


def test_spread(rng):
    found = 0
    for _ in range(6):
        X = rng.normal(size=(800, 2))
        shapes = explain(X, X[:, 0] + np.exp(X[:, 1] / 2) * rng.normal(size=800))["shape"]
        found += shapes.to_dict() == {"x0": "rising", "x1": "spread"}
    assert found >= 5


def test_a_few_groups_make_no_shape(rng):
    groups, shaped = np.arange(40).repeat(25), np.zeros(2)
    for _ in range(5):
        X, y = rng.normal(size=(40, 4))[groups], rng.normal(size=40)[groups]
        selector = fit(X, y, maxRuns=1, min_features=4, rows="independent")
        for place, given in enumerate([None, groups]):
            shapes = selector.explain(X, y, groups=given)["shape"]
            shaped[place] += (shapes != "only with others").sum()
    assert shaped[0] >= 18
    assert shaped[1] <= 8


def test_weights_decide_the_shape(rng):
    X, is_rare = rng.normal(size=(900, 1)), np.arange(900) % 3 == 0
    y = np.where(is_rare, -1, 1) * X[:, 0] + 1.5 * rng.normal(size=900)
    assert explain(X, y)["shape"].item() == "rising"
    assert explain(X, y, sample_weight=1 + 30 * is_rare)["shape"].item() == "falling"


def test_a_shape_says_what_it_is_of(rng):
    X = rng.normal(size=(600, 2))
    fields = ["shape", "shape_of"]
    for labels in (["no", "yes"], ["yes", "no"]):
        y = pd.Series(np.array(labels)[(X[:, 0] > 0) * 1], name="ill")
        shape = "rising" if labels[1] == "yes" else "falling"
        assert explain(X, y).loc["x0", fields].tolist() == [shape, "ill = yes"]
    y = np.where(X[:, 0] > 1, 7, X[:, 1] > 0)
    assert explain(X, y).loc["x0", fields].tolist() == ["rising", "y = 7"]
    outputs = explain(X, pd.DataFrame({"u": X[:, 1], "v": -X[:, 0]})).sort_index()
    assert outputs[fields].to_numpy().tolist() == [["falling", "v"], ["rising", "u"]]


def test_survival(rng):
    X = rng.normal(size=(900, 3))
    failure, censoring = rng.exponential(np.exp([-X[:, 0], X[:, 1]]))
    X[:, 2] = time = np.minimum(failure, censoring)
    effects = explain(X, np.rec.fromarrays([failure < censoring, time])).sort_index()
    assert effects.loc["x0", ["shape", "shape_of"]].tolist() == ["rising", "hazard"]
    assert effects.loc["x1", "alone"] < 0.03 < effects.loc["x0", "alone"]
    assert effects["leak"].tolist() == [False, False, True]


def test_clusters_and_scores(rng):
    right = 0
    for _ in range(6):
        X = rng.normal(size=(1000, 12))
        y = 2 * X[:, 0] + 0.8 * X[:, 11] + 0.6 * rng.normal(size=1000)
        X[:, 1:11] = np.exp(-X[:, [0]] + 0.15 * X[:, 1:11])
        effects = explain(X, y)
        strongest = effects.index[0]
        assert effects["cluster"].value_counts().to_dict() == {strongest: 11, "x11": 1}
        right += (
            effects.index[1] == "x11"
            and np.allclose(effects["alone"].iloc[:2], [0.8, 0.128], atol=0.07)
            and np.allclose(effects["together"].iloc[1:], 0.92, atol=0.04)
        )
    assert right >= 5


def test_leaks(rng):
    X = pd.DataFrame(rng.normal(size=(500, 2)), columns=["strong", "leak"])
    X["id"] = [f"row {row}" for row in range(500)]
    amounts = 2 * X["strong"] + rng.normal(size=500)
    classes = np.digitize(amounts, [-1, 1])
    for y, leak in [
        (np.exp(amounts), amounts),
        (classes, np.array(list("bca"))[classes]),
        (np.c_[amounts, rng.normal(size=500)], amounts),
        (np.c_[100 * (amounts > 0) + X["leak"], rng.normal(size=500)], amounts > 0),
    ]:
        effects = explain(X.assign(leak=leak), y)
        assert effects.index[effects["leak"]].tolist() == ["leak"]


def test_the_order_is_that_of_the_short_list(rng):
    X = rng.normal(size=(600, 8))
    y = X[:, :5] @ [1, 5, 2, 4, 3]
    order = fit(X, y).explain(X, y).index.tolist()
    short = fit(X, y, max_features=3)
    assert short.explain(X, y).index.tolist() == order[:3]
    assert set(order[:3]) == set(short.get_feature_names_out()) == {"x1", "x3", "x4"}


def test_a_long_list_is_scored_to_its_end(rng):
    X = rng.normal(size=(40, 330))
    together = explain(X, X[:, 0])["together"]
    assert together.iloc[[*range(300), -1]].notna().all()
    assert together.isna().any()


def test_sparse_columns_take_names(rng):
    X = sparse.csr_array(rng.random((400, 30)) < 0.2)
    y, words = X[:, [7]].toarray().ravel(), np.array([f"$w_{{{i}$" for i in range(30)])
    selector = fit(X, y)
    assert selector.explain(X, y, feature_names=words).index[0] == "$w_{7$"
    assert list(draw(X, y, feature_names=words, max_features=1)) == ["$w_{7$"]
    with pytest.raises(ValueError, match="feature_names has 3 names, but X had 30"):
        selector.explain(X, y, feature_names=words[:3])
    with pytest.raises(TypeError, match="in order"):
        selector.explain(X, y, feature_names=dict.fromkeys(words))


def to_polars(frame):
    grade = pl.col("grade").cast(pl.String).cast(pl.Enum(frame["grade"].cat.categories.tolist()))
    return pl.from_pandas(frame).with_columns(grade)


@pytest.mark.parametrize("container", [pd.DataFrame, to_polars, pa.table])
def test_panels_are_in_the_columns_own_units(container, rng):
    steps = rng.integers(3, size=300)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(366, size=300), "D"),
            "wait": pd.to_timedelta(rng.integers(20, size=300), "h"),
            "level": pd.Series(["$a_{$", "b", None]).to_numpy()[steps],
            "grade": pd.Categorical.from_codes(steps, ["low", "mid", "high"], ordered=True),
            "gappy": np.where(steps == 0, np.nan, rng.uniform(100, 200, 300)),
        }
    )
    panels = draw(container(X), pd.Series(0.5 - steps, name="$y_{$"))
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


def test_odd_columns(rng):
    odd = np.resize([np.inf, -np.inf, np.nan, 1.0], 60)
    X = pd.DataFrame({"flat": 1.0, "void": np.nan, "odd": odd, "id": list(map("r{}".format, odd))})
    X["x"] = y = rng.normal(size=60)
    assert explain(X, y).index[0] == "x"
    assert len(draw(X, y)) == len(draw(X, y > 0)) == 5


def test_nothing_selected_and_refusals(table):
    X, y = table
    with pytest.raises(NotFittedError):
        BorutaSelector().explain(X, y)
    empty = fit(X, y, maxRuns=1)
    assert empty.explain(X, y).shape == (0, 6)
    with pytest.raises(ValueError, match="nothing to plot"):
        empty.plot_effects(X, y)
    with pytest.raises(ValueError, match="max_features must be"):
        empty.plot_effects(X, y, max_features=0)
    with pytest.raises(ValueError, match="expecting 8 features"):
        empty.explain(X[:, :2], y)
