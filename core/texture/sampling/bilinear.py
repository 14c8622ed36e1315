"""Bilinear taps for a block of pixels at once. Texel i is centered at i + 0.5.

A tap reads two neighboring texels from one row and two from the next. With x and y the point's fractions between
their centers, they weigh (1 − x)(1 − y), x(1 − y), (1 − x)y and xy. Indices count the ring of `texels.py`: texel i
has index i + 1, so the left texel of the point at u has index ⌊u · width − 0.5⌋ + 1 = ⌊u · width + 0.5⌋.

Taps are first queued as places and weights (`queue_tap`), and fetched afterwards in a loop that does nothing else
(`sum_taps`): apart, neither half waits for the other's results.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import LANES, Vector
from .rows import BLOCK
from .state import BORDER, MIRROR, NEAREST, REPEAT, State

PAIR = 8  # two RGBA texels
TAP_LANES = LANES * PAIR

# The rest of these only move lanes about, so that each texel meets its weight.
# Weights are stored in the order that pairs them up within 128-bit halves, where shuffles are cheapest.
_STORED_PIXELS = 0, 1, 4, 5, 2, 3, 6, 7
_paired = simd.shuffler(
    side * BLOCK + half + pixel for half in (0, LANES) for pixel in _STORED_PIXELS for side in (0, 1)
)
_load_weights = simd.spreader([2 * _STORED_PIXELS.index(pixel) for pixel in range(LANES)], 2, 4)
_load_pairs = simd.fetcher([0, 4, 1, 5, 2, 6, 3, 7], stride=4)  # RGBA RGBA becomes RR GG BB AA
_left, _right = simd.shuffler(range(0, TAP_LANES, 2)), simd.shuffler(range(1, TAP_LANES, 2))
_both_halves = simd.shuffler(range(4 * BLOCK))
per_channel = simd.shuffler(pixel for pixel in range(BLOCK) for _ in range(4))


class TapQueue(NamedTuple):
    """Each entry is one row of texel pairs; a tap makes two."""

    places: Array  # (entries, BLOCK) int32
    weights: Array  # (entries, 2 * BLOCK) float32

    @classmethod
    def for_taps(cls, count: int) -> "TapQueue":
        return cls(simd.aligned((2 * count, BLOCK), np.int32), simd.aligned((2 * count, 2 * BLOCK), np.float32))


@inline
def level_layout(starts: Array, level: Vector, state: State) -> tuple[Vector, Vector, Vector]:
    """Return each lane's first texel, width and height."""
    width = simd.maximum(state.width >> level, 1)
    height = simd.maximum(state.height >> level, 1)
    return simd.look_up(starts, level), width, height


@inline
def _locate_repeating(coordinate: Vector, size: Vector) -> tuple[Vector, Vector, Vector]:
    """`_locate` for a bilinear tap of a repeating texture."""
    within = simd.maximum(coordinate - simd.floor(coordinate), 0)  # `maximum` turns NaN into 0
    position = within * size + 0.5
    index = simd.floor(position)
    second = position - index
    return simd.to_int32(index), 1 - second, second


@inline
def _locate(coordinate: Vector, size: Vector, wrap: int, nearest: bool) -> tuple[Vector, Vector, Vector]:
    """Return the ringed index of the first of two texels along one axis, and the weight of each."""
    if wrap == REPEAT and not nearest:
        return _locate_repeating(coordinate, size)
    if wrap == REPEAT:
        coordinate -= simd.floor(coordinate)
    elif wrap == MIRROR:
        coordinate = simd.absolute(coordinate - 2 * simd.rint(coordinate * 0.5))
    # A nearest tap is a bilinear one at the texel's very center.
    position = simd.floor(coordinate * size) + 1 if nearest else coordinate * size + 0.5
    inside = simd.repeat(np.float32(1), BLOCK)
    if wrap == BORDER:  # the border is zero, so it only takes weight away from the edge texel
        inside = simd.clamp(simd.minimum(position, size + 1 - position), 0, 1)
    position = simd.clamp(position, 1, size)  # past the edge texels' centers, mirror and clamp both repeat them
    index = simd.floor(position)
    second = (position - index) * inside
    return simd.to_int32(index), inside - second, second


@inline
def queue_tap(
    queue: TapQueue, tap: int, layout: tuple[Vector, Vector, Vector], u: Vector, v: Vector, weight: Vector, state: State
) -> None:
    """Write the two entries of tap number `tap`: its lower pair of texels, and its upper."""
    start, width, height = layout
    if state.wrap_u == REPEAT and state.wrap_v == REPEAT and state.filter != NEAREST:  # the usual case
        column, left, right = _locate_repeating(u, simd.to_float32(width))
        row, lower, upper = _locate_repeating(v, simd.to_float32(height))
    else:
        column, left, right = _locate(u, simd.to_float32(width), state.wrap_u, state.filter == NEAREST)
        row, lower, upper = _locate(v, simd.to_float32(height), state.wrap_v, state.filter == NEAREST)
    lower, upper = lower * weight, upper * weight
    row_length = width + 2  # with the ring
    lower_left = start + row * row_length + column
    lower_entry, upper_entry = 2 * tap, 2 * tap + 1
    simd.store(queue.places, lower_entry * BLOCK, lower_left)
    simd.store(queue.places, upper_entry * BLOCK, lower_left + row_length)
    simd.store(queue.weights, lower_entry * 2 * BLOCK, _paired(left * lower, right * lower))
    simd.store(queue.weights, upper_entry * 2 * BLOCK, _paired(left * upper, right * upper))


@inline
def _sum_half(data: Array, queue: TapQueue, first_tap: int, end_tap: int, half: int) -> Vector:
    """Sum the taps of the LANES pixels from `half` on. Left texels and right ones are kept apart until the end."""
    total = simd.repeat(np.float32(0), TAP_LANES)
    for index in range(2 * first_tap * BLOCK + half, 2 * end_tap * BLOCK, BLOCK):
        total += _load_pairs(data, queue.places, index) * _load_weights(queue.weights, 2 * index)
    return _left(total) + _right(total)


@inline
def sum_taps(data: Array, queue: TapQueue, first_tap: int, end_tap: int) -> Vector:
    """Return RGBA for each pixel of the block."""
    return _both_halves(
        _sum_half(data, queue, first_tap, end_tap, 0), _sum_half(data, queue, first_tap, end_tap, LANES)
    )
