"""Read y and the columns on one robust scale, in order to compare rows."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._input.cells import factorize
from .._input.dataset import Dataset
from .._input.table import Block
from .._input.target import Kind
from .._statistics.error_rates import multiplicity_penalty
from .covariate_fit import CovariateFit
from .row_hashes import hash_cells
from .series import broken_line_residuals, count_sorted_pieces, serial_score, spectra

_ROWS_FOR_QUANTILES = 200
_MOSTLY_KNOWN = 0.75
_SINGLED_CLASSES = 6
_SPARSE_CELLS, _FEWEST_SPARSE_COLUMNS = 2**21, 32


class Series(NamedTuple):
    """An output or a column, in some order of the rows."""

    values: np.ndarray
    is_category: bool
    profile: np.ndarray

    @property
    def n_sorted_pieces(self) -> int:
        """The number of sorted pieces that it is made of, or 0 unless they are few."""
        return count_sorted_pieces(factorize(self.values)[0] if self.is_category else self.values)

    @property
    def is_sorted(self) -> bool:
        """Whether it looks as if the rows were sorted by it."""
        return self.n_sorted_pieces > 0

    def residuals(self, others: np.ndarray) -> np.ndarray:
        """Return what it leaves unexplained of other series."""
        return broken_line_residuals(others, self.values, by_level=self.is_category or None)


class Profiles:
    """Winsorised values, less what any covariates explain, a series to a row.

    Attributes
    ----------
    of_y, of_raw_y : ndarray of shape (series, rows)
        Each output and, of several classes, the first few on their own. The raw ones are not
        adjusted.
    """

    def __init__(self, data: Dataset, fit: CovariateFit | None) -> None:
        self.data, self._fit = data, fit
        target = data.target
        are_classes = target.kind is Kind.CLASSES
        series = winsorise(target.values, dict(enumerate(target.values)) if are_classes else {})
        self._outputs = np.arange(len(series))
        if are_classes and len(series) == 1 and len(target.classes[0]) > 2:
            # Random scores may happen to blur the very classes that last.
            singled = np.arange(min(len(target.classes[0]), _SINGLED_CLASSES))
            series = np.vstack([series, target.values == singled[:, None]])
            self._outputs = np.zeros(len(series), np.intp)
        self.of_y, self.of_raw_y = self.adjusted(series), series

    def of_columns(self, columns: np.ndarray) -> Iterator[tuple[Block, np.ndarray]]:
        """Yield blocks of these columns, each with its profiles before they are `adjusted`."""
        for block in self.data.table.blocks(columns):
            yield block, winsorise_block(block)

    def most_serial_output(self, order: np.ndarray, bar: float) -> Series | None:
        """Return one that scores above `bar`. One that is simply sorted is the last choice."""
        target, profiles = self.data.target, self.of_y.take(order, axis=1)
        scores = serial_score(spectra(profiles), len(order)) - multiplicity_penalty(len(profiles))
        is_category = target.kind is Kind.CLASSES
        outputs = [
            Series(target.values[self._outputs[place], order], is_category, profiles[place])
            for place in np.argsort(-scores)[: np.sum(scores > bar)]
        ]
        return next((y for y in outputs if not y.is_sorted), outputs[0] if outputs else None)

    @cached_property
    def examined(self) -> np.ndarray:
        """The tested columns or, if sparse, those whose stored values most often adjoin."""
        table = self.data.table
        columns = np.arange(table.n_columns)
        if sparse.issparse(table.data):
            adjoining = np.flatnonzero(np.diff(table.data.indices) == 1)
            n_adjoining = np.diff(adjoining.searchsorted(table.data.indptr))
            n_examined = max(_SPARSE_CELLS // table.n_rows, _FEWEST_SPARSE_COLUMNS)
            columns = np.argsort(-n_adjoining, kind="stable")[:n_examined]
        return columns[~np.isin(columns, self.data.covariates)]

    def adjusted(self, series: np.ndarray) -> np.ndarray:
        """Return what any covariates leave of some profiles."""
        return series if self._fit is None else self._fit.residuals(series).astype(np.float32)


def winsorise_block(block: Block) -> np.ndarray:
    """Apply `winsorise` to a block of columns."""
    return winsorise(block.values, {at: cells.codes() for at, cells in block.categories.items()})


def winsorise(values: np.ndarray, categories: Mapping[int, np.ndarray]) -> np.ndarray:
    """Return values from 0 to 1 with their tails cut off, and levels at random.

    `categories` has the codes of those series that are.
    """
    sample = np.sort(values[:, :: -(-values.shape[1] // _ROWS_FOR_QUANTILES)]).astype(np.float64)
    sample[np.isinf(sample)] = np.nan
    n_known = np.count_nonzero(~np.isnan(sample), axis=1)
    tail, each = n_known // 20, np.arange(len(values))
    sample.sort()
    low, high = np.nan_to_num(sample[each, [tail, n_known - 1 - tail]])[:, :, None] / 2
    is_flat = high == low  # then all that counts is to be below the usual value, or above it
    with np.errstate(over="ignore"):
        scaled = (values / 2 - low) / np.where(is_flat, np.finfo(np.float64).tiny, high - low)
    scores = np.clip(scaled, -1.0 * is_flat, 1, out=scaled).astype(np.float32)
    # Many gaps are a value of their own. A few must not drown the values around them.
    gap_scores = np.where(n_known < _MOSTLY_KNOWN * sample.shape[1], -0.5, 0.5 * ~is_flat[:, 0])
    np.copyto(scores, gap_scores[:, None], where=np.isnan(scores))
    for place, codes in categories.items():
        scores[place] = hash_cells(codes[None], np.zeros(1)) / 2.0**64
    return scores
