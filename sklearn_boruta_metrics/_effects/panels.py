"""Draw the target against each of the top columns."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .._input.cells import Cells, has_fractions
from .._input.table import Table
from .._input.target import Kind
from .._support.optional import require
from .._support.text import short_label
from .adjustment import AdditiveModel
from .clusters import find_clusters
from .inputs import EffectInputs
from .profile import Profile
from .responses import Response, sort_key, spell
from .slices import Slices

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which is safe for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_PANEL_INCHES = (3.1, 2.7)
_PANELS_PER_ROW = 4
_MOST_SLICES = 12
_MOST_DOTS = 1500
_LONGEST_LEVEL = 14
_HIDDEN_TAIL = 0.005  # of the dots at each end, so that outliers do not flatten a panel
_MOST_LOG_ERROR = 3  # a hazard ratio that is not known to a factor of 20 is left out
_TIME_UNITS = {"days": 86400, "hours": 3600, "minutes": 60}
_WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


class _Layout(NamedTuple):
    """Where things go along a panel's axis."""

    slices: np.ndarray  # each slice's position
    rows: np.ndarray  # each row's
    is_curve: bool


def plot_effects(inputs: EffectInputs, max_features: int) -> "Figure":
    """Draw a panel per column, in short-list order."""
    if not isinstance(max_features, Integral) or max_features < 1:
        raise ValueError(f"max_features must be an integer of at least 1. Got {max_features!r}.")
    pyplot = require("matplotlib.pyplot", "plot")
    best, covariates = inputs.best(max_features), inputs.data.covariates.tolist()
    if not best:
        raise ValueError("There is nothing to plot: no column is selected. Set min_features.")
    columns = [*covariates, *best]
    clusters = find_clusters(inputs.forest(columns))
    # A covariate has no panel, so its copy keeps one.
    is_repeated = clusters.is_copy & (clusters.leaders >= len(covariates))
    places = np.flatnonzero(~is_repeated)[len(covariates) :]
    sample, rng = inputs.sample(len(columns)), np.random.default_rng(inputs.seed)
    model = AdditiveModel(sample, columns, clusters.leaders)
    responses = model.responses
    # Rare rows are over-represented in the sample; dots are drawn by weight to undo that.
    dots = np.argsort(rng.exponential(size=len(sample.weights)) / sample.weights)[:_MOST_DOTS]
    shows_all = len(sample.values) == 1 and len(responses.all) <= len(_COLOURS)

    n_down = -(-len(places) // _PANELS_PER_ROW)
    n_across = -(-len(places) // n_down)
    size = np.multiply(_PANEL_INCHES, (n_across, n_down)) + np.array([0.5, 0.3])
    figure = pyplot.figure(figsize=size, layout="constrained")
    drawn = [columns[place] for place in places]
    for panel, (place, cells) in enumerate(zip(places, sample.read(drawn), strict=True)):
        ax = figure.add_subplot(n_down, n_across, panel + 1)
        profile = Profile.clearest(model, place, cells)
        shown = list(range(len(responses.all))) if shows_all else profile.marked()[:1]
        n_slices = len(profile.slices.masses)
        most = n_slices if profile.cycle else min(n_slices, _MOST_SLICES)
        levels = cells.levels or _ordered_levels(sample.table, columns[place], cells)
        levels, view = _WEEKDAYS if profile.cycle == "weekday" else levels, profile.column.cells
        slices = profile.column.cut(model.weights, _MOST_SLICES if levels else most)
        if levels:
            layout = _place_levels(ax, slices, view, levels, profile.values(shown[0]), rng)
        else:
            layout = _place_numbers(ax, slices, view, sample.kind is Kind.AMOUNTS, rng)
        for response, colour in zip(shown, _COLOURS, strict=False):
            _draw_means(ax, slices, layout, profile, response, colour)
        _draw_backdrop(ax, layout, profile, shown[0], dots)
        ax.set_title(short_label(inputs.names[columns[place]]), fontsize=10, **_AS_TEXT)
        if profile.cycle:
            ax.set_xlabel(profile.cycle, fontsize=8)
        if not (shows_all and panel % n_across):
            label = _axis_label(sample.kind, [responses.all[response] for response in shown])
            ax.set_ylabel(label + ", adjusted" * bool(covariates), **_AS_TEXT)
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=8)
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_offset_text().set_fontsize(8)

    if shows_all and len(responses.all) > 1:
        keys = [figure.axes[0].plot([], [], color=colour)[0] for colour in _COLOURS]
        n_keys = len(responses.all)
        legend = figure.legend(
            keys[:n_keys], ["."] * n_keys, loc="outside upper center", ncols=n_across, frameon=False
        )
        for text, response in zip(legend.get_texts(), responses.all, strict=True):
            text.set(text=short_label(response.name), **_AS_TEXT)
    return figure


def _axis_label(kind: Kind, shown: list[Response]) -> str:
    if kind is Kind.SURVIVAL:
        return "Hazard ratio"
    if kind is Kind.AMOUNTS:
        return short_label(shown[0].name)
    return "Share of rows" if len(shown) > 1 else f"Share with {short_label(shown[0].name, 22)}"


def _ordered_levels(table: Table, column: int, cells: Cells) -> dict[int, Any]:
    """Recover the labels of an ordered category, which is read as its ranks."""
    if table.labels is None or cells.is_time or has_fractions(cells.values):
        return {}
    series = next(table.data[:, column : column + 1].iter_columns())
    if series.dtype not in (nw.Enum, nw.Categorical):
        return {}
    present = np.flatnonzero(~np.isnan(cells.values))
    ranks, first = np.unique(cells.values[present], return_index=True)
    rows = present[first] if isinstance(table.rows, slice) else table.rows[present[first]]
    return dict(zip(ranks.astype(int).tolist(), series[rows].to_list(), strict=True))


def _place_levels(
    ax: "Axes",
    slices: Slices,
    cells: Cells,
    levels: Any,
    values: np.ndarray,
    rng: np.random.Generator,
) -> _Layout:
    """Give each level a tick: in their own order if they have one, or else by their mean."""
    members = [np.unique(cells.values[slices.codes == code]) for code in range(slices.count)]
    ends = [(levels[int(found[0])], levels[int(found[-1])]) for found in members]
    names = [spell(first) for first, _ in ends]
    for code in np.flatnonzero([len(found) > 1 for found in members]):
        span = " to ".join(map(spell, ends[code]))
        names[code] = span if slices.is_ordered else f"({len(members[code]):,} others)"

    order = list(range(slices.count))
    if not slices.is_ordered:
        means = slices.means(values)
        order.sort(key=lambda code: (len(members[code]) > 1, means[code], sort_key(ends[code][0])))
    ticks = [short_label(names[code], _LONGEST_LEVEL) for code in order]
    ticks += ["(missing)"] * slices.has_gaps
    is_crowded = len(ticks) * max(map(len, ticks)) > 36
    ax.set_xticks(range(len(ticks)), ticks, **(_SLANTED if is_crowded else {}), **_AS_TEXT)
    ax.set_xlim(-0.6, len(ticks) - 0.4)
    positions = np.argsort(order + [slices.count] * slices.has_gaps)
    jitter = rng.uniform(-0.3, 0.3, len(slices.codes))
    return _Layout(positions, positions[slices.codes] + jitter, slices.is_ordered)


def _place_numbers(
    ax: "Axes", slices: Slices, cells: Cells, has_dots: bool, rng: np.random.Generator
) -> _Layout:
    """Lay the axis out in the column's own units, with a strip on the right for the gaps."""
    is_gap, finite = np.isnan(cells.values), cells.values[np.isfinite(cells.values)]
    values = np.clip(cells.values, *((finite.min(), finite.max()) if len(finite) else (0, 0)))
    if cells.is_date:
        dates = require("matplotlib.dates", "plot")
        values = dates.date2num(np.datetime64(0, "s")) + values / _TIME_UNITS["days"]
    elif cells.is_time:
        fitting = (
            unit for unit in _TIME_UNITS.items() if np.abs(finite).max(initial=0) > 2 * unit[1]
        )
        unit, seconds = next(fitting, ("seconds", 1))
        values = values / seconds
        ax.set_xlabel(unit, fontsize=8)

    positions = np.array([np.median(values[slices.codes == code]) for code in range(slices.count)])
    low, high = (
        _limits(values[~is_gap] if has_dots else positions, positions)
        if slices.count
        else (0.0, 1.0)
    )
    width = (high - low) or 1.0
    left, right = low - 0.06 * width, high + 0.06 * width
    if cells.is_date:
        locator = dates.AutoDateLocator(minticks=2, maxticks=5)
        ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    else:
        ax.locator_params(axis="x", nbins=5, integer=not has_fractions(values))
    ax.set_xlim(left, right)
    values[(values < left) | (values > right)] = np.nan
    if slices.has_gaps:
        ax.set_xticks([tick for tick in ax.get_xticks() if left <= tick <= right])
        ax.set_xlim(left, right + 0.22 * width)
        ax.axvspan(right, right + 0.22 * width, color="0.94", zorder=0)
        middle = right + 0.11 * width
        ax.text(
            middle, 1, "missing", transform=ax.get_xaxis_transform(), ha="center", va="top", size=7
        )
        positions = np.append(positions, middle)
        values[is_gap] = middle + width * rng.uniform(-0.06, 0.06, is_gap.sum())
    return _Layout(positions, values, True)


def _limits(values: np.ndarray, included: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values, [_HIDDEN_TAIL, 1 - _HIDDEN_TAIL])
    return min(low, included.min()), max(high, included.max())


def _draw_means(
    ax: "Axes", slices: Slices, layout: _Layout, profile: Profile, response: int, colour: str
) -> None:
    """Draw each slice's mean with two standard errors."""
    kind = profile.model.sample.kind
    means, precisions = profile.estimates(slices, response)
    errors = 2 / np.sqrt(precisions)
    heights = profile.model.responses.in_own_units(means + np.outer([-1, 0, 1], errors), response)
    if kind is Kind.SURVIVAL:
        heights[:, errors > _MOST_LOG_ERROR] = np.nan
        heights = np.exp(heights)
    low, means, high = heights.clip(0, 1) if kind is Kind.CLASSES else heights
    ax.vlines(layout.slices, low, high, colour, lw=1)
    ax.plot(layout.slices, means, "o", color=colour, markersize=3.5)
    if layout.is_curve:
        ax.plot(layout.slices[: slices.count], means[: slices.count], color=colour, lw=1.3)


def _draw_backdrop(
    ax: "Axes", layout: _Layout, profile: Profile, response: int, dots: np.ndarray
) -> None:
    """Show the rows themselves for amounts, since their spread matters too; else, the scale."""
    kind = profile.model.sample.kind
    if kind is Kind.SURVIVAL:
        ax.axhline(1, color="0.6", linestyle=":", linewidth=1, zorder=0)
    elif kind is Kind.AMOUNTS:
        heights = profile.model.responses.in_own_units(profile.values(response)[dots], response)
        limits = _limits(heights, np.array(ax.get_ylim())) if profile.is_spread() else ax.get_ylim()
        ax.scatter(layout.rows[dots], heights, 4, "0.55", alpha=0.3, lw=0, zorder=1)
        ax.set_ylim(limits)
