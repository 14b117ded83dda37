"""Say in one word what became of each column."""

import numpy as np

from .._boruta.decision import TENTATIVE
from .._boruta.selection import Selection

VERDICTS = ("Confirmed", "Kept", "Cut", "Tentative", "Rejected")
SELECTED = VERDICTS[:2]


def verdicts_of(selection: Selection, fdr: float | None, support: np.ndarray) -> np.ndarray:
    """Return the verdicts that `transform` follows.

    "Confirmed" passed the test, which is that of the q-value if there is an `fdr`. "Kept" did not,
    and is selected all the same. "Cut" did, and is not in the short list.
    """
    passed = selection.mask(fdr)
    is_undecided = (selection.boruta.decision == TENTATIVE) & (fdr is None)
    return np.select([support & passed, support, passed, is_undecided], VERDICTS[:-1], VERDICTS[-1])
