"""The one value that says how rows belong together."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RowStructure:
    """What was given about the rows, and what was found.

    Attributes
    ----------
    name : {"independent", "ordered", "grouped"}
        What the distinct rows are taken to be.
    groups : ndarray of shape (rows,) or None
        Codes from 0 for the rows that stay together in every shuffle and split: a subject's, a
        block of neighbours, or copies of one row.
    counts_copies : bool
        Whether the data set's weights are only counts of merged copies, which a model may ignore.
    """

    name: str = "independent"
    groups: np.ndarray | None = None
    counts_copies: bool = False
