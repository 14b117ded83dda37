"""Every rule that sizes the engine's work to its table, each with the table that needs it."""

import math

from .lanes import WIDTH

# Beside the scans, the forest sees the columns that they rank highest, and as many shadows: in
# half of the runs a few, which Madelon's deepest column needs, and in the others many.
FOREST_COLUMNS = (64, 256)
MAX_SPLITS = 48
# Columns with fewer unusual rows cannot show an interaction, and would make a sparse table dense.
MIN_FILL = 1 / 64
# Every two of the first so many columns, and every three, are tried with each further column.
LEADING_COLUMNS = {2: 64, 3: 16}
EXPLAINED_VIEWS = 8  # classes or outputs whose residuals are scanned, strongest first
PEELED_COLUMNS = 32  # newly taken out of a view at a time

_PAIR_COLUMNS = 8192  # up to here every pair is tried; wider tables get as many tries in all
_MIN_NODE_SHARE = 0.05  # of the bag
_ROWS_PER_CLASS = 9
_TREES_PER_OUTPUT = 16
_CELLS_PER_TILE = 2**25
_COLUMNS_PER_TILE = 4096
_COLUMNS_PER_BLOCK = 4096


def trees_alone(n_columns: int, n_outputs: int) -> int:
    """Return the size of a forest that is the only evidence."""
    return max(int(16 * n_columns**0.75), 400, _TREES_PER_OUTPUT * n_outputs)


def trees_beside_scans(n_rows: int, n_columns: int, is_needed: bool) -> int:
    """Return the size of a forest that only has to find what the scans cannot.

    Few rows make trees cheap and noisy. Without more of them there, sonar loses the bands that
    count only beside their neighbours.
    """
    for_few_rows = min(max(1000 / n_rows, 1), 4) if is_needed else 1
    return int(for_few_rows * max(3 * n_columns**0.75, 24))


def sampled_rows(n_rows: int, is_alone: bool) -> int:
    """Return the rows that a run sees: a sample that grows with the root of a tall table."""
    return min(n_rows, math.isqrt((10_000 if is_alone else 3000) * n_rows))


def n_partners(n_columns: int) -> int:
    """Return how many of the most promising columns are paired with all the others."""
    return min(n_columns, _PAIR_COLUMNS**2 // n_columns)


def searched_views(n_rows: int, n_columns: int) -> int:
    """Return how many classes or outputs are searched for interactions, if more than explained."""
    return min(2**28 // (n_rows * n_columns), _PAIR_COLUMNS**2 // n_columns**2, 64)


def n_flags(n_columns: int) -> int:
    """Return the flags that stand for a column in the search. Their cost grows as the square."""
    return 4 if n_columns <= 1024 else 2


def scan_piece(n_rows: int, n_columns: int, n_views: int) -> tuple[int, int]:
    """Return how many columns and shuffles to scan at once, so that memory stays bounded.

    Shuffling costs as much as a few columns of a dense table, but thousands of a sparse one.
    """
    n_columns = min(n_columns, max(_COLUMNS_PER_BLOCK * 2, n_rows // 4))
    by_scores = max(2**19 // (n_columns * n_views), WIDTH // n_views)
    return n_columns, max(min(2**23 // n_rows, by_scores), 1)


def block_columns(n_cells: int, n_rows: int) -> int:
    """Return how many columns to handle at a time."""
    return min(math.ceil(n_cells / n_rows), _COLUMNS_PER_BLOCK)


def n_tiles(n_rows: int, n_columns: int) -> int:
    """Return how many pieces a run's columns are cut into, which bounds its memory."""
    return math.ceil(n_columns / min(_COLUMNS_PER_TILE, _CELLS_PER_TILE // n_rows))


def n_camps(n_outputs: int, n_classes: int) -> int:
    """Return how many ways a run splits many classes in two."""
    return max(min(max(2 * n_classes, 16), 64), 4 * n_outputs)


def smallest_node(n_rows: int, table_width: int, n_classes: int) -> float:
    """Return the fewest rows that are split. With a row or two per class, every split is noise."""
    for_classes = min(_ROWS_PER_CLASS * (n_classes - 2), n_rows / 6)
    return max(_rows_to_beat_luck(n_rows, table_width), for_classes, _MIN_NODE_SHARE * n_rows / 2)


def candidate_rate(n_rows: int, n_columns: int, table_width: int) -> float:
    """Many candidates find interactions; few keep strong columns from hiding weak ones.

    With rows for only a few nodes, interactions are out of reach anyway.
    """
    room = n_rows / _rows_to_beat_luck(n_rows, table_width)
    wanted = max(min(1.5 * math.sqrt(n_columns), room / 1.5), 3)
    per_panel = n_columns / math.ceil(n_columns / WIDTH)
    return wanted / per_panel


def _rows_to_beat_luck(n_rows: int, table_width: int) -> float:
    """Size a node: the more columns could be lucky, the more rows tell a real one."""
    return min(max(2 * math.log2(table_width) - 2, 3), n_rows / 5)
