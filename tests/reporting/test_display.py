"""Summary, plots, trace and progress."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from helpers import fit

plt.switch_backend("agg")


@pytest.fixture
def named(table):
    names = ["cost $_{ in $", "line\nbreak\x1b[2J", "long " * 40 + "end", *"defgh"]
    return pd.DataFrame(table[0], columns=names), table[1]


def test_the_summary_matches_the_history(graded):
    selector = fit(*graded, maxRuns=20)
    summary = selector.summary()
    assert summary["median"].is_monotonic_decreasing
    summary = summary.loc[[f"x{i}" for i in range(24)]]
    history = pd.DataFrame(selector.ImpHistory_[:, :-3]).replace(-np.inf, np.nan)
    np.testing.assert_allclose(summary.iloc[:, :4], history.agg(["mean", "median", "min", "max"]).T)
    np.testing.assert_allclose(summary["hit_share"], selector.hits_ / history.count())
    assert summary["decision"].tolist() == selector.decision_.tolist()
    assert summary["selected"].tolist() == selector.support_.tolist()
    assert summary["decided_in"].isna().tolist() == (selector.decision_ == "Tentative").tolist()


def test_the_box_plot_orders_columns_and_keeps_names_as_text(named):
    selector, ax = fit(*named), Figure().subplots()
    assert selector.plot(ax) is ax
    ax.figure.draw_without_rendering()
    labels = [tick.get_text() for tick in ax.get_yticklabels()]
    assert set(labels[-2:]) == {"cost $_{ in $", "line break [2J"}
    assert {"shadow max", "shadow mean", "shadow min"} < set(labels)
    assert max(map(len, labels)) == 32
    assert {"Confirmed", "Rejected", "Shadow"} <= {
        text.get_text() for text in ax.get_legend().get_texts()
    }


def test_plots_name_columns_and_show_both_sides_of_the_bar(rng):
    X, y = rng.normal(size=(300, 400)), rng.normal(size=300)
    names = [f"gene ${i}$" for i in range(400)]
    selector = fit(X + np.outer(y, np.linspace(0, 0.6, 400)), y, maxRuns=20)
    summary, ax = selector.summary(feature_names=names), selector.plot(feature_names=names)
    ticks = [tick for tick in ax.get_yticklabels() if tick.get_text() in summary.index]
    shown = summary.loc[[tick.get_text() for tick in ticks]]
    assert set(shown["decision"]) == {"Confirmed", "Tentative", "Rejected"}
    assert [tick.get_fontweight() == "bold" for tick in ticks] == shown["selected"].tolist()

    labels = [text.get_text() for text in selector.plot_history(feature_names=names).texts]
    from_half = (summary["hit_share"] - 0.5).abs()
    named = from_half[[label.partition(":")[0] for label in labels]]
    assert sorted(named) == sorted(from_half)[:12]
    plt.close("all")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fdr": 0.5}, {"Confirmed", "Rejected"}),
        ({"tentative": "keep"}, {"Confirmed", "Kept", "Rejected"}),
        ({"max_features": 2}, {"Confirmed", "Cut", "Tentative", "Rejected"}),
    ],
)
def test_the_verdict_shown_is_the_one_that_transform_follows(settings, words, rng):
    X, y = rng.normal(size=(300, 200)), rng.normal(size=300)
    selector = fit(X + np.outer(y, np.linspace(0, 0.35, 200)), y, maxRuns=20, **settings)
    verdicts = selector.summary(feature_names=range(200))["decision"].sort_index()
    assert set(verdicts) == words
    np.testing.assert_array_equal(verdicts.isin(["Confirmed", "Kept"]), selector.support_)
    assert (verdicts != selector.decision_).any()
    counts = {f"{word} ({count})" for word, count in verdicts.value_counts().items()}
    assert counts < {text.get_text() for text in selector.plot_history().get_legend().texts}
    assert {text.get_text() for text in selector.plot().get_legend().texts} == {*words, "Shadow"}
    plt.close("all")


def test_plots_stay_small_at_5000_columns(rng):
    X = rng.normal(size=(100, 5000))
    selector = fit(X, X[:, 0], maxRuns=20, n_jobs=2)
    boxes, lines = selector.plot(), selector.plot_history()
    assert len(boxes.get_yticklabels()) == 83
    assert boxes.get_title().startswith("Top 80 of 5,000")
    assert len(selector.plot(Figure().subplots()).get_yticklabels()) == 44
    assert sum(len(collection.get_paths()) for collection in lines.collections) == 5000
    np.testing.assert_array_equal(lines.lines[0].get_ydata(), selector.ImpHistory_[:, -3])
    plt.close("all")


@pytest.mark.parametrize("method", ["plot", "plot_history"])
def test_plots_say_what_to_do_without_history(table, method):
    with pytest.raises(ValueError, match="holdHistory=True"):
        getattr(fit(*table, holdHistory=False), method)()


@pytest.mark.parametrize(
    ("module", "method", "extra"),
    [("pandas", "summary", "report"), ("matplotlib.pyplot", "plot", "plot")],
)
def test_a_missing_dependency_names_its_extra(table, monkeypatch, module, method, extra):
    selector = fit(*table)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"sklearn_boruta_metrics\[{extra}\]"):
        getattr(selector, method)()


def test_trace_levels(named, capsys):
    fit(*named)
    assert capsys.readouterr() == ("", "")
    fit(*named, doTrace=1, progress=False)
    out, err = capsys.readouterr()
    assert out.startswith(r"Run 10: Confirmed: 'cost $_{ in $', 'line\nbreak\x1b[2J'")
    assert "hits" not in out
    assert not err
    selector = fit(*named, doTrace=2, progress=True)
    out, err = capsys.readouterr()
    assert out.count(" hits: ") == selector.n_iter_
    assert all(line.startswith("Run ") for line in out.splitlines())
    assert f"confirmed={selector.support_.sum()}" in err


def test_the_bar_can_be_asked_for_alone(table, capsys):
    fit(table[0][:, :2], table[1], progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "confirmed=2, tentative=0, rejected=0" in err
