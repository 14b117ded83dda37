"""The table that explain returns."""

import numpy as np
import pandas as pd
import pytest
from samples import explain, normal_columns
from scipy import sparse
from sklearn.exceptions import NotFittedError

from helpers import fit
from sklearn_boruta_metrics import BorutaSelector
from sklearn_boruta_metrics._effects import forest

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:maxRuns=1 is too few")


def test_scores_come_from_other_halves_than_the_order(table, monkeypatch):
    drawn, draw = [], forest._halves

    def record(groups, rng):
        drawn.append(draw(groups, rng))
        return drawn[-1]

    monkeypatch.setattr(forest, "_halves", record)
    fit(*table).explain(*table)
    *ordering, scoring = ({half.tobytes() for half in halves} for halves in drawn)
    assert ordering
    assert scoring.isdisjoint(set().union(*ordering))


def test_a_factor_of_a_product_is_not_taken_for_a_spread(rng):
    found = 0
    for _ in range(4):
        X = rng.normal(size=(600, 3))
        y = 2 * X[:, 0] * X[:, 1] + np.exp(X[:, 2]) * rng.normal(size=600) / 2
        shapes = explain(X, y)["shape"].sort_index()
        found += shapes.to_numpy() == ["only with others", "only with others", "spread"]
    assert found.min() >= 3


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


def test_every_marked_class_is_named(rng):
    right = 0
    for _ in range(4):
        y = rng.choice(list("pqrstu"), 900)
        X = rng.normal(size=(900, 3)) + 2 * np.c_[np.isin(y, ["q", "t"]), y > "r", -1 * (y == "p")]
        effects = explain(X, y).sort_index()
        names = ["".join(sorted(text[4::7])) for text in effects["shape_of"]]
        right += (names == np.array(["qt", "stu", "p"])) & (
            effects["shape"].to_numpy() == ["rising", "rising", "falling"]
        )
    assert right.min() >= 3


@pytest.mark.parametrize("cycle", [None, "hour", "weekday", "day of month", "month"])
def test_a_date_names_its_cycle(cycle, rng):
    for _ in range(2):
        dates = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=1500), "s")
        is_high = {
            None: dates.year > 2021,
            "hour": dates.hour > 17,
            "weekday": dates.day_of_week > 4,
            "day of month": dates.day < 8,
            "month": dates.month % 3 == 0,
        }[cycle]
        row = explain(pd.DataFrame({"at": dates}), is_high + rng.normal(size=1500) / 10).iloc[0]
        assert row["shape"] == (f"by {cycle}" if cycle else "rising")
        assert row["effect"] == pytest.approx(1, abs=0.15)
        assert row["alone"] > 0.7


def test_needed_and_replaceable_columns_differ(rng):
    losses = []
    for _ in range(3):
        X = normal_columns(rng, 1500)
        y = 2 * X["a"] + X["b"] + rng.normal(size=1500)
        X["copy"], X["proxy"] = -X["a"], X["b"] + X["c"]
        losses.append(explain(X.drop(columns="c"), y)["unique"][["a", "copy", "b", "proxy"]])
    np.testing.assert_allclose(np.mean(losses, axis=0), [4 / 6, 4 / 6, 0.5 / 6, 0], atol=0.04)


def test_together_does_not_fall_with_columns_that_mislead_the_forest(rng):
    X = pd.DataFrame(rng.integers(100, size=(800, 4))).map("level {}".format)
    X[4] = rng.normal(size=800)
    effects = explain(X, X[4] + rng.normal(size=800))
    assert effects["together"].is_monotonic_increasing
    assert effects["together"].iloc[-1] == pytest.approx(0.5, abs=0.1)


def test_categories_that_determine_each_other_share_a_cluster(rng):
    for _ in range(3):
        model, colour = rng.integers(40, size=(2, 600))
        codes = {"model": model, "maker": model % 5, "colour": colour % 5, "id": np.arange(600)}
        X = pd.DataFrame(codes).map("level {}".format)
        cluster = explain(X, rng.normal(size=40)[model] + rng.normal(size=600))["cluster"]
        assert cluster["model"] == cluster["maker"]
        assert cluster.nunique() == 3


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
    for _ in range(4):
        X = rng.normal(size=(1000, 4))
        y = 2 * X[:, 0] + 0.8 * X[:, 3] + 0.6 * rng.normal(size=1000)
        X[:, 1:3] = np.exp(-X[:, [0]] + 0.15 * X[:, 1:3])
        effects = explain(X, y)
        strongest = effects.index[0]
        assert effects["cluster"].value_counts().to_dict() == {strongest: 3, "x3": 1}
        right += (
            effects.index[1] == "x3"
            and np.allclose(effects["alone"].iloc[:2], [0.8, 0.128], atol=0.07)
            and np.allclose(effects["together"].iloc[1:], 0.92, atol=0.04)
        )
    assert right >= 3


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


def test_a_long_list_is_scored_to_its_end(rng, monkeypatch):
    monkeypatch.setattr("sklearn_boruta_metrics._effects.explain._ALWAYS_SCORED", (10, 20))
    X = rng.normal(size=(40, 27))
    together = explain(X, X[:, 0])["together"]
    assert np.flatnonzero(together.isna()).tolist() == [20, 22, 24]


def test_sparse_columns_take_names(rng):
    X = sparse.csr_array(rng.random((400, 30)) < 0.2)
    y, words = X[:, [7]].toarray().ravel(), np.array([f"$w_{{{i}$" for i in range(30)])
    selector = fit(X, y)
    assert selector.explain(X, y, feature_names=words).index[0] == "$w_{7$"
    with pytest.raises(ValueError, match="feature_names has 3 names, but X had 30"):
        selector.explain(X, y, feature_names=words[:3])
    with pytest.raises(TypeError, match="in order"):
        selector.explain(X, y, feature_names=dict.fromkeys(words))


def test_odd_columns(rng):
    odd = np.resize([np.inf, -np.inf, np.nan, 1.0], 60)
    X = pd.DataFrame({"flat": 1.0, "void": np.nan, "odd": odd, "id": list(map("r{}".format, odd))})
    X["x"] = y = rng.normal(size=60)
    assert explain(X, y).index[0] == "x"


def test_nothing_selected_and_refusals(table):
    X, y = table
    with pytest.raises(NotFittedError):
        BorutaSelector().explain(X, y)
    empty = fit(X, y, maxRuns=1)
    assert empty.explain(X, y).shape == (0, 9)
    with pytest.raises(ValueError, match="expecting 8 features"):
        empty.explain(X[:, :2], y)
