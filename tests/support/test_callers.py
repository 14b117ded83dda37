"""Annotations may name types that only a type checker imports, in users' code as in ours."""

import inspect
from typing import TYPE_CHECKING

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_boruta_metrics as package
from helpers import fit
from sklearn_boruta_metrics import cross_validated_report, regression_report

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Annotated(RegressorMixin, BaseEstimator):
    def fit(self, X: NDArray, y, sample_weight=None):
        self.model_ = LinearRegression().fit(X, y, sample_weight)
        return self

    def predict(self, X: NDArray):
        return self.model_.predict(X)


def importance(X: NDArray, y, sample_weight=None):
    return np.abs(LinearRegression().fit(X, y, sample_weight).coef_)


def scorer(model, X: NDArray, y):
    return model.score(X, y)


@pytest.fixture
def weighted(rng):
    X = rng.normal(size=(100, 3))
    return X, X[:, 0] + 0.3 * rng.normal(size=100), rng.uniform(1, 2, 100)


@pytest.mark.parametrize("setting", [{"estimator": Annotated()}, {"importance": importance}])
def test_the_selector_takes_annotated_code(weighted, setting):
    X, y, weights = weighted
    assert fit(X, y, sample_weight=weights, maxRuns=15, **setting).support_[0]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        make_pipeline,
        lambda model: BaggingRegressor(model, random_state=0),
        lambda model: GridSearchCV(model, {}, scoring=scorer),
    ],
)
def test_weights_reach_an_annotated_model(weighted, wrap):
    X, y, weights = weighted
    annotated, plain = (
        cross_validated_report(wrap(model), X, y, sample_weight=weights, metrics=["mae"]).to_frame()
        for model in (Annotated(), LinearRegression())
    )
    np.testing.assert_allclose(annotated, plain)


def test_a_report_takes_an_annotated_metric():
    def worst(y_true: NDArray, y_pred):
        return np.abs(y_true - y_pred).max()

    assert regression_report([1, 2, 3], [1, 2, 5], metrics=[worst])["worst"] == 2


@pytest.mark.parametrize("method", ["summary", "plot", "plot_history", "explain", "plot_effects"])
def test_our_signatures_can_be_read(method):
    assert "self" in inspect.signature(getattr(package.BorutaSelector, method)).parameters
