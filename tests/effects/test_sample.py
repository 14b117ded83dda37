"""The rows on which effects are measured."""

import numpy as np
import pandas as pd
import pytest
from samples import sample_of

from sklearn_boruta_metrics import BorutaSelector


@pytest.mark.parametrize("weight", [1, 3])
def test_a_rare_class_is_oversampled_and_its_weights_undo_that(weight):
    y = np.arange(40_000) % 100 == 0
    weights = np.where(np.arange(40_000) % 200 == 0, weight, 1)
    samples = [sample_of(y[:, None], y, 2000, seed, sample_weight=weights) for seed in range(5)]
    is_rare = [next(sample.read([0])).values == 1 for sample in samples]
    shares = [np.average(rare, weights=s.weights) for rare, s in zip(is_rare, samples, strict=True)]
    assert np.concatenate(is_rare).mean() > 0.08
    assert np.mean(shares) == pytest.approx(np.average(y, weights=weights), rel=0.15)


@pytest.mark.parametrize("covariates", [None, "price"])
def test_text_that_the_fit_read_is_not_refused_for_repeating_less_in_a_sample(rng, covariates):
    level = rng.permutation(12_000) % 1000
    X = pd.DataFrame({"price": pd.Categorical([f"${each}" for each in level])})
    X["size"] = rng.normal(size=len(X))
    y = rng.normal(size=1000)[level] + X["size"]
    selector = BorutaSelector(covariates=covariates, max_features="auto", random_state=0).fit(X, y)
    assert selector.explain(X, y)["shape"].to_dict() == {"price": "by category", "size": "rising"}
