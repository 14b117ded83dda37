"""Name the columns in tables and plots."""

from collections.abc import Iterable, Mapping, Set
from typing import Any


def column_names(feature_names: Any, labels: list[Any] | None, n_columns: int) -> list[Any]:
    """Return the names given, or else the frame's labels, or else x0, x1 and so on."""
    if feature_names is None:
        return labels or [f"x{column}" for column in range(n_columns)]
    if isinstance(feature_names, str | Mapping | Set) or not isinstance(feature_names, Iterable):
        raise TypeError(
            "feature_names must list the columns' names in order, as get_feature_names_out() "
            f"does. Got a {type(feature_names).__name__}."
        )
    names = list(feature_names)
    if len(names) != n_columns:
        raise ValueError(
            f"feature_names has {len(names):,} names, but X had {n_columns:,} columns in fit. Pass "
            "one for each, selected or not."
        )
    return names
