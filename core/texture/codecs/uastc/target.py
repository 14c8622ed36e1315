"""The block that is to be encoded, and the one measure of how far a candidate is from it.

    error = Σ texel weight · channel weight · miss²  +  filtering · (the same sum for the block's mean miss)

A block's texel weights are scaled to a mean of 1, and the worth of a bit with them, which changes no choice.
"""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector
from .decode import Rounding
from .lanes import (
    TEXELS,
    TINY,
    WIDE,
    alpha,
    blue,
    channel_mask,
    color_sum,
    each_channel,
    each_texel,
    green,
    over_channels,
    over_texels,
    red,
    sum_of,
)
from .layouts import ALPHA

FORBIDDEN = 1e20  # the error of missing a value that must be exact
HAS_ALPHA, IS_GRAY = 1, 2  # a block's kind is a sum of these


class Goal(NamedTuple):
    channels: Array  # (4,) float32 weights
    filtering: float
    rate: float  # the error that one bit is worth
    rounding: Rounding


class Target(NamedTuple):
    colors: Vector  # wide
    aims: Vector  # wide: the mixes that decode most safely to these colors
    pinned: Vector  # wide: 1 where a value must be exact, else 0
    weights: Vector  # of the texels
    channels: Vector  # their weights
    mean: Vector
    filtering: float
    rate: float
    rounding: Rounding
    kind: int
    is_flat: bool
    is_seen: bool


_join_4, _join_8, _join_16 = (simd.shuffler(range(2 * size)) for size in (4, 8, 16))
_planar = simd.shuffler(4 * texel + channel for channel in range(4) for texel in range(TEXELS))


@inline
def read_target(rgba: Array, texel_weights: Array, place: int, goal: Goal) -> Target:
    width = rgba.shape[1]
    down, across = divmod(place, width // 4)
    at = 4 * (down * width + across)
    rows = at, at + width, at + 2 * width, at + 3 * width
    top = _join_16(simd.load(rgba, 4 * rows[0], 16), simd.load(rgba, 4 * rows[1], 16))
    bottom = _join_16(simd.load(rgba, 4 * rows[2], 16), simd.load(rgba, 4 * rows[3], 16))
    colors = simd.to_float32(simd.to_int32(_planar(top, bottom)))
    weights = _join_8(
        _join_4(simd.load(texel_weights, rows[0], 4), simd.load(texel_weights, rows[1], 4)),
        _join_4(simd.load(texel_weights, rows[2], 4), simd.load(texel_weights, rows[3], 4)),
    )
    mean_weight = sum_of(weights) / TEXELS
    is_seen = mean_weight > TINY * TINY
    weights = weights / mean_weight if is_seen else simd.repeat(np.float32(1), TEXELS)
    mean = over_texels(colors * each_channel(weights)) * (1 / TEXELS)

    counts = weights > 0
    is_flat = not simd.any_lane((colors != each_texel(simd.rint(mean))) & each_channel(counts))
    kind = 0
    if simd.any_lane((alpha(colors) < 255) & counts):
        kind += HAS_ALPHA
    if not simd.any_lane(((red(colors) != green(colors)) | (red(colors) != blue(colors))) & counts):
        kind += IS_GRAY
    pinned = simd.where((colors <= 0) | (colors >= 255), each_texel(channel_mask(1 << ALPHA)), 0)
    if is_flat:
        pinned = simd.repeat(np.float32(1), WIDE)
    pinned = simd.where(each_channel(counts), pinned, 0)

    aims = simd.where(pinned > 0, colors, (colors + (0.5 - goal.rounding.offset)) * (1 / goal.rounding.scale))
    channels, rate = simd.load(goal.channels, 0, 4), goal.rate / max(mean_weight, TINY)
    return Target(
        colors, aims, pinned, weights, channels, mean, goal.filtering, rate, goal.rounding, kind, is_flat, is_seen
    )


@inline
def error_of(target: Target, decoded: Vector) -> float:
    miss = decoded - target.colors
    if simd.any_lane(miss * target.pinned != 0):
        return FORBIDDEN
    weighted = miss * each_channel(target.weights)
    bias = over_texels(weighted)
    squares = over_texels(weighted * miss) + bias * bias * (target.filtering / TEXELS)
    return float(color_sum(squares * target.channels))


# By an index's bits: the 64ths from one share to the next. Only the gap in the line's middle is wider.
_GAPS = np.array([0, 64, 21, 9, 29 / 7, 2], np.float32)


@inline
def ideal_indices(target: Target, start: Vector, end: Vector, channels: Vector, bits: int) -> tuple[Vector, Vector]:
    """Project each texel onto its line, in these channels. Return the index that it would like, unrounded, and the
    error of being one index away."""
    span, steps = end - start, (1 << bits) - 1
    pull = span * each_texel(channels)
    is_pinned = over_channels(pull * span * target.pinned) > 0  # then the exact value alone decides
    pull = simd.where(each_channel(is_pinned), span * target.pinned * each_texel(simd.ceil(channels)), pull)
    squares = over_channels(pull * span)
    share = over_channels(pull * (target.aims - start)) / simd.maximum(squares, TINY)
    stiffness = simd.where(is_pinned, FORBIDDEN, squares * target.weights * (1 / steps**2))
    per_share, middle = 64 / _GAPS[bits], steps / 2
    from_start = simd.minimum(share * per_share, middle - 0.01)
    from_end = simd.maximum(steps - (1 - share) * per_share, middle + 0.01)
    return simd.where(share < 0.5, from_start, from_end), stiffness
