"""SHAP explains the model that was fitted, or is refused."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model
from sklearn.svm import SVC

from boosters import catboost, lightgbm, xgboost
from helpers import fit
from sklearn_boruta_metrics._importance.models.shap_values import shap_values

pytest.importorskip("shap")
pytestmark = pytest.mark.filterwarnings("ignore:.*gblinear")

TARGETS = {
    "amounts": lambda signal: signal,
    "far from zero": lambda signal: 1e6 + signal,
    "positive": np.exp,
    "two classes": lambda signal: signal > 1,
    "three classes": lambda signal: np.digitize(signal, [0.5, 1.5]),
    "two outputs": lambda signal: np.c_[signal > 1, np.digitize(signal, [0.5, 1.5])],
}


def gblinear(kind):
    return xgboost(kind, booster="gblinear", max_depth=None)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("make", "target"),
    [
        (xgboost, "amounts"),
        (xgboost, "far from zero"),
        (lambda: xgboost("Classifier", early_stopping_rounds=2), "three classes"),
        (lambda: gblinear("Regressor"), "amounts"),
        (lambda: gblinear("Classifier"), "two classes"),
        (lambda: gblinear("Classifier"), "three classes"),
        (lambda: lightgbm("Classifier"), "three classes"),
        (lambda: lightgbm(objective="poisson"), "positive"),
        (lambda: catboost("Classifier"), "three classes"),
        (lambda: catboost(loss_function="RMSEWithUncertainty"), "amounts"),
        (lambda: ensemble.RandomForestClassifier(5, max_depth=3), "two outputs"),
        (linear_model.PoissonRegressor, "positive"),
        (linear_model.LogisticRegression, "three classes"),
    ],
)
def test_the_columns_that_a_model_uses_are_confirmed(rng, make, target, container):
    X = (rng.random((400, 5)) < 0.5) * 1.0
    y = TARGETS[target](X[:, 0] + X[:, 1] + 0.2 * rng.normal(size=400))
    settings = {"estimator": make(), "importance": "shap", "maxRuns": 10}
    assert fit(container(X), y, **settings).support_[:2].all()


def test_xgboost_is_explained_alike_on_sparse_and_dense_flags(rng):
    X = (rng.random((1000, 5)) < 0.1) * 1.0
    y = X[:, 0] - X[:, 1] + 0.2 * rng.normal(size=1000)
    settings = {"estimator": xgboost(), "importance": "shap", "maxRuns": 10}
    dense, stored = (fit(table, y, **settings) for table in (X, sparse.csr_array(X)))
    assert stored.support_[:2].all()
    np.testing.assert_allclose(stored.ImpHistory_[:, :2], dense.ImpHistory_[:, :2], rtol=0.1)


def test_a_linear_svc_is_explained_pair_by_pair(table):
    X, _ = table
    y, model = TARGETS["three classes"](X[:, 0] + 1), SVC(kernel="linear")
    assert fit(X, y, estimator=model, importance="shap", maxRuns=12).support_[0]


def test_gblinear_gives_each_class_its_own_terms(rng):
    X = rng.normal(size=(300, 3)) + 5
    model = gblinear("Classifier").fit(X - 5, X.argmax(axis=1))
    values = shap_values(model, X)
    np.testing.assert_array_equal(np.abs(values).mean(axis=0).argmax(axis=0), range(3))
    np.testing.assert_allclose(values.mean(axis=0), 0, atol=1e-4)


class Reversed(linear_model.Ridge):
    def predict(self, X):
        return super().predict(X[:, ::-1])


class Stretched(ensemble.RandomForestRegressor):
    def predict(self, X):
        return 1.02 * super().predict(X)


@pytest.mark.parametrize("model", [Reversed(), Stretched(3)])
def test_values_that_do_not_add_up_are_refused(table, model):
    X, _ = table
    with pytest.raises(ValueError, match=r"do not add up to its output\. Use importance="):
        fit(X, X[:, 0], estimator=model, importance="shap")


def test_a_librarys_own_refusal_comes_with_the_remedy(table):
    with pytest.raises(ValueError, match=r'linear trees\. Use importance="permutation"'):
        fit(*table, estimator=lightgbm(linear_tree=True), importance="shap")
