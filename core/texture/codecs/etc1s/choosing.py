"""Chooses one block's endpoint and selector for the least cost, which is its error plus a price for each bit."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline
from ....base.native.simd import minimum, store
from ...containers.basis_lz.alphabets import ABOVE, ABOVE_LEFT, DELTA, LEFT
from .palette import TEXELS, Colors, Metric, block_error, means_of, single, step_errors, steps_of, total, wide
from .search import (
    BITS,
    MEAN,
    SPREAD,
    WIDTH,
    Endpoints,
    Point,
    Shelves,
    Shortlist,
    best_bent_selector,
    best_endpoint,
    best_selector,
    best_shape,
    draw_up,
    is_bent,
    line_of,
    on_axes,
)

NOWHERE = -1  # the endpoint of a neighbor beyond the edge
NEW_ENDPOINT_BITS, NEW_SELECTOR_BITS = 28, 42  # for an entry that one block alone uses, and for naming it
FEWEST_SEARCHED_BITS = 5  # what a search finds seldom takes fewer
# A selector is found for the endpoint afterwards, and its mean makes up for most of a gap in brightness.
BRIGHTNESS_SHARE = 0.25

Choice = tuple[float, int, int]  # cost, endpoint, selector


class Books(NamedTuple):
    endpoints: Endpoints
    shelves: Shelves
    source_bits: Array  # (4, 256) float32: by a block's place in its 2×2, and the group's symbol up to that block
    kept_bits: Array  # for each block, of the selector that it has from an earlier pass; infinite if it has none
    room: Array  # (2,) int64: how many more endpoints and selectors the codebooks can take
    new_selector_bits: float  # NEW_SELECTOR_BITS, or more where room is short


class Block(NamedTuple):
    colors: Colors
    price: float  # of a bit, in this block's error
    neighbors: tuple[int, int, int]  # their endpoints, by source
    source_bits: tuple[float, float, float, float]
    previous: int  # the index of the last block's endpoint
    own: Choice  # its fit, with the error for a cost
    kept: tuple[float, int, int]  # its choice in an earlier pass: the selector's bits, the endpoint and the selector


@inline
def source_of(endpoint: int, neighbors: tuple[int, int, int]) -> int:
    """With the same preference as the file's writer."""
    if endpoint == neighbors[ABOVE]:
        return ABOVE
    if endpoint == neighbors[LEFT]:
        return LEFT
    return ABOVE_LEFT if endpoint == neighbors[ABOVE_LEFT] else DELTA


@inline
def _endpoint_bits(block: Block, endpoint: int, books: Books) -> float:
    source, book = source_of(endpoint, block.neighbors), books.endpoints
    bits = block.source_bits[source]
    if source != DELTA:
        return bits
    index = book.index_of[endpoint]
    if index < 0:
        return bits + single(NEW_ENDPOINT_BITS if books.room[0] > 0 else np.inf)
    return single(bits + book.delta_bits[len(book.values) + index - block.previous] + book.entry_bits[index])


@inline
def _cheaper(
    best: Choice, block: Block, endpoint: int, selector: int, selector_bits: float, books: Books, metric: Metric
) -> Choice:
    cost = block.price * (_endpoint_bits(block, endpoint, books) + selector_bits)
    if cost < best[0]:
        cost += block_error(block.colors, endpoint, steps_of(selector), metric)
    return (cost, endpoint, selector) if cost < best[0] else best


@inline
def _shelved(shortlist: Shortlist, shelves: Shelves, place: int, row: int) -> float:
    return single(shelves.rows[shortlist.shelves[place // WIDTH], row, place % WIDTH])


@inline
def _look_around(block: Block, books: Books, shortlist: Shortlist, metric: Metric) -> tuple[Point, int, float, float]:
    """Draw up the shortlist, and find the block's best shape and the endpoint for that.

    Returns the block's mean, that endpoint, the cost of the shape's bits, and its whole cost with an ideal endpoint.
    """
    shelves, colors, means = books.shelves, block.colors, means_of(block.colors)
    mean = on_axes(metric, means[0], means[1], means[2])
    offsets = colors[0] - means[0], colors[1] - means[1], colors[2] - means[2]
    gray, weights = metric.axes[0], metric.weights
    store(shortlist.detail, 0, offsets[0] * gray[0] + offsets[1] * gray[1] + offsets[2] * gray[2])
    draw_up(shortlist, shelves)
    floor, place = best_shape(shortlist, shelves, single(8) * (gray[0] + gray[1] + gray[2]), block.price)
    for channel in range(3):
        floor += total(offsets[channel] * offsets[channel]) * weights[channel]
    dot = shortlist.dots[place // WIDTH, place % WIDTH]
    shape = dot, _shelved(shortlist, shelves, place, MEAN), _shelved(shortlist, shelves, place, SPREAD)
    mean_weight = single(TEXELS * (1 + metric.filtering))
    gap_weights = mean_weight * single(BRIGHTNESS_SHARE), mean_weight
    index = best_endpoint(books.endpoints, block.own[1], block.previous, mean, shape, gap_weights, block.price)
    return mean, wide(books.endpoints.values[index]), block.price * _shelved(shortlist, shelves, place, BITS), floor


@inline
def _searched(best: Choice, block: Block, books: Books, shortlist: Shortlist, metric: Metric) -> Choice:
    """Try five endpoints, each with its best selector: the one that the search finds, the three neighbors', and the
    block's own. One is passed over where even an ideal selector would leave it dearer than the best so far."""
    mean, found, shape_cost, floor = _look_around(block, books, shortlist, metric)
    shelves, price, mean_weight = books.shelves, block.price, single(TEXELS * (1 + metric.filtering))
    candidates = found, block.neighbors[0], block.neighbors[1], block.neighbors[2], block.own[1]
    for number in range(len(candidates)):
        endpoint = candidates[number]
        is_new = endpoint != NOWHERE
        for earlier in range(number):
            is_new &= endpoint != candidates[earlier]
        if not is_new:
            continue
        brightness, hue_a, hue_b, scale = line_of(endpoint, metric)
        gap, to_beat = brightness - mean[0], best[0] - price * _endpoint_bits(block, endpoint, books)
        if is_bent(endpoint):
            errors = (
                step_errors(block.colors, endpoint, 0, metric),
                step_errors(block.colors, endpoint, 1, metric),
                step_errors(block.colors, endpoint, 2, metric),
                step_errors(block.colors, endpoint, 3, metric),
            )
            if shape_cost + total(minimum(minimum(errors[0], errors[1]), minimum(errors[2], errors[3]))) > to_beat:
                continue
            place = best_bent_selector(shortlist, shelves, errors, (scale, gap, mean_weight - single(TEXELS)), price)
        else:
            if floor + mean_weight * ((hue_a - mean[1]) ** 2 + (hue_b - mean[2]) ** 2) > to_beat:
                continue
            place = best_selector(shortlist, shelves, scale, gap, mean_weight, price)
        selector = wide(shelves.selectors[shortlist.shelves[place // WIDTH] * WIDTH + place % WIDTH])
        best = _cheaper(best, block, endpoint, selector, _shelved(shortlist, shelves, place, BITS), books, metric)
    return best


@inline
def choose(block: Block, books: Books, shortlist: Shortlist, metric: Metric) -> Choice:
    """First try to carry the runs on, which settles flat areas without a search. Last, try a new selector."""
    shelves, (own_error, own_endpoint, own_selector) = books.shelves, block.own
    best = _cheaper(
        (single(np.inf), own_endpoint, own_selector), block, block.kept[1], block.kept[2], block.kept[0], books, metric
    )
    for source in range(2):
        if block.neighbors[source] != NOWHERE:
            selector, bits = wide(shelves.selectors[0]), shelves.rows[0, BITS, 0]
            best = _cheaper(best, block, block.neighbors[source], selector, bits, books, metric)
    if best[0] <= own_error + block.price * FEWEST_SEARCHED_BITS:
        return best
    best = _searched(best, block, books, shortlist, metric)
    if books.room[1] <= 0:
        return best
    last = _cheaper(best, block, own_endpoint, own_selector, books.new_selector_bits, books, metric)
    if last[0] < best[0]:
        books.room[1] -= 1
    return last
