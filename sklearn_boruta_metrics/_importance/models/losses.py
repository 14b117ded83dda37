"""Score a fitted model on held-out rows, for each kind of target."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ..._input.hazard import martingale_residuals

# Takes copies of the held-out X, one below the other, and returns the rise in loss on each.
Loss = Callable[[Any], np.ndarray]


class Rows(NamedTuple):
    """Some rows of a run's table, and what goes with them."""

    X: Any
    y: Any
    weights: np.ndarray | None
    groups: np.ndarray | None


def quantile_loss(model: Any, held_out: Rows) -> Loss:
    """Compare on the scale of the target's quantiles, so that no outlier or output dominates."""
    y = held_out.y
    scales = [_quantile_scale(output) for output in y.reshape(len(y), -1).T]

    def rescale(values: np.ndarray) -> np.ndarray:
        outputs = np.asarray(values).reshape(len(values), -1).T
        return np.column_stack([scale(v) for v, scale in zip(outputs, scales, strict=True)])

    return _squared_error(lambda X: rescale(model.predict(X)), rescale(y), held_out)


def brier_loss(model: Any, held_out: Rows) -> Loss:
    """Compare class probabilities with the one-hot truth."""
    return _squared_error(*_as_probabilities(model, held_out.y), held_out)


def survival_loss(model: Any, held_out: Rows, training: Rows) -> Loss:
    """Reward a high risk for rows that fail sooner than is usual: the log-rank statistic.

    It is linear in the predicted risk. So whatever a model makes of a column that drives only the
    censoring averages out, where a concordance or a squared error would count it.
    """

    def agreement(rows: Rows) -> tuple[float, Callable[[np.ndarray], np.ndarray]]:
        residuals = martingale_residuals(rows.y["event"], rows.y["time"], rows.weights)
        predictions = model.predict(rows.X)
        scale = _quantile_scale(predictions)

        def score(stacked: np.ndarray) -> np.ndarray:
            risks = scale(stacked).reshape(-1, len(residuals))
            return np.average(risks * residuals, axis=1, weights=rows.weights)

        return score(predictions)[0], score

    sign = np.sign(agreement(training)[0])  # some models predict a risk, and others a time
    intact, score = agreement(held_out)
    return lambda copies: sign * (intact - score(model.predict(copies)))


def _quantile_scale(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    distinct, counts = np.unique(values, return_counts=True)
    quantiles = (np.cumsum(counts) - counts / 2) / len(values)
    return lambda others: np.interp(others, distinct, quantiles)


def _squared_error(predict: Callable[[Any], np.ndarray], truth: np.ndarray, rows: Rows) -> Loss:
    """Count predictions that merely grow wilder only as far as the model has skill.

    Correlated columns often get large effects that cancel, and permuting one undoes that. It is
    evidence for the column if the model predicts y, but a model of pure noise shows it too.
    """

    def mean_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.average((a * b).sum(axis=2), axis=1, weights=rows.weights)

    def moments(copies: Any) -> tuple[np.ndarray, np.ndarray]:
        predictions = predict(copies).reshape(-1, *truth.shape) - centre
        return mean_product(predictions, centred), mean_product(predictions, predictions)

    centre = np.average(truth, axis=0, weights=rows.weights)
    centred = (truth - centre)[None]
    agreement, spread = moments(rows.X)
    skill = agreement**2 / (spread * mean_product(centred, centred)) if agreement[0] > 0 else 0.0

    def rises(copies: Any) -> np.ndarray:
        new_agreement, new_spread = moments(copies)
        growth = new_spread - spread
        return 2 * (agreement - new_agreement) + np.minimum(growth, skill * growth)

    return rises


def _as_probabilities(model: Any, y: np.ndarray) -> tuple[Callable[[Any], np.ndarray], np.ndarray]:
    outputs = y.reshape(len(y), -1).T
    classes = [np.unique(output) for output in outputs]

    def one_hot(labels: np.ndarray) -> np.ndarray:
        columns = np.asarray(labels).reshape(len(labels), -1).T
        pairs = zip(columns, classes, strict=True)
        return np.hstack([column[:, None] == known for column, known in pairs], dtype=float)

    if y.ndim == 1 and hasattr(model, "classes_"):
        classes = [np.asarray(model.classes_)]
        if hasattr(model, "predict_proba"):
            return model.predict_proba, one_hot(y)
        if hasattr(model, "decision_function") and len(classes[0]) == 2:
            return lambda X: expit(np.outer(model.decision_function(X), [-1, 1])), one_hot(y)
    elif isinstance(getattr(model, "classes_", None), list) and hasattr(model, "predict_proba"):
        classes = model.classes_
        return lambda X: np.hstack(model.predict_proba(X)), one_hot(y)
    return lambda X: one_hot(model.predict(X)), one_hot(y)
