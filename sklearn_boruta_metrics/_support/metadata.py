"""Hand weights and groups to a model whose parameters are unknown."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter

from .pipelines import named_steps, steps


def fit_parameters(model: Any, sample_weight: Any, groups: Any) -> dict[str, Any]:
    """Return arguments for ``model.fit`` that reach every step that takes them.

    They are meant for a fit with metadata routing off. Weights that would not reach the final
    model raise a ValueError.
    """
    final = steps(model)[-1]
    if sample_weight is not None and not _keywords(final, "sample_weight"):
        raise ValueError(
            f"sample_weight was passed, but {type(final).__name__}.fit does not take it. "
            "Use a model that does, or fit without weights."
        )
    metadata = {"sample_weight": sample_weight, "groups": groups}
    return {
        key: value
        for name, value in metadata.items()
        if value is not None
        for key in _keywords(model, name)
    }


def _keywords(model: Any, name: str) -> list[str]:
    return [prefix + key for prefix, step in named_steps(model) for key in _own(step, name)]


def _own(model: Any, name: str) -> list[str]:
    if has_fit_parameter(model, name):
        return [name]
    # Searches and other wrappers pass their keywords on, except the groups that a search splits by.
    inner = getattr(model, "estimator", getattr(model, "regressor", None))
    forwards = has_fit_parameter(model, "params") or has_fit_parameter(model, "fit_params")
    passed_on = _keywords(inner, name) if forwards else []
    is_search = hasattr(model, "cv") and hasattr(model, "refit")
    return [name, *passed_on] if is_search and name == "groups" else passed_on
