"""Find the columns that `covariates` names."""

import difflib
from collections.abc import Hashable, Iterable
from numbers import Integral
from typing import Any

import numpy as np

from .table import Table


def read_covariates(covariates: Any, table: Table) -> np.ndarray:
    """Return the sorted positions of a column, or of several, given by name or by position."""
    if covariates is None:
        return np.empty(0, np.intp)
    position_of = {label: position for position, label in enumerate(table.labels or [])}
    if isinstance(covariates, np.ndarray):
        covariates = covariates.tolist()
    is_label = isinstance(covariates, tuple) and _look_up(covariates, position_of) is not None
    if is_label or isinstance(covariates, str) or not isinstance(covariates, Iterable):
        covariates = [covariates]
    positions = {_position(column, position_of, table.n_columns) for column in covariates}
    if len(positions) == table.n_columns:
        raise ValueError("covariates names every column of X, so none is left to select from.")
    return np.array(sorted(positions), np.intp)


def _look_up(column: Any, position_of: dict[Hashable, int]) -> int | None:
    try:
        return position_of.get(column)
    except TypeError:  # unhashable, so no label
        return None


def _position(column: Any, position_of: dict[Hashable, int], n_columns: int) -> int:
    if isinstance(column, bool | np.bool_):
        raise ValueError(
            f"covariates holds {column!r}, but takes names or positions. For a mask, pass "
            "numpy.flatnonzero(mask)."
        )
    by_name = _look_up(column, position_of)
    if isinstance(column, Integral) and -n_columns <= int(column) < n_columns:
        position = int(column) % n_columns
        if by_name not in (None, position):
            raise ValueError(
                f"covariates holds {column}, which is the position of one column of X and the "
                "name of another. Use text for both, as with X.rename(columns=str)."
            )
        return position
    if by_name is not None:
        return by_name
    if isinstance(column, Integral):
        raise ValueError(
            f"covariates holds {column}, but X's positions run from 0 to {n_columns - 1}."
        )
    if not position_of:
        raise ValueError(
            f"covariates holds {column!r:.100}, but X has no column names. Pass whole-number "
            'positions, or a data frame; in a Pipeline, call set_output(transform="pandas").'
        )
    names = {str(label): label for label in position_of}
    nearest = difflib.get_close_matches(str(column)[:100], names, n=1, cutoff=0.4)
    hint = f"Did you mean {names[nearest[0]]!r}?" if nearest else "Pass names or positions."
    raise ValueError(f"covariates holds {column!r:.100}, which is no column of X. {hint}")
