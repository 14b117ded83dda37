"""Stand in for a model, so that a subclass can change how it is fitted."""

from typing import Any, Self

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted


class Proxy:
    """Passes for a model in all that a subclass does not override."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # Wrappers ask: SelectFromModel, for one, gives a Lasso a threshold of its own.
        return self.model.__class__

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the model's parameters."""
        return self.model.get_params(deep=deep)

    def set_params(self, **parameters: Any) -> Self:
        """Set the model's parameters."""
        self.model.set_params(**parameters)
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Python's own hooks, such as that of `deepcopy`
            raise AttributeError(name)
        return getattr(self.model, name)

    def __getitem__(self, key: Any) -> Any:
        return self.model[key]

    def __repr__(self) -> str:
        return repr(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,), vars(self)

    def __sklearn_clone__(self) -> Self:
        return type(self)(clone(self.model))

    def __sklearn_is_fitted__(self) -> bool:
        try:
            check_is_fitted(self.model)
        except NotFittedError:
            return False
        return True

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.model)


def unproxied(model: Any) -> Any:
    """Return the model that a proxy stands for, or the model itself."""
    return unproxied(model.model) if isinstance(model, Proxy) else model
