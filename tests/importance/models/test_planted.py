"""Every supported model and importance finds each kind of signal, and leaves noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from boosters import catboost, lightgbm, xgboost
from helpers import fit

pytestmark = pytest.mark.filterwarnings("ignore:LightGBM binary classifier")
QUICK = {"maxRuns": 9, "mcAdj": False, "pValue": 0.02}


def encoded(model):
    """One-hot encode whatever categories the selector hands over."""

    def encode(X):
        return pd.get_dummies(X, drop_first=True, dtype=float)

    return make_pipeline(FunctionTransformer(encode), model)


def by_dtype(model):
    """Pick from X's own dtypes."""
    dates = make_pipeline(FunctionTransformer(lambda X: X.astype("int64")), StandardScaler())
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        (dates, make_column_selector(dtype_include="datetime")),
        remainder="passthrough",
    )
    return make_pipeline(columns, model)


ALL = ("permutation", "impurity", "shap")
MODELS = {
    "linear": (lambda: encoded(LinearRegression()), ["permutation"]),
    "logistic": (lambda: encoded(LogisticRegression()), ["permutation"]),
    "by dtype": (lambda: by_dtype(LinearRegression()), ["permutation"]),
    "tree": (lambda: DecisionTreeRegressor(min_samples_leaf=10), ALL),
    "forest": (lambda: ensemble.RandomForestRegressor(5, max_depth=5), ALL),
    "extra trees": (lambda: ensemble.ExtraTreesClassifier(20, max_depth=5), ALL),
    "boosting": (lambda: ensemble.GradientBoostingRegressor(n_estimators=20), ALL),
    "histograms": (lambda: ensemble.HistGradientBoostingRegressor(max_iter=15), ALL[::2]),
    "voting": (
        lambda: ensemble.VotingRegressor([("a", DecisionTreeRegressor(min_samples_leaf=10))]),
        ["permutation"],
    ),
    "lightgbm": (lightgbm, ALL),
    "lightgbm classes": (lambda: lightgbm("Classifier"), ALL),
    "lightgbm stopping": (lambda: lightgbm(early_stopping_rounds=5), ALL[:2]),
    "xgboost": (xgboost, ALL),
    "xgboost counts": (lambda: xgboost(importance_type="weight", max_depth=6), ["impurity"]),
    "xgboost stopping": (lambda: xgboost("Classifier", early_stopping_rounds=5), ALL),
    "catboost": (catboost, ALL),
    "catboost weighted": (lambda: catboost("Classifier", class_weights=[1, 2]), ALL[:1]),
    "catboost stopping": (lambda: catboost(use_best_model=True, od_wait=5), ALL[:1]),
    "catboost pipeline": (
        lambda: make_pipeline(FunctionTransformer(feature_names_out="one-to-one"), catboost()),
        ALL,
    ),
}


def planted(rng, n_rows=600):
    """Four columns that each move y as much, then four of noise."""
    X = pd.DataFrame()
    for role in ("signal", "noise"):
        X[f"continuous {role}"] = rng.normal(size=n_rows)
        X[f"binary {role}"] = rng.random(n_rows) < 0.5
        X[f"categorical {role}"] = pd.Categorical(rng.integers(4, size=n_rows))
        X[f"date {role}"] = np.datetime64("2020", "s") + rng.integers(10**8, size=n_rows)
    effects = [X.iloc[:, 0], X.iloc[:, 1], X.iloc[:, 2].isin([0, 2]), X.iloc[:, 3].rank()]
    return X, sum((e - e.mean()) / e.std() for e in effects) + 0.3 * rng.normal(size=n_rows)


@pytest.mark.parametrize(
    ("name", "importance"), [(name, i) for name, (_, takes) in MODELS.items() for i in takes]
)
def test_each_kind_of_signal_is_confirmed_and_noise_is_not(rng, name, importance):
    if importance == "shap":
        pytest.importorskip("shap")
    model, (X, y) = MODELS[name][0](), planted(rng)
    y = y > 0 if is_classifier(model) else y
    confirmed = fit(X, y, estimator=model, importance=importance, **QUICK).support_
    assert confirmed[:4].all()
    assert confirmed[4:].sum() <= 1  # by chance, one column of noise may suit a table
