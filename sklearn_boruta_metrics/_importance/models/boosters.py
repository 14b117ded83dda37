"""Give LightGBM, XGBoost and CatBoost what they expect from the caller of their ``fit``."""

from collections.abc import Sequence
from functools import wraps
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from ..._input.containers import take
from ..._support.metadata import Relay
from ..._support.optional import require
from ..._support.pipelines import replace_inner_models
from .holdout import hold_out
from .libraries import booster_library, current

_VALIDATE_EVERY = 5  # rows or groups
_READERS = ("predict", "predict_proba", "predict_log_proba")


def with_boosters_wrapped(model: Any) -> Any:
    """Return a shallow copy in which a `Booster` stands for each model of those libraries."""
    if booster_library(model):
        return Booster(model)
    if isinstance(model, Booster):
        return model
    return replace_inner_models(model, with_boosters_wrapped)


class Booster(Relay):
    """Names CatBoost's categories, and keeps some training rows for early stopping.

    Both depend on the table that reaches the model, which a wrapper may have cut or transformed.
    """

    text_columns_: Sequence[int] = ()

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, **others: Any
    ) -> Self:
        """Fit the model."""
        is_catboost = booster_library(self.model) == "catboost"
        self.text_columns_ = _text_columns(X) if is_catboost and not _typed(self.model) else []
        X, y = self.readable(X), np.asarray(y)
        if self.text_columns_:
            others["cat_features"] = self.text_columns_
        if _stops_early(self.model):
            seeds = current(self.model, "seed").values()
            is_validation = hold_out(
                np.arange(len(y)) if groups is None else groups,
                list(y.reshape(len(y), -1).T) if is_classifier(self.model) else [],
                _VALIDATE_EVERY,
                np.random.default_rng([seed for seed in seeds if isinstance(seed, int)]),
            )
            per_row = X, y, sample_weight, groups
            (X, y, sample_weight, groups), validation = (
                [None if data is None else take(data, rows=rows) for data in per_row]
                for rows in (np.flatnonzero(~is_validation), np.flatnonzero(is_validation))
            )
            others |= self._validation_arguments(*validation[:3])
        return super().fit(X, y, sample_weight, groups, **others)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the model's own score."""
        return super().score(self.readable(X), y, sample_weight)

    def readable(self, X: Any) -> Any:
        """Return X with no gaps in its text columns: CatBoost takes them only as a label."""
        if not self.text_columns_:
            return X
        frame = _as_pandas(X).copy(deep=False)
        for column in self.text_columns_:
            if (cells := frame.iloc[:, column]).isna().any():
                frame.isetitem(column, cells.astype(object).where(cells.notna(), "nan"))
        return frame

    def _validation_arguments(self, X: Any, y: Any, weights: Any) -> dict[str, Any]:
        library = booster_library(self.model)
        if library == "catboost":
            pool = require("catboost", "test-models").Pool
            types = _typed(self.model) or {"cat_features": self.text_columns_}
            return {"eval_set": pool(X, y, weight=weights, **types)}
        if library == "xgboost":
            return {"eval_set": [(X, y)], "sample_weight_eval_set": [weights], "verbose": False}
        # LightGBM 4.7 deprecates eval_set, but does not encode the classes in eval_y.
        is_encoded = not is_classifier(self.model) or set(y) == set(range(len(set(y))))
        if has_fit_parameter(self.model, "eval_X") and is_encoded:
            return {"eval_X": X, "eval_y": y, "eval_sample_weight": [weights]}
        return {"eval_set": [(X, y)], "eval_sample_weight": [weights]}

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        if name not in _READERS:
            return found
        return wraps(found)(lambda X, **options: found(self.readable(X), **options))

    def __sklearn_clone__(self) -> Self:
        if booster_library(self.model) != "catboost":
            return super().__sklearn_clone__()
        # `clone` refuses a list or a dict among its parameters, as `get_params` copies them.
        return type(self)(type(self.model)(**self.model.get_params()))


def _typed(model: Any) -> dict[str, Any]:
    """Return the settings in which a CatBoost model already says which columns are no numbers."""
    settings = model.get_params()
    names = "cat_features", "text_features", "embedding_features"
    return {name: settings[name] for name in names if len(settings.get(name, ()))}


def _stops_early(model: Any) -> bool:
    parameters = model.get_params(deep=False)
    if parameters.get("eval_fraction"):  # CatBoost then sets rows aside by itself
        return False
    callbacks = [type(callback).__name__ for callback in parameters.get("callbacks") or ()]
    return "EarlyStopping" in callbacks or any(current(model, "early_stopping").values())


def _text_columns(X: Any) -> list[int]:
    if isinstance(getattr(X, "dtype", None), np.dtype) and X.dtype.kind in "biuf":
        return []
    dtypes = _as_pandas(X).infer_objects().dtypes
    return [column for column, dtype in enumerate(dtypes) if dtype.kind in "OUS"]


def _as_pandas(X: Any) -> Any:
    return X.to_pandas() if hasattr(X, "to_pandas") else require("pandas", "report").DataFrame(X)
