"""Check the selector's parameters."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

type _Rule = tuple[Callable[[Any], bool], str]


def _one_of(*options: str) -> _Rule:
    description = " or ".join(map(repr, options))
    return lambda value: isinstance(value, str) and value in options, description


def _integer(lowest: int, highest: float = np.inf) -> _Rule:
    def accepts(value: Any) -> bool:
        is_integer = isinstance(value, Integral) and not isinstance(value, bool)
        return is_integer and lowest <= value <= highest

    bounds = f"of at least {lowest}" if highest == np.inf else f"from {lowest} to {highest}"
    return accepts, f"an integer {bounds}"


def _is_model(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "get_params") and not isinstance(value, type)


def _is_level(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) <= 0.5


def _is_rate(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < 1


_FLAG: _Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_NONE: _Rule = (lambda value: value is None, "None")
_RULES: dict[str, list[_Rule]] = {
    "estimator": [_NONE, (_is_model, "an instance of a scikit-learn-compatible model")],
    "importance": [_one_of("auto", "permutation", "impurity", "shap"), (callable, "a callable")],
    "criterion": [_one_of("auto", "gini", "entropy", "squared_error")],
    "maxRuns": [_integer(1)],
    "doTrace": [_integer(0, 2), _FLAG],
    "holdHistory": [_FLAG],
    "pValue": [(_is_level, "above 0 and at most 0.5")],
    "mcAdj": [_FLAG],
    "shadows": [_one_of("held", "shrinking")],
    "fdr": [_NONE, (_is_rate, "above 0 and below 1")],
    "covariates": [(lambda value: True, "checked against X")],
    "rows": [_one_of("auto", "independent", "ordered")],
    "task": [_one_of("auto", "classification", "regression", "survival")],
    "n_estimators": [_one_of("auto"), _integer(2)],
    "tentative": [_one_of("drop", "keep", "rough_fix")],
    "min_features": [_integer(0)],
    "max_features": [_NONE, _one_of("auto"), _integer(1)],
    "early_stopping": [_FLAG],
    "warm_start": [_FLAG],
    "progress": [_one_of("auto"), _FLAG],
    "n_jobs": [
        _NONE,
        (lambda value: isinstance(value, Integral) and value != 0, "an integer other than 0"),
    ],
    "random_state": [
        _NONE,
        _integer(0, 2**32 - 1),
        (lambda value: isinstance(value, np.random.RandomState), "a numpy.random.RandomState"),
    ],
}


def check_parameters(**parameters: Any) -> None:
    """Raise a ValueError for the first parameter whose value is not allowed."""
    for name, value in parameters.items():
        if not any(accepts(value) for accepts, _ in _RULES[name]):
            allowed = ", or ".join(description for _, description in _RULES[name])
            raise ValueError(
                f"The {name!r} parameter of BorutaSelector must be {allowed}. Got {value!r}."
            )
    fewest, most = parameters.get("min_features", 0), parameters.get("max_features")
    if most not in (None, "auto") and fewest > most:
        raise ValueError(
            f"min_features={fewest} is above max_features={most}. Lower one or raise the other."
        )
