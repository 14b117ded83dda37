"""Fit a clone of the user's model in each run, and measure it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from ..._boruta.run import Importance, Run
from ..._input.containers import take
from ..._input.table import Table
from ..._input.target import Kind, Target
from ..._support.metadata import check_takes_weights, routed
from ..._support.optional import require
from ..columns import Columns
from ..function import check_importances
from .measures import HeldOut, impurity, mean_shap, permutation
from .setup import category_format, names_classes, seeded_clone

_HELD_OUT_EVERY = 3  # rows or groups
_MAX_HELD_OUT = 3000  # rows


class ModelImportance(Importance):
    """Fits a clone of the model in each run, and measures it."""

    def __init__(self, model: Any, measure: str, table: Table, target: Target) -> None:
        self.model, self.measure, self.target = model, measure, target
        self.name = type(model).__name__
        if measure == "shap":
            require("shap", "shap")
        if measure == "permutation" and not hasattr(model, "predict"):
            raise ValueError(
                f"estimator={self.name} has no predict method, which permutation importance needs. "
                'Use importance="impurity" if it has feature_importances_, or a callable.'
            )
        if target.weights is not None:
            check_takes_weights(model)
        self.columns = Columns(table, target.groups, category_format(model))
        self.usable, self.takes_gaps = self.columns.usable, bool(self.columns.has_gaps.any())
        self.y = _model_target(target, keep_labels=names_classes(model))
        self.fingerprint = self.columns.fingerprint
        self.hints = _hints(table, self.columns)

    def __call__(self, run: Run) -> np.ndarray:
        """Fit and measure one model."""
        rng = np.random.default_rng(run.seed)
        sources = np.concatenate([run.columns, run.shadows.sources])
        # Neither name nor position tells a shadow from a column, so no tie can favour either.
        order = rng.permutation(len(sources))
        names = [f"x{place}" for place in range(len(order))]
        X = self.columns.assemble(run, order, names)
        categories = np.flatnonzero(self.columns.is_category[sources[order]])

        if self.measure == "impurity":
            measured = impurity(self._fit(X, slice(None), categories, rng), names)
        else:
            is_held_out = self._hold_out(rng)
            model = self._fit(X, np.flatnonzero(~is_held_out), categories, rng)
            rows = rng.permutation(np.flatnonzero(is_held_out))[:_MAX_HELD_OUT]
            weights = None if self.target.weights is None else self.target.weights[rows]
            held_out = HeldOut(take(X, rows=rows), self.y[rows], weights)
            if self.measure == "shap":
                measured = mean_shap(model, held_out, names)
            else:
                with self._explaining_failure():
                    measured = permutation(model, held_out, self.target.kind is Kind.AMOUNTS)
        return check_importances(measured, len(order), f"estimator={self.name}")[np.argsort(order)]

    def _fit(self, X: Any, rows: Any, categories: np.ndarray, rng: np.random.Generator) -> Any:
        model = seeded_clone(self.model, rng)
        weights, groups = (
            None if a is None else a[rows].copy() for a in (self.target.weights, self.target.groups)
        )
        with self._explaining_failure(), routed(model, weights, groups) as (model, parameters):
            if len(categories) and has_fit_parameter(model, "cat_features"):  # CatBoost
                parameters["cat_features"] = categories.tolist()
            model.fit(take(X, rows=rows), self.y[rows].copy(), **parameters)
        return model

    def _hold_out(self, rng: np.random.Generator) -> np.ndarray:
        """Hold out whole groups, or a share of each class, leaving every class to train on."""
        groups, values = self.target.groups, self.target.values
        units = np.arange(values.shape[1]) if groups is None else groups
        order = rng.permutation(units.max() + 1)
        if groups is None and self.target.classes:
            order = order[np.argsort(values[0, order], kind="stable")]
        is_held_out = np.zeros(len(order), np.bool_)
        is_held_out[order[1::_HELD_OUT_EVERY]] = True
        for codes in values if self.target.classes else ():
            for unseen in np.setdiff1d(codes, codes[~is_held_out[units]]):
                is_held_out[units[np.argmax(codes == unseen)]] = False
        if not is_held_out.any():
            raise ValueError(
                "No rows can be held out without hiding a class from the estimator. Merge the "
                "rarest classes of y."
            )
        return is_held_out[units]

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(
                f"estimator={self.name} failed on the columns of X and their shadows (renamed and "
                f"in a new order), with y of shape {self.y.shape}: "
                f"{str(error).rstrip('.')}.{self.hints}"
            ) from error


def _hints(table: Table, columns: Columns) -> str:
    """Name the columns that most often make a model fail."""
    hints = ""
    for flags, what, remedy in [
        (columns.has_gaps, "NaN or infinity", "an imputer"),
        (columns.is_category, "categories", "an encoder"),
    ]:
        if names := [table.name(i) for i in np.flatnonzero(flags & columns.usable)[:5].tolist()]:
            hints += (
                f"\nIf the cause is {what} (as in {', '.join(names)}), use a Pipeline that starts "
                f"with {remedy}, or the built-in forest (estimator=None)."
            )
    return hints


def _model_target(target: Target, keep_labels: bool) -> np.ndarray:
    """Return y as an array. Classes count from 0 in sorted order, which every library takes."""
    outputs = list(target.values)
    for output, labels in enumerate(map(np.array, target.classes)):
        spellings = labels if keep_labels else np.argsort(np.argsort(labels))
        outputs[output] = spellings[outputs[output]]
    return outputs[0] if len(outputs) == 1 else np.column_stack(outputs)
