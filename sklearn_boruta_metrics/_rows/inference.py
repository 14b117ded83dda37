"""Put together how the rows belong together, from what was given and what the table reveals."""

from dataclasses import replace

import numpy as np

from .._input.dataset import Dataset
from .assignment import assign_columns
from .copies import find_originals
from .covariate_fit import CovariateFit
from .groupings import Groupings
from .keys import KeySearch
from .profiles import Profiles
from .strata import make_strata
from .structure import FILE_ORDER, GIVEN, Copies, Grouping, RowStructure, by_subject, in_time

_LARGEST_WEIGHT = 1e290  # leaves room for a sum over all the rows


def find_structure(data: Dataset, rows: str) -> tuple[Dataset, RowStructure]:
    """Return the distinct rows, and how they belong together. `rows` is the selector's."""
    search, copies = None, None
    if rows != "independent":
        search = KeySearch(data)
        if (originals := find_originals(data, search.row_numbers())) is not None:
            data, copies = _merge_copies(data, originals)
            search = KeySearch(data)

    fit = CovariateFit(data) if len(data.covariates) else None
    profiles = Profiles(data, fit)
    collected = Groupings(profiles, _given_groupings(data))
    if search is not None:
        collected.search(search)
    groupings = collected.found
    if rows == "ordered" and not groupings:
        in_file = np.arange(data.table.n_rows)
        groupings = [in_time(Grouping(FILE_ORDER, in_file, in_file))]

    if periods := next((each for each in groupings if each.is_time), None):
        # A subject's rows are rotated, which keeps their memory only if they are in order of time.
        groupings = [
            each if each.is_time else by_subject(each.source, each.units, periods.members)
            for each in groupings
        ]

    structure = RowStructure(
        tuple(groupings), covariate_fit=fit, keys=collected.keys, copies=copies
    )
    if fit is not None:
        structure = replace(structure, strata=make_strata(fit.cells, structure.groups))
    return data, assign_columns(profiles, structure) if groupings else structure


def _given_groupings(data: Dataset) -> list[Grouping]:
    if data.groups is None:
        return []
    if data.periods is None:
        return [by_subject(GIVEN, data.groups)]
    periods = by_subject(GIVEN, np.unique(data.periods, return_inverse=True)[1])
    return [by_subject(GIVEN, data.groups), in_time(periods)]


def _merge_copies(data: Dataset, originals: np.ndarray) -> tuple[Dataset, Copies]:
    """Give each distinct row the weight of all that it stands for."""
    is_original = originals == np.arange(len(originals))
    places = (np.cumsum(is_original) - 1)[originals]
    weights: np.ndarray | None
    if data.weights is None:
        counts = np.bincount(places).astype(np.float64)
        weights = counts if np.ptp(counts) else None
    else:
        weights = np.bincount(places, data.weights / max(data.weights.max() / _LARGEST_WEIGHT, 1))
    distinct = replace(data.take_rows(np.flatnonzero(is_original)), weights=weights)
    return distinct, Copies(places, data.weights)
