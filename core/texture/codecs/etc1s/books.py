"""Lays codebooks out for the search, with the likely bits of each choice: −log₂ of how often it was made."""

import numpy as np

from ....base.arrays import Array
from ...containers.basis_lz.alphabets import DELTA, HISTORY_SLOTS
from ...containers.basis_lz.blocks import ENDPOINT_VALUES, split_endpoints, split_selectors
from ...containers.basis_lz.codebooks import endpoint_order
from .likeness import similar_together
from .search import (
    BITS,
    BLUENESS_OFFSET,
    COMMON_SHELVES,
    FAR,
    FIRST_SHELVES,
    SHAPE,
    SHELF_ROWS,
    WIDTH,
    Endpoints,
    Shelves,
)
from .walk import IN_RUN

ENTRY_BITS = 16  # about what an endpoint or a selector takes in its codebook


def _bits(counts: Array, total: float) -> Array:
    return np.asarray(np.log2(total / counts), np.float32)


def source_bits(symbols: Array) -> Array:
    """From the symbols of groups of 2×2 blocks, the bits of each block's source given those before it."""
    counts, bits = np.bincount(symbols, minlength=256) + 0.5, np.zeros((4, 256), np.float32)
    for place in reversed(range(4)):
        by_source = counts.reshape(4, -1)
        counts = by_source.sum(0)
        bits[place, : by_source.size] = np.log2(counts / by_source).ravel()
    return bits


def _tally(used: Array, seeds: Array, limit: int) -> tuple[Array, Array]:
    """The distinct entries, commonest first, and their counts. A seed is expected to do as well as most."""
    values, counts = np.unique(used, return_counts=True)
    seeds = np.setdiff1d(seeds, values)
    counts = np.concatenate([counts, np.full(len(seeds), np.median(counts) if len(counts) else 1)])
    kept = np.argsort(-counts, kind="stable")[:limit]
    return np.concatenate([values, seeds])[kept], counts[kept]


def endpoint_book(endpoints: Array, sources: Array, seeds: Array, share: float, limit: int) -> Endpoints:
    """`endpoints` and `sources` are the choices of `share` of all blocks, in their order."""
    values, counts = _tally(endpoints, seeds, limit)
    order, count = endpoint_order(values), len(values)
    values, counts = values[order], counts[order]
    index_of = np.full(ENDPOINT_VALUES, -1, np.int16)
    index_of[values] = np.arange(count)
    deltas = np.diff(index_of[endpoints], prepend=0)[sources == DELTA] % count
    seen = np.bincount(deltas, minlength=count)
    # The entries change from pass to pass, so a long step is about as likely as the steps around it.
    lengths = np.minimum(np.arange(count), count - np.arange(count))
    reach = lengths // 8
    sums = np.cumsum(np.concatenate([[0], seen, seen, seen]))
    places = count + np.arange(count)
    seen = (sums[places + reach + 1] - sums[places - reach]) / (2 * reach + 1) + 1 / (1 + lengths)
    delta_bits = np.resize(_bits(seen, seen.sum()), 2 * count + WIDTH)
    entry_bits = np.full(-(-count // WIDTH) * WIDTH, FAR, np.float32)
    entry_bits[:count] = ENTRY_BITS * share / counts
    colors, _ = split_endpoints(values)
    blueness_starts = np.searchsorted(colors[:, 2] - colors[:, 1], np.arange(-BLUENESS_OFFSET, BLUENESS_OFFSET + 2))
    lines = np.zeros((4, len(entry_bits)), np.float32)
    return Endpoints(values, lines, entry_bits, delta_bits, index_of, blueness_starts)


def selector_bits(shelves: Shelves, selectors: Array) -> Array:
    """Infinite for those that the shelves lack."""
    values, bits = shelves.selectors[HISTORY_SLOTS:], shelves.rows[:, BITS].ravel()[HISTORY_SLOTS:]
    order = np.argsort(values)
    places = order[np.minimum(np.searchsorted(values[order], selectors), len(values) - 1)]
    return np.where(values[places] == selectors, bits[places], np.inf)


def _unit(shapes: Array) -> Array:
    return np.asarray(shapes / np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1e-6))


def selector_shelves(selectors: Array, slots: Array, seeds: Array, share: float, limit: int) -> Shelves:
    """`selectors` and `slots` are the choices of `share` of all blocks."""
    values, counts = _tally(selectors, seeds, limit)
    by_slot = np.bincount(slots, minlength=IN_RUN + 1)[:IN_RUN] + 0.5
    symbol_count = by_slot.sum()
    # Only where the history lacks a selector is it named by its index.
    named = np.sort(selectors[slots == HISTORY_SLOTS])
    named_counts = np.searchsorted(named, values, "right") - np.searchsorted(named, values)
    named_counts = np.where(named_counts > 0, named_counts, np.minimum(counts, np.median(counts))) + 1
    bits = _bits(named_counts, named_counts.sum() * symbol_count / by_slot[-1]) + ENTRY_BITS * share / counts

    common = COMMON_SHELVES * WIDTH
    entries = np.resize(np.arange(len(values)), max(-(-len(values) // WIDTH) * WIDTH, common + WIDTH))
    shapes = SHAPE[split_selectors(values[entries[common:]].view(np.uint32))]
    shapes = _unit(shapes - shapes.mean(1, keepdims=True))
    order = similar_together(shapes)
    entries[common:] = entries[common:][order]
    labels = _unit(shapes[order].reshape(-1, WIDTH, 16).sum(1))
    labels = np.pad(labels, ((0, -len(labels) % WIDTH), (0, 0))).reshape(-1, WIDTH, 16).swapaxes(1, 2)

    rows = np.empty((FIRST_SHELVES + len(order) // WIDTH, SHELF_ROWS, WIDTH), np.float32)
    rows[:, BITS] = np.concatenate([_bits(by_slot[:HISTORY_SLOTS], symbol_count), bits[entries]]).reshape(-1, WIDTH)
    shelved = np.concatenate([np.zeros(HISTORY_SLOTS, np.int32), values[entries]])
    return Shelves(shelved, rows, np.ascontiguousarray(labels))
