"""A selection in a table, or in words."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._boruta.decision import TENTATIVE
from .._boruta.history import STATISTICS
from .._boruta.loop import Boruta
from .._boruta.selection import Selection
from .._rows.structure import GIVEN, TIME_INDEX, RowStructure
from .._support.optional import require
from .verdicts import SELECTED

if TYPE_CHECKING:
    import pandas as pd


def summary_frame(selection: Selection, names: list[Any], verdicts: np.ndarray) -> "pd.DataFrame":
    """Return a row per column: any covariates, then the highest median importance first."""
    pandas, boruta = require("pandas", "report"), selection.boruta
    index = pandas.Index(names, name="feature", tupleize_cols=False)
    is_covariate = np.isin(np.arange(len(names)), selection.covariates)
    frame = pandas.DataFrame(boruta.history.statistics, index, list(STATISTICS)).assign(
        hit_share=np.where(is_covariate, np.nan, boruta.hit_share()),
        p_value=selection.p_values,
        q_value=selection.q_values,
        decision=verdicts,
        decided_in=pandas.arrays.IntegerArray(
            boruta.decided_in.copy(), boruta.decision == TENTATIVE
        ),
        selected=np.isin(verdicts, SELECTED),
    )
    if is_covariate.any():
        frame["covariate"] = is_covariate
    return frame.iloc[np.lexsort((-boruta.history.medians(), ~is_covariate))]


def explain_structure(structure: RowStructure, name_of: Callable[[int], str]) -> str | None:
    """Say what was found about the rows, unless the user has said as much."""
    found = [source for source in structure.sources if source not in (GIVEN, TIME_INDEX)]
    if not found:
        return None
    trends = ""
    if len(wandering := structure.wandering_columns):
        trends = (
            f" Columns that drift, such as {name_of(int(wandering[0]))}, were judged by how they "
            "depart from their trend."
        )
    return (
        f"Neighbouring rows resemble each other when taken by {' and by '.join(found)}, as in a "
        "time series or a subject's visits. That makes unrelated columns look relevant, so such "
        f'rows were kept together in the test.{trends} Pass rows="ordered" to silence this, groups '
        'to say which rows belong together, or rows="independent" if none do.'
    )


def explain_too_few_runs(boruta: Boruta, max_runs: int, p_value: float, fdr: float | None) -> str:
    """Say what `max_runs` rules out, and how many runs would do."""
    rules = boruta.rules
    if rules.n_early_runs > rules.runs_to_decide:
        return (
            f"maxRuns={max_runs} draws too few shadows for fdr={fdr}: a column that is relevant "
            f"alone may not be selected. It takes at least {rules.n_early_runs} runs."
        )
    return (
        f"maxRuns={max_runs} is too few to decide any column: with {len(boruta.usable)} columns "
        f"and pValue={p_value}, it takes at least {rules.runs_to_decide} runs."
    )


def explain_empty_selection(selection: Selection, fdr: float | None) -> str:
    """Say why no column is selected, and what to do."""
    boruta = selection.boruta
    if not boruta.n_runs:
        cause = "every column is constant, entirely missing, or a label that never repeats."
    elif fdr is not None:
        cause = f"the lowest q-value is {selection.q_values.min():.2g}, which is above fdr={fdr}."
    elif n_tentative := np.count_nonzero(boruta.decision == TENTATIVE):
        cause = (
            f"none was confirmed in {boruta.n_runs} runs, and {n_tentative} are still tentative. "
            'Raise maxRuns, or set tentative="keep".'
        )
    else:
        cause = "all were rejected, as none beat shuffled noise."
    return f"No features were selected: {cause} Set min_features to keep the best ones regardless."
