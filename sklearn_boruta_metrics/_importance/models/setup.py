"""Prepare a user's model for Boruta, assuming nothing about its parameters."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import TargetEncoder

from ..._input.target import Kind
from ..._support.callers import signature_of
from ..._support.pipelines import inner_models, parts, steps
from ..._support.proxy import Proxy, unproxied
from ..content import content_digest
from .boosters import with_boosters_wrapped
from .libraries import current, spellings

_SETTINGS = {
    "allow_writing_files": False,  # or CatBoost's runs would all write to one directory
    "enable_categorical": True,  # or XGBoost would refuse categories
}
_NAME_NO_COLUMN = ("", "()", "[]", "auto", "from_dtype", "pairwise", "no_interactions")
_HISTOGRAM_MODELS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)


def prepare_model(estimator: Any, n_trees: int | None, single_thread: bool) -> Any:
    """Return a clone to fit in every run, or say why the model will not do."""
    model = clone(with_boosters_wrapped(estimator) if steps(estimator) else estimator)
    _refuse_fixed_columns(model)
    if n_trees is not None and not _override(final := _final(model), "trees", n_trees):
        raise ValueError(
            f"n_estimators={n_trees} was given, but {type(final).__name__} has no "
            'such parameter. Leave n_estimators="auto", and size the estimator itself.'
        )
    for part in _parts(model):
        part.set_params(**{name: value for name, value in _SETTINGS.items() if _takes(part, name)})
    return _with_one_thread(model) if single_thread else model


def for_shap(model: Any) -> Any:
    """Return a clone that SHAP reads correctly."""
    model = clone(model)
    for part in _parts(model):
        if isinstance(part, _HISTOGRAM_MODELS):
            # It would move its categories to the front and split them by sets, unknown to SHAP.
            part.set_params(categorical_features=None)
        if _takes(part, "decision_function_shape"):
            part.set_params(decision_function_shape="ovo")  # as an SVC's `coef_` is
    return model


def seeded_clone(model: Any, rng: np.random.Generator) -> Any:
    """Return a clone with a new integer seed in every part that takes one."""
    model = clone(model)
    for part in _parts(model):
        seed = int(rng.integers(2**31 - 1))
        if not isinstance(part, TargetEncoder):
            _override(part, "seed", seed)
        elif isinstance(part.cv, Integral) and getattr(part, "shuffle", True):
            # Its own seed is deprecated in favour of its splitter's.
            splitter = StratifiedKFold if is_classifier(model) else KFold
            part.set_params(cv=splitter(part.cv, shuffle=True, random_state=seed))
    return model


def model_digest(model: Any) -> str:
    """Digest all that decides the model's fits, which its own seeds and threads do not."""
    return content_digest(_with_one_thread(seeded_clone(model, np.random.default_rng(0))))


def names_classes(model: Any) -> bool:
    """Tell whether the model's settings refer to classes by label."""
    return any(
        name == "class_names" or (name.startswith("class_weight") and isinstance(value, dict))
        for part in _parts(model)
        for name, value in _settings(part)
    )


def explainable_forest(kind: Kind, criterion: str) -> Any:
    """Return the model that SHAP explains by default: the built-in forest keeps no trees."""
    forest = RandomForestRegressor if kind is Kind.AMOUNTS else RandomForestClassifier
    settings = {} if criterion == "auto" else {"criterion": criterion}
    return forest(max_depth=5, max_features="sqrt", **settings)


def starts_with_trees(model: Any) -> bool:
    """Tell whether the model can split a category's codes, which others would take for amounts."""
    first = steps(model)[0]
    if isinstance(first, _HISTOGRAM_MODELS):
        return first.categorical_features is None
    if any(hasattr(type(first), a) for a in ("feature_importances_", "get_feature_importance")):
        return True
    inner = inner_models(first)
    return bool(inner) and all(map(starts_with_trees, inner))


def _with_one_thread(model: Any) -> Any:
    for part in _parts(model):
        # To scikit-learn None already means one thread; to other libraries, every core.
        is_single = type(part).__module__.startswith("sklearn.") and not vars(part).get("n_jobs")
        if not is_single:
            _override(part, "threads", 1)
    return model


def _override(model: Any, setting: str, value: int) -> bool:
    """Set every spelling in use, as any might win, or else one. Tell whether there was any."""
    names = list(current(model, setting))
    names = names or [name for name in spellings(model, setting) if _takes(model, name)][:1]
    model.set_params(**dict.fromkeys(names, value))
    return bool(names)


def _final(model: Any) -> Any:
    return unproxied(steps(model)[-1])


def _parts(model: Any) -> list[Any]:
    return [part for part in parts(model) if not isinstance(part, Proxy)]


def _takes(model: Any, name: str) -> bool:
    # CatBoost's get_params lists only what was set.
    return name in model.get_params(deep=False) or name in signature_of(type(model)).parameters


def _settings(part: Any) -> Iterator[tuple[str, Any]]:
    """Yield the part's parameters and, for a search, those that it tries on its model."""
    parameters = part.get_params(deep=False)
    yield from parameters.items()
    grids = parameters.get("param_grid", parameters.get("param_distributions")) or []
    for grid in [grids] if isinstance(grids, dict) else grids:
        for name, values in grid.items():
            if isinstance(values, list | tuple):
                yield from ((name.rpartition("__")[2], value) for value in values)


def _refuse_fixed_columns(model: Any) -> None:
    for part in _parts(model):
        if isinstance(part, FrozenEstimator):
            raise ValueError(
                "The estimator holds a FrozenEstimator, which was fitted on other columns than "
                "those of a run, with their shadows. Unfreeze it, or put that step before the "
                "selector."
            )
        by_column = {name for inner in _parts(part) for name in spellings(inner, "by_column")}
        fixed = [
            f"{name}={value!r}"
            for name, value in _settings(part)
            if name in by_column and _names_columns(value)
        ]
        remedy = "Leave that setting out while selecting."
        if isinstance(part, ColumnTransformer):
            remedy = (
                "Pick columns by dtype, as make_column_selector does, or put that step before the "
                "selector."
            )
            fixed = [
                repr(getattr(columns, "pattern", columns))
                for _, _, columns in part.transformers
                if getattr(columns, "pattern", None)
                or not (callable(columns) or repr(columns) == repr(slice(None)))
            ]
        if fixed:
            raise ValueError(
                f"The estimator's {type(part).__name__} picks columns by name or position "
                f"({fixed[0]}), so it would never see the shadows as it sees the columns, and "
                f"its decisions would be wrong. {remedy}"
            )


def _names_columns(value: Any) -> bool:
    if isinstance(value, str):
        return value not in _NAME_NO_COLUMN
    return len(value) > 0 if hasattr(value, "__len__") else value is not None
