"""Look inside pipelines, searches and any other wrapper of models."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


def steps(model: Any) -> list[Any]:
    """Return the steps in the order that data meets them.

    Nested pipelines are flattened, and a fitted search or target wrapper stands for its model.
    """
    if isinstance(model, Pipeline):
        return [step for _, outer in model.steps for step in steps(outer)]
    fitted = getattr(model, "best_estimator_", getattr(model, "regressor_", None))
    if fitted is not None:
        return steps(fitted)
    return [model] if _is_model(model) else []  # not None or "passthrough"


def inner_models(wrapper: Any) -> list[Any]:
    """Return the models that a wrapper holds directly, as parameters or as results of its fit."""
    held = [value for name, value in vars(wrapper).items() if name[0] != "_"]
    # CalibratedClassifierCV keeps each fitted model in an object that is no estimator.
    held += [pair.estimator for pair in vars(wrapper).get("calibrated_classifiers_", ())]
    found: list[Any] = []
    _visit(held, found.append)
    return found


def parts(model: Any) -> Iterator[Any]:
    """Yield the model and every model inside it, a search's candidates included."""
    if _is_model(model):
        yield model
        for inner in inner_models(model):
            yield from parts(inner)


def replace_inner_models(wrapper: Any, replace: Callable[[Any], Any]) -> Any:
    """Return a shallow copy that has ``replace(model)`` for each model among its parameters."""
    if isinstance(wrapper, FrozenEstimator):  # its model is never fitted, nor cloned
        return wrapper
    copied = copy.copy(wrapper)
    for name, value in vars(wrapper).items():
        if "_" not in (name[0], name[-1]):
            vars(copied)[name] = _visit(value, replace)
    return copied


def _visit(value: Any, visitor: Callable[[Any], Any]) -> Any:
    """Rebuild nested lists, tuples and dicts with ``visitor(model)`` in place of each model."""
    if type(value) in (list, tuple):
        return type(value)(_visit(item, visitor) for item in value)
    if type(value) is dict:
        return {key: _visit(item, visitor) for key, item in value.items()}
    return visitor(value) if _is_model(value) else value


def _is_model(value: Any) -> bool:
    return hasattr(type(value), "fit") and hasattr(type(value), "get_params")
