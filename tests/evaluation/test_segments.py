import pickle

import numpy as np
import pandas as pd
import pytest

from sklearn_boruta_metrics import regression_report


def test_each_segment_is_scored_as_it_would_be_alone(rng):
    true, a, b, weights = rng.random((4, 120))
    horizon, shop = np.tile([3, 1, 2], 40), np.arange(120) // 6
    options = {"y_train": rng.random(200), "train_groups": np.arange(200) % 20}
    options |= {"interval": 0.9, "n_resamples": 200, "random_state": 0}
    report = regression_report(
        true, {"a": a, "b": b}, sample_weight=weights, groups=shop, by=horizon, **options
    )
    assert list(report.sizes.items()) == [(1, 40), (2, 40), (3, 40)]
    for step, segment in report.items():
        own = horizon == step
        alone = regression_report(
            true[own],
            {"a": a[own], "b": b[own]},
            sample_weight=weights[own],
            groups=shop[own],
            **options,
        )
        pd.testing.assert_frame_equal(segment["b"].to_frame(), alone["b"].to_frame())
        assert dict(segment.compare("mase")) == dict(alone.compare("mase"))
    row = report.to_frame().loc[2, "b", "rmsse"]
    assert row.tolist() == [report[2]["b"]["rmsse"], *report[2]["b"].intervals["rmsse"]]
    assert repr(report).splitlines()[2].startswith("1 / a    40")


def test_small_and_weightless_segments():
    by, weights = ["<b>", "<b>", 7, "none"], [1, 1, 1, 0]
    report = regression_report(
        [1, 2, 3, 4], [2, 3, 7, np.nan], by=by, sample_weight=weights, interval=0.9
    )
    assert list(report) == ["<b>", 7]
    assert report["<b>"].intervals["mae"] == (1, 1)
    assert report[7]["mae"] == 4
    assert np.isnan(report[7].intervals["mae"]).all()
    assert "no interval" in report[7].reasons["mae"]
    assert report.to_frame()["score"]["<b>", "mae"] == 1
    assert "<b>" not in pickle.loads(pickle.dumps(report))._repr_html_()


@pytest.mark.parametrize(("by", "message"), [([1], "by has shape"), ([1, None], "by is missing")])
def test_bad_labels_are_named(by, message):
    with pytest.raises(ValueError, match=message):
        regression_report([1, 2], [1, 2], by=by)
