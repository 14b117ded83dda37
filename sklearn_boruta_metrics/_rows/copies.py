"""Find the rows that are copies of others, as opposed to equal by chance.

Rows that coincide by chance, as those of a few binary columns do, are surrounded by near misses:
other rows that agree in all but a part of the columns. A copy has none.
"""

import itertools
import math

import numpy as np

from .._input.dataset import Dataset
from .._input.table import Table
from .row_hashes import hash_cells, hash_columns

_HARMLESS = 0.04  # copies of the average row, which is what they add to a test's variance
_SAMPLE = 24  # times the root of the rows, in which harmful copies leave a dozen pairs or more
_FIRST_COLUMNS = 2
_PARTS = 4
_IDENTIFYING = 0.98  # the share of the distinct rows that a measured value tells apart
_FEWEST_DISTINCT = 20  # fewer are the cells of a design rather than a sample
_FEW_DISTINCT, _OFTEN = 256, 4
_FEWEST_TO_GENERALISE = 5
_BEYOND_NATURE = 0.2  # the share of isolated rows that repeat


def find_originals(data: Dataset) -> np.ndarray | None:
    """Return the row that stands for each row, or None if there are no copies that matter.

    A copy agrees with its original in X, y and the group.
    """
    table, labels = data.table, data.target.values
    if data.groups is not None:
        labels = np.vstack([labels, data.groups])
    if not _has_repeats(table, labels):
        return None

    edges = np.unique(np.linspace(0, table.n_columns, _PARTS + 1).round().astype(int)).tolist()
    parts = np.array(
        [_hash_labels(labels, table)]
        + [hash_columns(table, start, stop) for start, stop in itertools.pairwise(edges)]
    )
    _, firsts, codes, counts = np.unique(
        parts.sum(axis=0), return_index=True, return_inverse=True, return_counts=True
    )
    if len(counts) < _FEWEST_DISTINCT:
        return None
    n_kept = np.where(_are_copied(parts[:, firsts], counts), 1, counts // _times_stacked(counts))
    if np.sum(counts * (counts / n_kept - 1)) < _HARMLESS * table.n_rows:
        return None

    # Equal rows are dealt in turn to the first few of them.
    by_code = np.argsort(codes, kind="stable")
    starts = np.repeat(np.cumsum(counts) - counts, counts)
    turns = (np.arange(table.n_rows) - starts) % np.repeat(n_kept, counts)
    originals = np.empty_like(by_code)
    originals[by_code] = by_code[starts + turns]
    return originals


def _has_repeats(table: Table, labels: np.ndarray) -> bool:
    """Look for equal rows in a sample, reading no more columns than it takes to tell them apart."""
    n_rows = table.n_rows
    n_sampled = min(int(_SAMPLE * math.sqrt(n_rows)), n_rows)
    if 2 * n_sampled < n_rows:
        rows = np.sort(np.random.default_rng(0).choice(n_rows, n_sampled, replace=False))
        table, labels = table.take_rows(rows), labels[:, rows]
    hashes = _hash_labels(labels, table)
    harmless = _HARMLESS / 2 * len(hashes) ** 2 / n_rows  # halved, for the sample's luck
    start, stop = 0, _FIRST_COLUMNS
    while _count_equal_pairs(hashes) > harmless:
        if start >= table.n_columns:
            return True
        hashes += hash_columns(table, start, stop)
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


def _times_stacked(counts: np.ndarray) -> int:
    """Return how many times a table that repeats by nature is present as a whole."""
    is_balanced_design = counts.min() == counts.max()
    return 1 if is_balanced_design else int(np.gcd.reduce(counts))
