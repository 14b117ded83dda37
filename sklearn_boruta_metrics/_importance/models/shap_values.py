"""Compute a fitted model's SHAP values, and check that they explain that very model."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._support.optional import require
from .libraries import booster_library

_RAW_OUTPUT: dict[str, dict[str, Any]] = {
    "lightgbm": {"raw_score": True},
    "xgboost": {"output_margin": True},
    "catboost": {"prediction_type": "RawFormulaVal"},
}
_MAX_ERROR = 0.01  # as a share of the output's spread
_ROUNDING = 100 * np.finfo(np.float32).eps  # of a long sum, as a share of its terms


def shap_values(model: Any, X: Any) -> np.ndarray:
    """Return values of shape (rows, columns, outputs), or raise a ValueError."""
    # To XGBoost a cell that is not stored is a gap, and no zero.
    if sparse.issparse(X) and booster_library(model) != "xgboost":
        X = X.toarray()
    values = np.reshape(_explain(model, X), (*X.shape, -1))
    output = _raw_output(model, X)
    with np.errstate(all="ignore"):
        # A Poisson, gamma or Tweedie model is a sum on the scale of logarithms.
        if not (_adds_up(values, output) or _adds_up(values, np.log(output))):
            raise ValueError("its SHAP values do not add up to its output")
    return values


def _explain(model: Any, X: Any) -> np.ndarray:
    shap = require("shap", "shap")
    if not hasattr(model, "coef_"):
        return shap.TreeExplainer(model).shap_values(X, check_additivity=False)
    if booster_library(model) != "xgboost":
        return shap.LinearExplainer(model, shap.maskers.Independent(X, len(X))).shap_values(X)
    # Its `coef_` mixes up the classes. It gives each row's terms itself, and last the intercept.
    table = require("xgboost", "test-models").DMatrix(X, missing=model.missing)
    terms = model.get_booster().predict(table, pred_contribs=True)[..., :-1]
    return np.moveaxis(terms - terms.mean(axis=0), -1, 1)


def _raw_output(model: Any, X: Any) -> np.ndarray:
    """Return what the model's trees or terms sum to, with a column for each output."""
    if library := booster_library(model):
        output = model.predict(X, **_RAW_OUTPUT[library])
    else:
        methods = "decision_function", "predict_proba", "predict"
        output = next(getattr(model, name) for name in methods if hasattr(model, name))(X)
    if isinstance(output, list):
        # SHAP takes several outputs' classes, padded to one number, for a single distribution.
        most = max(each.shape[1] for each in output)
        padded = [np.pad(each, [(0, 0), (0, most - each.shape[1])]) for each in output]
        output = np.hstack(padded) / len(output)
    return np.asarray(output, np.float64).reshape(X.shape[0], -1)


def _adds_up(values: np.ndarray, output: np.ndarray) -> bool:
    """Tell whether each row's values sum to its output, but for a constant: the base value."""
    sums = values.sum(axis=1, dtype=np.float64)
    output = output[:, : sums.shape[1]]  # CatBoost explains a mean, and not the variance beside it
    if sums.shape != output.shape:
        return False
    rounding = _ROUNDING * max(np.abs(output).max(), values.max(), -values.min())
    allowed = _MAX_ERROR * output.std(axis=0) + rounding
    return bool(((output - sums).std(axis=0) <= allowed).all())
