"""scikit-learn's contract."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import estimator_checks

from helpers import assert_same_fit, correlation, fit
from sklearn_boruta_metrics import BorutaSelector, get_scorer


def expected_failures(_):
    reason = "Bags and shadows of weighted rows match those of repeated rows only in distribution."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@estimator_checks.parametrize_with_checks(
    [
        BorutaSelector(),
        BorutaSelector(min_features=1, importance="impurity"),
        BorutaSelector(Ridge(), maxRuns=12, min_features=1),
    ],
    expected_failed_checks=expected_failures,
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
    ],
)
@pytest.mark.parametrize("min_features", [0, 1])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_checks_that_check_estimator_omits(name, min_features):
    getattr(estimator_checks, name)("BorutaSelector", BorutaSelector(min_features=min_features))


def test_a_frame_goes_through_a_search_and_a_pickle(table):
    X, y = table
    X = pd.DataFrame(X[:, ::-1], columns=list("hgfedcba"))
    model = make_pipeline(BorutaSelector(random_state=0), LogisticRegression())
    search = GridSearchCV(model, {"borutaselector__pValue": [0.01, 0.05]}, cv=3).fit(X, y)
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best[0].get_feature_names_out().tolist()[-2:] == ["b", "a"]
    assert np.mean(cross_val_predict(best, X, y, cv=3) == y) > 0.85


def test_the_estimator_is_reachable_in_a_grid(table):
    model = make_pipeline(
        BorutaSelector(DecisionTreeRegressor(), maxRuns=12, min_features=1), Ridge()
    )
    search = GridSearchCV(model, {"borutaselector__estimator__max_depth": [3]}, cv=2).fit(*table)
    assert search.best_estimator_[0].estimator.max_depth == 3


def test_min_features_keeps_noise_folds_finite(rng):
    model = make_pipeline(BorutaSelector(min_features=5, random_state=0), Ridge())
    search = GridSearchCV(model, {"ridge__alpha": [1, 10]}, error_score="raise")
    search.fit(rng.normal(size=(200, 10)), rng.normal(size=200))
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    selector = search.best_estimator_[0]
    assert (selector.decision_ == "Confirmed").sum() < selector.support_.sum() == 5


@pytest.mark.parametrize("routing", [False, True])
def test_weights_and_groups_reach_the_selector_in_a_search(table, routing):
    seen = set()

    def spy(X, y, sample_weight, groups):
        seen.add((len(X), sample_weight.max(), len(set(groups))))
        return correlation(X, y)

    groups, weights = np.arange(300) // 10, np.full(300, 2.0)
    with config_context(enable_metadata_routing=routing):
        selector, ridge = BorutaSelector(importance=spy, maxRuns=12, min_features=1), Ridge()
        metadata = {"borutaselector__sample_weight": weights, "borutaselector__groups": groups}
        if routing:
            selector.set_fit_request(sample_weight=True)
            ridge.set_fit_request(sample_weight=True)
            metadata = {"sample_weight": weights}
        search = GridSearchCV(
            make_pipeline(selector, ridge), {}, cv=GroupKFold(3), scoring=get_scorer("mae")
        )
        search.fit(*table, groups=groups, **metadata)
    assert seen == {(200, 2.0, 20), (300, 2.0, 30)}


def test_fit_changes_none_of_its_arguments(table, rng):
    arguments = [*table, rng.random(300), np.arange(300) // 5]
    copies = [argument.copy() for argument in arguments]
    fit(*arguments, covariates=0, max_features=1)
    for argument, copy in zip(arguments, copies, strict=True):
        np.testing.assert_array_equal(argument, copy)
        argument.flags.writeable = False
    assert_same_fit(fit(*arguments), fit(*copies))
