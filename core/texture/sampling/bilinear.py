"""Bilinear taps for a block of pixels at once. Texel i is centered at i + 0.5.

A tap reads two neighboring texels from one row and two from the next. With x and y the point's fractions between
their centers, they weigh (1 − x)(1 − y), x(1 − y), (1 − x)y and xy. Indices count the ring of `texels.py`: texel i
has index i + 1, so the left texel of the point at u has index ⌊u · width − 0.5⌋ + 1 = ⌊u · width + 0.5⌋.

Taps are first queued as places and weights (`queue_tap`), and fetched afterwards in a loop that does nothing else
(`add_taps`): apart, neither half waits for the other's results.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import Vector
from .rows import BLOCK
from .state import BORDER, MIRROR, NEAREST, REPEAT, State
from .texels import RING

PREFETCH_STEP = 5  # lanes, so that the first and the last are among them
Color = tuple[Vector, Vector, Vector, Vector]
_fetch_pairs = simd.fetcher(BLOCK, count=8, stride=4)
_fetch_square = simd.fetcher(BLOCK, count=4, stride=2)


class TapQueue(NamedTuple):
    """Each entry is one row of texel pairs; a tap makes two."""

    places: Array  # (entries, BLOCK) int32
    weights: Array  # (entries, 2 * BLOCK) float32: those of the left texels, then those of the right

    @classmethod
    def for_taps(cls, count: int) -> "TapQueue":
        return cls(simd.aligned((2 * count, BLOCK), np.int32), simd.aligned((2 * count, 2 * BLOCK), np.float32))


@inline
def level_starts(starts: Array) -> Vector:
    """Lane k gets the first texel of level k. The largest image has as many levels as a block has lanes."""
    return simd.look_up(starts, simd.minimum(simd.lane_numbers(BLOCK), len(starts) - 1))


@inline
def level_layout(starts: Vector, level: Vector, state: State) -> tuple[Vector, Vector, Vector]:
    """Return each lane's first texel, width and height. `starts` is what `level_starts` gives."""
    width = simd.maximum(state.width >> level, 1)
    height = simd.maximum(state.height >> level, 1)
    return simd.permute(starts, level), width, height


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
def _locate_tap(
    layout: tuple[Vector, Vector, Vector], u: Vector, v: Vector, state: State
) -> tuple[Vector, Vector, Vector, Vector, Vector]:
    """Return the place of a tap's lower left texel, and the weights of left, right, lower and upper."""
    start, width, height = layout
    if state.wrap_u == REPEAT and state.wrap_v == REPEAT and state.filter != NEAREST:  # the usual case
        column, left, right = _locate_repeating(u, simd.to_float32(width))
        row, lower, upper = _locate_repeating(v, simd.to_float32(height))
    else:
        column, left, right = _locate(u, simd.to_float32(width), state.wrap_u, state.filter == NEAREST)
        row, lower, upper = _locate(v, simd.to_float32(height), state.wrap_v, state.filter == NEAREST)
    return start + row * (width + RING) + column, left, right, lower, upper


@inline
def _queue_pair(queue: TapQueue, entry: int, places: Vector, left: Vector, right: Vector) -> None:
    simd.store(queue.places, entry * BLOCK, places)
    simd.store(queue.weights, 2 * entry * BLOCK, left)
    simd.store(queue.weights, (2 * entry + 1) * BLOCK, right)


@inline
def queue_tap(
    queue: TapQueue, tap: int, layout: tuple[Vector, Vector, Vector], u: Vector, v: Vector, weight: Vector, state: State
) -> None:
    """Write the two entries of tap number `tap`: its lower pair of texels, and its upper."""
    lower_left, left, right, lower, upper = _locate_tap(layout, u, v, state)
    lower, upper, row_length = lower * weight, upper * weight, layout[1] + RING
    _queue_pair(queue, 2 * tap, lower_left, left * lower, right * lower)
    _queue_pair(queue, 2 * tap + 1, lower_left + row_length, left * upper, right * upper)


@inline
def prefetch_taps(data: Array, queue: TapQueue, first_tap: int, end_tap: int) -> None:
    """Ask for texels ahead of their use. Neighboring pixels read neighboring texels, so a few lanes stand for all."""
    for index in range(2 * first_tap * BLOCK, 2 * end_tap * BLOCK, BLOCK):
        for lane in range(0, BLOCK, PREFETCH_STEP):
            simd.prefetch(data, 4 * simd.element(queue.places, index + lane))


@inline
def black() -> Color:
    zero = simd.repeat(np.float32(0), BLOCK)
    return zero, zero, zero, zero


@inline
def add_taps(color: Color, data: Array, queue: TapQueue, first_tap: int, end_tap: int) -> Color:
    """Add some of the queue's taps to each pixel's RGBA."""
    red, green, blue, alpha = color
    for index in range(2 * first_tap * BLOCK, 2 * end_tap * BLOCK, BLOCK):
        pair = _fetch_pairs(data, queue.places, index)
        left, right = simd.load(queue.weights, 2 * index, BLOCK), simd.load(queue.weights, 2 * index + BLOCK, BLOCK)
        red = red + pair[0] * left + pair[4] * right
        green = green + pair[1] * left + pair[5] * right
        blue = blue + pair[2] * left + pair[6] * right
        alpha = alpha + pair[3] * left + pair[7] * right
    return red, green, blue, alpha


@inline
def sum_mask_taps(mask: Array, queue: TapQueue, first_tap: int, end_tap: int) -> Vector:
    """Sum some of the queue's taps of one channel, which is laid out as `masks.py` says."""
    lower = upper = simd.repeat(np.float32(0), BLOCK)
    for index in range(2 * first_tap * BLOCK, 2 * end_tap * BLOCK, 2 * BLOCK):
        square, weights = _fetch_square(mask, queue.places, index), 2 * index
        lower = (
            lower
            + square[0] * simd.load(queue.weights, weights, BLOCK)
            + square[2] * simd.load(queue.weights, weights + BLOCK, BLOCK)
        )
        weights += 2 * BLOCK
        upper = (
            upper
            + square[1] * simd.load(queue.weights, weights, BLOCK)
            + square[3] * simd.load(queue.weights, weights + BLOCK, BLOCK)
        )
    return lower + upper


@inline
def put_color(channels: Array, first: int, color: Color, scale: Vector) -> None:
    """Write a block into (4, n) channels."""
    count = channels.shape[1]
    for channel in range(4):
        simd.store_first(channels, channel * count + first, color[channel] * scale, count - first)
