"""Hand weights and groups to every part of any model.

scikit-learn's metadata routing differs from release to release, most of all between nested
wrappers. So it is only ever used for one step: from a wrapper to its own splitter, scorers and
inner models. Each of those models is behind a `Relay`, which asks for everything and passes on what
its model takes. A model that wraps nothing is called with routing off.
"""

import copy
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Self

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    StackingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, MetadataRouter, get_routing_for_object

from .callers import signature_of
from .pipelines import inner_models, parts, replace_inner_models
from .proxy import Proxy, unproxied

_NAMES = frozenset({"sample_weight", "groups"})
_BAGGING = BaggingClassifier, BaggingRegressor
# The parts that these wrappers would only make during their fit, too late to ask for anything.
_DEFAULT_PARTS = [
    (TransformedTargetRegressor, "regressor", LinearRegression),
    (StackingRegressor, "final_estimator", RidgeCV),
    (StackingClassifier, "final_estimator", LogisticRegression),
    (LogisticRegressionCV, "scoring", lambda: "accuracy"),
]


class Relay(Proxy):
    """Takes weights and groups, and hands them to each part of its model that takes them.

    The model is fitted in place, so pass a clone. A part that has declined with ``set_fit_request``
    goes without, as do the parts inside it. So does one that declined with ``set_score_request``.
    """

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, **others: Any
    ) -> Self:
        """Fit the model."""
        self._call("fit", X, y, sample_weight, groups, **others)
        return self

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the model's own score."""
        return self._call("score", X, y, sample_weight)

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        return partial(self._call, name) if name in ("fit_transform", "fit_resample") else found

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask a wrapper for weights and groups."""
        return _request(fit=_NAMES, score=_NAMES - {"groups"})

    def _call(
        self,
        method: str,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        **others: Any,
    ) -> Any:
        base = method.partition("_")[0]  # `fit_transform` passes its arguments on to `fit`
        metadata = {"sample_weight": sample_weight, "groups": groups}
        given = {name for name, value in metadata.items() if value is not None}
        if given == {"groups"} and not any(map(_may_use_groups, parts(self.model))):
            given = set()  # routing would only cost time
        routed: set[str] = set()
        if given:
            requests = _own_requests(self.model, base)
            given = {name for name in given if requests.get(name) is not False}
            taken = _taken_by(getattr(self.model, base), requests)
            if base == "fit" or not taken:  # a `score` that names the weights needs no routing
                wrapper, routing = _with_relays(self.model)
                if routing is not None:
                    routed = routing.consumes(base, given) | routing.consumes(method, given)
                if routed:
                    self.model = wrapper
            given &= routed | taken
        with config_context(enable_metadata_routing=bool(routed)):
            return getattr(self.model, method)(X, y, **{n: metadata[n] for n in given}, **others)


def check_takes_weights(model: Any) -> None:
    """Raise a ValueError if a model whose predictions count would be fitted without weights."""
    for predictor in _predictors(model):
        if "sample_weight" not in _taken_by(predictor.fit, _own_requests(predictor, "fit")):
            raise ValueError(
                f"sample_weight was passed, but {type(predictor).__name__}.fit does not take it. "
                "Use a model that does, or fit without weights."
            )


def _predictors(model: Any) -> list[Any]:
    """Return the innermost models whose fits decide the predictions."""
    model = unproxied(model)
    if isinstance(model, FrozenEstimator):
        return []
    if isinstance(model, Pipeline):
        return _predictors(inner_models(model)[-1])
    wrapper, routing = _with_relays(model)
    inner = [part for part in inner_models(wrapper) if hasattr(part, "predict")]
    if routing is None or not inner:
        return [model]
    return [predictor for part in inner for predictor in _predictors(part)]


def _with_relays(model: Any) -> tuple[Any, MetadataRouter | None]:
    """Return a shallow copy whose parts all ask for metadata, and its routing if it routes."""
    if not _overrides_routing(model):
        return model, None
    if isinstance(model, _BAGGING) and not _takes_counts(model.estimator):
        return model, None
    wrapper = replace_inner_models(_with_default_parts(model), _relayed)
    with config_context(enable_metadata_routing=True):
        if "scoring" in (settings := vars(wrapper)):
            # None stands for the score of the inner model, if there is one.
            default = _own_score if "estimator" in settings else None
            wrapper.scoring = _requesting(wrapper.scoring or default)
        if own := _NAMES & _own_requests(wrapper, "fit").keys():
            wrapper.set_fit_request(**dict.fromkeys(own, True))  # what it declined is withheld
        try:
            routing = wrapper.get_metadata_routing()
        except NotImplementedError, ValueError:  # AdaBoost, or a class as in `_own_requests`
            return model, None
    return (wrapper, routing) if isinstance(routing, MetadataRouter) else (model, None)


def _may_use_groups(part: Any) -> bool:
    settings = vars(part)
    return (
        any(hasattr(type(value), "get_n_splits") for value in settings.values())
        or not isinstance(settings.get("scoring"), str | None)
        or "groups" in _taken_by(part.fit, _own_requests(part, "fit"))
    )


def _overrides_routing(model: Any) -> bool:
    method = getattr(type(model), "get_metadata_routing", None)
    return method not in (None, BaseEstimator.get_metadata_routing, Relay.get_metadata_routing)


def _with_default_parts(model: Any) -> Any:
    for kind, name, default in _DEFAULT_PARTS:
        if isinstance(model, kind) and vars(model).get(name, "") in (None, "warn"):
            return copy.copy(model).set_params(**{name: default()})
    return model


def _relayed(model: Any) -> Relay:
    return model if isinstance(model, Relay) else Relay(model)


def _takes_counts(model: Any) -> bool:
    """Tell whether Bagging may weigh the rows by its draws, as it would for any relay."""
    return model is not None and all(
        _own_requests(predictor, "fit").get("sample_weight") is not False
        and "sample_weight" in signature_of(predictor.fit).parameters
        for predictor in _predictors(model)
    )


def _requesting(scoring: Any) -> Any:
    """Return `scoring` with each scorer asking for all that it takes and has not declined."""
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _requesting(scorer) for name, scorer in scoring.items()}
    if not (callable(scoring) or scoring in get_scorer_names()):
        return scoring
    scorer = get_scorer(scoring)
    if not hasattr(scorer, "get_metadata_routing"):
        return _Scorer(scorer)
    if not hasattr(scorer, "_score_func"):
        return scorer
    # Once a scorer has set one request, only its function tells what else it takes.
    said = get_routing_for_object(scorer).score.requests
    requests = {name: said.get(name) is not False for name in _taken_by(scorer._score_func, {})}
    return copy.copy(scorer).set_score_request(**said | requests)


class _Scorer(partial):
    """A function of ``(model, X, y)`` that asks for the metadata that it names."""

    def get_metadata_routing(self) -> MetadataRequest:
        return _request(score=frozenset(_taken_by(self.func, {})))


def _own_score(model: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
    return _relayed(model).score(X, y, sample_weight)


@cache
def _request(**names_by_method: frozenset[str]) -> MetadataRequest:
    request = MetadataRequest(owner="Relay")
    for method, names in names_by_method.items():
        for name in names:
            getattr(request, method).add_request(param=name, alias=True)
    return request


def _taken_by(function: Callable[..., Any], requests: dict[str, Any]) -> set[str]:
    """Return the metadata that a function names or, if it takes any keyword, has requested."""
    parameters = signature_of(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return {name for name in _NAMES if name in parameters or (takes_any and requests.get(name))}


def _own_requests(model: Any, method: str) -> dict[str, Any]:
    """Return what a model has said of metadata, apart from its parts."""
    try:
        # Overrides of this method return a router, even for StandardScaler, or else raise.
        return getattr(BaseEstimator.get_metadata_routing(model), method).requests
    except AttributeError, NameError, ValueError:
        return {}  # CatBoost, annotations that cannot be evaluated, or a tree with its own `fit`
