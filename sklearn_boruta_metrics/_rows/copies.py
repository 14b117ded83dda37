"""Find the rows that are copies of others, as opposed to equal by chance.

Rows that coincide by chance, as those of a few binary columns do, are surrounded by near misses:
other rows that agree in all but a part of the columns. A copy has none.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from .._input.dataset import Dataset
from .._input.table import Table
from .._input.target import Kind
from .row_hashes import hash_cells, hash_columns, sampled_rows

_HARMLESS = 0.04  # copies of the average row, which is what they add to a test's variance
_FIRST_COLUMNS = 2
_PARTS = 4
_IDENTIFYING = 0.98  # the share of the distinct rows that a measured value tells apart
_FEWEST_DISTINCT = 20  # fewer are the cells of a design rather than a sample
_FEW_DISTINCT, _OFTEN = 256, 4
_FEWEST_TO_GENERALISE = 5
_BEYOND_NATURE = 0.2  # the share of isolated rows that repeat
_FEW_SINGLES = 0.25  # of the share in another class


def find_originals(data: Dataset, row_numbers: Sequence[int] = ()) -> np.ndarray | None:
    """Return the row that stands for each row, or None if there are no copies that matter.

    A copy agrees with its original in y, the groups and every column but the `row_numbers`.
    """
    table, columns = data.table, np.setdiff1d(np.arange(data.table.n_columns), row_numbers)
    given = [codes for codes in (data.groups, data.periods) if codes is not None]
    labels = np.vstack([data.target.values, *given])
    if not len(columns) or not _has_repeats(table, columns, labels):
        return None

    quarters = np.array_split(columns, min(_PARTS, len(columns)))
    parts = np.array([_hash_labels(labels, table), *(hash_columns(table, q) for q in quarters)])
    _, firsts, codes, counts = np.unique(
        parts.sum(axis=0), return_index=True, return_inverse=True, return_counts=True
    )
    if len(counts) < _FEWEST_DISTINCT:
        return None
    n_kept = counts
    if data.target.kind is Kind.CLASSES:
        n_kept = _before_oversampling(counts, data.target.values[0, firsts])
    n_kept = np.where(_are_copied(parts[:, firsts], n_kept), 1, n_kept // _times_stacked(n_kept))
    if np.sum(counts * (counts / n_kept - 1)) < _HARMLESS * table.n_rows:
        return None

    # Equal rows are dealt in turn to the first few of them.
    by_code = np.argsort(codes, kind="stable")
    starts = np.repeat(np.cumsum(counts) - counts, counts)
    turns = (np.arange(table.n_rows) - starts) % np.repeat(n_kept, counts)
    originals = np.empty_like(by_code)
    originals[by_code] = by_code[starts + turns]
    return originals


def _has_repeats(table: Table, columns: np.ndarray, labels: np.ndarray) -> bool:
    """Look for equal rows in a sample, reading no more columns than it takes to tell them apart."""
    n_rows, rows = table.n_rows, sampled_rows(table.n_rows)
    table, hashes = table.take_sample(rows), _hash_labels(labels[:, rows], table)
    harmless = _HARMLESS / 2 * len(hashes) ** 2 / n_rows  # halved, for the sample's luck
    start, stop = 0, _FIRST_COLUMNS
    while _count_equal_pairs(hashes) > harmless:
        if start >= len(columns):
            return True
        hashes += hash_columns(table, columns[start:stop])
        start, stop = stop, 4 * stop
    return False


def _hash_labels(labels: np.ndarray, table: Table) -> np.ndarray:
    return hash_cells(labels, table.n_columns + np.arange(len(labels)))


def _count_equal_pairs(hashes: np.ndarray) -> int:
    """Count the pairs both ways round."""
    ordered = np.sort(hashes)
    return 2 * int((np.arange(len(ordered)) - ordered.searchsorted(ordered)).sum())


def _are_copied(parts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Judge distinct rows by the hashes of their y and of each part of their X."""
    whole = parts.sum(axis=0)
    is_isolated = whole != parts[0]  # an empty row is no copy
    for missed in _ways_to_miss(parts, counts):
        _, rest, n_alike = np.unique(whole - missed, return_inverse=True, return_counts=True)
        is_isolated &= n_alike[rest] == 1

    # Copying is blind to near misses. So if isolated rows repeat much as the others do, the others
    # are copies too, unless they are commoner than any isolated row.
    is_repeated = counts > 1
    n_certain = np.count_nonzero(is_isolated & is_repeated)
    if n_certain < _FEWEST_TO_GENERALISE:
        return is_isolated
    is_general = 2 * n_certain > is_repeated.sum() or (
        n_certain > max(is_repeated.mean() / 2, _BEYOND_NATURE) * is_isolated.sum()
    )
    return counts <= counts[is_isolated].max() if is_general else is_isolated


def _ways_to_miss(parts: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    """Return the hashes of the columns in which a row may differ, and still come near."""
    if len(counts) <= _FEW_DISTINCT and counts.mean() >= _OFTEN:
        # A mistake would cost most of the rows, so allow for columns that follow from others.
        pairs = itertools.combinations(parts[1:], 2) if len(parts) > _PARTS else ()
        return [*parts, *(one + other for one, other in pairs)]
    # To miss in a value that hardly two rows share is not to come near.
    return [part for part in parts if _count_distinct(part) < _IDENTIFYING * len(part)]


def _count_distinct(hashes: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(hashes))))


def _before_oversampling(counts: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the counts that the distinct rows had before any class was oversampled.

    Where rows are so varied that most occur once, a class that is no larger has such rows too
    (Good, 1953). If it has hardly any, its typical row was a single one before it was copied.
    """
    classes = np.unique(classes, return_inverse=True)[1]
    n_distinct, sizes = np.bincount(classes), np.bincount(classes, counts)
    share_single = np.bincount(classes, counts == 1) / np.maximum(n_distinct, 1)
    reference = (share_single * sizes).argmax()
    is_oversampled = (
        (share_single[reference] > 1 / 2)
        & (share_single < _FEW_SINGLES * share_single[reference])
        & (sizes < 2 * sizes[reference])
        & (n_distinct >= _FEWEST_DISTINCT)
    )
    before = counts.copy()
    for members in classes == np.flatnonzero(is_oversampled)[:, None]:
        before[members] = np.maximum(np.round(counts[members] / np.median(counts[members])), 1)
    return before


def _times_stacked(counts: np.ndarray) -> int:
    """Return how many times a table that repeats by nature is present as a whole."""
    is_balanced_design = counts.min() == counts.max()
    return 1 if is_balanced_design else int(np.gcd.reduce(counts))
