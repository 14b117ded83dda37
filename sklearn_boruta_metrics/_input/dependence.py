"""Restate a table whose rows are copies, or resemble their neighbours, as weights and groups."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from .._support.callers import has_open_parameter, warn_at_caller
from .containers import take
from .copies import find_originals
from .order import blocks, measure_resemblance
from .table import Table
from .target import Target

_LARGEST_WEIGHT = 1e290  # leaves room for a sum over all the rows


def allow_for_dependence(
    table: Table,
    target: Target,
    covariates: np.ndarray,
    rows: str,
    importance: Any = None,
    warns: bool = True,
) -> tuple[Target, str]:
    """Return the target to test against, and what the rows were taken to be.

    Copies become weights, and leave `table` too. Ordered rows get blocks as their groups.
    """
    verdict = "independent" if target.groups is None else "grouped"
    if rows == "independent":
        return target, verdict

    originals = find_originals(table, target)
    # Such a callable could not be told the counts, and may hold data of its own for each row.
    needs_all_rows = callable(importance) and not has_open_parameter(importance, "sample_weight")
    distinct_table = copy.copy(table) if needs_all_rows else table
    distinct, places = target, np.empty(0, np.intp)
    if originals is not None:
        is_original = originals == np.arange(len(originals))
        places = (np.cumsum(is_original) - 1)[originals]
        distinct_table.keep_rows(np.flatnonzero(is_original))
        distinct = _merge(target, np.flatnonzero(is_original), places)

    if target.groups is None:
        resemblance = measure_resemblance(distinct_table, distinct, covariates)
        if rows == "ordered" or resemblance is not None:
            verdict = "ordered"
            distinct = _with_groups(distinct, blocks(distinct_table.n_rows, resemblance))
        if warns and rows == "auto" and resemblance is not None and not table.has_time_index:
            warn_at_caller(
                "Neighbouring rows resemble each other, in y and in columns such as "
                f"{table.name(resemblance.column)}, as in a time series or a subject's visits. "
                "That makes unrelated columns look relevant, so the rows were tested in blocks. "
                'Pass rows="ordered" to silence this, groups to say which rows belong together, or '
                'rows="independent" if their order means nothing.'
            )

    if originals is None or not needs_all_rows:
        return distinct, verdict
    if target.groups is not None:  # each already holds its copies
        return target, verdict
    units = places if distinct.groups is None else distinct.groups[places]
    return _with_groups(target, units), verdict


def _merge(target: Target, kept: np.ndarray, places: np.ndarray) -> Target:
    """Give each row that is kept the weight of all those that it stands for."""
    weights: np.ndarray | None
    inferred: tuple[str, ...]
    if target.weights is None:
        counts = np.bincount(places).astype(np.float64)
        weights, inferred = counts if np.ptp(counts) else None, ("sample_weight",)
    else:
        shrink = max(target.weights.max() / _LARGEST_WEIGHT, 1)
        weights, inferred = np.bincount(places, target.weights / shrink), ()
    return replace(
        target,
        given=take(target.given, rows=kept),
        values=target.values.take(kept, axis=1),
        weights=weights,
        groups=None if target.groups is None else target.groups[kept],
        inferred=inferred,
    )


def _with_groups(target: Target, groups: np.ndarray) -> Target:
    return replace(target, groups=groups.astype(np.int32), inferred=(*target.inferred, "groups"))
