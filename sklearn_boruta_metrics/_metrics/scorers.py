"""Scorers for searches and cross-validation, where greater is always better."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from sklearn import config_context
from sklearn.metrics import make_scorer

from .formulas import adjusted_r2, mae, mape, mse, msle, r2, rmse, rmsle, smape, wape

_METRICS: dict[str, Callable[..., float]] = {
    "r2": r2,
    **{
        f"neg_{error.__name__}": error for error in (mae, mape, mse, rmse, msle, rmsle, wape, smape)
    },
}


def get_scorer(name: str, **options: Any) -> Callable[..., float]:
    """Return a metric's scorer. Errors are negated, so a search picks the smallest.

    Parameters
    ----------
    name : str
        A metric's name, with or without "neg_", or "adjusted_r2" with the option `n_features`.
    **options
        Passed to the metric, such as ``clip_predictions=True``.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> X, y = [[0], [0]], [1, 5]
    >>> get_scorer("rmse")(DummyRegressor().fit(X, y), X, y)
    -2.0
    """
    metric = adjusted_r2 if name == "adjusted_r2" else _METRICS[_key(name)]
    # Inside a search, a misspelt or missing option would only show as NaN scores.
    inspect.signature(metric).bind(None, None, **options)
    scorer = make_scorer(metric, greater_is_better=metric in (r2, adjusted_r2), **options)
    # The request can be set only while routing is on, and is harmless while it is off.
    with config_context(enable_metadata_routing=True):
        return scorer.set_score_request(sample_weight=True)


def get_scorers(names: Iterable[str] | None = None) -> dict[str, Callable[..., float]]:
    """Return a dict for multi-metric ``scoring=``, with keys that show the sign.

    `names` picks some; by default, it holds every metric but adjusted R2.

    >>> list(get_scorers(["r2", "rmse"]))
    ['r2', 'neg_rmse']
    """
    names = [names] if isinstance(names, str) else _METRICS if names is None else names
    return {_key(name): get_scorer(name) for name in names}


def _key(name: str) -> str:
    for key in (name, f"neg_{name}"):
        if key in _METRICS:
            return key
    known = ", ".join(key.removeprefix("neg_") for key in _METRICS)
    raise ValueError(f"There is no scorer named {name!r}. Choose from {known}.")
