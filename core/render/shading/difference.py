"""How far apart two colors look: the mean absolute RGB difference, sRGB-encoded unless they are data."""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import WIDE, Vector
from ...texture.mips.transfer import SRGB_KNEE

STORED, ENCODED, ANGLE = range(3)


@inline
def _encode(linear: Vector) -> Vector:
    """The sRGB curve, carried on above 1."""
    bright = simd.clamp(linear, SRGB_KNEE, 1e12)
    return simd.where(linear > SRGB_KNEE, simd.exp2(simd.log2(bright) * (1 / 2.4)) * 1.055 - 0.055, linear * 12.92)


@inline
def _rgb(channels: Array, pixel: int) -> tuple[Vector, Vector, Vector]:
    count = channels.shape[1]
    red, green = simd.load(channels, pixel, WIDE), simd.load(channels, count + pixel, WIDE)
    return red, green, simd.load(channels, 2 * count + pixel, WIDE)


@inline
def _unit(color: tuple[Vector, Vector, Vector]) -> tuple[Vector, Vector, Vector]:
    x, y, z = color[0] - 0.5, color[1] - 0.5, color[2] - 0.5
    scale = 1 / simd.sqrt(x * x + y * y + z * z + 1e-12)
    return x * scale, y * scale, z * scale


@kernel
def _differ(first: Array, second: Array, mode: int, out: Array) -> None:
    for start in range(0, len(out), WIDE):
        pixel = min(start, len(out) - WIDE)  # the last vector overlaps the one before
        one, other, total = _rgb(first, pixel), _rgb(second, pixel), simd.repeat(np.float32(0), WIDE)
        if mode == ANGLE:
            one, other = _unit(one), _unit(other)
            for axis in range(3):
                total += (one[axis] - other[axis]) * (one[axis] - other[axis])
            simd.store(out, pixel, simd.sqrt(total) * (180 / np.pi))
        else:
            for channel in range(3):
                a, b = one[channel], other[channel]
                total += simd.absolute(_encode(a) - _encode(b) if mode == ENCODED else a - b)
            simd.store(out, pixel, total * (1 / 3))


def _compare(first: Array, second: Array, mode: int) -> Array:
    padded = simd.at_least_a_vector(first), simd.at_least_a_vector(second)
    out = np.empty(padded[0].shape[1], np.float32)
    _differ(*padded, mode, out)
    return out[: len(first)]


def color_difference(first: Array, second: Array, is_color: bool) -> Array:
    """Compare two (n, 4) linear colors, and return (n,) float32."""
    return _compare(first, second, ENCODED if is_color else STORED)


def angle_difference(first: Array, second: Array) -> Array:
    """Compare two (n, 4) texels of a normal map, in degrees: the chord, which is the angle while small."""
    return _compare(first, second, ANGLE)
