"""A warm start goes on only with the same callable or model, judged by content."""

import pickle
import sys
import threading
from dataclasses import dataclass
from functools import lru_cache, partial
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import mutual_info_regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from helpers import chosen
from sklearn_boruta_metrics import BorutaSelector
from sklearn_boruta_metrics._importance.content import content_digest
from sklearn_boruta_metrics._importance.models.setup import model_digest, prepare_model


def defined(source, **variables):
    """Return `f` as a notebook's cell would define it."""
    namespace = {"__name__": "__main__", **variables}
    exec(source, namespace)
    return namespace["f"]


def settings_module(value):
    module = ModuleType("settings")
    module.__file__, module.level = "settings.py", value
    return module


CALLABLES = {
    "constant": lambda k: defined(f"f = lambda X: X * {k}"),
    "operator": lambda k: defined(f"f = lambda X: X {' +-'[k]} X"),
    "closure": lambda k: lambda X: X * k,
    "default": lambda k: lambda X, k=k: X,
    "keyword": lambda k: lambda X, *, k=k: X,
    "partial": lambda k: partial(mutual_info_regression, n_neighbors=k),
    "global": lambda k: defined("f = lambda X: [x * k for x in X]", k=k),
    "helper": lambda k: defined(f"g = lambda: {k}\nf = lambda X: f(g())"),
    "cached": lambda k: lru_cache(defined(f"def f(X): return {k}")),
    "module": lambda k: defined("f = lambda X: s.level", s=settings_module(k)),
    "library": lambda k: defined("f = lambda X: g(X)", g=[kendalltau, np.corrcoef][k - 1]),
    "long array": lambda k: partial(np.dot, np.r_[np.ones(5000), k, np.ones(5000)]),
    "frame": lambda k: defined("f = lambda X: t", t=pd.DataFrame({"a": ["text"], "b": [k]})),
    "method": lambda k: defined(f"class C:\n def __call__(self): return {k}\nf = C()"),
    "bound": lambda k: defined(f"class C:\n def m(self): pass\nc = C()\nc.k = {k}\nf = c.m"),
    "annotated": lambda k: defined(f"class C:\n k: int = {k}\nf = C()"),
    "dataclass": lambda k: defined(f"@d\nclass C:\n k: int = {k}\nf = C()", d=dataclass),
    "attribute": lambda k: defined(f"class C:\n k = {{{k}, 'a'}}\n m = property(id)\nf = C()"),
}


@pytest.mark.parametrize("name", CALLABLES)
def test_a_digest_follows_the_content(name):
    first, again, other = (content_digest(CALLABLES[name](k)) for k in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("edit", ["k = 2", "def f(X): return X + k"])
def test_a_digest_follows_a_function_in_an_imported_module(monkeypatch, edit):
    module = settings_module(1)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec("k = 1\ndef f(X): return X * k", vars(module))
    before, pickled = content_digest(module.f), pickle.dumps(module.f)
    exec(edit, vars(module))
    assert pickle.dumps(module.f) == pickled
    assert content_digest(module.f) != before


def test_a_digest_stays_when_annotations_are_read():
    instance = CALLABLES["annotated"](1)
    before = content_digest(instance)
    assert type(instance).__annotations__ == {"k": int}
    assert content_digest(instance) == before


def test_what_cannot_be_read_counts_as_changed():
    function = partial(print, threading.Lock())
    assert content_digest(function) != content_digest(function)


def test_a_models_digest_ignores_only_its_seed_and_threads():
    def digest(power=1, single_thread=False, **settings):
        steps = FunctionTransformer(lambda X: X**power), RandomForestRegressor(**settings)
        return model_digest(prepare_model(make_pipeline(*steps), None, single_thread))

    assert digest(n_jobs=2) == digest(single_thread=True, n_jobs=2, random_state=3)
    assert len({digest(), digest(power=2), digest(max_depth=3)}) == 3


def test_a_models_digest_survives_pickling():
    model = make_pipeline(FunctionTransformer(np.abs), Ridge(solver="svd"))
    assert model_digest(model) == model_digest(pickle.loads(pickle.dumps(model)))


def test_a_warm_start_notices_a_callables_state(rng):
    X, state = rng.normal(size=(200, 6)), {"column": 0}

    def importance(table, y):
        return np.abs(table.T @ X[:, state["column"]]) > 120

    selector = BorutaSelector(importance=importance, warm_start=True, random_state=0)
    assert chosen(selector.fit(X, X[:, 5])) == {0}
    state["column"] = 1
    assert chosen(selector.fit(X, X[:, 5])) == {1}


def test_a_warm_start_notices_a_change_inside_a_model(rng):
    X, powers = rng.normal(size=(400, 4)), [1]
    y = X[:, 0] + X[:, 1] ** 2
    model = make_pipeline(FunctionTransformer(lambda X: X ** powers[0]), Ridge())
    selector = BorutaSelector(model, warm_start=True, random_state=0)
    assert selector.fit(X, y).summary().index[0] == "x0"
    powers[0] = 2
    assert selector.fit(X, y).summary().index[0] == "x1"
