"""Tell whether neighbouring rows resemble each other enough to fool the test, and cut blocks.

Chance correlations grow when y and a column both vary slowly along the rows. Sorting makes
neighbours alike too, but only through the values sorted by. So a column counts only for what
neither y nor a sorted column explains.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._input.cells import factorize
from .._input.dataset import Dataset
from .._input.table import Table
from .._input.target import Kind, Target
from .series import count_sorted_pieces, inflation, residuals, serial_z, spectra, winsorise
from .subjects import find_subjects

_FEWEST_ROWS = 40
_FEWEST_BLOCKS = 10
_ROWS_PER_INFLATION = 10  # in a block; in shorter ones, shadows lose too much of the memory
_HARMLESS_INFLATION = 1.3
_SIGNIFICANT_Z = 3.3  # independent values reach it about once in 300 series
_LEAST_LEFT = 0.02  # of a series' variance; less may be the misfit of its explanation
_FEWEST_UNUSUAL = 8  # rows; fewer can lie together by luck
_SUSPECTS, _KEYS = 32, 4  # the most columns that get a closer look, and that explain the others
_SINGLED_CLASSES = 6
_SPARSE_CELLS = 2**21


class Resemblance(NamedTuple):
    """How neighbouring rows are alike."""

    column: int  # the one most affected
    inflation: float  # the factor on the variance of its chance link to y
    subjects: np.ndarray | None  # a number for each row, if the rows come in clear runs


class _Column(NamedTuple):
    position: int
    values: np.ndarray
    is_category: bool
    scores: np.ndarray
    inflation: float


def blocks(n_rows: int, resemblance: Resemblance | None) -> np.ndarray:
    """Number runs of rows that outlast the resemblance, as far as there are enough of them."""
    if resemblance is not None and resemblance.subjects is not None:
        return resemblance.subjects
    memory = 0 if resemblance is None else _ROWS_PER_INFLATION * resemblance.inflation
    n_blocks = max(int(n_rows / max(memory, math.sqrt(n_rows))), _FEWEST_BLOCKS)
    return np.arange(n_rows) * min(n_blocks, n_rows) // n_rows


def measure_resemblance(data: Dataset) -> Resemblance | None:
    """Return None if the order of the rows is harmless. X is read only if y's order is suspect."""
    table, target, covariates = data.table, data.target, data.covariates
    if table.n_rows < _FEWEST_ROWS or (y := _most_serial_output(table, target)) is None:
        return None
    suspects, keys = _find_suspects(table, spectra(y.scores[None])[0], covariates)
    if not suspects:
        return None

    whole = np.array([column.scores for column in (y, *suspects)])
    left = np.vstack([y.scores, residuals(whole[1:], y.values, y.is_category)])
    for key in keys:
        left = residuals(left, key.values, is_category=False)  # many levels may be subjects
    for column in covariates[:_SUSPECTS].tolist():
        block = table.read([column])
        left = residuals(left, block.values[0], bool(block.categories))

    shares, variances = spectra(left), left.var(axis=1)
    bars = np.r_[_SIGNIFICANT_Z, np.full(len(suspects), _bar(table.n_columns))]
    fourth_moments = np.square(np.square(left - left.mean(axis=1, keepdims=True))).mean(axis=1)
    is_serial = (
        (serial_z(shares, table.n_rows) > bars)
        & (variances > _LEAST_LEFT * whole.var(axis=1))
        & (table.n_rows * variances**2 > _FEWEST_UNUSUAL * fourth_moments)
    )
    fools = is_serial[1:] & (inflation(shares[1:], shares[0], table.n_rows) > _HARMLESS_INFLATION)
    if not (is_serial[0] and fools.any()):
        return None
    worst = suspects[fools.argmax()]
    return Resemblance(worst.position, worst.inflation, find_subjects(whole[1:][fools], y.scores))


def _bar(n_series: int) -> float:
    """Return the z that the most serial of so many independent series seldom reaches."""
    return math.sqrt(_SIGNIFICANT_Z**2 + 2 * math.log(n_series))


def _most_serial_output(table: Table, target: Target) -> _Column | None:
    """Return None if y is in no order at all, or is simply sorted."""
    outputs, are_classes = target.values, target.kind is Kind.CLASSES
    scores = winsorise(outputs, range(len(outputs)) if are_classes else ())
    sources = np.arange(len(outputs))
    if are_classes and len(outputs) == 1 and len(target.classes[0]) > 2:
        # Random scores may happen to blur the very classes that last.
        singled = np.arange(min(len(target.classes[0]), _SINGLED_CLASSES))
        scores = np.vstack([scores, outputs == singled[:, None]])
        sources = np.zeros(len(scores), np.intp)
    z = serial_z(spectra(scores), table.n_rows)
    if z.max() < _bar(len(z)):
        return None
    # Whatever order is left within a class cannot be told from the class itself.
    for values in [] if table.has_time_index else outputs[np.unique(sources[z >= _SIGNIFICANT_Z])]:
        if count_sorted_pieces(factorize(values)[0] if are_classes else values):
            return None
    output = sources[z.argmax()]
    return _Column(output, outputs[output], are_classes, scores[z.argmax()], 0)


def _find_suspects(
    table: Table, of_y: np.ndarray, covariates: np.ndarray
) -> tuple[list[_Column], list[_Column]]:
    """Return the columns that the order inflates most, worst first, and those that are sorted."""
    suspects: list[_Column] = []
    keys: list[tuple[int, int, _Column]] = []
    for block in table.blocks(_worth_reading(table)):
        positions = block.columns
        scores = winsorise(block.values, block.categories)
        shares = spectra(scores)
        inflations = inflation(shares, of_y, table.n_rows)
        is_serial = serial_z(shares, table.n_rows) > _bar(table.n_columns)
        is_serial[list(block.categories)] = True  # sorted names look random once they are scores
        for place in np.flatnonzero(is_serial & ~np.isin(positions, covariates)).tolist():
            values, position = block.values[place].copy(), int(positions[place])
            is_category = place in block.categories
            column = _Column(position, values, is_category, scores[place].copy(), inflations[place])
            if n_pieces := count_sorted_pieces(values):
                keys.append((n_pieces, position, column))
            else:
                suspects.append(column)
        suspects = sorted(suspects, key=lambda column: -column.inflation)[:_SUSPECTS]
        keys = sorted(keys)[:_KEYS]
    suspects = [column for column in suspects if column.inflation > _HARMLESS_INFLATION]
    return suspects, [column for *_, column in keys]


def _worth_reading(table: Table) -> np.ndarray:
    """Return all the columns or, if sparse, those whose stored values most often adjoin."""
    if not sparse.issparse(table.data):
        return np.arange(table.n_columns)
    adjoining = np.flatnonzero(np.diff(table.data.indices) == 1)
    n_adjoining = np.diff(adjoining.searchsorted(table.data.indptr))
    return np.argsort(-n_adjoining, kind="stable")[: max(_SPARSE_CELLS // table.n_rows, _SUSPECTS)]
