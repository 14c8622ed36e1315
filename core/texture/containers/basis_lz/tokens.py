"""Turns a slice's codebook indices into the symbols that a file holds, in their order.

A token is a symbol together with its alphabet, so that one count and one look-up serve all of them.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline, kernel
from ....base.native.simd import first_set, load
from .alphabets import (
    ABOVE,
    ABOVE_LEFT,
    DELTA,
    HISTORY_SLOTS,
    LEFT,
    LONG_RUN,
    MIN_RUN,
    REPEAT_SOURCES,
    SELECTOR_RUN_BITS,
    SOURCE_RUN_BITS,
    add_to_history,
    clear_history,
    promote,
)

ALPHABET = 1 << 14
# Where each alphabet's tokens start. The first four have Huffman codes, and the chunks of run lengths are sent raw.
SOURCES, DELTAS, SELECTORS, SELECTOR_RUNS, SOURCE_CHUNKS, SELECTOR_CHUNKS = range(0, 6 * ALPHABET, ALPHABET)
MAX_TOKENS_A_BLOCK = 3


@inline
def history_slot(history: Array, selector: int) -> int:
    """The first slot that holds the selector, or HISTORY_SLOTS."""
    slots = load(history, 0, HISTORY_SLOTS)
    return int(first_set((slots >= selector) & (slots <= selector)))


def _sources(endpoints: Array) -> Array:
    """Where several neighbors would do, the one above wins: it alone lets a run go on from one row into the next."""
    sources = np.full(endpoints.shape, DELTA, np.uint8)
    sources[1:, 1:][endpoints[1:, 1:] == endpoints[:-1, :-1]] = ABOVE_LEFT
    sources[:, 1:][endpoints[:, 1:] == endpoints[:, :-1]] = LEFT
    sources[1:][endpoints[1:] == endpoints[:-1]] = ABOVE
    return sources


def source_symbols(sources: Array) -> Array:
    """Join the sources of each 2×2 blocks."""
    down, across = sources.shape
    even = np.pad(sources, ((0, down % 2), (0, across % 2)), "edge")
    return (even[::2, ::2] | even[::2, 1::2] << 2 | even[1::2, ::2] << 4 | even[1::2, 1::2] << 6).ravel()


@kernel
def _selector_symbols(selectors: Array, codebook_size: int, history: Array, symbols: Array) -> None:
    """Name each selector by its slot if the history has it, and else by its index."""
    clear_history(history)
    for block in range(len(selectors)):
        slot = history_slot(history, selectors[block])
        if slot < HISTORY_SLOTS:
            symbols[block] = codebook_size + slot
            promote(history, slot)
        else:
            symbols[block] = selectors[block]
            add_to_history(history, selectors[block])


@inline
def _run_length(symbols: Array, first: int, symbol: int) -> int:
    end = first
    while end < len(symbols) and symbols[end] == symbol:
        end += 1
    return end - first


@inline
def _add_chunks(tokens: Array, count: int, alphabet: int, number: int, chunk_bits: int) -> int:
    more = 1 << chunk_bits
    while number >= more:
        tokens[count] = alphabet + more + number % more
        number, count = number >> chunk_bits, count + 1
    tokens[count] = alphabet + number
    return count + 1


@kernel
def _interleave(groups: Array, deltas: Array, selectors: Array, across: int, first_slot: int, tokens: Array) -> int:
    """Walk the blocks. Each sends its group's sources if it is the first of the group, its endpoint's delta unless
    that is negative, and its selector. Repeated groups, and repeats of the history's first slot, become runs."""
    count = group = group_run = selector_run = 0
    for block in range(len(selectors)):
        if block % across % 2 == 0 and block // across % 2 == 0:
            if group_run == 0:
                group_run = _run_length(groups, group, groups[group - 1]) if group else 0
                if group_run >= MIN_RUN:
                    tokens[count] = SOURCES + REPEAT_SOURCES
                    count = _add_chunks(tokens, count + 1, SOURCE_CHUNKS, group_run - MIN_RUN, SOURCE_RUN_BITS)
                else:
                    tokens[count] = SOURCES + groups[group]
                    count, group_run = count + 1, 1
            group, group_run = group + 1, group_run - 1
        if deltas[block] >= 0:
            tokens[count] = DELTAS + deltas[block]
            count += 1
        if selector_run == 0:
            selector_run = _run_length(selectors, block, first_slot)
            if selector_run >= MIN_RUN:
                tokens[count] = SELECTORS + first_slot + HISTORY_SLOTS
                tokens[count + 1] = SELECTOR_RUNS + min(selector_run - MIN_RUN, LONG_RUN)
                count += 2
                if selector_run - MIN_RUN >= LONG_RUN:
                    count = _add_chunks(tokens, count, SELECTOR_CHUNKS, selector_run - MIN_RUN, SELECTOR_RUN_BITS)
            else:
                tokens[count] = SELECTORS + selectors[block]
                count, selector_run = count + 1, 1
        selector_run -= 1
    return count


def slice_tokens(endpoints: Array, selectors: Array, endpoint_count: int, selector_count: int) -> Array:
    """`endpoints` and `selectors` are (down, across) int32 indices into codebooks of these sizes."""
    sources = _sources(endpoints)
    deltas = np.diff(endpoints.ravel(), prepend=np.int32(0)) % endpoint_count
    deltas[sources.ravel() != DELTA] = -1
    symbols = np.empty(selectors.size, np.int32)
    _selector_symbols(selectors.ravel(), selector_count, np.empty(HISTORY_SLOTS + 1, np.int32), symbols)
    tokens = np.empty(MAX_TOKENS_A_BLOCK * selectors.size, np.int32)
    groups = source_symbols(sources).astype(np.int32)
    return tokens[: _interleave(groups, deltas, symbols, endpoints.shape[1], selector_count, tokens)]
