"""Selections on public data sets."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import tables
from sklearn_boruta_metrics import BorutaSelector


def real():
    """Five-fold accuracy or R2 of a RandomForest, selecting inside the folds."""
    encoder = make_column_transformer(
        (
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            make_column_selector(dtype_exclude="number"),
        ),
        remainder="passthrough",
    )
    for name in tables.available(tables.SOURCES):
        X, y = tables.read(name)
        forest = (RandomForestRegressor if name in tables.REGRESSIONS else RandomForestClassifier)(
            random_state=0, n_jobs=2
        )
        cv = KFold(5, shuffle=True, random_state=0)
        everything, selected = (
            cross_validate(
                make_pipeline(*first, encoder, forest),
                X,
                y,
                cv=cv,
                return_estimator=True,
                error_score="raise",
            )
            for first in ([], [BorutaSelector(min_features=1, n_jobs=2, random_state=0)])
        )
        change = selected["test_score"] - everything["test_score"]
        yield {
            "data": name,
            "columns": X.shape[1],
            "kept": np.mean([model[0].support_.sum() for model in selected["estimator"]]),
            "all": f"{everything['test_score'].mean():.3f}",
            "selected": f"{selected['test_score'].mean():.3f}",
            "change": f"{change.mean():+.3f}",
            "standard error": f"{change.std(ddof=1) / np.sqrt(len(change)):.3f}",
        }


def versus_r():
    """Agreement of shadows="shrinking", over 20 seeds, with one recorded run of R Boruta."""
    for name in tables.available(["house_votes", "ozone", "sonar"]):
        by_r = pd.read_csv(tables.DATA / "r_decisions.csv").query("data == @name")
        X, y = tables.read(name, complete=True)
        held, fits = (
            [
                BorutaSelector(shadows=rule, rows="independent", random_state=seed).fit(X, y)
                for seed in range(20)
            ]
            for rule in ("held", "shrinking")
        )
        share = pd.Series(np.mean([selector.support_ for selector in fits], axis=0), X.columns)
        decision = by_r.set_index("column")["decision"]
        share = share[decision.index]
        yield {
            "data": name,
            "share of R's confirmed": share[decision == "Confirmed"].mean(),
            "with the bar held": np.mean(
                [decision.index[decision == "Confirmed"].isin(X.columns[s.support_]) for s in held]
            ),
            "mostly missed": " ".join(share.index[(decision == "Confirmed") & (share < 0.5)]),
            **{
                f"mostly confirmed, {verdict.lower()} in R": " ".join(
                    share.index[(decision == verdict) & (share >= 0.5)]
                )
                for verdict in ("Tentative", "Rejected")
            },
        }
