"""Find out how the rows belong together, where the user has not said."""

from dataclasses import replace

import numpy as np

from .._input.dataset import Dataset
from .._support.callers import warn_at_caller
from .copies import find_originals
from .order import blocks, measure_resemblance
from .structure import RowStructure

_LARGEST_WEIGHT = 1e290  # leaves room for a sum over all the rows


def find_structure(
    data: Dataset, rows: str, keeps_copies: bool = False, warns: bool = True
) -> tuple[Dataset, RowStructure]:
    """Return the rows to test on, and how they belong together.

    Copies of a row are merged into its weight or, with `keeps_copies`, stay together as a group.
    """
    structure = RowStructure("independent" if data.groups is None else "grouped", data.groups)
    if rows == "independent":
        return data, structure

    distinct, places = _merge_copies(data)
    structure = replace(structure, groups=distinct.groups)
    if data.groups is None:
        resemblance = measure_resemblance(distinct)
        if rows == "ordered" or resemblance is not None:
            groups = blocks(distinct.table.n_rows, resemblance)
            structure = RowStructure("ordered", groups.astype(np.int32))
        if warns and rows == "auto" and resemblance is not None and not data.table.has_time_index:
            warn_at_caller(
                "Neighbouring rows resemble each other, in y and in columns such as "
                f"{data.table.name(resemblance.column)}, as in a time series or a subject's "
                "visits. That makes unrelated columns look relevant, so the rows were tested "
                'in blocks. Pass rows="ordered" to silence this, groups to say which rows '
                'belong together, or rows="independent" if their order means nothing.'
            )

    if places is None:
        return data, structure
    if not keeps_copies:
        return distinct, replace(structure, counts_copies=data.weights is None)
    groups = places if structure.groups is None else structure.groups[places]
    return data, replace(structure, groups=groups.astype(np.int32))


def _merge_copies(data: Dataset) -> tuple[Dataset, np.ndarray | None]:
    """Return the distinct rows, weighted by all that they stand for, and each row's place there."""
    originals = find_originals(data)
    if originals is None:
        return data, None
    is_original = originals == np.arange(len(originals))
    places = (np.cumsum(is_original) - 1)[originals]
    weights: np.ndarray | None
    if data.weights is None:
        counts = np.bincount(places).astype(np.float64)
        weights = counts if np.ptp(counts) else None
    else:
        weights = np.bincount(places, data.weights / max(data.weights.max() / _LARGEST_WEIGHT, 1))
    return replace(data.take_rows(np.flatnonzero(is_original)), weights=weights), places
