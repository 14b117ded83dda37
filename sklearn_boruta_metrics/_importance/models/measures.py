"""Three ways to read importances off a fitted model."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import make_pipeline

from ..._support.pipelines import steps
from ..._support.proxy import unproxied
from ..containers import SparsePermuter, permuted_copies
from .boosters import Booster
from .libraries import booster_library
from .losses import Loss, Rows
from .shap_values import shap_values

_CELLS_PER_PREDICTION = 2**22


def permutation(loss: Loss) -> np.ndarray:
    """Return the rise in loss when each column is permuted, predicting in batches."""
    rises = _sparse_rises(loss) if sparse.issparse(loss.X) else _dense_rises(loss)
    return np.where(np.abs(rises) < 1e-12, 0.0, rises)  # an unused column must not win by rounding


def _dense_rises(loss: Loss) -> np.ndarray:
    n_rows, n_columns = loss.X.shape
    step = max(_CELLS_PER_PREDICTION // (n_rows * n_columns), 1)
    batches = (range(start, min(start + step, n_columns)) for start in range(0, n_columns, step))
    copies = (permuted_copies(loss.X, batch, loss.donors) for batch in batches)
    return np.concatenate([loss.rises(loss.predict(each)) for each in copies])


def _sparse_rises(loss: Loss) -> np.ndarray:
    """Predict again only the rows that lose or gain a stored cell."""
    X, permuter = loss.X.tocsr(), SparsePermuter(loss.X, loss.donors)
    n_rows, n_columns = X.shape
    columns, rises = np.unique(X.indices), np.zeros(n_columns)
    # A column takes a copy of the predictions, and about two rows for each of its stored cells.
    row_lengths = np.diff(X.indptr)
    costs = n_rows + 2 * np.bincount(X.indices, np.repeat(row_lengths, row_lengths))[columns]
    batch_of = np.cumsum(costs, dtype=np.int64) // _CELLS_PER_PREDICTION
    for batch in (columns[batch_of == number] for number in np.unique(batch_of)):
        places, changed = permuter.changed_rows(batch)
        predictions = np.concatenate([loss.intact] * len(batch))
        predictions[places] = loss.predict(changed)
        rises[batch] = loss.rises(predictions)
    return rises


def impurity(model: Any, names: list[str]) -> np.ndarray:
    """Return the model's own `feature_importances_`, by gain where it offers a choice."""
    final, _, places = _unwrap(model, names, "impurity")
    final = unproxied(final)
    # A count of splits, which is LightGBM's default, measures how many values a column has.
    if booster_library(final) == "lightgbm":
        final.importance_type = "gain"
    elif booster_library(final) == "xgboost" and final.booster != "gblinear":
        final.importance_type = "total_gain" if final.importance_type == "total_gain" else "gain"
    if not hasattr(final, "feature_importances_"):
        raise ValueError(
            f'importance="impurity" needs feature_importances_, which {type(final).__name__} '
            'lacks. Use importance="permutation", which works with any model.'
        )
    # XGBoost's linear booster gives signed coefficients, class by class.
    sizes = np.abs(final.feature_importances_).reshape(len(places), -1).sum(axis=1)
    return np.bincount(places, sizes, len(names))


def mean_shap(model: Any, held_out: Rows, names: list[str]) -> np.ndarray:
    """Return each column's mean absolute SHAP value, summed over classes or outputs."""
    final, earlier, places = _unwrap(model, names, "shap")
    X = held_out.X if earlier is None else earlier.transform(held_out.X)
    X = final.readable(X) if isinstance(final, Booster) else X
    final = unproxied(final)
    try:
        sizes = np.abs(shap_values(final, X)).sum(axis=2)
    except Exception as error:  # each library has its own kinds
        raise ValueError(
            'importance="shap" works with tree and linear models, but failed on '
            f'{type(final).__name__}: {str(error).rstrip(".")}. Use importance="permutation", '
            "which works with any model."
        ) from error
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
    except AttributeError, KeyError:
        raise ValueError(
            f'importance="{measure}" cannot be traced back through this Pipeline, whose steps '
            'mix, expand or do not name their columns. Use importance="permutation", which works '
            "with any model."
        ) from None
    return final, earlier, np.array(places)
