"""All-relevant feature selection and regression metrics for scikit-learn."""

from ._evaluation.cross_validation import CrossValidatedReport, cross_validated_report
from ._evaluation.report import ModelComparison, RegressionReport, regression_report
from ._metrics.formulas import adjusted_r2, mae, mape, mse, msle, r2, rmse, rmsle, smape, wape
from ._metrics.scorers import get_scorer, get_scorers
from ._reporting.stability import selection_stability
from ._selector import BorutaSelector

__version__ = "0.1.0"

__all__ = [
    "BorutaSelector",
    "CrossValidatedReport",
    "ModelComparison",
    "RegressionReport",
    "adjusted_r2",
    "cross_validated_report",
    "get_scorer",
    "get_scorers",
    "mae",
    "mape",
    "mse",
    "msle",
    "r2",
    "regression_report",
    "rmse",
    "rmsle",
    "selection_stability",
    "smape",
    "wape",
]
