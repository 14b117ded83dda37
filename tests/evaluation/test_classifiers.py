import pickle

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, log_loss, make_scorer, roc_auc_score
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    StratifiedGroupKFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline

from sklearn_boruta_metrics import BorutaSelector, cross_validated_report


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_are_scikit_learns(table, rng, n_classes):
    X, codes = table
    y = np.array(["no", "yes", "maybe"])[codes + (n_classes - 2) * codes * (X[:, 2] > 0)]
    models = {"logistic": LogisticRegression(), "prior": DummyClassifier()}
    report = cross_validated_report(models, X, y)
    assert len(report.baseline) == 4
    theirs = cross_validate(models["logistic"], X, y, scoring=list(report.fold_scores))
    for metric, scores in report.fold_scores.loc["logistic"].items():
        assert scores.tolist() == pytest.approx(theirs[f"test_{metric}"])
    assert report.baseline.to_numpy() == pytest.approx(report.scores.loc["prior"].to_numpy())
    shares = cross_val_predict(models["logistic"], X, y, method="predict_proba")
    assert report.predictions["logistic"].filter(like="proba").to_numpy() == pytest.approx(shares)
    assert report.scores["pooled"]["logistic", "neg_log_loss"] == pytest.approx(
        -log_loss(y, shares)
    )
    assert "baseline (prior)" in repr(pickle.loads(pickle.dumps(report)))


def test_whether_selecting_helped(table):
    model = make_pipeline(BorutaSelector(random_state=0), LogisticRegression())
    models = {"prior": DummyClassifier(), "boruta": model}
    report = cross_validated_report(models, *table, cv=3, metrics=["roc_auc"])
    assert report.compare().best == "boruta"
    assert report.compare()["prior"].high < 0
    assert report.columns_kept["boruta"].loc[["x0", "x1"], "frequency"].tolist() == [1, 1]


def test_weights_groups_and_a_scorer(table, rng):
    (X, y), weights, groups = table, rng.random(300) ** 3, np.arange(300) % 30
    metrics = {"f1": make_scorer(f1_score, pos_label=0)}
    report = cross_validated_report(
        LogisticRegression(), X, y, sample_weight=weights, groups=groups, metrics=metrics
    )
    expected = [
        f1_score(
            y[b],
            LogisticRegression().fit(X[a], y[a], weights[a]).predict(X[b]),
            pos_label=0,
            sample_weight=weights[b],
        )
        for a, b in StratifiedGroupKFold().split(X, y, groups)
    ]
    assert report.fold_scores["f1"].tolist() == pytest.approx(expected)


def test_a_model_with_no_probabilities(table):
    report = cross_validated_report({"m": RidgeClassifier()}, *table)
    expected = cross_val_score(RidgeClassifier(), *table, scoring="roc_auc")
    assert report.fold_scores["roc_auc"].tolist() == pytest.approx(expected)
    assert report.reasons["m"] == {"neg_log_loss": "neg_log_loss needs predict_proba."}


def test_leave_one_out_pools(table):
    X, y = table[0][:24], table[1][:24]
    report = cross_validated_report(
        {"m": LogisticRegression()}, X, y, cv=LeaveOneOut(), metrics="roc_auc"
    )
    scores = cross_val_predict(
        LogisticRegression(), X, y, cv=LeaveOneOut(), method="decision_function"
    )
    assert report.compare()["m"].score == pytest.approx(roc_auc_score(y, scores))


def test_small_folds_pool_roc_auc_only_if_they_must(table):
    X, y = table[0][:24], np.arange(24) % 2
    report = cross_validated_report(DummyClassifier(), X, y, cv=5)
    assert report.compare("roc_auc")["DummyClassifier"].score == 0.5
    assert "understates" not in repr(report)
    assert "understates roc_auc" in repr(
        cross_validated_report(DummyClassifier(), X[:6], y[:6], cv=LeaveOneOut())
    )


def test_a_class_that_a_fold_never_saw_has_no_probability(table):
    X, y = table[0], table[1] + 1
    y[:2] = 0
    frame = cross_validated_report({"m": LogisticRegression()}, X, y, cv=KFold(2)).predictions["m"]
    first = frame[:150]
    assert not first["proba_0"].any()
    assert ((first["proba_2"] > 0.5) == (first["y_pred"] == 2)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["rmse"]}, "get_scorer_names"),
        ({"metrics": [roc_auc_score]}, "make_scorer"),
        ({"metrics": []}, "metrics is empty"),
        ({"y": np.linspace(0, 1, 300)}, "y is continuous"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        cross_validated_report(LogisticRegression(), **{"X": table[0], "y": table[1], **options})
