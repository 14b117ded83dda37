"""Every rule that sizes the engine's work to its table, each with a table that needs it.

The tables are those of the benchmarks.
"""

import math

from .lanes import WIDTH

# The scans.

MIN_FILL = 1 / 64  # of rows unlike the usual value; a search of emptier columns makes `words` dense
EXPLAINED_VIEWS = 8  # each residual is scanned in every run, which would slow `forty_classes`
FITTED_COLUMNS = 32  # newly taken out of a view at a time; `near_copies` has 150 that do one job
# Each column is tried with every two of the first 64 (`three_way`), and three of 16 (`four_way`).
LEADING_COLUMNS = {2: 64, 3: 16}
_PAIR_COLUMNS = 8192  # past this, trying every pair takes longer than the rest of a fit
_COLUMNS_PER_BLOCK = 4096


def n_partners(n_columns: int) -> int:
    """Return how many of the highest-scoring columns are paired with all the others."""
    return min(n_columns, _PAIR_COLUMNS**2 // n_columns)


def n_flags(n_columns: int) -> int:
    """Return the flags that stand for a column in the search; four double the time of `wide`."""
    return 4 if n_columns <= 1024 else 2


def fitted_columns(n_rows: int) -> int:
    """Return the most columns in the joint linear fit. More would double the time of `madelon`."""
    return min(n_rows // 2, 320)


def fitted_rows(n_rows: int, n_columns: int) -> int:
    """Return the rows of that fit: all up to 30,000, and then at most 64 MB of them."""
    return min(n_rows, max(min(math.isqrt(10_000 * n_rows), 2**23 // n_columns), 30_000))


def searched_views(n_rows: int, n_columns: int) -> int:
    """Return how many classes or outputs can be searched for pairs (`pair_in_one_output`)."""
    return min(2**28 // (n_rows * n_columns), _PAIR_COLUMNS**2 // n_columns**2, 64)


def scan_piece(n_rows: int, n_columns: int, n_views: int) -> tuple[int, int]:
    """Return how many columns and shuffles to scan at once, which bounds a worker's memory.

    Shuffling costs as much as a few columns of a dense table, but thousands of a sparse one.
    """
    n_columns = min(n_columns, max(2 * _COLUMNS_PER_BLOCK, n_rows // 4))
    by_scores = max(2**19 // (n_columns * n_views), WIDTH // n_views)
    return n_columns, max(min(2**23 // n_rows, by_scores), 1)


# The forest.

# Beside the scans it sees so many undecided columns, half as many significant ones, and as many
# shadows as both. Among more, the deepest column of `madelon` is lost.
FOREST_COLUMNS = 64
FORESTS_A_ROUND, FOREST_ROUNDS = 4, 4  # after a round of smaller ones, the pilot
MAX_SPLITS = 48  # a tree's arrays have a fixed size
_MIN_NODE_ROWS = 8
_MIN_NODE_SHARE = 0.05  # of the bag; smaller nodes double the time of `tall`
_ROWS_PER_CLASS = 9  # in a node; without them, a forest alone finds half of `many_classes`
_CELLS_PER_TILE = 2**25


def trees_alone(n_columns: int, n_outputs: int) -> int:
    """Return the generous size of a forest that is the only evidence."""
    return max(int(16 * n_columns**0.75), 400, 16 * n_outputs)


def trees_beside_scans(n_rows: int, n_columns: int, is_pilot: bool) -> int:
    """Return the size of a forest that only has to find what the scans cannot.

    Few rows make trees cheap and noisy. Without more of them there, sonar loses the bands that
    count only beside their neighbours.
    """
    for_few_rows = 1 if is_pilot else min(max(750 / n_rows, 1), 3)
    return int(for_few_rows * max(3 * n_columns**0.75, 24))


def sampled_rows(n_rows: int, is_alone: bool) -> int:
    """Return the rows that a run sees, so that a million cost ten times what 10,000 do."""
    return min(n_rows, math.isqrt((10_000 if is_alone else 3000) * n_rows))


def n_tiles(n_rows: int, n_columns: int) -> int:
    """Return how many pieces a run's columns are cut into, which bounds a worker's memory."""
    return math.ceil(n_columns / min(_COLUMNS_PER_BLOCK, _CELLS_PER_TILE // n_rows))


def n_dichotomies(n_outputs: int, n_classes: int) -> int:
    """Return how many ways a run splits many classes in two; `many_classes` needs over 32."""
    return max(min(max(2 * n_classes, 16), 64), 4 * n_outputs)


def smallest_node(n_rows: int, n_classes: int) -> float:
    """Return the fewest rows that are split. Tables as short as srx need smaller nodes."""
    for_classes = max(_ROWS_PER_CLASS * (n_classes - 2), _MIN_NODE_ROWS)
    return max(min(for_classes, n_rows / 7), _MIN_NODE_SHARE * n_rows / 2)


def candidate_rate(n_rows: int, n_columns: int) -> float:
    """Return the chance that a node tries each column of its panel.

    A fixed 0.3 loses sonar's bands, and a fixed 0.75 lets one column hide others in srx.
    """
    wanted = max(min(1.5 * math.sqrt(n_columns), n_rows / 12), 3)
    return wanted / (n_columns / math.ceil(n_columns / WIDTH))
