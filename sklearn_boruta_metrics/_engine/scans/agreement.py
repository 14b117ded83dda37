"""Find the partners whose agreement with a column differs most between high and low rows.

A column stands as a few *flags*, one bit a row. A *context* is the exclusive or of up to three.
Agreement is then a count of bits, which takes about a nanosecond for a pair on 2,000 rows.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._support.jit import kernel, subroutine
from ..._support.threads import in_threads, threads_for
from .. import lanes
from ..lanes import WIDTH, as_floats, at_most, bit_counts, load, splat, store, where
from ..layout import padded

_WORDS_PER_CALL = 2**26  # Ctrl-C has to wait for a kernel
_SECONDS_PER_WORD = 5e-9
_HIGH, _LOW, _PRECISION, _OWNER = range(4)


class Flags(NamedTuple):
    """The bits of the high rows, then those of the low rows, each padded to whole words."""

    words: np.ndarray  # (flags, words); the last flag is all zeros, and fills up short contexts
    owners: np.ndarray  # per flag: its column
    n_high: int
    n_low: int


def best_contexts(
    flags: Flags, tested: np.ndarray, contexts: np.ndarray, n_jobs: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return each tested flag's highest squared z, and the row of `contexts` that gives it."""
    full_contexts = _filled_up(flags, contexts)
    of_contexts = _shares(flags, full_contexts)
    n_words = flags.words.shape[1]

    def search(some: np.ndarray) -> np.ndarray:
        shares = _shares(flags, _filled_up(flags, some[:, None]))
        facts = padded(np.vstack([shares.T, flags.owners[some]]), np.float32)
        by_word = padded(flags.words[some].T, np.uint32).reshape(n_words, -1, WIDTH)
        panels = padded(by_word.swapaxes(0, 1).reshape(-1, n_words * WIDTH), np.uint32)
        found = np.zeros((2, facts.shape[1]), np.float32)
        _search(flags, panels, facts, full_contexts, of_contexts, found)
        found[0, : len(some)] *= shares[:, _PRECISION]
        return found[:, : len(some)]

    n_panels, words_a_panel = math.ceil(len(tested) / WIDTH), len(contexts) * n_words
    n_threads = threads_for(n_panels * words_a_panel * _SECONDS_PER_WORD, n_jobs)
    step = WIDTH * min(math.ceil(_WORDS_PER_CALL / words_a_panel), math.ceil(n_panels / n_threads))
    pieces = np.split(tested, range(step, len(tested), step))
    squares, places = np.hstack(in_threads(search, pieces, n_threads))
    return squares / (1 / flags.n_high + 1 / flags.n_low), contexts[places.astype(np.intp)]


def _filled_up(flags: Flags, contexts: np.ndarray) -> np.ndarray:
    full = np.full((len(contexts), 3), len(flags.words) - 1, np.uint32)
    full[:, : contexts.shape[1]] = contexts
    return full


def _shares(flags: Flags, contexts: np.ndarray) -> np.ndarray:
    """Return each context's share of ones among high and low rows, and one over its variance."""
    shares = np.empty((len(contexts), 3), np.float32)
    _count_ones(flags, contexts, shares)
    return shares


@subroutine
def _bits(flags: Flags, contexts: np.ndarray, context: int, word: int) -> np.uint32:
    a, b, c, i = contexts[context, 0], contexts[context, 1], contexts[context, 2], np.uint64(word)
    return flags.words[a, i] ^ flags.words[b, i] ^ flags.words[c, i]


@kernel
def _count_ones(flags: Flags, contexts: np.ndarray, shares: np.ndarray) -> None:
    n_high_words = (flags.n_high + WIDTH - 1) // WIDTH
    for context in range(len(contexts)):
        high = both = 0
        for word in range(flags.words.shape[1]):
            both += lanes.count(_bits(flags, contexts, context, word))
            high = both if word < n_high_words else high
        overall = both / (flags.n_high + flags.n_low)
        shares[context, _HIGH] = high / flags.n_high
        shares[context, _LOW] = (both - high) / flags.n_low
        shares[context, _PRECISION] = 1 / (overall * (1 - overall) + 1e-3)


@kernel
def _search(
    flags: Flags,
    panels: np.ndarray,
    facts: np.ndarray,
    contexts: np.ndarray,
    shares: np.ndarray,
    found: np.ndarray,
) -> None:
    """Try 32 tested flags at a time against every context."""
    n_words, n_high_words = flags.words.shape[1], (flags.n_high + WIDTH - 1) // WIDTH
    per_high, per_low = np.float32(1 / flags.n_high), np.float32(1 / flags.n_low)
    for panel in range(len(panels)):
        start = panel * WIDTH
        high, low = load(facts, _HIGH, start), load(facts, _LOW, start)
        best = best_context = splat(0.0)
        for context in range(len(contexts)):
            both_high = both_low = splat(np.uint32(0))
            for word in range(n_high_words):
                both = load(panels, panel, word * WIDTH) & _bits(flags, contexts, context, word)
                both_high = both_high + bit_counts(both)
            for word in range(n_high_words, n_words):
                both = load(panels, panel, word * WIDTH) & _bits(flags, contexts, context, word)
                both_low = both_low + bit_counts(both)

            among_high = as_floats(both_high) * per_high - high * shares[context, _HIGH]
            among_low = as_floats(both_low) * per_low - low * shares[context, _LOW]
            gap = among_high - among_low
            squared = gap * gap * shares[context, _PRECISION]
            is_better = ~at_most(squared, best)
            if np.uint32(is_better):
                for member in range(3):  # a column is not its own partner
                    distance = load(facts, _OWNER, start) - flags.owners[contexts[context, member]]
                    is_better &= at_most(splat(0.5), distance * distance)
                best = where(is_better, squared, best)
                best_context = where(is_better, splat(float(context)), best_context)
        store(found, 0, start, best)
        store(found, 1, start, best_context)
