"""Other estimators and importances."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import norm
from sklearn import config_context, ensemble
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from boosters import lightgbm, xgboost
from helpers import assert_same_fit, chosen, correlation, fit
from sklearn_boruta_metrics._importance.containers import SparsePermuter, permuted_copies
from sklearn_boruta_metrics._importance.models.setup import prepare_model, seeded_clone
from sklearn_boruta_metrics._rows.shuffles import Shuffler


def forest():
    return ensemble.RandomForestClassifier(15, max_depth=5)


TAKE_ANYTHING = {
    "forest": forest,
    "tree": lambda: DecisionTreeClassifier(max_depth=5),
    "boosting": lambda: ensemble.HistGradientBoostingClassifier(max_iter=15),
    "lightgbm": lambda: pytest.importorskip("lightgbm").LGBMClassifier(
        n_estimators=15, verbose=-1, n_jobs=1
    ),
    "xgboost": lambda: pytest.importorskip("xgboost").XGBClassifier(n_estimators=15),
    "catboost": lambda: pytest.importorskip("catboost").CatBoostClassifier(
        iterations=15, depth=3, verbose=0
    ),
}
TAKE_NUMBERS = {
    "extra trees": lambda: ensemble.ExtraTreesRegressor(15),
    "adaboost": lambda: ensemble.AdaBoostClassifier(n_estimators=10),
    "logistic": LogisticRegression,
    "margins": RidgeClassifier,
    "pipeline": lambda: make_pipeline(StandardScaler(), KNeighborsClassifier(15)),
}


def assert_finds(selector, relevant):
    assert set(np.argsort(selector.ranking_, kind="stable")[: len(relevant)]) == relevant
    assert relevant <= set(np.flatnonzero(selector.hits_ >= 0.8 * selector.n_iter_))


@pytest.fixture
def mixed(rng):
    X = pd.DataFrame({"amount [€]": rng.normal(size=400), "colour": rng.choice(list("rgby"), 400)})
    y = np.where(X["amount [€]"] + 2 * X["colour"].isin(["r", "b"]) > 1, "yes", "no")
    X = X.assign(noise=rng.normal(size=400), town=rng.choice(list("abc"), 400))
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.mark.parametrize("name", TAKE_ANYTHING | TAKE_NUMBERS)
def test_any_model_works_and_is_left_alone(table, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = (TAKE_ANYTHING | TAKE_NUMBERS)[name]()
    before = pickle.dumps(model)
    selector = fit(*table, estimator=model, maxRuns=12, random_state=np.random.RandomState(0))
    assert_finds(selector, {0, 1})
    assert selector.task_ == ("regression" if name == "extra trees" else "classification")
    assert pickle.dumps(model) == before
    assert not list(tmp_path.iterdir())
    assert_same_fit(selector, fit(*table, estimator=model, maxRuns=12))


@pytest.mark.parametrize("name", TAKE_ANYTHING)
def test_categories_and_gaps_reach_the_model(mixed, name, rng):
    X, y = mixed
    settings = {
        "estimator": TAKE_ANYTHING[name](),
        "maxRuns": 10,
        "sample_weight": rng.uniform(1, 2, 400),
    }
    selector = fit(X, y, **settings)
    assert_finds(selector, {0, 1})
    assert_same_fit(selector, fit(pl.from_pandas(X), y, **settings))


def test_a_pipeline_can_pick_columns_by_dtype(mixed):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        remainder=SimpleImputer(),
    )
    assert_finds(
        fit(*mixed, estimator=make_pipeline(encoder, LogisticRegression()), maxRuns=10), {0, 1}
    )


@pytest.mark.parametrize(
    "columns", [["noise"], [0, 1], slice(0, 2), make_column_selector("^noise")]
)
def test_a_model_that_would_miss_the_shadows_is_refused(mixed, columns):
    model = make_pipeline(make_column_transformer((StandardScaler(), columns)), forest())
    with pytest.raises(ValueError, match="never see the shadows"):
        fit(*mixed, estimator=model)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"estimator": LogisticRegression(), "importance": "impurity"},
            'lacks. Use importance="permutation"',
        ),
        (
            {"estimator": make_pipeline(PCA(), forest()), "importance": "impurity"},
            "cannot be traced back",
        ),
        ({"estimator": KNeighborsClassifier(), "sample_weight": np.ones(300)}, "does not take it"),
        ({"estimator": LogisticRegression(), "task": "regression"}, "does not suit"),
        ({"estimator": LogisticRegression(), "n_estimators": 5}, "no such parameter"),
        ({"estimator": forest(), "criterion": "gini"}, "Set it on the estimator"),
        ({"estimator": PCA()}, "no predict method"),
        ({"estimator": forest(), "importance": correlation}, "would be ignored"),
        ({"importance": correlation, "groups": np.arange(300)}, "Add a groups parameter"),
        (
            {"importance": correlation, "sample_weight": np.ones(300)},
            "Add a sample_weight parameter",
        ),
        ({"importance": lambda X, y: [1, 2]}, r"shape \(2,\).*16 columns"),
        ({"importance": lambda X, y: X[0] * np.nan}, "NaN"),
    ],
)
def test_what_cannot_work_says_what_would(table, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(*table, **settings)


def test_a_model_that_takes_no_gaps_or_text_gets_the_column_named(mixed):
    with pytest.raises(ValueError, match=r"(?s)NaN.*'amount \[€\]'.*categories.*'colour'"):
        fit(*mixed, estimator=LogisticRegression())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"criterion": "entropy"},
        {"task": "regression", "criterion": "squared_error"},
        {"estimator": forest()},
        {"estimator": make_pipeline(StandardScaler(), forest())},
    ],
)
def test_impurity(table, settings):
    assert_finds(fit(*table, importance="impurity", maxRuns=12, **settings), {0, 1})


@pytest.mark.parametrize("name", [None, "forest", "logistic", "lightgbm", "xgboost", "catboost"])
def test_shap(table, mixed, name):
    pytest.importorskip("shap")
    model = name and (TAKE_ANYTHING | TAKE_NUMBERS)[name]()
    data = table if name == "logistic" else mixed
    assert_finds(fit(*data, estimator=model, importance="shap", maxRuns=10), {0, 1})


def test_shap_refuses_a_model_that_it_cannot_explain(table):
    pytest.importorskip("shap")
    with pytest.raises(ValueError, match="tree and linear models"):
        fit(*table, estimator=KNeighborsClassifier(), importance="shap")


def test_permutation_is_batched_on_groups_that_the_model_has_not_seen(rng):
    calls = []

    class Spy(DecisionTreeRegressor):
        def fit(self, X, y, sample_weight=None):
            assert isinstance(self.random_state, int)
            assert (sample_weight == 3).all()
            self.seen = set(np.concatenate([c for c in X.T if (c == y.astype(int)).all()]))
            return super().fit(X, y)

        def predict(self, X):
            calls.append(len(X))
            assert any(self.seen.isdisjoint(c[:100]) for c in X.T if c.max() > 9)
            return super().predict(X)

    groups = np.arange(300) // 10
    X = np.c_[groups, rng.random((300, 29))]
    fit(X, groups + 0.5, np.full(300, 3), groups, estimator=Spy(), maxRuns=12)
    assert calls == [100, 60 * 100] * 12


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_permuted_copies(rng, container):
    X, shuffled = rng.integers(3, size=(6, 4)).astype(float), rng.permutation(6)
    expected = np.array([X, X])
    expected[0, :, 1], expected[1, :, 2] = X[shuffled, 1], X[shuffled, 2]
    copies = permuted_copies(container(X), range(1, 3), shuffled)
    np.testing.assert_array_equal(copies, np.vstack(expected))


def test_sparse_copies_change_as_dense_ones_do(rng):
    X, shuffled = rng.choice([0, 0, 0, 1.5, 2, np.nan], (40, 7)), rng.permutation(40)
    places, rows = SparsePermuter(sparse.csr_matrix(X), shuffled).changed_rows(np.arange(7))
    copies = np.tile(X, (7, 1))
    copies[places] = rows.toarray()
    np.testing.assert_array_equal(copies, permuted_copies(X, range(7), shuffled))
    assert rows.has_canonical_format


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression()])
def test_sparse_input_has_the_importances_of_dense_input(rng, model):
    X = rng.normal(size=(300, 6)) * (rng.random((300, 6)) < [0.9, 0.5, 0.2, 0.1, 0.1, 0.02])
    y, weights = X[:, 1] + 0.3 * rng.normal(size=300) > 0, rng.uniform(1, 2, 300)
    dense, stored = (
        fit(table, y, weights, estimator=model, maxRuns=10) for table in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(stored.ImpHistory_, dense.ImpHistory_, atol=1e-3)


def test_the_rows_predicted_follow_the_stored_cells(rng):
    n_predicted = []

    class Spy(DecisionTreeRegressor):
        def predict(self, X):
            n_predicted.append(X.shape[0])
            return super().predict(X)

    words = sparse.random(3000, 500, 0.002, random_state=rng)
    X = sparse.hstack([rng.normal(size=(3000, 1)), words], "csr")
    with pytest.warns(UserWarning, match="maxRuns"):
        fit(X, rng.normal(size=3000), estimator=Spy(max_depth=2), covariates=0, maxRuns=1)
    assert 0 < sum(n_predicted) < 2 * X.nnz


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.int64, np.uint8, bool])
def test_whole_numbers_reach_a_model_as_floats(rng, container, dtype):
    class Spy(LinearRegression):
        def fit(self, X, y):
            assert X.dtype == np.float64
            return super().fit(X, y)

    X = rng.poisson(0.7, (300, 4)).astype(dtype)
    y = X[:, 0] + 0.1 * rng.normal(size=300)
    assert_finds(fit(container(X), y, estimator=Spy(), maxRuns=10), {0})


def test_lightgbm_takes_sparse_counts(rng):
    X = rng.poisson(0.7, (300, 4))
    y = X[:, 0] + 0.1 * rng.normal(size=300)
    assert_finds(fit(sparse.csr_matrix(X), y, estimator=lightgbm(), maxRuns=10), {0})


@pytest.mark.parametrize("values", [[0.0], [0.0, 1.0]])
def test_xgboost_tells_a_stored_zero_from_a_gap(rng, values):
    X = sparse.random(600, 4, 0.6, "csr", random_state=rng)
    y = (X[:, 0].toarray().ravel() > 0) + 0.1 * rng.normal(size=600)
    X.data[X.indices == 0] = rng.choice(values, np.sum(X.indices == 0))
    selector = fit(X, y, estimator=xgboost(), maxRuns=10)
    assert_finds(selector, {0})
    assert np.median(selector.ImpHistory_[:, 0]) > 0.06  # as for a column that tells y outright


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("model", [LinearRegression(), make_pipeline(StandardScaler(), forest())])
def test_a_global_output_setting_changes_nothing(table, rng, output, model):
    X = pd.DataFrame(table[0][:, :4]).rename(columns=str).assign(site=rng.integers(3, size=300))
    settings = {"estimator": model, "covariates": ["site", "3"], "maxRuns": 3, "pValue": 0.4}
    data = X, table[1], rng.uniform(1, 2, 300)
    expected = fit(*data, mcAdj=False, **settings)
    with config_context(transform_output=output):
        selector = fit(*data, mcAdj=False, **settings)
    np.testing.assert_allclose(selector.ImpHistory_, expected.ImpHistory_)


def test_sparse_input_reaches_the_model_sparse(table):
    class Spy(LogisticRegression):
        def fit(self, X, y):
            assert sparse.issparse(X)
            return super().fit(X, y)

    X, y = sparse.csr_array(np.maximum(table[0], 0)), table[1]
    assert_finds(fit(X, y, estimator=Spy(), maxRuns=12), {0, 1})


def test_unusual_targets_reach_a_model(table):
    X, y = table
    assert_finds(
        fit(X, X[:, :3] * [1, 1e6, 1], estimator=LinearRegression(), maxRuns=12), {0, 1, 2}
    )
    assert_finds(fit(X, X[:, :2] > 0, estimator=forest(), maxRuns=12), {0, 1})
    labels = np.where(np.arange(300) == 7, "lone", np.where(y, "yes", "no"))
    model = forest().set_params(class_weight={"yes": 2, "no": 1, "lone": 1})
    assert_finds(fit(X, labels, estimator=model, maxRuns=12), {0, 1})


def test_a_callable_gets_a_survival_target_and_the_users_dtypes(mixed):
    X, _ = mixed
    y = np.rec.fromarrays([np.ones(400, bool), X["amount [€]"].fillna(0)], names="event,time")
    X = X.astype({"town": "category"}).rename(columns={"noise": "shadow_0"})

    def importance(frame, target):
        assert target.dtype == y.dtype
        assert set(map(str, frame.dtypes)) <= set(map(str, X.dtypes))
        numbers = frame.select_dtypes("number")
        return (
            numbers.corrwith(pd.Series(target["time"])).abs().reindex(frame.columns, fill_value=0)
        )

    selector = fit(X, y, importance=importance)
    assert (chosen(selector), selector.task_) == ({0}, "survival")


def test_parallel_runs_get_one_thread_each():
    for model in (forest().set_params(n_jobs=-1), lightgbm("Classifier", n_jobs=None)):
        pipeline = prepare_model(make_pipeline(StandardScaler(), model), 7, single_thread=True)
        final = seeded_clone(pipeline, np.random.default_rng(0))[-1]
        assert (final.n_jobs, final.n_estimators, type(final.random_state)) == (1, 7, int)


@pytest.mark.parametrize("is_classes", [False, True])
def test_held_out_rows_are_scored_by_weight(rng, is_classes):
    """Column 0 helps on the heavy rows, and misleads on the many light ones."""
    X, is_heavy = rng.normal(size=(900, 4)), np.arange(900) % 3 == 0
    y = np.where(is_heavy, X[:, 0], -X[:, 0])
    model, y = (LogisticRegression(), y > 0) if is_classes else (LinearRegression(), y)
    assert fit(X, y, np.where(is_heavy, 1, 1e-4), estimator=model, maxRuns=12).support_[0]


def test_shap_values_are_averaged_by_weight(rng):
    pytest.importorskip("shap")
    is_heavy = np.arange(900) % 3 == 0
    X = rng.normal(size=(900, 2)) * np.where(is_heavy[:, None], [1, 0.2], [0.2, 1])
    settings = {"estimator": LinearRegression(), "importance": "shap", "maxRuns": 12}
    selector = fit(X, X.sum(axis=1), np.where(is_heavy, 1, 1e-4), **settings)
    first, second = np.median(selector.ImpHistory_[:, :2], axis=0)
    assert first > 2 * second  # unweighted, the second is the larger


@pytest.mark.parametrize("place", [0, -1])
def test_position_does_not_tell_a_column_from_a_shadow(table, place):
    class FavoursOnePlace(BaseEstimator):
        def fit(self, X, y):
            self.feature_importances_ = np.eye(X.shape[1])[place]
            return self

    selector = fit(*table, estimator=FavoursOnePlace(), importance="impurity", maxRuns=30)
    assert not selector.support_.any()
    assert selector.hits_.any()


@pytest.mark.parametrize(
    ("model", "n_tables"), [(LinearRegression(), 30), (KNeighborsRegressor(), 4)]
)
def test_correlated_noise_is_not_confirmed(rng, model, n_tables):
    n_misled = 0
    for _ in range(n_tables):
        X = rng.normal(size=(300, 1)) + 0.1 * rng.normal(size=(300, 20))
        n_misled += fit(
            X, rng.normal(size=300), estimator=model, mcAdj=False, maxRuns=30
        ).support_.any()
    assert n_misled <= 1 + n_tables // 15


def test_a_column_that_only_cancels_anothers_error_is_confirmed(rng):
    y, error = rng.normal(size=(2, 1000))
    X = np.c_[y + error, error, rng.normal(size=(1000, 6))]
    selector = fit(X, y, estimator=LinearRegression(), maxRuns=12)
    assert selector.support_[:2].all()
    # The model is exact, so the importance is the whole squared error after permuting.
    wrong = y + error - rng.permutation(error)
    expected = np.mean((norm.cdf(wrong) - norm.cdf(y)) ** 2)
    assert np.median(selector.ImpHistory_[:, 1]) == pytest.approx(expected, rel=0.15)


def test_each_permutation_is_computed_once(table, monkeypatch):
    seeds, donors = [], Shuffler.donors

    def spy(self, seed, *others):
        seeds.append(seed)
        return donors(self, seed, *others)

    monkeypatch.setattr(Shuffler, "donors", spy)
    selector = fit(*table, importance=correlation, maxRuns=10)
    assert len(seeds) == selector.n_iter_


def test_an_ensemble_that_predicts_only_once_fitted(table):
    stack = ensemble.StackingRegressor([("line", LinearRegression())], cv=2)
    assert chosen(fit(table[0][:, :3], table[0][:, 0], estimator=stack, maxRuns=12)) >= {0}
