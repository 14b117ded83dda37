"""Find the columns and index levels that name subjects or periods.

Such a *key* brings rows together that are alike, in y and in other columns, beyond any smooth
function of the key. That tells a year or a customer's number from an amount such as age.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._input.cells import Cells
from .._input.dataset import Dataset
from .._input.table import Block, Table
from .._statistics import error_rates
from .profiles import winsorise_block
from .row_hashes import sampled_rows
from .series import broken_line_residuals, lie_together
from .structure import FEWEST_GROUPS, TIME_INDEX

_END_COLUMNS = 128  # so many at each end of a wide table may be keys
_MOST_CANDIDATES, _MOST_WITNESSES = 64, 32
_FEWEST_WITNESSES = 2  # one may be the key itself in other words
_FEWEST_NUMBERS = 30  # a scattered number with fewer values is taken for a grade or a count
_LEAST_LEFT = 0.2  # of a column's variance
_ENOUGH_PAIRS = 1024  # to see that a column is nearly constant
_RARE_REPEATS = 20  # a period repeats within subjects this many times less than by chance


class Key(NamedTuple):
    """A column or an index level that says which rows belong together."""

    source: str  # its name in messages
    column: int | None  # None for the index
    codes: np.ndarray  # from 0, in ascending order of the values; then one for each gap
    is_ordered: bool
    is_time: bool


class _Candidate(NamedTuple):
    """A column or an index level that holds labels, whole numbers or times."""

    table: Table
    column: int
    is_index: bool
    cells: Cells  # on the sampled rows

    @property
    def is_distinct(self) -> bool:
        return bool((np.diff(np.sort(self.cells.values)) > 0).all())

    @property
    def is_number(self) -> bool:
        return self.cells.levels is None and not self.cells.is_time

    def read(self) -> Key:
        source = f"{'index level' if self.is_index else 'column'} {self.table.name(self.column)}"
        if self.is_index and self.table.n_columns == 1:
            source = TIME_INDEX if self.cells.is_time else "the index"
        (cells,) = self.table.read([self.column]).cells()
        codes = np.unique(cells.values, return_inverse=True, equal_nan=False)[1]
        column = None if self.is_index else self.column
        return Key(source, column, codes, cells.levels is None, cells.is_time)


class KeySearch:
    """Tries candidates on a sample of the rows, and reads in full only those that pass."""

    def __init__(self, data: Dataset) -> None:
        table = self._table = data.table
        self._rows, self._covariates = sampled_rows(table.n_rows), data.covariates
        self._candidates: list[_Candidate] = []
        self._index: _Candidate | None = None
        if sparse.issparse(table.data):
            return
        columns = np.arange(table.n_columns)
        columns = columns[(columns < _END_COLUMNS) | (columns >= table.n_columns - _END_COLUMNS)]
        self._block = table.take_sample(self._rows).read(columns)
        levels: list[_Candidate] = []
        if (index := table.index()) is not None:
            block = index.take_rows(self._rows).read(range(index.n_columns))
            levels = list(_candidates(index, block, is_index=True))
            if index.n_columns == len(levels) == 1 and not block.categories:
                is_distinct = levels[0].is_distinct
                self._index = levels[0] if is_distinct or block.times else None
                levels = [] if is_distinct else levels
        in_columns = sorted(_candidates(table, self._block), key=lambda each: each.is_number)
        self._candidates = (levels + in_columns)[:_MOST_CANDIDATES]

    def row_numbers(self) -> list[int]:
        """Return the columns that only count or name the rows."""
        widest = 2 * self._table.data.shape[0]  # a split may have left out some of the numbers
        columns = [each for each in self._candidates if not (each.is_index or each.cells.is_time)]
        return [c.column for c in columns if np.ptp(c.cells.values) <= widest and c.is_distinct]

    def index_order(self) -> Key | None:
        """Return the index if it numbers or dates the rows, as it still does after a shuffle."""
        return None if self._index is None else self._index.read()

    def keys(self, of_y: np.ndarray) -> list[Key]:
        """Return the other keys: labels and times before numbers, then the most telling first."""
        of_y, found = of_y[:, self._rows], []
        bar = error_rates.significant_score(max(len(self._candidates), 1) * len(of_y))
        for place, candidate in enumerate(self._candidates):
            pairs = _Pairs(candidate.cells, self._scramble)
            is_possible = pairs.n_levels >= FEWEST_GROUPS and pairs.correlations(of_y, bar).any()
            if is_possible and (strength := self._strength(candidate, pairs)):
                found.append((candidate.is_number, -strength, place))
        return [self._candidates[place].read() for *_, place in sorted(found)]

    def period_of(self, subjects: np.ndarray) -> Key | None:
        """Return a time or a number that subjects share, but that none of them has twice."""
        subjects = subjects[self._rows].astype(np.int64)
        for candidate in self._candidates:
            distinct, codes = np.unique(candidate.cells.values, return_inverse=True)
            if candidate.cells.levels is None and len(distinct) >= FEWEST_GROUPS:
                n_repeats, by_chance = (
                    len(codes) - len(np.unique(subjects * len(distinct) + order))
                    for order in (codes, codes[self._scramble])
                )
                if _RARE_REPEATS * (n_repeats + 1) < by_chance:
                    return candidate.read()
        return None

    def _strength(self, candidate: _Candidate, pairs: "_Pairs") -> float:
        """Add up the correlations of the other columns that it brings together, if enough are."""
        columns, witnesses = self._witnesses
        witnesses = witnesses[(columns != candidate.column) | candidate.is_index]
        # With few levels, taking a kind for a subject would cost much, so it takes more evidence.
        least = min(error_rates.KEY_CORRELATION, error_rates.KEY_LEVELS / pairs.n_levels)
        bar = error_rates.significant_score(_MOST_WITNESSES)
        alike = witnesses[pairs.correlations(witnesses, bar, _ENOUGH_PAIRS) > least]
        if len(alike) < _FEWEST_WITNESSES:
            return 0.0
        if candidate.is_number and not self._may_name_subjects(candidate, alike, pairs.n_levels):
            return 0.0
        if candidate.cells.levels is None:
            left = broken_line_residuals(alike, candidate.cells.values, by_level=False)
            # What is left of a number's square or its bands is misfit, and no sign of subjects.
            is_recoding = left.var(axis=1) < _LEAST_LEFT * alike.var(axis=1)
            alike = left[~(is_recoding & candidate.is_number)]
        correlations = pairs.correlations(alike, bar, _ENOUGH_PAIRS)
        correlations = correlations[correlations > least]
        return correlations.sum() if len(correlations) >= _FEWEST_WITNESSES else 0.0

    def _may_name_subjects(
        self, candidate: _Candidate, witnesses: np.ndarray, n_levels: int
    ) -> bool:
        """Tell a number from an amount of few values, and from one that only follows the order."""
        order = np.argsort(self._rows if self._index is None else self._index.cells.values)
        values = candidate.cells.values[order]
        if candidate.is_distinct:
            return bool(np.ptp(np.sign(np.diff(values))))
        if not lie_together(values):
            return n_levels >= _FEWEST_NUMBERS
        is_tied, jumps = np.diff(values) == 0, np.square(np.diff(witnesses[:, order])).sum(axis=0)
        return jumps[~is_tied].mean() > error_rates.KEY_JUMP * jumps[is_tied].mean()

    @cached_property
    def _scramble(self) -> np.ndarray:
        """An order for ties. In the file's, every column would inherit the file's resemblance."""
        return np.random.default_rng(0).permutation(len(self._rows))

    @cached_property
    def _witnesses(self) -> tuple[np.ndarray, np.ndarray]:
        """Some tested columns, evenly spread, and their winsorised values."""
        places = np.flatnonzero(~np.isin(self._block.columns, self._covariates))
        block = self._block.take(places[:: len(places) // _MOST_WITNESSES + 1])
        return block.columns, winsorise_block(block)


class _Pairs:
    """The pairs of rows that a candidate brings together: next in sequence, or of equal value."""

    def __init__(self, cells: Cells, scramble: np.ndarray) -> None:
        order = scramble[np.argsort(cells.values[scramble], kind="stable")]
        order = order[: np.count_nonzero(~np.isnan(cells.values))]
        is_tied = cells.values[order[1:]] == cells.values[order[:-1]]
        self.n_levels = len(order) - int(np.count_nonzero(is_tied))
        is_pair = is_tied | cells.is_time | (cells.levels is None and not is_tied.any())
        self._first, self._second = order[:-1][is_pair], order[1:][is_pair]

    def correlations(self, series: np.ndarray, bar: float, most: int | None = None) -> np.ndarray:
        """Return each series' correlation over the pairs, or 0 unless its score is above `bar`."""
        if not len(self._first):
            return np.zeros(len(series))
        some = slice(None, None, most and len(self._first) // most + 1)
        first, second = series.take(self._first[some], 1), series.take(self._second[some], 1)
        means = (first + second).mean(axis=1, keepdims=True) / 2
        first, second = first - means, second - means
        products = first * second
        totals = np.maximum(products.sum(axis=1), 0)
        # Each sum is judged by its own terms, so that a few extreme rows prove nothing.
        is_significant = totals**2 > bar * (products * products).sum(axis=1)
        return is_significant * 2 * totals / ((first * first + second * second).sum(axis=1) + 1e-30)


def _candidates(table: Table, block: Block, is_index: bool = False) -> Iterator[_Candidate]:
    values, special = block.values.astype(np.float64), block.categories | block.times
    is_whole = ~(values > np.floor(values)).any(axis=1) & ~np.isinf(values).any(axis=1)
    is_whole[list(block.times)] = True
    is_wide = np.fmax.reduce(values, axis=1) >= np.fmin.reduce(values, axis=1) + FEWEST_GROUPS - 1
    for place in np.flatnonzero(is_whole & is_wide | is_index).tolist():
        cells = special.get(place) or Cells(values[place])
        yield _Candidate(table, int(block.columns[place]), is_index, cells)
