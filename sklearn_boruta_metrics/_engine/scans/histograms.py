"""Score columns from their histograms, against 32 targets at once.

A lane holds one view of the target, shuffled or not. It is scaled to a sum of 0 and a sum of
squares of 1, and each row has a *mass*, its share of that variance. So the sum over rows of mass m
has the variance m(1 - m), and every shape's squared z follows from the sums and masses by bin.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..._statistics.error_rates import ShapePenalties
from ..._support.jit import kernel, subroutine
from .. import lanes
from ..lanes import WIDTH, Lanes, as_floats, at_most, load, maximum, splat, store, where
from ..store import Store, span

BEST, TREND = range(2)  # the scores that a scan gives
NORMAL_SCORES = ndtri((np.arange(4096) + 0.5) / 4096)  # by quantile

ROWS_PER_BAND = 4  # the fewest, on average, at the finest resolution

_LEAST_MASS = 1e-9  # below this, a sum is float32 rounding
_ROWS_PER_SUBTOTAL = 1024  # float32 stops growing after 2**24 additions


# A few coincidences of rare things prove little, so a squared z is discounted by its *skew*: z
# times the skewness of the sum. Bernstein's inequality gives z² / (1 + skew / 3), which is cheap
# enough to compare candidates by. The best is then scored by Bennett's (1962), which is sharper.
type Statistic = tuple[Lanes, Lanes]  # z² / (3 + skew), and the skew
type Tails = tuple[Lanes, Lanes]  # the heaviness of the upper tail, and minus that of the lower


class ColumnFacts(NamedTuple):
    """What a scan needs to know of each column; see `BinnedTable`."""

    n_bins: np.ndarray
    is_category: np.ndarray
    has_gaps: np.ndarray
    place_in_codes: np.ndarray  # or -1, if the store has its levels
    codes: np.ndarray


class Workspace(NamedTuple):
    """The lanes' targets, and room for one column's histogram."""

    targets: np.ndarray  # (1, rows * WIDTH) bytes
    row_masses: np.ndarray
    moments: np.ndarray  # per lane: the mean, one over the spread, and the heaviness of each tail
    sums: np.ndarray  # (bins, WIDTH)
    masses: np.ndarray  # per bin


@kernel
def fill_lanes(
    views: np.ndarray,
    takers: np.ndarray,
    view_of: np.ndarray,
    shuffle_of: np.ndarray,
    work: Workspace,
) -> None:
    """Fill each lane with a view under a shuffle, and measure it. The means start as guesses."""
    guess = load(work.moments, 0, 0)
    zero = total = squares = upper = lower = splat(0.0)
    n_rows = len(work.row_masses)
    for first in range(0, n_rows, _ROWS_PER_SUBTOTAL):
        last = first + _ROWS_PER_SUBTOTAL if first + _ROWS_PER_SUBTOTAL < n_rows else n_rows
        for lane in range(len(view_of)):
            view, shuffle = np.uint64(view_of[lane]), np.uint64(shuffle_of[lane])
            for row in range(first, last):
                taker = np.uint32(takers[shuffle, np.uint64(row)])
                work.targets[0, np.uint64(row * WIDTH + lane)] = views[view, taker]
        some_total = some_squares = some_upper = some_lower = zero
        for row in range(first, last):
            value = as_floats(load(work.targets, 0, row * WIDTH)) - guess
            square, is_high = value * value, at_most(zero, value)
            some_total, some_squares = some_total + value, some_squares + square
            some_upper = some_upper + where(is_high, square * square, zero)
            some_lower = some_lower + where(is_high, zero, square * square)
        total, squares = total + some_total, squares + some_squares
        upper, lower = upper + some_upper, lower + some_lower

    store(work.moments, 0, 0, guess + total / n_rows)
    store(work.moments, 1, 0, squares)
    store(work.moments, 2, 0, upper)
    store(work.moments, 3, 0, lower)


def finish_moments(work: Workspace) -> None:
    """Turn the sums of powers that `fill_lanes` leaves into the moments that `scan` reads.

    A tail's heaviness is the root of its excess kurtosis, which for a rare class is the skewness.
    """
    squares = np.maximum(work.moments[1], 1e-12)
    as_if_normal = 1.5 / len(work.row_masses)
    work.moments[2:] = np.sqrt(np.maximum(work.moments[2:] / squares**2 - as_if_normal, 0))
    work.moments[1] = 1 / np.sqrt(squares)


@kernel
def scan(
    table: Store,
    facts: ColumnFacts,
    columns: np.ndarray,
    scales: np.ndarray,
    normal_scores: np.ndarray,
    penalties: ShapePenalties,
    is_trial: bool,
    work: Workspace,
    scores: np.ndarray,
) -> None:
    """Write two rows of `scores` a column: its best shape's, and its trend's.

    A trial writes the mean squared z of its cuts and of its bands instead, which is 1 by chance.
    `scales` multiplies each z; it has a row per column, or one for all.
    """
    zero = splat(0.0)
    for place in range(len(columns)):
        column = columns[place]
        n_bins, first = facts.n_bins[column], 1 if facts.has_gaps[column] else 0
        _fill(table, facts, column, work)
        scale = load(scales, place if len(scales) > 1 else 0, 0)
        unit = load(work.moments, 1, 0) * scale
        tails = load(work.moments, 2, 0) / scale, load(work.moments, 3, 0) / scale * -1.0

        # Gaps are judged apart, and the other shapes on the rows that are present.
        gap_mass, gap_sum = work.masses[0] * first, load(work.sums, 0, 0) * unit * first
        squared, gap = _split(gap_sum, gap_mass, 1.0, tails)
        present = 1 + _LEAST_MASS - gap_mass
        per_present = 1 / present
        trend = _trend(
            work, first, n_bins, unit, gap_sum / present, per_present, normal_scores, tails
        )
        n_values = n_bins - first
        if facts.is_category[column]:
            best, typical = _levels(work, first, n_values, per_present, penalties, tails)
            trend, typical_band = zero, typical
        else:
            cut, typical = _best_cut(work, first, n_bins, per_present, squared * gap_mass, tails)
            cut_penalty = penalties.cut + 2 * penalties.cuts_exponent * math.log(n_values)
            gap_penalty = penalties.gap if n_bins > 2 else 0.0
            best = maximum(maximum(cut - cut_penalty, trend), _score(gap) - gap_penalty)
            bands, typical_band = _bands(
                work, first, n_values, table.n_rows, per_present, penalties, tails
            )
            best = maximum(bands, best)

        store(scores, 2 * place + BEST, 0, typical if is_trial else maximum(best, zero))
        store(scores, 2 * place + TREND, 0, typical_band if is_trial else trend)


@subroutine
def _trend(
    work: Workspace,
    first: int,
    n_bins: int,
    unit: Lanes,
    shift: Lanes,
    per_present: float,
    normal_scores: np.ndarray,
    tails: Tails,
) -> Lanes:
    """Score the slope in the bins' normal scores. Their sums are standardised on the way."""
    trend = splat(0.0)
    below = mean = mean_square = mean_cube = 0.0
    for b in range(first, n_bins):
        mass = work.masses[np.uint64(b)]
        total = load(work.sums, b, 0) * unit + shift * mass
        store(work.sums, b, 0, total)
        quantile = int((below + mass / 2) * per_present * len(normal_scores))
        height = normal_scores[np.uint64(quantile) % np.uint64(len(NORMAL_SCORES))]
        trend = trend + total * height
        mean += mass * height
        mean_square += mass * height * height
        mean_cube += mass * height * height * height
        below += mass

    centre = mean * per_present
    variance = mean_square - centre * mean + _LEAST_MASS
    third_moment = mean_cube - 3 * centre * mean_square + 2 * centre * centre * mean
    return _score(_standardised(trend, 1 / variance, third_moment / variance, tails)[1])


@subroutine
def _best_cut(
    work: Workspace, first: int, n_bins: int, per_present: float, typical: Lanes, tails: Tails
) -> tuple[Lanes, Lanes]:
    """Return the best threshold's score, and `typical` plus the thresholds' mean squared z."""
    running, below = splat(0.0), 0.0
    best = running, running
    for b in range(first, n_bins - 1):  # past the last bin, z would be rounding error over nothing
        mass = work.masses[np.uint64(b)]
        running, below = running + load(work.sums, b, 0), below + mass
        squared, cut = _split(running, below, per_present, tails)
        typical = typical + squared * mass
        best = _stronger(best, cut)
    return _score(best), typical


@subroutine
def _bands(
    work: Workspace,
    first: int,
    n_bands: int,
    n_rows: int,
    per_present: float,
    penalties: ShapePenalties,
    tails: Tails,
) -> tuple[Lanes, Lanes]:
    """Score ranges of values: the bins themselves, then merged into 64, 16 and 4 bands.

    Also return the mean squared z of the finest.
    """
    best = typical = splat(0.0)
    resolution, is_finest = 256, True
    while resolution >= 4 and n_bands > 2:
        if resolution * ROWS_PER_BAND <= n_rows:
            if resolution < 256:
                n_bands, first = _merge(work, first, n_bands, resolution * per_present), 0
            one, together, mean_square = _compare_bands(work, first, n_bands, per_present, tails)
            typical, is_finest = mean_square if is_finest else typical, False
            best = maximum(one - (2 * math.log(n_bands) + penalties.band), best)
            best = maximum(together - penalties.all_bands, best)
        resolution //= 4
    return best, typical


@subroutine
def _levels(
    work: Workspace,
    first: int,
    n_levels: int,
    per_present: float,
    penalties: ShapePenalties,
    tails: Tails,
) -> tuple[Lanes, Lanes]:
    """Return the score of a category's best level or of all together, and their mean squared z."""
    one, together, typical = _compare_bands(work, first, n_levels, per_present, tails)
    return maximum(together, one - (2 * math.log(n_levels) + penalties.level)), typical


@subroutine
def _fill(table: Store, facts: ColumnFacts, column: int, work: Workspace) -> None:
    """Sum the targets and the masses by bin. The usual bin is whatever the others leave."""
    n_bins, coded = facts.n_bins[column], facts.place_in_codes[column]
    usual = table.usual[column] if coded < 0 else -1
    for empty in range(n_bins):
        store(work.sums, empty, 0, splat(0.0))
        work.masses[empty] = 0.0

    mean = load(work.moments, 0, 0)
    start, stop, is_whole = span(table, column)
    for cell in range(start, stop):
        row = cell - start if is_whole else np.uint64(table.rows[cell])
        b = np.uint32(table.bins[cell]) if coded < 0 else np.uint32(facts.codes[coded, row])
        if b != usual:
            value = as_floats(load(work.targets, 0, np.int64(row) * WIDTH)) - mean
            store(work.sums, b, 0, load(work.sums, b, 0) + value)
            work.masses[b] += work.row_masses[row]

    if usual >= 0:
        total, mass = splat(0.0), 1.0
        for other in range(n_bins):
            total, mass = total - load(work.sums, other, 0), mass - work.masses[other]
        store(work.sums, usual, 0, total)
        work.masses[usual] = mass if mass > 0 else 0.0


@subroutine
def _split(total: Lanes, mass: float, per_whole: float, tails: Tails) -> tuple[Lanes, Statistic]:
    """Standardise the sum over one side of a split."""
    share = mass * per_whole
    return _standardised(total, 1 / (abs(mass * (1 - share)) + _LEAST_MASS), 1 - 2 * share, tails)


@subroutine
def _standardised(
    total: Lanes, precision: float, asymmetry: float, tails: Tails
) -> tuple[Lanes, Statistic]:
    """Return z squared, and its discount. `asymmetry` is a third moment over a second."""
    squared, signed = total * total * precision, total * (asymmetry * precision)
    skew = maximum(signed * tails[0], signed * tails[1])
    return squared, (squared / (skew + 3.0), skew)


@subroutine
def _stronger(a: Statistic, b: Statistic) -> Statistic:
    is_b = at_most(a[0], b[0])
    return maximum(a[0], b[0]), where(is_b, b[1], a[1])


@subroutine
def _score(statistic: Statistic) -> Lanes:
    """Discount z squared as Bennett's bound does, or as Bernstein's for a small skew."""
    strength, skew = statistic
    more = skew + 1.0
    factor = (more * lanes.log(more) - skew) * (skew + 3.0) * 2.0 / (skew * skew)
    return strength * where(at_most(skew, splat(0.25)), splat(3.0), factor)


@subroutine
def _merge(work: Workspace, first: int, n_bins: int, bands_per_mass: float) -> int:
    """Merge neighbouring bins into bands of like mass, from place 0, and return their number."""
    place, last_band, below = -1, -1, 0.0
    total, band_mass = splat(0.0), 0.0
    for b in range(first, first + n_bins):
        mass = work.masses[np.uint64(b)]
        band = int((below + mass / 2) * bands_per_mass)
        goes_on = int(band == last_band)
        place += 1 - goes_on
        total = total * goes_on + load(work.sums, b, 0)
        band_mass = band_mass * goes_on + mass
        store(work.sums, place, 0, total)
        work.masses[np.uint64(place)] = band_mass
        last_band, below = band, below + mass
    return place + 1


@subroutine
def _compare_bands(
    work: Workspace, first: int, n_bands: int, per_whole: float, tails: Tails
) -> tuple[Lanes, Lanes, Lanes]:
    """Return the squared z of the best band, that of all together, and their mean squared z.

    Together they make a chi-square; heavy tails and small bands give it fewer degrees of freedom.
    """
    chi_square, rarity, squared_rarity = splat(0.0), 0.0, 0.0
    one = chi_square, chi_square
    for band in range(first, first + n_bands):
        mass = work.masses[np.uint64(band)]
        squared, statistic = _split(load(work.sums, band, 0), mass, per_whole, tails)
        one = _stronger(one, statistic)
        chi_square = chi_square + squared * (1 - mass * per_whole)
        rarity += 1 / (mass + _LEAST_MASS)
        squared_rarity += 1 / (mass + _LEAST_MASS) ** 2

    degrees = n_bands - 1.0 + _LEAST_MASS
    kurtosis = tails[0] * tails[0] + tails[1] * tails[1]
    variance = kurtosis * rarity + 2 * degrees
    ratio = maximum(chi_square / degrees, splat(1.0))
    excess = (ratio - 1.0 - lanes.log(ratio)) * (2 * degrees * degrees) / variance
    # One rare row in one small band can be all of it, so Bennett's bound must hold too.
    above = (ratio - 1.0) * degrees
    skew = above * kurtosis * (squared_rarity / rarity) / variance
    bennett = _score((above * above / variance / (skew + 3.0), skew))
    excess = where(at_most(excess, bennett), excess, bennett)
    # Either bound overstates the chance by a factor of about e.
    together = where(at_most(excess, splat(2.0)), excess * 2.0, excess + 2.0)
    return _score(one), together, chi_square / degrees
