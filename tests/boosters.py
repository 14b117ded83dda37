"""Small, quiet models of the boosting libraries. A test that lacks the library skips."""

import pytest


def lightgbm(kind="Regressor", **settings):
    model = getattr(pytest.importorskip("lightgbm"), f"LGBM{kind}")
    return model(**{"n_estimators": 30, "verbose": -1, "n_jobs": 1, **settings})


def xgboost(kind="Regressor", **settings):
    model = getattr(pytest.importorskip("xgboost"), f"XGB{kind}")
    return model(**{"n_estimators": 15, "max_depth": 3, "n_jobs": 1, **settings})


def catboost(kind="Regressor", **settings):
    model = getattr(pytest.importorskip("catboost"), f"CatBoost{kind}")
    quick = {"iterations": 15, "depth": 3, "learning_rate": 0.3, "border_count": 16}
    return model(**{**quick, "one_hot_max_size": 8, "verbose": 0, "thread_count": 1, **settings})
