"""Decide, column by column, what its shadows have to keep."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from .._statistics import error_rates
from .profiles import Profiles
from .series import (
    cointegration_score,
    recurrence,
    spectra,
    unit_means,
    variance_inflation,
    wandering,
)
from .structure import ROW_BY_ROW, Grouping, RowStructure, cut_stretches

# The `recurrence` of a calendar column, and that of a y which follows it.
_CYCLE, _SHARED_CYCLE = 0.1, 0.5
_DETRENDED_EFFECT = 3  # about what is left of a random walk's


class _Memory(NamedTuple):
    """How some columns depend on time, along one grouping."""

    inflation: np.ndarray  # of the variance of each one's chance correlation with y
    is_explained: np.ndarray  # whether y accounts for all of it
    is_cycle: np.ndarray  # whether it goes round, as a calendar does, and y with it
    wanders: np.ndarray


def assign_columns(profiles: Profiles, structure: RowStructure) -> RowStructure:
    """Give each column the grouping that inflates its chance link to y most; size the stretches."""
    table, groupings = profiles.data.table, list(structure.groupings)
    shape = len(groupings), table.n_columns
    effects, inflations = np.ones(shape), np.full(shape, np.nan)
    wanders, moves_with_y = np.zeros(shape, np.bool_), np.zeros(table.n_columns, np.bool_)
    has_choice = len(groupings) > 1 or structure.strata is not None
    is_sparse = sparse.issparse(table.data)
    if is_sparse and has_choice:
        pattern = (table.data[table.rows] != 0).T.astype(np.float32)
        effects[:] = [design_effects(profiles.of_y, each, pattern) for each in groupings]
    is_needed = has_choice or groupings[0].is_time
    for block, raw in profiles.of_columns(profiles.examined) if is_needed else ():
        series = profiles.adjusted(raw)
        can_detrend = ~np.isin(np.arange(len(raw)), list(block.categories)) & (not is_sparse)
        for number, grouping in enumerate(groupings):
            cells = number, block.columns
            if has_choice:
                effects[cells] = design_effects(profiles.of_y, grouping, series)
            if grouping.is_time:
                memory = _memory(profiles, series, raw, grouping)
                inflations[cells], wanders[cells] = memory.inflation, memory.wanders & can_detrend
                effects[cells] = np.maximum(effects[cells], memory.inflation) * ~memory.is_explained
                moves_with_y[block.columns] |= (memory.is_explained | memory.is_cycle) & can_detrend
    effects[wanders] = _DETRENDED_EFFECT

    least_effect = 0 if structure.strata is None else error_rates.HARMLESS_INFLATION
    grouping_of = np.where(effects.max(axis=0) > least_effect, effects.argmax(axis=0), ROW_BY_ROW)
    trend_of = np.where(wanders.any(axis=0), wanders.argmax(axis=0), ROW_BY_ROW)
    grouping_of[list(structure.keys)] = trend_of[list(structure.keys)] = ROW_BY_ROW
    structure = replace(
        structure, grouping_of=grouping_of, trend_of=trend_of, moves_with_y=moves_with_y
    )
    return _with_stretches_sized(structure, error_rates.UNITS_PER_INFLATION * inflations)


def _with_stretches_sized(structure: RowStructure, lengths: np.ndarray) -> RowStructure:
    """Make each grouping's long stretches as long as any of its columns needs."""
    groupings = list(structure.groupings)
    has_short_memory = np.isin(np.arange(lengths.shape[1]), structure.wandering_columns)
    for number, grouping in enumerate(groupings):
        if grouping.is_time:
            is_chosen = structure.grouping_of == number
            has_short_memory |= is_chosen & (lengths[number] <= grouping.n_units**0.5)
            longest = np.nanmax(lengths[number, is_chosen & ~has_short_memory], initial=0)
            groupings[number] = replace(
                grouping, stretches=cut_stretches(grouping.n_units, longest)
            )
    return replace(structure, groupings=tuple(groupings), has_short_memory=has_short_memory)


def link_p_value(of_y: np.ndarray, groups: np.ndarray) -> float:
    """Test, row by row, whether y differs between the groups, by analysis of variance."""
    n_rows, n_groups = len(groups), int(groups.max()) + 1
    between = min(_share_between(of_y, groups).max(), 1 - 1e-12)
    ratio = between / (n_groups - 1) / (1 - between) * (n_rows - n_groups)
    return min(len(of_y) * stats.f.sf(ratio, n_groups - 1, n_rows - n_groups), 1.0)


def _memory(profiles: Profiles, series: np.ndarray, raw: np.ndarray, grouping: Grouping) -> _Memory:
    """Examine the means of consecutive periods."""
    means, of_y = unit_means(series, grouping), unit_means(profiles.of_y, grouping)
    shares = spectra(means)
    inflation = np.max([variance_inflation(shares, y, grouping.n_units) for y in spectra(of_y)], 0)
    bar = error_rates.significant_score(profiles.data.table.n_columns * len(of_y))
    is_explained = np.max([cointegration_score(means, y) for y in of_y], axis=0) > bar

    # A covariate that wanders would seem to explain any other trend, so it is left out of this.
    means, of_y = unit_means(raw, grouping), unit_means(profiles.of_raw_y, grouping)
    wanders = ~is_explained & (wandering(means) > error_rates.WANDERING)
    wanders &= wandering(of_y).max() > error_rates.WANDERING
    is_cycle = np.zeros_like(wanders)
    if wanders.any():
        ratios, of_outputs = recurrence(means[wanders]), recurrence(of_y).min(axis=0)
        is_shared = of_outputs[ratios.argmin(axis=1)] < _SHARED_CYCLE
        is_cycle[wanders] = (ratios.min(axis=1) < _CYCLE) & is_shared
    # A cycle's long memory is the very link that is tested.
    return _Memory(np.where(is_cycle, 1, inflation), is_explained, is_cycle, wanders & ~is_cycle)


def design_effects(
    of_y: np.ndarray, grouping: Grouping, series: np.ndarray | None = None
) -> np.ndarray:
    """Return Moulton's (1986) factor on the variance of each series' chance correlation with y.

    By default it is that of a series which is constant within the groups.
    """
    groups = grouping.groups
    sizes = np.bincount(groups)
    by_chance = min((len(sizes) - 1) / (len(groups) - 1), 1 - 1e-9)

    def intraclass_correlation(values: np.ndarray) -> np.ndarray:
        return np.maximum(_share_between(values, groups) - by_chance, 0) / (1 - by_chance)

    of_series = 1 if series is None else intraclass_correlation(series)
    return 1 + (sizes @ sizes / len(groups) - 1) * of_series * intraclass_correlation(of_y).max()


def _share_between(series: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the share of each series' variance that lies between groups. They may be sparse."""
    n_rows, sizes = len(groups), np.bincount(groups)
    members = sparse.csr_array((sizes[groups] ** -0.5, groups, np.arange(n_rows + 1)))
    series = sparse.csr_array(series) if sparse.issparse(series) else series.astype(np.float64)
    of_mean = series.sum(axis=1) ** 2 / n_rows
    between = ((series @ members) ** 2).sum(axis=1) - of_mean
    return between / np.maximum((series**2).sum(axis=1) - of_mean, 1e-9)
