"""Select columns inside a grid search, then judge the regression on held-out rows."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline

from sklearn_boruta_metrics import BorutaSelector, get_scorer, regression_report

diabetes = load_diabetes()
noise = np.random.default_rng(0).normal(size=(len(diabetes.data), 10))
names = np.array([*diabetes.feature_names, *(f"noise{i}" for i in range(10))])
X_train, X_test, y_train, y_test = train_test_split(
    np.hstack([diabetes.data, noise]), diabetes.target, random_state=0
)

pipeline = make_pipeline(BorutaSelector(min_features=1, random_state=0), Ridge())
search = GridSearchCV(pipeline, {"ridge__alpha": [0.01, 0.1, 1.0]}, scoring=get_scorer("rmse"))
search.fit(X_train, y_train)

selector = search.best_estimator_[0]
for decision in ("Confirmed", "Tentative", "Rejected"):
    print(f"{decision}: {', '.join(names[selector.decision_ == decision]) or 'none'}")
print(f"Best setting: {search.best_params_}\n")
print(regression_report(y_test, search.predict(X_test)))
