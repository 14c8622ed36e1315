"""One bilinear tap for eight pixels at once. Texel i is centered at i + 0.5.

A tap's result is 64 lanes: for each pixel the RGBA of its left texels, then of its right texels.
Taps add up in that form, and `fold` sums the halves once at the end.
"""

import numpy as np

from ..arrays import Array
from ..native import simd
from ..native.jit import inline
from ..native.simd import LANES, Vector
from .state import BORDER, MIRROR, NEAREST, REPEAT, State

PAIR = 8  # two RGBA texels
TAP_LANES = LANES * PAIR

# Spreading in two steps keeps the second inside 128-bit halves, where shuffles are cheapest.
_join_halves = simd.shuffler([0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15])
_spread = simd.shuffler(
    pixel // 4 * 8 + side * 4 + pixel % 4 for pixel in range(LANES) for side in range(2) for _ in range(4)
)
_left = simd.shuffler(pixel * PAIR + channel for pixel in range(LANES) for channel in range(4))
_right = simd.shuffler(pixel * PAIR + 4 + channel for pixel in range(LANES) for channel in range(4))
per_channel = simd.shuffler(pixel for pixel in range(LANES) for _ in range(4))


@inline
def no_color() -> Vector:
    return simd.repeat(np.float32(0), TAP_LANES)


@inline
def fold(total: Vector) -> Vector:
    """Return 32 lanes: RGBA for each pixel."""
    return _left(total) + _right(total)


@inline
def level_layout(starts: Array, level: Vector, state: State) -> tuple[Vector, Vector, Vector]:
    """Return each lane's first texel, width and height."""
    width = simd.maximum(state.width >> level, 1)
    height = simd.maximum(state.height >> level, 1)
    return simd.load_each(starts, level, 1, 0, 1), width, height


@inline
def _locate(coordinate: Vector, size: Vector, wrap: int, nearest: bool) -> tuple[Vector, Vector, Vector]:
    """Return the ringed index of the first of two texels along one axis, and the weight of each."""
    if wrap == REPEAT and not nearest:
        position = simd.maximum(coordinate - simd.floor(coordinate), 0) * size + 0.5
        index = simd.floor(position)
        return simd.to_int32(index), 1 - (position - index), position - index
    if wrap == REPEAT:
        coordinate -= simd.floor(coordinate)
    elif wrap == MIRROR:
        coordinate = simd.absolute(coordinate - 2 * simd.rint(coordinate * 0.5))
    position = simd.floor(coordinate * size) + 1 if nearest else coordinate * size + 0.5
    inside = simd.splat(1)
    if wrap == BORDER:
        inside = simd.clamp(simd.minimum(position, size + 1 - position), 0, 1)
    position = simd.clamp(position, 1, size)
    index = simd.floor(position)
    second = (position - index) * inside
    return simd.to_int32(index), inside - second, second


@inline
def add_tap(
    total: Vector, data: Array, layout: tuple[Vector, Vector, Vector], u: Vector, v: Vector, weight: Vector, state: State
) -> Vector:
    start, width, height = layout
    column, left, right = _locate(u, simd.to_float32(width), state.wrap_u, state.filter == NEAREST)
    row, lower, upper = _locate(v, simd.to_float32(height), state.wrap_v, state.filter == NEAREST)
    lower, upper = lower * weight, upper * weight
    first = start + row * (width + 2) + column
    lower_pair = simd.to_float32(simd.load_each(data, first, 4, 0, PAIR))
    total += lower_pair * _spread(_join_halves(left * lower, right * lower))
    upper_pair = simd.to_float32(simd.load_each(data, first + width + 2, 4, 0, PAIR))
    return total + upper_pair * _spread(_join_halves(left * upper, right * upper))
