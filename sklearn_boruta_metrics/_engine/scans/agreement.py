"""Find the partner whose agreement with each column differs most between high and low rows.

A column is cut into *halves*, one bit a row. A *context* is one half, or the exclusive or of two.
Agreement is then a count of bits, which takes about a nanosecond for a pair on 2,000 rows.
"""

from typing import NamedTuple

import numpy as np

from ..._support.jit import kernel
from .. import lanes
from ..lanes import WIDTH, as_floats, at_most, bit_counts, load, splat, store, where
from ..layout import padded

_WORDS_PER_CALL = 2**28  # Ctrl-C has to wait for a kernel
_HIGH, _LOW, _PRECISION = range(3)


class Halves(NamedTuple):
    """The bits of the high rows, then those of the low rows, each padded to whole words."""

    words: np.ndarray  # (halves, words); the last half is all zeros
    owners: np.ndarray  # per half: its column
    n_high: int
    n_low: int


def best_contexts(
    halves: Halves, tested: np.ndarray, contexts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each tested half's highest squared z, and the context, a pair of halves, behind it."""
    of_contexts = _shares(halves, contexts)
    step = max(_WORDS_PER_CALL // (len(contexts) * halves.words.shape[1]), 1) * WIDTH
    found = []
    for start in range(0, len(tested), step):
        some = tested[start : start + step]
        shares = _shares(halves, np.column_stack([some, np.full(len(some), -1)]))
        columns = padded(halves.words[some].T, np.uint32)
        panels = (
            columns.reshape(len(columns), -1, WIDTH)
            .swapaxes(0, 1)
            .reshape(-1, columns[:, :WIDTH].size)
        )
        facts = padded(np.vstack([shares.T, halves.owners[some]]), np.float32)
        best = np.zeros((2, facts.shape[1]), np.float32)
        _search(halves, np.ascontiguousarray(panels), facts, contexts, of_contexts, best)
        found.append(best[:, : len(some)] * [shares[:, _PRECISION], np.ones(len(some))])
    squared, place = np.hstack(found)
    return squared / (1 / halves.n_high + 1 / halves.n_low), contexts[place.astype(np.intp)]


def _shares(halves: Halves, contexts: np.ndarray) -> np.ndarray:
    """Return each context's share of ones among high and low rows, and one over its variance."""
    counts = np.zeros((len(contexts), 2), np.int64)
    _count_ones(halves, contexts, counts)
    overall = counts.sum(axis=1) / (halves.n_high + halves.n_low)
    precision = 1 / (overall * (1 - overall) + 1e-3)
    return np.column_stack([counts / (halves.n_high, halves.n_low), precision]).astype(np.float32)


@kernel
def _count_ones(halves: Halves, contexts: np.ndarray, counts: np.ndarray) -> None:
    n_high_words = (halves.n_high + WIDTH - 1) // WIDTH
    for context in range(len(contexts)):
        first, second = contexts[context, 0], contexts[context, 1]
        high = low = 0
        for word in range(halves.words.shape[1]):
            ones = lanes.count(halves.words[first, word] ^ halves.words[second, word])
            high += ones * (word < n_high_words)
            low += ones * (word >= n_high_words)
        counts[context, _HIGH], counts[context, _LOW] = high, low


@kernel
def _search(
    halves: Halves,
    panels: np.ndarray,
    facts: np.ndarray,
    contexts: np.ndarray,
    shares: np.ndarray,
    found: np.ndarray,
) -> None:
    """Try 32 tested halves at a time against every context."""
    n_words, n_high_words = halves.words.shape[1], (halves.n_high + WIDTH - 1) // WIDTH
    per_high, per_low = np.float32(1 / halves.n_high), np.float32(1 / halves.n_low)
    for panel in range(len(panels)):
        start = panel * WIDTH
        high, low, owners = (
            load(facts, _HIGH, start),
            load(facts, _LOW, start),
            load(facts, 3, start),
        )
        best = best_context = splat(0.0)
        for context in range(len(contexts)):
            first, second = contexts[context, 0], contexts[context, 1]
            both_high = both_low = splat(np.uint32(0))
            for word in range(n_high_words):
                bits = halves.words[first, word] ^ halves.words[second, word]
                both_high = both_high + bit_counts(load(panels, panel, word * WIDTH) & bits)
            for word in range(n_high_words, n_words):
                bits = halves.words[first, np.uint64(word)] ^ halves.words[second, np.uint64(word)]
                both_low = both_low + bit_counts(load(panels, panel, word * WIDTH) & bits)

            among_high = as_floats(both_high) * per_high - high * shares[context, _HIGH]
            among_low = as_floats(both_low) * per_low - low * shares[context, _LOW]
            gap = among_high - among_low
            squared = gap * gap * shares[context, _PRECISION]
            is_better = at_most(best, squared)
            if is_better:
                for half in (first, second):  # a column is not its own partner
                    distance = owners - halves.owners[half]
                    is_better &= at_most(splat(0.5), distance * distance)
                best = where(is_better, squared, best)
                best_context = where(is_better, splat(float(context)), best_context)
        store(found, 0, start, best)
        store(found, 1, start, best_context)
