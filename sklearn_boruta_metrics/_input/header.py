"""Refuse a header that stands among the rows, as after joining files.

Its cell of y makes a class, which its cell of every column then seems to predict.
"""

import numpy as np

from .names import column_names
from .spellings import is_gap_marker, may_be_value
from .table import Table
from .target import Target

_COLUMNS_SEEN = 8


def refuse_header_rows(table: Table, target: Target) -> None:
    """Raise if all the rows of one class are the same row of names."""
    if table.is_numeric_array:
        return
    for codes, classes in zip(target.values, target.classes, strict=False):
        if len(classes) < 3 or not isinstance(classes[0], str):  # a header is a third class
            continue
        # Codes are in order of appearance, so each class starts where their maximum rises.
        firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(classes)))
        cells = _text_of(table, firsts)
        for code in _rows_of_names(cells, table):
            rows = np.flatnonzero(codes == code)
            if (_text_of(table, rows) == cells[code]).all():
                raise ValueError(
                    f"Row {table.position(rows[0])} of X holds names, "
                    f"not data: {cells[code].tolist()!r:.200}, with {classes[code]!r} in y. It "
                    f"looks like a repeated header. Drop the rows where y is {classes[code]!r}."
                )


def _text_of(table: Table, rows: np.ndarray) -> np.ndarray:
    """Return the first cells of some rows, with "" for those that are not text."""
    columns = np.arange(min(table.n_columns, _COLUMNS_SEEN))
    text = np.full((len(rows), len(columns)), "", object)
    for places, cells, dictionary, _ in table.take_rows(rows).batches(columns):
        if dictionary is not None and len(dictionary):
            cells = np.where(cells < 0, "", dictionary[cells].astype(object))
        if cells.dtype.kind in "OU":
            for place, column in zip(places, cells.tolist(), strict=True):
                text[:, place] = [cell.strip() if isinstance(cell, str) else "" for cell in column]
    return text


def _rows_of_names(cells: np.ndarray, table: Table) -> list[int]:
    """Return the rows that alone hold most labels, or various words where others hold values."""
    is_value = np.array([[bool(may_be_value(cell)) for cell in row] for row in cells.tolist()])
    is_only_word = ~is_value & (is_value.sum(axis=0) == len(cells) - 1)
    names = column_names(None, table.labels, cells.shape[1])[:_COLUMNS_SEEN]
    is_name = cells == np.array([str(name).strip() for name in names], object)
    n_names = (is_name & (is_name.sum(axis=0) == 1)).sum(axis=1)
    return [
        row
        for row, words in enumerate(cells)
        if 2 * n_names[row] > len(words)
        or sum(not is_gap_marker(word) for word in set(words[is_only_word[row]])) > 1
    ]
