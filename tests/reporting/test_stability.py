"""The selector is found inside any wrapper, and its columns go by their own names."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from sklearn_boruta_metrics import BorutaSelector, cross_validated_report, selection_stability


def best(k=1):
    return SelectKBest(f_regression, k=k)


def selecting(final=Ridge):
    return make_pipeline(StandardScaler(), best(), final())


@pytest.fixture(params=["array", "frame"])
def data(request, rng):
    """Column 3 matters most, and column 1 next."""
    X = rng.normal(size=(400, 5))
    y = (2 * X[:, 3] + X[:, 1] > 0).astype(int)
    if request.param == "frame":
        return pd.DataFrame(X, columns=list("abcde")), y, np.array(list("abcde"))
    return X, y, np.array([f"x{column}" for column in range(5)])


WRAPPERS = {
    "columns": lambda: make_column_transformer((best(), [4, 3, 2]), remainder="passthrough"),
    "remainder": lambda: make_column_transformer(("drop", [0]), remainder=best()),
    "nested": lambda: make_pipeline(
        StandardScaler(),
        make_column_transformer((make_pipeline(StandardScaler(), best()), slice(2, 5))),
    ),
    "union": lambda: make_pipeline(make_union(best(), StandardScaler()), Ridge()),
    "in a row": lambda: make_pipeline(best(3), "passthrough", best(), Ridge()),
    "search": lambda: GridSearchCV(selecting(), {"selectkbest": [best()]}, cv=2),
    "target": lambda: TransformedTargetRegressor(selecting()),
    "voting": lambda: ensemble.VotingRegressor([("a", selecting()), ("b", selecting())]),
    "stacking": lambda: ensemble.StackingRegressor([("a", selecting()), ("b", Ridge())], cv=2),
    "bagging": lambda: ensemble.BaggingRegressor(selecting(), 3),
    "one against the rest": lambda: OneVsRestClassifier(selecting(LogisticRegression)),
    "calibrated": lambda: CalibratedClassifierCV(selecting(LogisticRegression), cv=2),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_the_selector_is_found(data, name):
    X, y, names = data
    model = WRAPPERS[name]().fit(X, y)
    stability = selection_stability([model, FrozenEstimator(model)])
    assert stability["selected"][stability["selected"] > 0].to_dict() == {names[3]: 2}
    assert set(stability.index) <= set(names)
    assert set(stability["offered"]) == {2}


def test_selectors_side_by_side_all_count(data):
    X, y, names = data
    model = make_column_transformer((best(), [0, 1]), (best(), [1, 2, 3])).fit(X, y)
    stability = selection_stability([model])
    assert stability["frequency"].to_dict() == dict(zip(names, [0, 1, 0, 1], strict=False))


def test_a_model_with_no_fitted_selector_is_refused(data):
    X, y, _ = data
    dropped = GridSearchCV(selecting(), {"selectkbest": ["passthrough"]}, cv=2)
    for model in (Ridge().fit(X, y), dropped.fit(X, y), selecting(), "ridge"):
        with pytest.raises(ValueError, match="must be fitted selectors"):
            selection_stability([model])


@pytest.mark.parametrize(
    "wrap", [make_union, lambda step: make_column_transformer((step, slice(0, 20)))]
)
def test_a_wrapped_selector_does_not_take_a_groups_traits_for_signal(rng, wrap):
    groups = np.arange(500) // 10
    X, y = rng.normal(size=(50, 20))[groups], rng.normal(50, size=50)[groups]
    model = make_pipeline(wrap(BorutaSelector(min_features=1, random_state=0)), Ridge())
    kept = cross_validated_report({"m": model}, X, y, cv=3, groups=groups).columns_kept["m"]
    assert len(kept) == 20
    assert kept["frequency"].sum() < 8  # without the groups, all 20
