"""Three ways to read importances off a fitted model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.pipeline import make_pipeline

from ..._support.optional import require
from ..._support.pipelines import steps
from ..containers import permuted_copies

_CELLS_PER_PREDICTION = 2**22


class HeldOut(NamedTuple):
    """Rows that the model was not fitted on, in random order."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None


def permutation(model: Any, held_out: HeldOut, is_regression: bool) -> np.ndarray:
    """Return the rise in squared error when each column is permuted, predicting in batches."""
    X, y, weights = held_out
    n_rows, n_columns = X.shape
    predict, truth = (_as_quantiles if is_regression else _as_probabilities)(model, y)

    def losses(copies: Any) -> np.ndarray:
        errors = predict(copies).reshape(-1, *truth.shape) - truth
        return np.average((errors**2).sum(axis=2), axis=1, weights=weights)

    # The rows come in random order, so one step round gives every row another's value.
    shuffled = np.roll(np.arange(n_rows), 1)
    cells_per_copy = X.nnz + n_rows if sparse.issparse(X) else n_rows * n_columns
    step = max(_CELLS_PER_PREDICTION // cells_per_copy, 1)
    batches = (range(start, min(start + step, n_columns)) for start in range(0, n_columns, step))
    permuted = [losses(permuted_copies(X, batch, shuffled)) for batch in batches]
    rises = np.concatenate(permuted) - losses(X)
    return np.where(np.abs(rises) < 1e-12, 0.0, rises)  # an unused column must not win by rounding


def impurity(model: Any, names: list[str]) -> np.ndarray:
    """Return the model's own `feature_importances_`."""
    final, _, places = _unwrap(model, names, "impurity")
    if not hasattr(final, "feature_importances_"):
        raise ValueError(
            f'importance="impurity" needs feature_importances_, which {type(final).__name__} '
            'lacks. Use importance="permutation", which works with any model.'
        )
    return np.bincount(places, final.feature_importances_, len(names))


def mean_shap(model: Any, held_out: HeldOut, names: list[str]) -> np.ndarray:
    """Return each column's mean absolute SHAP value, summed over classes or outputs."""
    shap = require("shap", "shap")
    final, earlier, places = _unwrap(model, names, "shap")
    X = held_out.X if earlier is None else earlier.transform(held_out.X)
    X = X.toarray() if sparse.issparse(X) else X
    try:
        if hasattr(final, "coef_"):
            values = shap.LinearExplainer(final, shap.maskers.Independent(X, len(X))).shap_values(X)
        else:
            values = shap.TreeExplainer(final).shap_values(X, check_additivity=False)
    except ValueError as error:
        raise ValueError(
            'importance="shap" works with tree and linear models, but failed on '
            f'{type(final).__name__}: {error}. Use importance="permutation", which works with any '
            "model."
        ) from error
    sizes = np.abs(values).reshape(*X.shape, -1).sum(axis=2)
    return np.bincount(places, np.average(sizes, axis=0, weights=held_out.weights), len(names))


def _unwrap(model: Any, names: list[str], measure: str) -> tuple[Any, Any, np.ndarray]:
    """Return a pipeline's last step, the steps before it, and the source of each of its inputs."""
    *transformers, final = steps(model)
    if not transformers:
        return final, None, np.arange(len(names))
    earlier = make_pipeline(*transformers)
    place_of = {name: place for place, name in enumerate(names)}
    try:
        outputs = earlier.get_feature_names_out(names)
        places = [place_of[name.rpartition("__")[2]] for name in outputs]
    except (AttributeError, KeyError):
        raise ValueError(
            f'importance="{measure}" cannot be traced back through this Pipeline, whose steps '
            'mix, expand or do not name their columns. Use importance="permutation", which works '
            "with any model."
        ) from None
    return final, earlier, np.array(places)


def _as_quantiles(model: Any, y: np.ndarray) -> tuple[Callable[[Any], np.ndarray], np.ndarray]:
    """Compare on the scale of the target's quantiles, so that no outlier or output dominates."""
    scales = []
    for output in y.reshape(len(y), -1).T:
        distinct, counts = np.unique(output, return_counts=True)
        scales.append((distinct, (np.cumsum(counts) - counts / 2) / len(y)))

    def rescale(values: np.ndarray) -> np.ndarray:
        outputs = np.asarray(values).reshape(len(values), -1).T
        return np.column_stack(
            [np.interp(v, *scale) for v, scale in zip(outputs, scales, strict=True)]
        )

    return lambda X: rescale(model.predict(X)), rescale(y)


def _as_probabilities(model: Any, y: np.ndarray) -> tuple[Callable[[Any], np.ndarray], np.ndarray]:
    """Compare class probabilities with the one-hot truth: the Brier loss."""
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
