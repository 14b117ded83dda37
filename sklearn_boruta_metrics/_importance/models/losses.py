"""Score a fitted model on held-out rows, for each kind of target."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from ..._input.containers import take
from ..._statistics.hazard import martingale_residuals
from ..._statistics.ranks import mid_ranks

_CONTROLS_PER_EVENT = 4
_MAX_PAIRS = 2000


class Loss(NamedTuple):
    """How to measure what a model loses when a column is permuted."""

    X: Any  # the rows to predict
    donors: np.ndarray  # the row that each takes the permuted column from
    predict: Callable[[Any], np.ndarray]
    intact: np.ndarray  # the predictions for X
    rises: Callable[[np.ndarray], np.ndarray]  # from those for copies of X, one below the other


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


def survival_loss(model: Any, held_out: Rows, training: Rows, rng: np.random.Generator) -> Loss:
    """Count how often a row that fails is given more risk than a row that outlives it.

    The two rows of such a pair swap the permuted column. Both were still being followed, so a
    column that drives only the censoring is as likely one way round as the other, whatever the
    model makes of it. A value from any other row would disturb a model that learnt the censoring.
    """
    # Some models predict a risk, and others a time.
    residuals = martingale_residuals(training.y["event"], training.y["time"], training.weights)
    ranks = rankdata(model.predict(training.X))
    sign = np.sign(np.average(ranks * residuals, weights=training.weights))

    weights = np.ones(len(held_out.y)) if held_out.weights is None else held_out.weights
    cases, controls = _pairs(held_out.y, weights / weights.max(), rng)
    if not len(cases):  # these rows say nothing about any column
        cases = controls = np.zeros(1, np.intp)
    X = take(held_out.X, rows=np.concatenate([cases, controls]))

    def concordance(predictions: np.ndarray) -> np.ndarray:
        risks = sign * np.reshape(predictions, (-1, 2, len(cases)))
        wins = (1 + np.sign(risks[:, 0] - risks[:, 1])) / 2
        return np.average(wins, axis=1, weights=weights[cases])

    intact, partners = model.predict(X), np.roll(np.arange(2 * len(cases)), len(cases))
    before = concordance(intact)
    return Loss(X, partners, model.predict, intact, lambda new: before - concordance(new))


def _pairs(y: Any, weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return rows that fail and, for each, a row that outlives it, drawn by weight."""
    moments = 2 * rankdata(y["time"], "dense") + ~y["event"]  # in a tie, the censored row is later
    latest_first = np.argsort(-moments)
    n_outliving = np.searchsorted(-moments[latest_first], -moments)
    cases = np.tile(np.flatnonzero(y["event"] & (n_outliving > 0)), _CONTROLS_PER_EVENT)[
        :_MAX_PAIRS
    ]
    cumulative = np.cumsum(weights[latest_first])
    draws = rng.random(len(cases)) * cumulative[n_outliving[cases] - 1]
    return cases, latest_first[np.searchsorted(cumulative, draws)]


def _quantile_scale(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    distinct, counts = np.unique(values, return_counts=True)
    quantiles = mid_ranks(counts) / len(values)
    return lambda others: np.interp(others, distinct, quantiles)


def _squared_error(predict: Callable[[Any], np.ndarray], truth: np.ndarray, rows: Rows) -> Loss:
    """Count predictions that merely grow wilder only as far as the model has skill.

    Correlated columns often get large effects that cancel, and permuting one undoes that. It is
    evidence for the column if the model predicts y, but a model of pure noise shows it too.
    """

    def mean_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a * b) @ shares

    def moments(predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predictions = predictions.reshape(-1, truth.size) - centre
        return mean_product(predictions, centred), mean_product(predictions, predictions)

    # Each copy's rows and outputs lie along one axis: NumPy is slow along a short last one.
    weights = np.ones(len(truth)) if rows.weights is None else rows.weights / rows.weights.max()
    shares = np.repeat(weights / weights.sum(), truth.shape[1])
    centre = np.tile(np.average(truth, axis=0, weights=weights), len(truth))
    centred = truth.reshape(1, -1) - centre
    intact = predict(rows.X)
    agreement, spread = moments(intact)
    skill = agreement**2 / (spread * mean_product(centred, centred)) if agreement[0] > 0 else 0.0

    def rises(predictions: np.ndarray) -> np.ndarray:
        new_agreement, new_spread = moments(predictions)
        growth = new_spread - spread
        return 2 * (agreement - new_agreement) + np.minimum(growth, skill * growth)

    # The rows come in random order, so one step round gives every row another's value.
    return Loss(rows.X, np.roll(np.arange(len(truth)), 1), predict, intact, rises)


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
