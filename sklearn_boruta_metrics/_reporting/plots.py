"""Plots of a finished selection."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._boruta.loop import Boruta
from .._support.optional import require
from .._support.text import short_label
from .verdicts import SELECTED, VERDICTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which is safe for colour-blind readers.
_COLOURS = {
    "Confirmed": "#0072B2",
    "Kept": "#009E73",
    "Cut": "#56B4E9",
    "Tentative": "#E6C200",
    "Rejected": "#D55E00",
    "Shadow": "#BBBBBB",
}
_SHADOW_NAMES = ("shadow max", "shadow mean", "shadow min")
_AXIS_LABEL = "Importance (evidence, not effect size)"
_LINE_POINTS = (6, 10)  # the least and the most height of a label
_CLOSE_CALLS = 12
_FAR_ABOVE = 4  # times the bar: with scores beyond this, the axis turns logarithmic


class _Box(NamedTuple):
    values: np.ndarray
    label: str
    kind: str


def plot_boxes(
    boruta: Boruta, names: list[Any], verdicts: np.ndarray, ax: "Axes | None", max_features: int
) -> "Axes":
    """Draw a box per column, highest median importance at the top."""
    if not isinstance(max_features, Integral) or max_features < 1:
        raise ValueError(f"max_features must be an integer of at least 1. Got {max_features!r}.")
    of_columns, of_shadows = _importances(boruta)
    room = np.inf if ax is None else 72 * ax.bbox.height / ax.figure.dpi  # in points
    n_shown = int(min(max_features, max(room / _LINE_POINTS[0] - len(_SHADOW_NAMES), 1)))
    shown = _share_out(boruta, verdicts, n_shown)
    boxes = [
        _Box(values[~np.isnan(values)], short_label(names[column]), verdicts[column])
        for column, values in zip(shown, of_columns[:, shown].T, strict=True)
    ]
    boxes += [_Box(*pair, "Shadow") for pair in zip(of_shadows.T, _SHADOW_NAMES, strict=True)]
    boxes.sort(key=lambda box: np.median(box.values))

    ax = _axes(ax, height=1.7 + 0.19 * len(boxes))
    _draw_boxes(ax, boxes, font_size=0.85 * np.clip(room / len(boxes), *_LINE_POINTS))
    bar = np.median(of_shadows[:, 0])
    ax.axvline(bar, color="0.4", linestyle=":", linewidth=1, zorder=0)
    _compress(ax, "x", ax.dataLim.xmax, bar)
    ax.set_xlabel(_AXIS_LABEL)
    if len(shown) < np.count_nonzero(boruta.usable):
        counts = ", ".join(
            f"{np.count_nonzero(verdicts[shown] == name):,} of {total:,} {name.lower()}"
            for name in VERDICTS
            if (total := np.count_nonzero(boruta.usable & (verdicts == name)))
        )
        ax.set_title(f"Top {len(shown):,} of {len(names):,} columns, by decision:\n{counts}")
    return ax


def _share_out(boruta: Boruta, verdicts: np.ndarray, n_shown: int) -> np.ndarray:
    """Pick the best columns of each verdict, so that both sides of the bar are in view."""
    by_median = np.argsort(-boruta.history.medians(), kind="stable")
    by_median = by_median[boruta.usable[by_median]]
    verdicts = verdicts[by_median]
    has_a_place = np.zeros(len(by_median), np.bool_)
    for name, share in (("Kept", 1 / 3), ("Tentative", 1 / 3), ("Rejected", 1 / 10)):
        has_a_place[np.flatnonzero(verdicts == name)[: int(share * n_shown)]] = True
    places = np.equal.outer(verdicts, VERDICTS).argmax(axis=1)
    return by_median[np.lexsort((places, ~has_a_place))][:n_shown]


def _draw_boxes(ax: "Axes", boxes: list[_Box], font_size: float) -> None:
    samples, labels, kinds = map(list, zip(*boxes, strict=True))
    places = np.arange(len(boxes)) + 1
    drawn = ax.boxplot(
        samples,
        orientation="horizontal",
        patch_artist=True,
        widths=0.7,
        boxprops={"linewidth": 0.5},
        medianprops={"linewidth": 0},
        flierprops={"markersize": 2},
    )
    ax.set_yticks(places, labels, parse_math=False, usetex=False, fontsize=font_size)
    ax.grid(axis="y", color="0.93")
    ax.set_axisbelow(True)
    for patch, tick, box in zip(drawn["boxes"], ax.get_yticklabels(), boxes, strict=True):
        patch.set_facecolor(_COLOURS[box.kind])
        tick.set_fontstyle("italic" if box.kind == "Shadow" else "normal")
        tick.set_fontweight("bold" if box.kind in SELECTED else "normal")

    # An exact score has no spread, and so no box to colour: a dot marks each median.
    medians = np.array([np.median(values) for values in samples])
    dots: dict[str, Any] = {
        "s": 0.5 * font_size**2,
        "edgecolors": "black",
        "linewidths": 0.5,
        "zorder": 3,
    }
    for kind, colour in _COLOURS.items():
        if (is_of_kind := np.equal(kinds, kind)).any():
            ax.scatter(medians[is_of_kind], places[is_of_kind], color=colour, label=kind, **dots)
    ax.legend(loc="lower right")


def plot_history(
    boruta: Boruta, names: list[Any], verdicts: np.ndarray, ax: "Axes | None"
) -> "Axes":
    """Draw a line per column beside the bar, and name the columns that were hardest to decide."""
    of_columns, of_shadows = _importances(boruta)
    runs = np.arange(boruta.n_runs) + 1
    close = _closest_calls(boruta)
    is_faint = len(close) < np.count_nonzero(boruta.usable)
    ax = _axes(ax, height=4.8)
    for name in VERDICTS:
        lines = of_columns[:, boruta.usable & (verdicts == name)].T
        if len(lines):
            # One artist per verdict draws thousands of lines in a moment.
            collection = require("matplotlib.collections", "plot").LineCollection(
                np.stack(np.broadcast_arrays(runs, lines), axis=-1),
                color=_COLOURS[name],
                linewidth=np.clip(3 / np.sqrt(len(lines)), 0.1, 0.8),
                alpha=0.3,
                label=f"{name} ({len(lines):,})",
            )
            ax.add_collection(collection)
    ax.plot(runs, of_shadows[:, 0], color="black", linewidth=1, label="Best shadow", zorder=3)

    _compress(ax, "y", np.nanmax(of_columns[:, close]), np.median(of_shadows[:, 0]))
    if is_faint:
        both = np.hstack([of_columns[:, close], of_shadows[:, :1]])
        low, high = np.nanmin(both), np.nanmax(both)
        margin = 0.05 * (high - low) or 1.0
        ax.set_ylim(low - margin, high + margin)
    _name_lines(ax, boruta, of_columns[:, close], close, names, verdicts)
    ax.set(xlabel="Run", ylabel=_AXIS_LABEL)
    ax.locator_params(axis="x", integer=True)
    legend = ax.legend(
        title=f"The {len(close)} closest calls of {len(names):,} columns" if is_faint else None,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=4,
        frameon=False,
        fontsize="small",
    )
    for line in legend.get_lines():
        line.set(linewidth=2, alpha=1)
    return ax


def _closest_calls(boruta: Boruta) -> np.ndarray:
    """Return the columns whose share of hits is nearest a half, and then nearest the bar."""
    tested = np.flatnonzero(boruta.usable)
    bar = np.median(boruta.history.of_shadows()[:, 0])
    from_bar = np.abs(boruta.history.medians()[tested] - bar)
    return tested[np.lexsort((from_bar, np.abs(boruta.hit_share()[tested] - 0.5)))][:_CLOSE_CALLS]


def _name_lines(
    ax: "Axes",
    boruta: Boruta,
    lines: np.ndarray,
    columns: np.ndarray,
    names: list[Any],
    verdicts: np.ndarray,
) -> None:
    """Draw some columns' lines boldly, and lead each to a label with its share of hits."""
    n_runs = np.count_nonzero(~np.isnan(lines), axis=0)
    ends, shares = lines[n_runs - 1, np.arange(len(columns))], boruta.hit_share()
    for rank, place in enumerate(np.argsort(ends)):
        column = columns[place]
        colour = _COLOURS[verdicts[column]]
        ax.plot(np.arange(len(lines)) + 1, lines[:, place], color=colour, linewidth=1.5)
        ax.annotate(
            f"{short_label(names[column], 24)}: {shares[column]:.0%} hits",
            (len(lines), ends[place]),
            (1.04, (rank + 0.5) / len(columns)),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.6, "relpos": (0, 0.5)},
            verticalalignment="center",
            fontsize="small",
            parse_math=False,
            usetex=False,
        )
        ax.plot([n_runs[place], len(lines)], [ends[place]] * 2, ":", color=colour, linewidth=0.6)


def _importances(boruta: Boruta) -> tuple[np.ndarray, np.ndarray]:
    if not boruta.history.is_whole:
        raise ValueError(
            "No history was kept to plot. Fit again with holdHistory=True, or use summary()."
        )
    if not boruta.n_runs:
        raise ValueError("There is nothing to plot: every column is constant, so no run was made.")
    return boruta.history.of_columns(), boruta.history.of_shadows()


def _axes(ax: "Axes | None", height: float) -> "Axes":
    if ax is not None:
        return ax
    _, ax = require("matplotlib.pyplot", "plot").subplots(figsize=(8, height), layout="constrained")
    return ax


def _compress(ax: "Axes", along: str, top: float, bar: float) -> None:
    """Keep the bar's surroundings in view beside huge scores."""
    if not top > _FAR_ABOVE * bar > 0:
        return
    ticker, axis = require("matplotlib.ticker", "plot"), getattr(ax, f"{along}axis")
    getattr(ax, f"set_{along}scale")("asinh", linear_width=bar)
    ticks = ticker.LogLocator(subs=(1, 2, 5), numticks=99).tick_values(bar / 3, top)
    axis.set_major_locator(ticker.FixedLocator([0, *ticks[ticks > bar / 3]], nbins=10))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())
    ax.autoscale_view()
