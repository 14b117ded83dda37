"""Find the ways in which rows belong together: along each key, the index and the file's order."""

import math

import numpy as np

from .._statistics import error_rates
from .assignment import design_effects, link_p_value
from .keys import Key, KeySearch
from .order import Resemblance, measure_resemblance
from .profiles import Profiles
from .series import lag_correlation, lie_together, unit_means
from .structure import FILE_ORDER, INDEX_ORDER, TIME_INDEX, Grouping, by_subject, in_time
from .subjects import find_subjects

_MOST_GROUPINGS = 3  # each has its own shuffles and views to pay for


class Groupings:
    """Collects groupings, passing over any that says again what an earlier one does.

    Attributes
    ----------
    found : list of Grouping
        The given ones come first.
    keys : dict
        See `RowStructure.keys`.
    """

    def __init__(self, profiles: Profiles, given: list[Grouping]) -> None:
        self._profiles, self.found = profiles, list(given)
        self.keys: dict[int, float] = {}

    def search(self, search: KeySearch) -> None:
        """Try the keys, then a panel's periods, then the orders."""
        in_file, index = np.arange(self._profiles.data.table.n_rows), search.index_order()
        as_indexed = in_file if index is None else np.argsort(index.codes, kind="stable")
        for key in search.keys(self._profiles.of_y):
            self._add(self._along_key(key, as_indexed), key.column)

        is_one_way = len(self.found) == 1 and not self.found[0].is_time
        if is_one_way and (period := search.period_of(self.found[0].units)):
            periods = by_subject(period.source, period.codes, as_indexed)
            if _are_serial(unit_means(self._profiles.of_y, periods)):
                self._add(in_time(periods), period.column)

        if index is not None:
            self._try_order(TIME_INDEX if index.is_time else INDEX_ORDER, as_indexed, index.is_time)
        if index is None or np.ptp(np.sign(np.diff(index.codes))):
            self._try_order(FILE_ORDER, in_file, is_time=False)

    def _add(self, grouping: Grouping | None, column: int | None = None) -> None:
        if grouping is None or len(self.found) == _MOST_GROUPINGS:
            return
        self.found.append(grouping)
        if column is not None and column not in self._profiles.data.covariates:
            self.keys[column] = link_p_value(self._profiles.of_y, grouping.groups)

    def _try_order(self, source: str, order: np.ndarray, is_time: bool) -> None:
        if any(_follows(order, each) for each in self.found):
            return
        resemblance = measure_resemblance(self._profiles, order, is_time)
        if resemblance and (grouping := self._along_order(source, order, resemblance)):
            self._add(grouping)
            if resemblance.sorted_column is not None and self._profiles.data.groups is None:
                self.keys.setdefault(resemblance.sorted_column, 1.0)  # on its own evidence

    def _along_key(self, key: Key, as_indexed: np.ndarray) -> Grouping | None:
        levels = by_subject(key.source, key.codes, as_indexed)
        if any(_is_nested(levels, each) or _is_nested(each, levels) for each in self.found):
            return None
        is_distinct = levels.n_units == len(key.codes)
        if not (key.is_time or is_distinct):
            if key.is_ordered and _are_serial(unit_means(self._profiles.of_y, levels)):
                return in_time(levels)
            if key.is_ordered and self.found:  # beside a known subject, it is likelier a trait
                return None
            is_harmful = (
                design_effects(self._profiles.of_y, levels) > error_rates.HARMLESS_INFLATION
            )
            return levels if is_harmful else None
        order = _with_ties_scrambled(levels)
        if (resemblance := measure_resemblance(self._profiles, order, key.is_time)) is None:
            return None
        return self._along_order(key.source, order, resemblance) if is_distinct else in_time(levels)

    def _along_order(
        self, source: str, order: np.ndarray, resemblance: Resemblance
    ) -> Grouping | None:
        """Group rows by the subjects that lie along an order, or else by stretches of it."""
        y = None if resemblance.is_y_sorted else resemblance.y.profile
        known = [
            _runs(each.groups[order]) for each in self.found if lie_together(each.groups[order])
        ]
        runs = known[0] if known else find_subjects(resemblance.columns, y)
        units = np.empty_like(order)
        units[order] = np.arange(len(order)) if runs is None else runs
        grouping = Grouping(source, units, order)
        if y is None:  # a class's own rows may well be alike, so it takes a trend through them
            is_serial = resemblance.is_trend
        else:
            is_serial = runs is None or _are_serial(unit_means(y[None], by_subject("", runs)))
        if is_serial:
            return in_time(grouping)
        return None if known or runs is None else grouping


def _are_serial(means: np.ndarray) -> bool:
    return lag_correlation(means).max() * math.sqrt(means.shape[1]) > error_rates.SERIAL_UNITS_Z


def _runs(codes: np.ndarray) -> np.ndarray:
    return np.cumsum(np.diff(codes, prepend=codes[0]) != 0)


def _with_ties_scrambled(grouping: Grouping) -> np.ndarray:
    scramble = np.random.default_rng(0).permutation(len(grouping.units))
    return by_subject("", grouping.units, scramble).members


def _follows(order: np.ndarray, grouping: Grouping) -> bool:
    """Tell whether a grouping already cuts stretches of this order."""
    return grouping.is_time and lie_together(grouping.groups[order])


def _is_nested(inner: Grouping, outer: Grouping) -> bool:
    """Tell whether rows that share a unit of one grouping mostly share a group of the other."""
    order = _with_ties_scrambled(inner)
    is_tied, is_together = np.diff(inner.units[order]) == 0, np.diff(outer.groups[order]) == 0
    return is_together[is_tied].mean() > 1 / 2 if is_tied.any() else _follows(order, outer)
