"""Look inside pipelines."""

from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline


def named_steps(model: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the steps in the order that data meets them, each with its parameters' prefix.

    Nested pipelines are flattened, and a fitted search or target wrapper stands for its model.
    """
    if isinstance(model, Pipeline):
        for name, step in model.steps:
            yield from named_steps(step, f"{prefix}{name}__")
        return
    fitted = getattr(model, "best_estimator_", getattr(model, "regressor_", None))
    if fitted is not None:
        yield from named_steps(fitted, prefix)
    elif hasattr(model, "fit"):  # not None or "passthrough"
        yield prefix, model


def steps(model: Any) -> list[Any]:
    """Return the same steps without their prefixes."""
    return [step for _, step in named_steps(model)]
