"""All-relevant feature selection and regression metrics for scikit-learn."""

from ._evaluation.cross_validation import cross_validated_report
from ._evaluation.differences import Differences
from ._evaluation.fold_results import CrossValidatedReport
from ._evaluation.report import regression_report
from ._evaluation.results import ModelComparison, RegressionReport
from ._evaluation.segments import SegmentedReport
from ._metrics.formulas import (
    adjusted_r2,
    bias,
    mae,
    mape,
    mase,
    mse,
    msle,
    r2,
    rmse,
    rmsle,
    rmsse,
    smape,
    wape,
)
from ._metrics.scorers import get_scorer, get_scorers
from ._reporting.stability import selection_stability
from ._selector import BorutaSelector

__version__ = "0.3.0"

__all__ = [
    "BorutaSelector",
    "CrossValidatedReport",
    "Differences",
    "ModelComparison",
    "RegressionReport",
    "SegmentedReport",
    "adjusted_r2",
    "bias",
    "cross_validated_report",
    "get_scorer",
    "get_scorers",
    "mae",
    "mape",
    "mase",
    "mse",
    "msle",
    "r2",
    "regression_report",
    "rmse",
    "rmsle",
    "rmsse",
    "selection_stability",
    "smape",
    "wape",
]
