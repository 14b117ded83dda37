"""Prepare a user's model for Boruta, assuming nothing about its parameters."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ..._input.target import Kind
from ..._support.pipelines import steps

_SETTINGS = {
    "allow_writing_files": False,  # or CatBoost's runs would all write to one directory
    "enable_categorical": True,  # or XGBoost would refuse categories
}
_COLUMN_LISTS = (
    "categorical_features",
    "categorical_feature",
    "cat_features",
    "feature_types",
    "interaction_cst",
)


def prepare_model(estimator: Any, n_trees: int | None, single_thread: bool) -> Any:
    """Return a clone to fit in every run, or say why the model will not do."""
    _refuse_fixed_columns(estimator)
    model = clone(estimator)
    if n_trees is not None:
        final = steps(model)[-1]
        if not _takes(final, "n_estimators"):
            raise ValueError(
                f"n_estimators={n_trees} was given, but {type(final).__name__} has no "
                'such parameter. Leave n_estimators="auto", and size the estimator itself.'
            )
        final.set_params(n_estimators=n_trees)
    for part in _parts(model):
        for name, value in _SETTINGS.items():
            if _takes(part, name):
                part.set_params(**{name: value})
        if single_thread:
            _use_one_thread(part)
    return model


def seeded_clone(model: Any, rng: np.random.Generator) -> Any:
    """Return a clone with a new integer seed in every part that takes one."""
    model = clone(model)
    for part in _parts(model):
        own = part.get_params(deep=False)
        aliases = [name for name in ("random_seed", "seed") if name in own]
        for name in aliases or (["random_state"] if _takes(part, "random_state") else []):
            part.set_params(**{name: int(rng.integers(2**31 - 1))})
    return model


def category_format(model: Any) -> str:
    """Choose how the model gets its categories; see `Columns`."""
    if any(isinstance(part, ColumnTransformer) for part in _parts(model)):
        return "given"  # it picks columns by the dtypes that the user knows
    # Trees can split codes. Any other model would take them for amounts.
    is_trees = any(
        hasattr(type(model), name) for name in ("feature_importances_", "get_feature_importance")
    )
    return "codes" if is_trees else "labels"


def names_classes(model: Any) -> bool:
    """Tell whether the model's settings refer to classes by label."""
    settings = (
        value
        for part in _parts(model)
        for name, value in part.get_params(deep=False).items()
        if name.startswith("class_weight")
    )
    return any(isinstance(value, dict) for value in settings)


def explainable_forest(kind: Kind, criterion: str) -> Any:
    """Return the model that SHAP explains by default: the built-in forest keeps no trees."""
    forest = RandomForestRegressor if kind is Kind.AMOUNTS else RandomForestClassifier
    settings = {} if criterion == "auto" else {"criterion": criterion}
    return forest(max_depth=5, max_features="sqrt", **settings)


def _use_one_thread(model: Any) -> None:
    # To scikit-learn None already means one thread; to other libraries, every core.
    if type(model).__module__.startswith("sklearn.") and getattr(model, "n_jobs", None) is None:
        return
    model.set_params(**{name: 1 for name in ("n_jobs", "thread_count") if _takes(model, name)})


def _parts(model: Any) -> list[Any]:
    values = [model, *model.get_params(deep=True).values()]
    return [part for part in values if hasattr(part, "get_params") and not isinstance(part, type)]


def _takes(model: Any, name: str) -> bool:
    # CatBoost's get_params lists only what was set.
    return name in model.get_params(deep=False) or name in inspect.signature(type(model)).parameters


def _refuse_fixed_columns(estimator: Any) -> None:
    for part in _parts(estimator):
        settings = part.get_params(deep=False)
        fixed = [
            settings[name]
            for name in _COLUMN_LISTS
            if not isinstance(settings.get(name), str | None)
        ]
        if isinstance(part, ColumnTransformer):
            fixed += [
                getattr(columns, "pattern", columns)
                for _, _, columns in part.transformers
                if getattr(columns, "pattern", None)
                or not (callable(columns) or repr(columns) == repr(slice(None)))
            ]
        if fixed:
            raise ValueError(
                f"The estimator's {type(part).__name__} picks columns by name or position "
                f"({fixed[0]!r}), so it would never see the shadows as it sees the columns, and "
                "noise would be confirmed. Pick columns by dtype, as make_column_selector does, "
                "or put that step before the selector."
            )
