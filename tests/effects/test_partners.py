"""The column that each one interacts with."""

import numpy as np
import pytest
from samples import censored, explain, normal_columns

from helpers import fit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:maxRuns=1 is too few")

TARGETS = {
    "amounts": lambda index, rng: index + rng.normal(size=len(index)),
    "a rare class": lambda index, rng: index + rng.logistic(size=len(index)) / 2 > 2,
    "ordered classes": lambda index, rng: np.digitize(index + rng.normal(size=len(index)), [-1, 1]),
    "survival": lambda index, rng: censored(index / 2, rng),
}


def partners(X, y, **arguments):
    return explain(X, y, **arguments)["partner"].dropna().to_dict()


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_a_product_has_partners_and_a_sum_has_none(target, rng):
    found = spurious = 0
    for _ in range(4):
        X = normal_columns(rng, 1500)
        pairs = partners(X, target(X["a"] + 2 * X["a"] * X["b"] + X["c"] / 2, rng))
        found += pairs.items() >= {("a", "b"), ("b", "a")}
        X["b"] += X["a"] / 2
        spurious += bool(partners(X, target(X.sum(axis=1), rng)))
    assert found >= 3
    assert spurious <= 1


@pytest.mark.parametrize(("share", "expected"), [(0.035, {}), (0.07, {"a": "b", "b": "a"})])
def test_a_slight_interaction_is_left_out(share, expected, rng):
    X = np.sign(normal_columns(rng, 8000, "ab"))
    y = X["a"] + X["b"] + share**0.5 * X["a"] * X["b"] + rng.normal(size=8000) / 10
    assert partners(X, y) == expected


def test_a_few_groups_make_no_partner(rng):
    groups, paired = np.arange(60).repeat(25), np.zeros(2)
    for _ in range(4):
        X, y = rng.normal(size=(60, 2))[groups], rng.normal(size=60)[groups]
        selector = fit(X, y, maxRuns=1, min_features=2, rows="independent")
        paired += [selector.explain(X, y, groups=by)["partner"].count() for by in (None, groups)]
    assert paired[0] >= 6
    assert paired[1] <= 2
