"""A finished selection in a table, or in words."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._boruta.decision import TENTATIVE
from .._boruta.history import STATISTICS
from .._boruta.loop import Boruta
from .._support.optional import require

if TYPE_CHECKING:
    import pandas as pd


def summary_frame(boruta: Boruta, names: list[Any], support: np.ndarray) -> "pd.DataFrame":
    """Return a row per column, highest median importance first."""
    pandas = require("pandas", "report")
    index = pandas.Index(names, name="feature", tupleize_cols=False)
    frame = pandas.DataFrame(boruta.history.statistics, index, list(STATISTICS)).assign(
        hit_share=boruta.hit_share(),
        decision=boruta.decision_names(),
        decided_in=pandas.arrays.IntegerArray(
            boruta.decided_in.copy(), boruta.decision == TENTATIVE
        ),
        selected=support,
    )
    return frame.sort_values("median", ascending=False, kind="stable")


def explain_empty_selection(boruta: Boruta) -> str:
    """Say why no column is selected, and what to do."""
    if not boruta.n_runs:
        cause = "every column is constant or entirely missing."
    elif n_tentative := np.count_nonzero(boruta.decision == TENTATIVE):
        cause = (
            f"none was confirmed in {boruta.n_runs} runs, and {n_tentative} are still tentative. "
            'Raise maxRuns, or set tentative="keep".'
        )
    else:
        cause = "all were rejected, as none beat shuffled noise."
    return f"No features were selected: {cause} Set min_features to keep the best ones regardless."
