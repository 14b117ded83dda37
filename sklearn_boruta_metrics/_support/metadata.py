"""Hand weights and groups to any model, by scikit-learn's metadata routing."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from .pipelines import inner_models, replace_inner_models, steps

_NAMES = ("sample_weight", "groups")


@contextmanager
def routed(model: Any, sample_weight: Any, groups: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield a clone, and the arguments for its ``fit`` that reach every part that takes them.

    Fit it inside the block. A part that has declined with ``set_fit_request`` goes without, as do
    the parts inside it. So does a part or scorer that has declined with ``set_score_request``.
    """
    metadata = zip(_NAMES, (sample_weight, groups), strict=True)
    declined = _declined(model, "fit")
    given = {name: value for name, value in metadata if value is not None and name not in declined}
    is_routed, wanted = False, set()
    if given:
        with config_context(enable_metadata_routing=True):
            if declined:
                # It is withheld already. Some releases of LassoCV route sample_weight=None to
                # themselves, and raise if they have declined it.
                model = copy.copy(model).set_fit_request(**dict.fromkeys(declined, True))
            requesting = _requesting(model)
            routing = requesting.get_metadata_routing()
        wanted = routing.consumes("fit", given)
        if isinstance(routing, MetadataRouter):
            model, is_routed = requesting, bool(wanted)
        else:
            wanted = {name for name in wanted if has_fit_parameter(model, name)}
    with config_context(enable_metadata_routing=is_routed):
        yield clone(model), {name: given[name] for name in wanted}


def check_takes_weights(model: Any) -> None:
    """Raise a ValueError if a model whose predictions count would be fitted without weights."""
    with config_context(enable_metadata_routing=True):
        _check_takes_weights(_requesting(model))


class Proxy(BaseEstimator):
    """Passes for a model in all but ``fit``, and asks for metadata on its behalf."""

    __metadata_request__fit: ClassVar = dict.fromkeys(_NAMES, True)
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the model with as much of the metadata as it takes."""
        with routed(self.model, sample_weight, groups) as (self.model, arguments):
            self.model.fit(X, y, **arguments)
        self.is_fitted_ = True
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the model's own score, weighted if it takes weights and has not declined them."""
        takes_weights = "sample_weight" in inspect.signature(self.model.score).parameters
        is_weighted = takes_weights and "sample_weight" not in _declined(self.model, "score")
        return self.model.score(X, y, **({"sample_weight": sample_weight} if is_weighted else {}))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the model's parameters."""
        return self.model.get_params(deep=deep)

    def set_params(self, **parameters: Any) -> Self:
        """Set the model's parameters."""
        self.model.set_params(**parameters)
        return self

    def __getattr__(self, name: str) -> Any:
        # Python's own hooks, such as those that copy and pickle, must find the proxy's, and
        # a Pipeline must not get round `fit` by way of `fit_transform`.
        if name == "model" or name.startswith(("_", "set_", "fit_")):
            raise AttributeError(name)
        return getattr(self.model, name)

    def __sklearn_clone__(self) -> Self:
        return type(self)(clone(self.model))

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.model)


def unproxied(model: Any) -> Any:
    """Return the model that a proxy stands for, or the model itself."""
    return unproxied(model.model) if isinstance(model, Proxy) else model


def _requesting(model: Any) -> Any:
    """Return a copy in which every part and scorer requests the metadata that it can take."""
    if isinstance(model, Proxy):
        return model
    wrapper = replace_inner_models(_with_explicit_defaults(model), _requesting_part)
    if isinstance(wrapper, StackingClassifier | StackingRegressor):
        # It hands its final model all that its other models have asked for.
        wrapper.final_estimator = Proxy(wrapper.final_estimator)
    try:
        is_router = isinstance(wrapper.get_metadata_routing(), MetadataRouter)
    except (AttributeError, NotImplementedError, ValueError):
        # CatBoost takes no part in routing, nor does AdaBoost, nor a tree with a `fit` of its own.
        return Proxy(model)
    if not is_router:
        return _request(copy.copy(model))
    if getattr(wrapper, "scoring", None) is not None:
        wrapper.scoring = _requesting_scorers(wrapper.scoring)
    consumed = _request(wrapper).get_metadata_routing().consumes("fit", _NAMES)
    # Bagging, for one, can use weights that its models cannot, but only with routing off.
    takes_weights = has_fit_parameter(model, "sample_weight")
    wants_weights = takes_weights and "sample_weight" not in _declined(model, "fit")
    return Proxy(model) if wants_weights and not consumed else wrapper


def _requesting_part(part: Any) -> Any:
    """Return `_requesting` of an inner model, or a proxy that withholds what it has declined.

    Routing would hand a predictor whatever its own parts request, and it would use that too.
    """
    if hasattr(part, "predict") and _declined(part, "fit"):
        return Proxy(part)
    return _requesting(part)


def _request(consumer: Any) -> Any:
    """Make a model or scorer request all that it takes and has not declined."""
    for method in ("fit", "score"):
        requests = _own_requests(consumer, method)
        if requests and (set_request := getattr(consumer, f"set_{method}_request", None)):
            # Refusals are repeated: a scorer forgets its earlier requests at each call.
            set_request(**{name: request is not False for name, request in requests.items()})
    return consumer


def _declined(model: Any, method: str) -> set[str]:
    return {name for name, request in _own_requests(model, method).items() if request is False}


def _own_requests(consumer: Any, method: str) -> dict[str, Any]:
    """Return what a model or scorer has said of weights and groups, apart from its parts."""
    try:
        # Overrides of this method return a router, even for StandardScaler, or else raise.
        requests = getattr(BaseEstimator.get_metadata_routing(consumer), method).requests
    except (AttributeError, ValueError):  # it takes no part in routing
        return {}
    return {name: requests[name] for name in _NAMES if name in requests}


def _requesting_scorers(scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _requesting_scorers(scorer) for name, scorer in scoring.items()}
    return _request(copy.copy(get_scorer(scoring)))


def _with_explicit_defaults(model: Any) -> Any:
    """Spell out the parts that a wrapper would make during its fit, too late for a request."""
    for wrapper, name, default in [
        (TransformedTargetRegressor, "regressor", LinearRegression),
        (StackingRegressor, "final_estimator", RidgeCV),
        (StackingClassifier, "final_estimator", LogisticRegression),
        (RFECV, "scoring", lambda: "accuracy" if is_classifier(model.estimator) else "r2"),
    ]:
        if isinstance(model, wrapper) and getattr(model, name) is None:
            return copy.copy(model).set_params(**{name: default()})
    return model


def _check_takes_weights(model: Any) -> None:
    final = steps(model)[-1]
    if isinstance(final, Proxy):
        return _check_takes_weights(final.model)
    # Before scikit-learn 1.7, votes and stacks name the weights, though they only pass them on.
    if has_fit_parameter(final, "sample_weight") and not hasattr(final, "named_estimators"):
        return None
    predictors = [inner for inner in inner_models(final) if hasattr(inner, "predict")]
    if not (predictors and isinstance(get_routing_for_object(final), MetadataRouter)):
        raise ValueError(
            f"sample_weight was passed, but {type(final).__name__}.fit does not take it. "
            "Use a model that does, or fit without weights."
        )
    for predictor in predictors:
        _check_takes_weights(predictor)
