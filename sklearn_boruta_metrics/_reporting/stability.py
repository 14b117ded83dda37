"""How often each column is selected, over the folds of a cross-validation."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.feature_selection import SelectorMixin

from .._support.optional import require
from .._support.pipelines import steps

if TYPE_CHECKING:
    import pandas as pd


def selection_stability(estimators: Iterable[Any] | Mapping[str, Any]) -> "pd.DataFrame":
    """Count how often each column was selected.

    Parameters
    ----------
    estimators : list of fitted models, or what ``cross_validate(return_estimator=True)`` returns
        Selectors, or pipelines or searches that hold one. Of several selectors, the last counts.

    Returns
    -------
    stability : pandas.DataFrame
        A row per column that the selector saw, under its name after any earlier steps, most often
        selected first. ``selected`` and ``offered`` count folds (an encoder may not make a column
        in every fold), and ``frequency`` is the share of all folds that selected it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_boruta_metrics import BorutaSelector
    >>> X, y = load_iris(return_X_y=True)
    >>> fits = [BorutaSelector(random_state=0).fit(X[fold::2], y[fold::2]) for fold in (0, 1)]
    >>> float(selection_stability(fits).loc["x2", "frequency"])
    1.0
    """
    pandas = require("pandas", "report")
    if isinstance(estimators, Mapping):
        if "estimator" not in estimators:
            raise ValueError(
                "These results hold no fitted models. Pass return_estimator=True to cross_validate."
            )
        estimators = estimators["estimator"]
    models = list(estimators)
    if not models or not all(map(has_selector, models)):
        raise ValueError(
            "estimators must be fitted selectors, or pipelines or searches that each hold one."
        )

    offered: Counter[Any] = Counter()
    selected: Counter[Any] = Counter()
    for model in models:
        names, support = _selection(model)
        offered.update(names)
        selected.update(names[support])
    counts = {"selected": [selected[name] for name in offered], "offered": list(offered.values())}
    frame = pandas.DataFrame(counts, pandas.Index(list(offered), name="feature"))
    frame["frequency"] = frame["selected"] / len(models)
    return frame.sort_values("selected", ascending=False, kind="stable")


def has_selector(model: Any) -> bool:
    """Tell whether a fitted model selects columns."""
    return any(isinstance(step, SelectorMixin) for step in steps(model))


def _selection(model: Any) -> tuple[np.ndarray, np.ndarray]:
    earlier = steps(model)
    while not isinstance(selector := earlier.pop(), SelectorMixin):
        continue
    support = selector.get_support()
    names = getattr(selector, "feature_names_in_", None)
    if names is None:
        for step in earlier:
            if not hasattr(step, "get_feature_names_out"):
                raise ValueError(
                    f"The step {type(step).__name__} does not name its output columns. Give it a "
                    "get_feature_names_out method (for a FunctionTransformer, "
                    'feature_names_out="one-to-one").'
                )
            names = step.get_feature_names_out(names)
    if names is None:
        names = [f"x{column}" for column in range(len(support))]
    return np.array(names, object), support
