"""How often each column is selected, over the folds of a cross-validation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._support.optional import require
from .._support.pipelines import inner_models, parts, steps

if TYPE_CHECKING:
    import pandas as pd


def selection_stability(estimators: Iterable[Any] | Mapping[str, Any]) -> "pd.DataFrame":
    """Count how often each column was selected.

    Parameters
    ----------
    estimators : list of fitted models, or what ``cross_validate(return_estimator=True)`` returns
        Selectors, or pipelines, searches or other wrappers that hold one. Of selectors in a row,
        the last counts. Of selectors side by side, any one can keep a column.

    Returns
    -------
    stability : pandas.DataFrame
        A row per column that the selector saw, under its name after any earlier steps, most often
        selected first. ``selected`` and ``offered`` count folds (an encoder may not make a column
        in every fold), and ``frequency`` is the share of all folds that selected it.

    See Also
    --------
    cross_validated_report : Gives this table for each model with a selector, as `columns_kept`.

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
            "estimators must be fitted selectors, or pipelines or wrappers that each hold one."
        )

    offered: Counter[Any] = Counter()
    selected: Counter[Any] = Counter()
    for model in models:
        verdicts = list(_selections(model))
        offered.update({name: 1 for name, _ in verdicts})
        selected.update({name for name, is_kept in verdicts if is_kept})
    counts = {"selected": [selected[name] for name in offered], "offered": list(offered.values())}
    frame = pandas.DataFrame(counts, pandas.Index(list(offered), name="feature"))
    frame["frequency"] = frame["selected"] / len(models)
    return frame.sort_values("selected", ascending=False, kind="stable")


def has_selector(model: Any) -> bool:
    """Tell whether a fitted model selects columns, anywhere inside."""
    return any(map(_is_fitted_selector, parts(model)))


def _is_fitted_selector(model: Any) -> bool:
    if not isinstance(model, SelectorMixin):
        return False
    try:
        check_is_fitted(model)
    except NotFittedError:  # most wrappers keep the template beside its fitted clone
        return False
    return True


def _selections(model: Any, names: Any = None) -> Iterator[tuple[Any, bool]]:
    """Yield each column that meets a last selector, and whether it is kept.

    `names` are those of the model's input, if they are known from outside it.
    """
    names = getattr(model, "feature_names_in_", names)
    if isinstance(model, SelectorMixin):
        yield from zip(_or_numbered(names, model), model.get_support(), strict=True)
    elif isinstance(model, Pipeline):
        *earlier, last = steps(model)
        while not has_selector(last):
            last = earlier.pop()
        if not hasattr(last, "feature_names_in_"):
            for step in earlier:
                names = _names_out(step, names)
        yield from _selections(last, names)
    else:
        for inner, inner_names in _branches(model, names):
            if has_selector(inner):
                yield from _selections(inner, inner_names)


def _branches(wrapper: Any, names: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each model that a wrapper holds, with the names of the columns that it gets."""
    if isinstance(wrapper, ColumnTransformer):
        is_named = hasattr(wrapper, "feature_names_in_")  # and then so is each branch's input
        for _, inner, columns in wrapper.transformers_:
            yield inner, None if is_named else _or_numbered(names, wrapper)[columns]
    elif isinstance(wrapper, BaggingClassifier | BaggingRegressor):
        for inner, columns in zip(wrapper.estimators_, wrapper.estimators_features_, strict=True):
            yield inner, _or_numbered(names, wrapper)[columns]
    else:
        for inner in inner_models(wrapper):
            is_stacked = inner is getattr(wrapper, "final_estimator_", None)
            yield inner, wrapper.get_feature_names_out() if is_stacked else names


def _or_numbered(names: Any, model: Any) -> np.ndarray:
    if names is None:
        names = [f"x{column}" for column in range(model.n_features_in_)]
    return np.asarray(names, object)


def _names_out(step: Any, names: Any) -> np.ndarray:
    if not hasattr(step, "get_feature_names_out"):
        raise ValueError(
            f"The step {type(step).__name__} does not name its output columns. Give it a "
            "get_feature_names_out method (for a FunctionTransformer, "
            'feature_names_out="one-to-one").'
        )
    return step.get_feature_names_out(names)
