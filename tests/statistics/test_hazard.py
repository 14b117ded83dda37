import numpy as np

from sklearn_boruta_metrics._statistics.hazard import martingale_residuals


def test_residuals_follow_the_definition_with_ties(rng):
    event, time = rng.integers(2, size=60).astype(float), rng.integers(12, size=60)
    hazard = [
        sum(event[time == t].sum() / (time >= t).sum() for t in np.unique(time[time <= end]))
        for end in time
    ]
    np.testing.assert_allclose(martingale_residuals(event, time), event - hazard, atol=1e-12)


def test_a_weight_of_any_scale_counts_as_repeated_rows(rng):
    event, time = rng.integers(2, size=60).astype(float), rng.integers(12, size=60)
    counts = rng.integers(1, 4, size=60)
    repeated = martingale_residuals(event.repeat(counts), time.repeat(counts))
    for scale in (1, 1e307):
        weighted = martingale_residuals(event, time, counts * scale)
        np.testing.assert_allclose(weighted.repeat(counts), repeated, atol=1e-12)
