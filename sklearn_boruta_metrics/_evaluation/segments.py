"""What `regression_report` returns when it scores each segment."""

from typing import TYPE_CHECKING, Any

from .._support.optional import require
from .display import DisplayMixin, ReportTable
from .results import ModelComparison, RegressionReport

if TYPE_CHECKING:
    import pandas as pd


class SegmentedReport(DisplayMixin, dict[Any, Any]):
    """A report for each label, as `regression_report` returns when it is given `by`.

    Each is a `RegressionReport` or, for a dict of predictions, a `ModelComparison`.

    Attributes
    ----------
    sizes : dict
        How many rows were scored in each segment.

    See Also
    --------
    regression_report : The function that makes this report.

    Examples
    --------
    >>> from sklearn_boruta_metrics import regression_report
    >>> shop = ["north", "north", "south"]
    >>> print(regression_report([1, 2, 3], [2, 3, 7], metrics=["mae"], by=shop))
           rows    mae
    north     2  1.000
    south     1  4.000
    """

    sizes: dict[Any, int]

    def to_frame(self) -> "pd.DataFrame":
        """Return the scores as a pandas frame.

        Returns
        -------
        frame : pandas.DataFrame
            A row per segment, model (if there are several) and metric: its ``score`` and, if there
            are intervals, ``low`` and ``high``.
        """
        frames = {key: report.to_frame() for key, report in self._reports().items()}
        names = ["segment", "model"][: len(next(iter(frames)))]
        return require("pandas", "report").concat(frames, names=[*names, "metric"])

    def _reports(self) -> dict[tuple[Any, ...], RegressionReport]:
        reports: dict[tuple[Any, ...], RegressionReport] = {}
        for segment, report in self.items():
            if isinstance(report, ModelComparison):
                reports |= {(segment, model): report[model] for model in report}
            else:
                reports[segment,] = report
        return reports

    def _table(self) -> ReportTable:
        reports = self._reports()
        flat = ModelComparison({" / ".join(map(str, key)): reports[key] for key in reports})
        (names, *units), body, notes = flat._table()
        header = [["", "rows", *names[1:]], *(["", *row] for row in units)]
        sizes = {" / ".join(map(str, key)): f"{self.sizes[key[0]]:,}" for key in reports}
        return ReportTable(header, [[label, sizes[label], *cells] for label, *cells in body], notes)
