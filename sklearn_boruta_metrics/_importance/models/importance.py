"""Fit a clone of the user's model in each run, and measure it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..._boruta.run import Run
from ..._input.containers import take
from ..._input.dataset import Dataset
from ..._input.table import Table
from ..._input.target import Kind, Target
from ..._rows.structure import RowStructure
from ..._support.metadata import Relay, check_takes_weights
from ..._support.optional import require
from ..._support.proxy import unproxied
from ..columns import Columns
from ..function import check_importances
from ..relative import RelativeImportance
from .holdout import hold_out
from .losses import Loss, Rows, brier_loss, quantile_loss, survival_loss
from .measures import impurity, mean_shap, permutation
from .setup import for_shap, model_digest, names_classes, seeded_clone, starts_with_trees

_HELD_OUT_EVERY = 3  # rows or groups
_MAX_HELD_OUT = 3000  # rows


class ModelImportance(RelativeImportance):
    """Fits a clone of the model in each run, and measures it."""

    def __init__(self, model: Any, measure: str, data: Dataset, structure: RowStructure) -> None:
        target = data.target
        if target.kind is Kind.SURVIVAL and measure != "permutation":
            raise ValueError(
                f'importance="{measure}" cannot tell a column that drives survival from one that '
                'drives the censoring. Use importance="permutation".'
            )
        if measure == "shap":
            require("shap", "shap")
            model = for_shap(model)
        self.model, self.method, self.target = model, measure, target
        self.name = type(unproxied(model)).__name__
        self.weights, self.groups = data.weights, structure.groups
        # Weights that only count copies can be done without.
        if (structure.copies or data).weights is not None:
            check_takes_weights(model)
        self.columns = Columns(data, structure, as_codes=starts_with_trees(model))
        self.usable, self.takes_gaps = self.columns.usable, bool(self.columns.has_gaps.any())
        self.y = _model_target(target, keep_labels=names_classes(model))
        self.fingerprint = self.columns.fingerprint, measure, model_digest(model)
        self.hints = _hints(data.table, self.columns)

    def measure(self, run: Run) -> np.ndarray:
        """Fit and measure one model."""
        rng = np.random.default_rng(run.seed)
        # Neither name nor position tells a shadow from a column, so no tie can favour either.
        order = rng.permutation(len(self.columns.sources(run)))
        names = [f"x{place}" for place in range(len(order))]
        X = self.columns.assemble(run, order, names)

        if self.method == "impurity":
            measured = impurity(self._fit(self._rows(X, slice(None)), rng), names)
        else:
            is_held_out = self._hold_out(rng)
            training = self._rows(X, np.flatnonzero(~is_held_out))
            model = self._fit(training, rng)
            held_out = self._rows(X, rng.permutation(np.flatnonzero(is_held_out))[:_MAX_HELD_OUT])
            if self.method == "shap":
                measured = mean_shap(model, held_out, names)
            elif not hasattr(model, "predict"):  # some ensembles gain it only by being fitted
                raise ValueError(
                    f"estimator={self.name} has no predict method, which permutation needs. "
                    'Use importance="impurity" if it has feature_importances_, or a callable.'
                )
            else:
                with self._explaining_failure():
                    measured = permutation(self._loss(model, held_out, X, is_held_out, rng))
        importances = check_importances(measured, len(order), f"estimator={self.name}")
        return importances[np.argsort(order)][len(self.columns.covariates) :]

    def _rows(self, X: Any, rows: Any) -> Rows:
        """Copy what goes with the rows, since a model may write on it."""
        per_row = self.y, self.weights, self.groups
        y, weights, groups = (None if a is None else a[rows].copy() for a in per_row)
        return Rows(take(X, rows=rows), y, weights, groups)

    def _fit(self, training: Rows, rng: np.random.Generator) -> Any:
        X, y, weights, groups = training
        relay = Relay(seeded_clone(self.model, rng))
        with self._explaining_failure():
            return relay.fit(X, y, weights, groups).model

    def _loss(
        self, model: Any, held_out: Rows, X: Any, is_held_out: np.ndarray, rng: np.random.Generator
    ) -> Loss:
        if self.target.kind is Kind.SURVIVAL:
            training = self._rows(X, np.flatnonzero(~is_held_out)[:_MAX_HELD_OUT])
            return survival_loss(model, held_out, training, rng)
        return (quantile_loss if self.target.kind is Kind.AMOUNTS else brier_loss)(model, held_out)

    def _hold_out(self, rng: np.random.Generator) -> np.ndarray:
        groups, values = self.groups, self.target.values
        units = np.arange(values.shape[1]) if groups is None else groups
        classes = (
            values[:1] if self.target.kind is Kind.SURVIVAL else values[: len(self.target.classes)]
        )
        return hold_out(units, list(classes), _HELD_OUT_EVERY, rng)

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
    hints, fitted = "", np.union1d(np.flatnonzero(columns.usable), columns.covariates)
    for flags, what, remedy in [
        (columns.has_gaps, "NaN or infinity", "an imputer"),
        (columns.is_category, "categories", "an encoder"),
    ]:
        if names := [table.name(i) for i in fitted[flags[fitted]][:5].tolist()]:
            hints += (
                f"\nIf the cause is {what} (as in {', '.join(names)}), use a Pipeline that starts "
                f"with {remedy}, or the built-in engine (estimator=None)."
            )
    return hints


def _model_target(target: Target, keep_labels: bool) -> np.ndarray:
    """Return y as an array. Classes count from 0 in sorted order, which every library takes."""
    if target.kind is Kind.SURVIVAL:
        survival = np.empty(target.values.shape[1], [("event", np.bool_), ("time", np.float64)])
        survival["event"], survival["time"] = target.values
        return survival
    outputs = list(target.values)
    for output, labels in enumerate(map(np.array, target.classes)):
        if not keep_labels:
            labels = np.argsort(np.argsort(labels))
        elif labels.dtype.kind == "f" and not (labels % 1).any():
            labels = labels.astype(np.int64)  # to CatBoost, the class 1.0 is not the class 1
        outputs[output] = labels[outputs[output]]
    return outputs[0] if len(outputs) == 1 else np.column_stack(outputs)
