"""Column labels: read in `fit`, and checked and kept in `transform`."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn import get_config
from sklearn.utils.validation import validate_data


def column_labels(X: Any) -> list[Any] | None:
    """Return a data frame's column labels, which must be distinct, or None for other input."""
    if not nw.dependencies.is_into_dataframe(X):
        # Read as an array, a lazy or distributed frame would lose its names and its dtypes.
        if hasattr(type(X), "columns"):
            raise TypeError(
                f"X is a {type(X).__module__.partition('.')[0]} {type(X).__name__}, but a data "
                "frame must be a pandas, polars or PyArrow table in memory. Convert it first, as "
                "with collect(), compute() or pyarrow.table(X)."
            )
        return None
    columns = X.column_names if nw.dependencies.is_pyarrow_table(X) else X.columns
    labels = columns if isinstance(columns, list) else columns.tolist()
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise ValueError(
            f"X has more than one column named {repeated[0]!r}. Rename or drop the duplicates."
        )
    return labels


def record_labels(selector: Any, labels: list[Any] | None, n_columns: int) -> None:
    """Set scikit-learn's attributes for the columns seen in `fit`."""
    # validate_data would refuse labels of mixed types.
    selector.n_features_in_ = n_columns
    vars(selector).pop("feature_names_in_", None)
    if labels is not None and any(isinstance(label, str) for label in labels):
        selector.feature_names_in_ = np.array(list(map(str, labels)), object)


def check_labels(selector: Any, X: Any, labels: list[Any] | None, seen: list[Any] | None) -> None:
    """Raise unless X, whose labels are `labels`, has the columns seen in `fit`."""
    # A NaN label differs from itself, but not in print; pandas' NA cannot be compared at all.
    if labels is not None and (repr(labels) == repr(seen) or _are_equal(labels, seen)):
        return
    validate_data(selector, X, skip_check_array=True, reset=False)
    if labels is not None and seen is not None:  # it compares only text labels
        raise ValueError(f"X must have the columns seen in fit, in order: {seen!r:.300}.")


def _are_equal(labels: list[Any], seen: list[Any] | None) -> bool:
    """Compare by hash, which spares a label that refuses ``==``."""
    return set(enumerate(labels)) == set(enumerate(seen or []))


def as_output(selector: Any, frame: Any, seen: list[Any] | None) -> Any:
    """Return a frame of selected columns under the names, and in the library, that are due."""
    if seen is None:  # agree with get_feature_names_out
        frame = _relabel(frame, selector.get_feature_names_out())
    output = getattr(selector, "_sklearn_output_config", {}).get("transform")
    output = output or get_config()["transform_output"]
    if output == "pandas":
        return nw.from_native(frame).to_pandas()  # set_output would lose polars' dtypes
    if output == "polars" and nw.dependencies.is_polars_dataframe(frame) and not frame.width:
        # scikit-learn's checks of set_output demand no rows here; its unions cope with that.
        return frame.clear()
    return frame


def _relabel(frame: Any, labels: Iterable[Any]) -> Any:
    """Return the frame with other column labels."""
    if nw.dependencies.is_pandas_like_dataframe(frame):
        return frame.set_axis(labels, axis=1)
    wrapped = nw.from_native(frame, eager_only=True)
    return wrapped.rename(dict(zip(wrapped.columns, labels, strict=True))).to_native()
