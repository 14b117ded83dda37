"""The scikit-learn face of Boruta."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import InputTags, Tags, assert_all_finite, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted

from ._boruta.decision import CONFIRMED, REJECTED, Rules
from ._boruta.dispatch import Dispatcher
from ._boruta.loop import Boruta
from ._boruta.run import Importance
from ._boruta.selection import Selection
from ._effects.short_list import check_target, make_short_list, make_shortest_list
from ._importance.choice import choose_importance, takes_x_as_given, task_of
from ._input.containers import as_array, take
from ._input.dataset import read_dataset
from ._input.labels import as_output, check_labels, column_labels, record_labels
from ._input.names import column_names
from ._input.table import read_table
from ._parameters import check_parameters
from ._reporting import plots
from ._reporting.summary import (
    explain_empty_selection,
    explain_structure,
    explain_too_few_runs,
    summary_frame,
)
from ._reporting.trace import Trace
from ._reporting.verdicts import verdicts_of
from ._rows.inference import find_structure
from ._support.callers import warn_at_caller
from ._support.pipelines import steps

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._effects.inputs import EffectInputs

# A warm start carries on only if nothing but these has changed.
_LEAVE_RUNS_ALONE = frozenset(
    {
        "maxRuns",
        "early_stopping",
        "tentative",
        "min_features",
        "max_features",
        "doTrace",
        "progress",
        "n_jobs",
        "warm_start",
    }
)


class BorutaSelector(SelectorMixin, BaseEstimator):
    """Select all the columns that matter, by testing each against shuffled copies.

    Each run scores the columns and their *shadows*, copies with the rows shuffled. A column more
    important than the best shadow scores a hit. Columns with significantly many hits are confirmed,
    and those with significantly few are rejected. The method is that of [1]_.

    Parameters
    ----------
    fdr : float, default=None
        A false discovery rate, such as 0.1. The selection is then the columns whose `qvalues_` are
        at most this, whatever their decision. With the built-in engine and no `max_features`,
        changing it needs no refit; any other importance takes at least ``1 / fdr`` runs.
    max_features : int or "auto", default=None
        Keep at most this many of the selected columns: those that predict best together, so that
        copies count once. "auto" keeps as few as predict as well as all of them. Changing it needs
        a refit, except to None.
    covariates : name, position or list of them, default=None
        Columns that are always kept and never tested. Others count for what they add to these.
    rows : {"auto", "independent", "ordered"}, default="auto"
        "auto" looks for subjects and for time in the order of the rows, the index and the columns,
        and warns if they would fool the test. "ordered" does so with no warning, and otherwise
        takes the rows as a series. Both count copies of a row once, with more weight.
        "independent" looks for nothing.
    estimator : estimator, default=None
        The model whose importances count; it is cloned. None is the built-in engine, which is far
        faster and takes text, gaps and dates as they are.
    n_jobs : int, default=None
        How many runs joblib makes at once. It does not change the result.
    random_state : int or RandomState, default=None
        Seeds the shadows and the models.

    Attributes
    ----------
    decision_ : ndarray of shape (n_features,)
        The test's verdict: "Confirmed", "Tentative" or "Rejected".
    support_ : ndarray of shape (n_features,)
        The mask of the columns that `transform` keeps.
    ranking_ : ndarray of shape (n_features,)
        1 for every confirmed column, then 2, 3 and so on for the rest.
    pvalues_, qvalues_ : ndarray of shape (n_features,)
        The chance that a shadow scores as much as each column, and the lowest `fdr` that selects
        it. Both are 1 for a column that was not tested.
    hits_ : ndarray of shape (n_features,)
        The number of runs in which each column beat the best shadow.
    ImpHistory_ : ndarray of shape (n_iter_, n_features + 3) or None
        Each run's importances, -inf once a column is rejected, then the shadows' max, mean and min.
    n_iter_ : int
        The number of runs.
    stop_reason_ : {"all_decided", "max_runs", "early_stopping"}
        Why the runs ended.
    rows_ : {"independent", "ordered", "grouped"}
        What the distinct rows were taken to be.
    row_keys_ : list of str
        What told which rows belong together, such as "groups", "file order" or "column 'day'".
    task_ : {"classification", "regression", "survival"} or None
        None for any other structured `y`, which only a callable `importance` takes.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Defined when all the column names are strings.

    Other Parameters
    ----------------
    importance : {"auto", "permutation", "impurity", "shap"} or callable, default="auto"
        "auto" is the built-in forest together with exact scans of every column and pair, or
        "permutation" if there is an `estimator`. That is the rise in error, on rows that the model
        has not seen. A callable takes ``(X, y)`` and returns one number per column.
    criterion : {"auto", "gini", "entropy", "squared_error"}, default="auto"
        How the built-in forest splits. "auto" is Gini for classes, or else squared error.
    maxRuns : int, default=100
        The most runs. The loop ends sooner when every column is decided.
    doTrace : {0, 1, 2}, default=0
        1 prints each decision as it is made; 2 also prints each run's hits.
    holdHistory : bool, default=True
        Whether to keep `ImpHistory_`, which the plots need.
    pValue : float, default=0.01
        The level of the test on hits. It is not the rate of false selections.
    mcAdj : bool, default=True
        Whether to divide `pValue` by the number of columns (Bonferroni).
    shadows : {"held", "shrinking"}, default="held"
        "held" keeps the bar at the best shadow of all the columns. With "shrinking", the classic
        rule, it falls as columns are rejected, which confirms more weak columns and more noise.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        "auto" follows `estimator`. Without one, text, booleans, categories and up to 10 distinct
        whole numbers are classes, and other numbers are amounts. A structured array of an event
        and a time is survival; two plain columns that could be such need `task` to be set.
    n_estimators : int or "auto", default="auto"
        Trees per forest. "auto" sizes the built-in forest to the table, and leaves `estimator` be.
    tentative : {"drop", "keep", "rough_fix"}, default="drop"
        What to do with undecided columns, if there is no `fdr`. "rough_fix" keeps those whose
        median importance beats the best shadow's. Changing it needs no refit, unless
        `max_features` is "auto".
    min_features : int, default=0
        Top the selection up to this many columns, by rank. Changing it needs no refit.
    early_stopping : bool, default=False
        Whether to stop once no undecided column has a 2% chance of being confirmed by `maxRuns`,
        or in 100 more runs.
    warm_start : bool, default=False
        Whether `fit`, given the same data and a higher `maxRuns`, goes on from where it stopped.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar. "auto" shows one after a few seconds, in a terminal or a
        notebook.

    See Also
    --------
    selection_stability : Count how often each column is selected over folds.
    cross_validated_report : Compare a model with and without the selector.
    sklearn.feature_selection.RFECV : Find a small set for one model, not every relevant column.

    References
    ----------
    .. [1] M. B. Kursa and W. R. Rudnicki, "Feature Selection with the Boruta Package", Journal of
       Statistical Software 36(11), 2010.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_boruta_metrics import BorutaSelector
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> y = X[:, 0] * X[:, 2] > 0
    >>> selector = BorutaSelector(random_state=0).fit(X, y)
    >>> selector.get_support(indices=True)
    array([0, 2])
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any = None,
        *,
        importance: str | Callable[..., ArrayLike] = "auto",
        criterion: str = "auto",
        maxRuns: int = 100,
        doTrace: int = 0,
        holdHistory: bool = True,
        pValue: float = 0.01,
        mcAdj: bool = True,
        shadows: str = "held",
        fdr: float | None = None,
        covariates: Any = None,
        rows: str = "auto",
        task: str = "auto",
        n_estimators: int | str = "auto",
        tentative: str = "drop",
        min_features: int = 0,
        max_features: int | str | None = None,
        early_stopping: bool = False,
        warm_start: bool = False,
        progress: bool | str = "auto",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.importance = importance
        self.criterion = criterion
        self.maxRuns = maxRuns
        self.doTrace = doTrace
        self.holdHistory = holdHistory
        self.pValue = pValue
        self.mcAdj = mcAdj
        self.shadows = shadows
        self.fdr = fdr
        self.covariates = covariates
        self.rows = rows
        self.task = task
        self.n_estimators = n_estimators
        self.tentative = tentative
        self.min_features = min_features
        self.max_features = max_features
        self.early_stopping = early_stopping
        self.warm_start = warm_start
        self.progress = progress
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Decide which columns matter.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Numbers, booleans, text, categories, dates or durations, with or without gaps.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target, with no gaps. For survival, an event and a time, as fields or columns.
        sample_weight : array-like of shape (n_samples,), default=None
            Rows of weight zero are left out altogether.
        groups : array-like of shape (n_samples,) or (n_samples, 2), default=None
            Labels of rows that belong together, such as a patient's visits. For a panel, two
            columns: the subject, then the period as a number or a date.

        Returns
        -------
        self : BorutaSelector
            The fitted selector.
        """
        check_parameters(**self.get_params(deep=False))
        task = task_of(self.estimator, self.task)
        table = read_table(X, takes_x_as_given(self.estimator, self.importance))
        data = read_dataset(
            table,
            y,
            sample_weight,
            groups,
            covariates=self.covariates,
            task=task,
            for_callable=callable(self.importance),
        )
        if self.max_features is not None:
            check_target(data.target)
        data, structure = find_structure(data, self.rows)
        if structure.covariate_fit is not None:
            structure.covariate_fit.check_size(data)
        if self.rows == "auto" and (message := explain_structure(structure, table.name)):
            warn_at_caller(message)
        n_jobs = effective_n_jobs(self.n_jobs)
        importance = choose_importance(
            data,
            structure,
            estimator=self.estimator,
            importance=self.importance,
            criterion=self.criterion,
            n_estimators=self.n_estimators,
            n_jobs=n_jobs,
        )
        problem = (
            importance.fingerprint,
            data.fingerprint(),
            structure.fingerprint(),
            self._run_settings(),
        )
        boruta = self._start_or_resume(
            problem, importance, [*data.covariates, *structure.predictive_keys]
        )
        with Trace(boruta, table.name, self.maxRuns, self.doTrace, self.progress) as trace:
            reason = boruta.advance(
                Dispatcher(importance, n_jobs), self.maxRuns, self.early_stopping, trace.report
            )
        selection = Selection(boruta, data.covariates, structure.keys)
        short_list, candidates = None, self._candidates(selection)
        if isinstance(self.max_features, str):
            short_list = make_shortest_list(data, candidates, boruta.seed)
        elif self.max_features is not None:
            tiers = selection.tiers(self.fdr)
            short_list = make_short_list(data, tiers, self.max_features, boruta.seed)

        # Nothing is stored before this point, so an interrupted fit leaves the selector as it was.
        record_labels(self, table.labels, table.n_columns)
        self._labels, self._problem = table.labels, problem
        self._selection, self._short_list = selection, short_list
        self._short_list_of = self.max_features, candidates
        self._takes_gaps = importance.takes_gaps or get_tags(self).input_tags.allow_nan
        self.task_ = data.target.kind.value
        self.rows_, self.row_keys_ = structure.name, structure.sources
        self.stop_reason_, self.n_iter_ = reason, boruta.n_runs
        self.decision_ = boruta.decision_names()
        self.hits_, self.ranking_ = boruta.hits.copy(), boruta.ranking()
        self.pvalues_, self.qvalues_ = selection.p_values.copy(), selection.q_values.copy()
        self.ImpHistory_ = boruta.history.as_array() if self.holdHistory else None
        if not self.holdHistory:
            boruta.history.forget(boruta.decision == REJECTED)
        if not self.support_.any():
            warn_at_caller(explain_empty_selection(selection, self.fdr))
        return self

    def _run_settings(self) -> dict[str, str]:
        """Return what shapes the runs, and is not in the data's or the importance's fingerprint."""
        left_out = _LEAVE_RUNS_ALONE | {"estimator", "covariates"}
        return {
            name: repr(value)
            for name, value in self.get_params(deep=False).items()
            if name not in left_out and not callable(value)
        }

    def _start_or_resume(
        self, problem: object, importance: Importance, confirmed: list[int]
    ) -> Boruta:
        is_same_problem = self.warm_start and getattr(self, "_problem", None) == problem
        if is_same_problem and self.n_iter_ <= self.maxRuns:
            boruta = copy.deepcopy(self._selection.boruta)
        else:
            level = self.pValue / len(importance.usable) if self.mcAdj else self.pValue
            rules = Rules(level, self.shadows == "held", importance.runs_for_rate(self.fdr))
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
            boruta = Boruta(importance.usable, rules, importance.schedule(rules), seed)
            boruta.decision[confirmed] = CONFIRMED
        if self.maxRuns < boruta.rules.n_early_runs:
            warn_at_caller(explain_too_few_runs(boruta, self.maxRuns, self.pValue, self.fdr))
        return boruta

    @property
    def support_(self) -> np.ndarray:
        """The mask of the selected columns; it follows `fdr`, `tentative` and `min_features`."""
        return self._get_support_mask()

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        check_parameters(
            fdr=self.fdr,
            tentative=self.tentative,
            min_features=self.min_features,
            max_features=self.max_features,
        )
        mask = self._selection.mask(self.fdr, self.tentative, self.min_features)
        if self.max_features is None:
            return mask
        max_features, candidates = self._short_list_of
        if self._short_list is None or max_features != self.max_features:
            raise NotFittedError(
                f"max_features is {self.max_features!r}, but was {max_features!r} in fit. Fit "
                "again; with warm_start=True, no run is repeated."
            )
        short = self._short_list.cut(mask, self.ranking_, self.min_features)
        is_cut = max_features == "auto" or (short != mask).any()
        if is_cut and (candidates != self._candidates(self._selection)).any():
            raise NotFittedError(
                f"With fdr={self.fdr!r} and tentative={self.tentative!r}, the selection is not the "
                f"one that fit cut to max_features={max_features!r}. Fit again."
            )
        return short

    def _candidates(self, selection: Selection) -> np.ndarray:
        """Return the columns that a short list is made from. One of a fixed size has reserves."""
        return selection.mask(self.fdr, self.tentative if self.max_features == "auto" else "drop")

    def transform(self, X: Any) -> Any:
        """Return the selected columns of X, in the same container and with the same dtypes.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            All the columns that `fit` saw, in the same order.

        Returns
        -------
        X_selected : array, sparse matrix or data frame of shape (n_samples, n_selected)
            The columns in `support_`, with their original values.
        """
        columns = self.get_support(indices=True)
        labels = column_labels(X)
        if labels is None:
            X = as_array(X)
            if not self._takes_gaps and X.dtype.kind == "f":
                assert_all_finite(X, input_name="X")
        check_labels(self, X, labels, self._labels)
        if not len(columns):
            warn_at_caller(explain_empty_selection(self._selection, self.fdr))
        selected = take(X, columns=columns)
        return selected if labels is None else as_output(self, selected, self._labels)

    def summary(self, *, feature_names: ArrayLike | None = None) -> "pd.DataFrame":
        """Return the evidence on each column, strongest first. For effects, see `explain`.

        Parameters
        ----------
        feature_names : array-like of shape (n_features,), default=None
            Names for all the columns, such as a vectoriser's ``get_feature_names_out()``.

        Returns
        -------
        summary : pandas DataFrame
            The ``mean``, ``median``, ``min`` and ``max`` importance, the ``hit_share`` of the runs,
            the ``p_value`` and ``q_value``, the ``decision``, the run that it was ``decided_in``,
            whether it is ``selected`` and, if there are any, whether it is a ``covariate``.
            Unlike `decision_`, the decision follows `fdr`. It is "Kept" for a column that is
            selected but not confirmed, and "Cut" for a confirmed one that `max_features` drops.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(300, 3))
        >>> selector = BorutaSelector(random_state=0).fit(X, X[:, 1])
        >>> selector.summary(feature_names=["age", "dose", "height"]).index[0]
        'dose'
        """
        verdicts = self._verdicts()
        return summary_frame(self._selection, self._names(feature_names), verdicts)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        max_features: int = 80,
        feature_names: ArrayLike | None = None,
    ) -> "Axes":
        """Draw each column's importances among the shadows', coloured by its verdict.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default, on a new figure.
        max_features : int, default=80
            The most columns to draw; fewer if `ax` has no room for their labels. The best of each
            decision are kept, and the title counts them.
        feature_names : array-like of shape (n_features,), default=None
            As for `summary`.

        Returns
        -------
        ax : matplotlib Axes
            Where the plot was drawn.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(300, 3))
        >>> ax = BorutaSelector(random_state=0).fit(X, X[:, 1]).plot()
        """
        verdicts, names = self._verdicts(), self._names(feature_names)
        return plots.plot_boxes(self._selection.boruta, names, verdicts, ax, max_features)

    def plot_history(
        self, ax: "Axes | None" = None, *, feature_names: ArrayLike | None = None
    ) -> "Axes":
        """Draw the importances run by run beside the best shadow's, and name the closest calls.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            As for `plot`.
        feature_names : array-like of shape (n_features,), default=None
            As for `summary`.

        Returns
        -------
        ax : matplotlib Axes
            Where the plot was drawn.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(300, 3))
        >>> ax = BorutaSelector(random_state=0).fit(X, X[:, 1]).plot_history()
        """
        verdicts, names = self._verdicts(), self._names(feature_names)
        return plots.plot_history(self._selection.boruta, names, verdicts, ax)

    def explain(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        feature_names: ArrayLike | None = None,
    ) -> "pd.DataFrame":
        """Say what each selected column explains, what it copies, and how it acts.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            All the columns that `fit` saw. The rows may be the same or others.
        y, sample_weight, groups : array-like
            As for `fit`.
        feature_names : array-like of shape (n_features,), default=None
            Names for all the columns, such as a vectoriser's ``get_feature_names_out()``.

        Returns
        -------
        effects : pandas DataFrame
            A row per selected column, in the order in which `max_features` keeps them. ``alone``
            is its held-out R2, ``together`` that of the list up to it, and ``unique`` what is lost
            without it and its ``cluster``, the columns that can stand in for it. ``shape`` is how
            it moves ``shape_of``, and ``effect`` how far, in y's units; both are adjusted for any
            covariates. ``partner`` is a column that it interacts with. ``leak`` marks a column that
            predicts y almost perfectly.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(500, 4))
        >>> y = 3 * X[:, 2] + X[:, 0] ** 2
        >>> BorutaSelector(random_state=0).fit(X, y).explain(X, y)["shape"].to_dict()
        {'x2': 'rising', 'x0': 'valley'}
        """
        from ._effects.explain import explain  # it imports Numba

        return explain(self._effect_inputs(X, y, sample_weight, groups, feature_names))

    def plot_effects(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        feature_names: ArrayLike | None = None,
        max_features: int = 12,
    ) -> "Figure":
        """Draw the target against each of the top columns, in the columns' own units.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            All the columns that `fit` saw. The rows may be the same or others.
        y, sample_weight, groups : array-like
            As for `fit`.
        feature_names : array-like of shape (n_features,), default=None
            As for `summary`.
        max_features : int, default=12
            The most panels to draw.

        Returns
        -------
        figure : matplotlib Figure
            A panel for each column, in the order of `explain`, except for copies of earlier ones.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(500, 4))
        >>> y = 3 * X[:, 2] + X[:, 0] ** 2
        >>> figure = BorutaSelector(random_state=0).fit(X, y).plot_effects(X, y)
        >>> [panel.get_title() for panel in figure.axes]
        ['x2', 'x0']
        """
        from ._effects.panels import plot_effects  # it imports Numba

        return plot_effects(
            self._effect_inputs(X, y, sample_weight, groups, feature_names), max_features
        )

    def _effect_inputs(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, feature_names: Any
    ) -> "EffectInputs":
        from ._effects.inputs import EffectInputs  # it imports Numba

        support, table = (
            self.support_,
            read_table(X, takes_x_as_given(self.estimator, self.importance)),
        )
        check_labels(self, X, table.labels, self._labels)
        data = read_dataset(table, y, sample_weight, groups, task=self.task_ or "auto")
        data = replace(data, covariates=self._selection.covariates)
        return EffectInputs(
            *find_structure(data, self.rows),
            self._names(feature_names),
            support,
            self._selection.tiers(self.fdr),
            None if self.max_features is None else self._short_list,
            self._selection.boruta.seed,
        )

    def _verdicts(self) -> np.ndarray:
        support = self.support_
        return verdicts_of(self._selection, self.fdr, support)

    def _names(self, feature_names: Any = None) -> list[Any]:
        return column_names(feature_names, self._labels, self.n_features_in_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        model = next(iter(steps(self.estimator)), None)
        takes = InputTags(allow_nan=True, sparse=True)
        if isinstance(model, BaseEstimator):
            takes = get_tags(model).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = takes.allow_nan, takes.sparse
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
