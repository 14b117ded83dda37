"""Look at the user's code: the line that called us, and what a function of theirs takes."""

import inspect
import warnings
from annotationlib import Format
from collections.abc import Callable
from typing import Any

_GO_BETWEENS = frozenset({__name__.partition(".")[0], "sklearn", "joblib", "contextlib"})


def warn_at_caller(message: str) -> None:
    """Warn at the user's own line, however many pipelines and searches lie in between."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _GO_BETWEENS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature, even if its annotations name types that only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def has_open_parameter(function: Callable[..., Any], name: str) -> bool:
    """Tell whether a function names this parameter, and has no value of its own for it."""
    try:
        parameter = signature_of(function).parameters[name]
    except KeyError, ValueError:  # some compiled functions have no signature
        return False
    return parameter.default is None or parameter.default is parameter.empty
