"""A block as vectors. A wide vector holds its 16 reds, then its greens, blues and alphas; a color has four lanes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector

TEXELS = 16
WIDE = 4 * TEXELS
NEVER = 1e30  # a cost that any other beats
TINY = 1e-6  # keeps a divisor from being 0
COUNTING = np.arange(256, dtype=np.int32)

red, green, blue, alpha = (simd.shuffler(range(first, first + TEXELS)) for first in range(0, WIDE, TEXELS))
each_channel = simd.shuffler(list(range(TEXELS)) * 4)  # widens one number a texel
each_texel = simd.shuffler(lane // TEXELS for lane in range(WIDE))  # widens a color
first_texel = simd.shuffler(range(0, WIDE, TEXELS))


def _halves(groups: int, size: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Make the two operations that take the first and the second half of each group of lanes."""
    lanes = np.arange(groups * size).reshape(groups, 2, -1)
    return simd.shuffler(lanes[:, 0].ravel().tolist()), simd.shuffler(lanes[:, 1].ravel().tolist())


(_a16, _b16), (_a8, _b8), (_a4, _b4), (_a2, _b2) = (_halves(4, size) for size in (16, 8, 4, 2))
(_c16, _d16), (_c8, _d8), (_c4, _d4) = (_halves(1, size) for size in (16, 8, 4))


@inline
def over_channels(wide: Vector) -> Vector:
    return (red(wide) + green(wide)) + (blue(wide) + alpha(wide))


@inline
def over_texels(wide: Vector) -> Vector:
    eights = _a16(wide) + _b16(wide)
    fours = _a8(eights) + _b8(eights)
    twos = _a4(fours) + _b4(fours)
    return _a2(twos) + _b2(twos)


@inline
def color_sum(color: Vector) -> Any:
    two = _c4(color) + _d4(color)
    return simd.lane(two, 0) + simd.lane(two, 1)


@inline
def sum_of(sixteen: Vector) -> Any:
    eight = _c16(sixteen) + _d16(sixteen)
    return color_sum(_c8(eight) + _d8(eight))


@inline
def least_of(sixteen: Vector) -> Any:
    eight = simd.minimum(_c16(sixteen), _d16(sixteen))
    four = simd.minimum(_c8(eight), _d8(eight))
    two = simd.minimum(_c4(four), _d4(four))
    return simd.lane(simd.minimum(two, simd.repeat(simd.lane(two, 1), 2)), 0)


@inline
def least_lane(sixteen: Vector) -> int:
    return int(simd.first_set(sixteen <= least_of(sixteen)))


@inline
def texel_mask(bits: int) -> Vector:
    """Return 1.0 for each texel whose bit is set, and 0.0 for the others."""
    return simd.to_float32((bits >> simd.load(COUNTING, 0, TEXELS)) & 1)


@inline
def channel_mask(bits: int) -> Vector:
    return simd.to_float32((bits >> simd.load(COUNTING, 0, 4)) & 1)


@inline
def rough_log2(sixteen: Vector) -> Vector:
    """A float's bits, read as an integer, are its logarithm to within 0.09."""
    return simd.to_float32(simd.reinterpret(sixteen)) * 2.0**-23 - 127
