"""Choose the source of importances that the selector's parameters ask for."""

from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer

from .._boruta.run import Importance
from .._input.dataset import Dataset
from .._input.target import Kind
from .._rows.adjustment import with_y_detrended
from .._rows.structure import RowStructure
from .._support.pipelines import parts
from .models.libraries import is_survival_model

_CRITERIA = {Kind.CLASSES: ("gini", "entropy"), Kind.AMOUNTS: ("squared_error",), Kind.SURVIVAL: ()}


def task_of(estimator: Any, task: str) -> str:
    """Return the task that the estimator's type implies, or else `task`."""
    if not hasattr(estimator, "__sklearn_tags__") or any(map(is_survival_model, parts(estimator))):
        return task
    if not (is_classifier(estimator) or is_regressor(estimator)):
        return task
    implied = "classification" if is_classifier(estimator) else "regression"
    if task not in ("auto", implied):
        raise ValueError(
            f"task={task!r} does not suit estimator={type(estimator).__name__}, a {implied} model. "
            'Leave task="auto", or pass another estimator.'
        )
    return implied


def takes_x_as_given(estimator: Any, importance: Any) -> bool:
    """Tell whether the user's own code picks columns by dtype or parses them, as it knows them."""
    picks_by_dtype = any(isinstance(part, ColumnTransformer) for part in parts(estimator))
    return callable(importance) or picks_by_dtype


def choose_importance(
    data: Dataset,
    structure: RowStructure,
    *,
    estimator: Any,
    importance: Any,
    criterion: str,
    n_estimators: int | str,
    n_jobs: int,
) -> Importance:
    """Build the source. Each is imported here, so that the package loads without Numba."""
    if estimator is not None or importance != "auto":  # the scans see y both ways
        data, structure = with_y_detrended(data, structure)
    target = data.target
    n_trees = None if isinstance(n_estimators, str) else int(n_estimators)
    if callable(importance):
        from .function import FunctionImportance

        if estimator is not None or n_trees or criterion != "auto":
            raise ValueError(
                "A callable importance fits its own model, so estimator, n_estimators and "
                "criterion would be ignored. Leave them at their defaults."
            )
        return FunctionImportance(importance, data, structure)

    if target.kind is Kind.SURVIVAL and estimator is None and importance != "auto":
        raise ValueError(
            f"importance={importance!r} cannot judge a survival target without an estimator. Leave "
            'importance="auto", or pass a survival model as estimator.'
        )
    if estimator is not None and criterion != "auto":
        raise ValueError(
            f"criterion={criterion!r} is for the built-in forest. Set it on the estimator instead."
        )
    if criterion != "auto" and criterion not in _CRITERIA[target.kind]:
        allowed = " or ".join(map(repr, _CRITERIA[target.kind] or ["auto"]))
        raise ValueError(
            f"criterion={criterion!r} does not suit {target.kind.value}. Use {allowed}, or set "
            "task."
        )

    if estimator is None and importance != "shap":
        from .builtin import built_in_importance

        return built_in_importance(
            data,
            structure,
            measure=importance,
            entropy=criterion == "entropy",
            n_trees=n_trees,
            n_jobs=n_jobs,
        )

    from .models.importance import ModelImportance
    from .models.setup import explainable_forest, prepare_model

    if estimator is None:
        estimator = explainable_forest(target.kind, criterion)
    measure = "permutation" if importance == "auto" else importance
    model = prepare_model(estimator, n_trees, single_thread=n_jobs > 1)
    return ModelImportance(model, measure, data, structure)
