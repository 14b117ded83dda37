"""Every rule that sizes the engine's work to its table."""

import math

from .lanes import WIDTH

MAX_SPLITS = 48
_MIN_NODE_SHARE = 0.05  # of the bag
_ROWS_PER_CLASS = 9
_TREES_PER_OUTPUT = 16
_ROWS_SEEN_WHOLE = 10_000
_CELLS_PER_TILE = 2**25
_COLUMNS_PER_TILE = 4096


def enough_trees(n_rows: int, n_columns: int, n_outputs: int, n_classes: int) -> int:
    """Return the default forest size.

    Few rows make trees cheap and noisy, so they get more, as do many classes or outputs.
    Dozens of near-copies share their splits, so the forest must be big enough to use each often.
    """
    n_targets = n_outputs * (n_classes - 1)
    for_few_rows = min(max(250 / n_rows, 1), 4)
    usual = int(8 * n_columns**0.75 * for_few_rows * min(math.sqrt(n_targets), 3))
    return max(usual, min(n_columns**2 // 30, 1200), _TREES_PER_OUTPUT * n_outputs)


def sampled_rows(n_rows: int) -> int:
    """Return the rows that a run sees: a sample that grows with the root of a tall table."""
    return min(n_rows, math.isqrt(_ROWS_SEEN_WHOLE * n_rows))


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
