"""Bilinear taps for a block of pixels at once. Texel i is centered at i + 0.5.

Taps are first queued as places and weights, and fetched afterwards in a loop that does nothing else: apart,
neither half waits for the other's results.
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

# Weights are stored in the order that pairs them up within 128-bit halves, where shuffles are cheapest.
_STORED_PIXELS = 0, 1, 4, 5, 2, 3, 6, 7
_paired = simd.shuffler(
    side * BLOCK + half + pixel for half in (0, LANES) for pixel in _STORED_PIXELS for side in (0, 1)
)
_load_weights = simd.spreader([2 * _STORED_PIXELS.index(pixel) for pixel in range(LANES)], 2, 4)
_load_pairs = simd.fetcher([0, 4, 1, 5, 2, 6, 3, 7], stride=4)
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
    position = simd.maximum(coordinate - simd.floor(coordinate), 0) * size + 0.5
    index = simd.floor(position)
    return simd.to_int32(index), 1 - (position - index), position - index


@inline
def _locate(coordinate: Vector, size: Vector, wrap: int, nearest: bool) -> tuple[Vector, Vector, Vector]:
    """Return the ringed index of the first of two texels along one axis, and the weight of each."""
    if wrap == REPEAT and not nearest:
        return _locate_repeating(coordinate, size)
    if wrap == REPEAT:
        coordinate -= simd.floor(coordinate)
    elif wrap == MIRROR:
        coordinate = simd.absolute(coordinate - 2 * simd.rint(coordinate * 0.5))
    position = simd.floor(coordinate * size) + 1 if nearest else coordinate * size + 0.5
    inside = simd.repeat(np.float32(1), BLOCK)
    if wrap == BORDER:
        inside = simd.clamp(simd.minimum(position, size + 1 - position), 0, 1)
    position = simd.clamp(position, 1, size)
    index = simd.floor(position)
    second = (position - index) * inside
    return simd.to_int32(index), inside - second, second


@inline
def queue_tap(
    queue: TapQueue, tap: int, layout: tuple[Vector, Vector, Vector], u: Vector, v: Vector, weight: Vector, state: State
) -> None:
    start, width, height = layout
    if state.wrap_u | state.wrap_v == REPEAT and state.filter != NEAREST:  # the usual case, with one branch
        column, left, right = _locate_repeating(u, simd.to_float32(width))
        row, lower, upper = _locate_repeating(v, simd.to_float32(height))
    else:
        column, left, right = _locate(u, simd.to_float32(width), state.wrap_u, state.filter == NEAREST)
        row, lower, upper = _locate(v, simd.to_float32(height), state.wrap_v, state.filter == NEAREST)
    lower, upper = lower * weight, upper * weight
    first = start + row * (width + 2) + column
    simd.store(queue.places, 2 * tap * BLOCK, first)
    simd.store(queue.places, (2 * tap + 1) * BLOCK, first + width + 2)
    simd.store(queue.weights, 4 * tap * BLOCK, _paired(left * lower, right * lower))
    simd.store(queue.weights, (4 * tap + 2) * BLOCK, _paired(left * upper, right * upper))


@inline
def _sum_half(data: Array, queue: TapQueue, first_tap: int, end_tap: int, half: int) -> Vector:
    """The 64 lanes hold, for each pixel and channel, its left texels' share and its right texels'."""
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
