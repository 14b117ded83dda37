"""Judge a column of dates by its hour, weekday, day of month and month as well."""

from dataclasses import replace

import numpy as np

from ..._input.dataset import Dataset
from ..._input.table import read_table
from ..._rows.residuals import Residualiser
from ..._rows.structure import RowStructure
from ..._statistics.calendar import calendar_cycles
from ..._statistics.error_rates import multiplicity_penalty
from ..binned import BinnedTable
from .scans import Scans
from .views import Packer, View


def cycle_scores(
    columns: np.ndarray,
    data: Dataset,
    structure: RowStructure,
    scanned: list[tuple[list[View], Packer]],
) -> np.ndarray:
    """Return the score of each of these columns' best cycle. The cycles make a table of their own.

    Each keeps the grouping of its column, so slow movement in y is not taken for a season.
    """
    scores = np.zeros(data.table.n_columns)
    for block in data.table.blocks(columns):
        cycles = [list(calendar_cycles(seconds).values()) for seconds in block.values]
        counts = np.array(list(map(len, cycles)))
        if not counts.any():
            continue
        owners = block.columns.repeat(counts)
        table = read_table(np.array([cycle for some in cycles for cycle in some]).T)
        inherited = structure.of_parts(owners)
        residualiser = Residualiser(replace(data, covariates=owners[:0]), inherited)
        binned = BinnedTable(table, inherited, residualiser, n_jobs=1)
        scans = Scans(binned, binned.usable, residualiser.freedom, inherited.subjects)
        for views, packer in scanned:
            scans.add_views(views, packer)
        penalties = list(map(multiplicity_penalty, counts.repeat(counts)))
        np.maximum.at(scores, owners, scans.scores() - penalties)
    return scores[columns]
