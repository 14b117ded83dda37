"""The constants that trade false confirmations against missed columns.

A *score* is a squared z. Trying k alternatives makes any score k times as likely by chance, and
subtracting the penalty 2 ln k undoes that, since the tail of a squared z falls as exp(-score / 2).
A further penalty of d gives an alternative the weight exp(-d / 2), as weighted Bonferroni does.

tests/statistics/test_error_rates.py measures what each constant does to luck and to real effects.
"""

import math
from typing import NamedTuple


def multiplicity_penalty(n_tests: float) -> float:
    """Return what the best of so many scores has to give up."""
    return 2 * math.log(n_tests)


# A squared z exceeds this about once in 640 times.
SIGNIFICANT = 10.0


def significant_score(n_tests: int) -> float:
    """Return what the best of five or more squared z's exceeds in at most one table of 640."""
    return multiplicity_penalty(n_tests) + SIGNIFICANT


class ShapePenalties(NamedTuple):
    """What each shape of a column's effect pays, so that the plain trend keeps nearly all power."""

    cut: float = 7.0  # the best threshold
    cuts_exponent: float = 0.7  # neighbouring thresholds are alike, so k count as k to this power
    gap: float = 2.0  # missing against present
    band: float = 10.0  # the best stretch of values
    all_bands: float = 10.0  # their chi-square
    level: float = 3.0  # a category's best level


SHAPES = ShapePenalties()

# What each further view of the target pays.
SIDE_VIEW = 4.0  # its spread, or its values apart from a frequent one
TAIL_VIEW = 6.0  # its top or bottom 1%
CODE_VIEW = 2.0  # its values as classes
RESIDUAL_VIEW = 3.0  # what the significant columns leave of it, or its subjects or trend

# The search for interactions and the forest raise only the columns' scores. In return the shadows
# get a bonus, as if there were 1.4 times as many. With few columns the test on hits is laxer, so
# the bonus grows, to 1.8 times at 20 columns or fewer.
SHADOW_BONUS, NARROW_SHADOW_BONUS, NARROW_COLUMNS = 0.7, 0.5, 20
MOST_SHADOW_GAIN = 1.25  # as a factor, so that a score near 0 stays there

# More forests are grown while they give a column this share of the bar, and this many times its
# score. A narrower lift would mostly reward the same luck twice.
NEAR_THE_BAR, FOREST_LIFT = 0.7, 1.5
LEAST_FOREST_BAR = 1.0  # a smaller Z is within the randomness of the trees
FOREST_ERROR_PADDING = 2.0  # times the lower quartile of the columns' standard errors

# Early stopping gives up on a column whose chance of being confirmed is below this.
HOPELESS_CHANCE = 0.02


# Rows that belong together.

# Rows count as independent while they add no more than this factor to a test's variance.
HARMLESS_INFLATION = 1.3
# The columns are examined if y's `serial_score` is above this, as that of one in ten independent
# targets is. It is the test on the columns that keeps false alarms rare.
SERIAL_Y = 6.0
# Subjects in a row are a series if their means' lag correlation has this z, as one in 40 does.
SERIAL_UNITS_Z = 2.0
# A stretch is this many times as long as the variance inflation. Shadows lose their memory at each
# cut, and with it a few hundredths of their variance.
UNITS_PER_INFLATION = 10
# Correlations between neighbouring thirtieths of a series. Above the first it wanders; independent
# values get there once in 700 times. Nine in ten are below the second, the least that is assumed.
WANDERING, SETTLED = 0.5, 0.25
# Other columns must be this correlated within a key's levels or, given many, this over the levels.
KEY_CORRELATION, KEY_LEVELS = 2 / 3, 20
KEY_JUMP = 2.0  # how much more their squared steps must be where a sorted number changes


# The short list and `explain`.

# The level of each test that names a shape, and of the one-sided test that a change to the list
# raises its R2. A shape takes the best of up to five tests, so chance gives one to at most about
# one column in 200.
EFFECT_LEVEL = 0.001
# A selected column that shows no interaction is likely to act alone, so this level will do for it.
MAIN_EFFECT_LEVEL = 0.02

# A peak or a valley must fit better than a monotone curve by this chi-square. The bar is kept
# between two shares of the whole effect, so a slight dip is no turn and a faint peak is still one.
TURN_CHI_SQUARE = 8.0
LEAST_TURN_SHARE, SUFFICIENT_TURN_SHARE = 0.1, 0.4

# Ranks are bounded, so a shift also changes their spread a little. To be named, an effect on the
# spread must have this many times the chi-square of the effect on the mean.
SPREAD_RATIO = 3.0
