"""Find closely correlated columns without trying every pair, by locality-sensitive hashing."""

import numpy as np

_SORTINGS = 24  # together they find nearly every correlation of 0.95, and most of 0.9
_ONES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(axis=1, dtype=np.uint8)


def nearest_neighbours(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each row of flags, the size of its highest correlation found, and with which.

    Rows that agree in most flags often agree in a random few, so sorting by those brings them
    together.
    """
    (n_rows, n_flags), rng = bits.shape, np.random.default_rng(0)
    packed, by_flag = np.packbits(bits, axis=1), np.ascontiguousarray(bits.T)
    shares = bits.mean(axis=1)
    spreads = np.sqrt(shares * (1 - shares)) + 1e-9
    closeness, nearest = np.zeros(n_rows), np.arange(n_rows)
    for _ in range(_SORTINGS):
        picked = by_flag[rng.integers(n_flags, size=n_rows.bit_length() + 4)]
        keys = np.zeros(n_rows, np.uint32)
        for flags in picked[1:] ^ picked[0]:  # which makes a row equal to its opposite
            keys = 2 * keys + flags
        order = np.argsort(keys, kind="stable")
        a, b, in_order = order[:-1], order[1:], packed[order]
        both = _ONES.take(in_order[:-1] & in_order[1:]).sum(axis=1) / n_flags
        correlations = np.abs(both - shares[a] * shares[b]) / (spreads[a] * spreads[b])
        for one, other in ((a, b), (b, a)):
            is_closer = correlations > closeness[one]
            closeness[one[is_closer]] = correlations[is_closer]
            nearest[one[is_closer]] = other[is_closer]
    return closeness, nearest
