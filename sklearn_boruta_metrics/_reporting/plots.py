"""Plots of a finished selection."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from .._boruta.decision import CONFIRMED, DECISION_NAMES, REJECTED, TENTATIVE
from .._boruta.loop import Boruta
from .._support.optional import require
from .._support.text import short_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which is safe for colour-blind readers.
_COLOURS = {
    "Confirmed": "#0072B2",
    "Tentative": "#F0E442",
    "Rejected": "#D55E00",
    "Shadow": "#BBBBBB",
}
_LINE_COLOURS = {CONFIRMED: "#0072B2", TENTATIVE: "#E6C200", REJECTED: "#D55E00"}
_SHADOW_NAMES = ("shadow max", "shadow mean", "shadow min")
_LINE_POINTS = (6, 10)  # the least and the most height of a label


def plot_boxes(boruta: Boruta, names: list[Any], ax: "Axes | None", max_features: int) -> "Axes":
    """Draw a box per column, highest median importance at the top."""
    if not isinstance(max_features, Integral) or max_features < 1:
        raise ValueError(f"max_features must be an integer of at least 1. Got {max_features!r}.")
    of_columns, of_shadows = _importances(boruta)
    by_interest = np.lexsort((-boruta.median_importance(), -boruta.decision))
    room = np.inf if ax is None else 72 * ax.bbox.height / ax.figure.dpi  # in points
    n_shown = int(min(max_features, max(room / _LINE_POINTS[0] - len(_SHADOW_NAMES), 1)))
    shown = by_interest[~np.isnan(of_columns[0, by_interest])][:n_shown]
    boxes = [
        (
            values[~np.isnan(values)],
            short_label(names[column]),
            DECISION_NAMES[boruta.decision[column]],
        )
        for column, values in zip(shown, of_columns[:, shown].T, strict=True)
    ]
    boxes += [
        (values, name, "Shadow") for values, name in zip(of_shadows.T, _SHADOW_NAMES, strict=True)
    ]
    samples, labels, kinds = zip(*sorted(boxes, key=lambda box: np.median(box[0])), strict=True)

    ax = _axes(ax, height=1.5 + 0.19 * len(boxes))
    drawn = ax.boxplot(
        samples,
        orientation="horizontal",
        patch_artist=True,
        widths=0.7,
        medianprops={"color": "black"},
        flierprops={"markersize": 2},
    )
    font_size = 0.85 * np.clip(room / len(boxes), *_LINE_POINTS)
    ax.set_yticks(
        np.arange(len(boxes)) + 1, labels, parse_math=False, usetex=False, fontsize=font_size
    )
    for box, tick, kind in zip(drawn["boxes"], ax.get_yticklabels(), kinds, strict=True):
        box.set_facecolor(_COLOURS[kind])
        tick.set_fontstyle("italic" if kind == "Shadow" else "normal")
    ax.axvline(np.median(of_shadows[:, 0]), color="0.4", linestyle=":", linewidth=1, zorder=0)
    legend = [kind for kind in _COLOURS if kind in kinds]
    ax.legend([drawn["boxes"][kinds.index(kind)] for kind in legend], legend, loc="lower right")
    ax.set_xlabel("Importance")
    if len(shown) < len(names):
        n_confirmed = np.count_nonzero(boruta.decision == CONFIRMED)
        ax.set_title(
            f"Top {len(shown):,} of {len(names):,} columns ({n_confirmed:,} confirmed in all)"
        )
    return ax


def plot_history(boruta: Boruta, ax: "Axes | None") -> "Axes":
    """Draw a line per column, and the bar that a hit has to clear."""
    of_columns, of_shadows = _importances(boruta)
    runs = np.arange(boruta.n_runs) + 1
    ax = _axes(ax, height=4.5)
    for decision, colour in _LINE_COLOURS.items():
        lines = of_columns[:, boruta.decision == decision].T
        if len(lines):
            # One artist per decision draws thousands of lines in a moment.
            collection = require("matplotlib.collections", "plot").LineCollection(
                np.stack(np.broadcast_arrays(runs, lines), axis=-1),
                color=colour,
                linewidth=np.clip(5 / np.sqrt(len(lines)), 0.1, 1.2),
                label=f"{DECISION_NAMES[decision]} ({len(lines):,})",
                zorder=2 + decision / 2,
            )
            ax.add_collection(collection)
    ax.plot(runs, of_shadows[:, 0], color="black", linewidth=2, label="Best shadow", zorder=3)
    ax.set(xlabel="Run", ylabel="Importance")
    ax.locator_params(axis="x", integer=True)
    legend = ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    for line in legend.get_lines():
        line.set_linewidth(2)
    return ax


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
    return require("matplotlib.pyplot", "plot").subplots(figsize=(8, height), layout="constrained")[
        1
    ]
