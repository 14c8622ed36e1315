"""How far apart two colors look: the mean absolute RGB difference, sRGB-encoded unless they are data."""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from ...texture.mips.transfer import SRGB_KNEE

STORED, ENCODED, ANGLE = range(3)
COLOR_LANES = 4 * LANES
_per_channel = simd.shuffler(pixel for pixel in range(LANES) for _ in range(4))
_reds, _greens, _blues = (simd.shuffler(range(channel, COLOR_LANES, 4)) for channel in range(3))


@inline
def _encode(linear: Vector) -> Vector:
    """The sRGB curve, carried on above 1."""
    bright = simd.clamp(linear, SRGB_KNEE, 1e12)
    return simd.where(linear > SRGB_KNEE, simd.exp2(simd.log2(bright) * (1 / 2.4)) * 1.055 - 0.055, linear * 12.92)


@inline
def _total(colors: Vector) -> Vector:
    return _reds(colors) + _greens(colors) + _blues(colors)


@inline
def _unit(colors: Vector) -> Vector:
    vectors = colors - 0.5
    return vectors * _per_channel(1 / simd.sqrt(_total(vectors * vectors) + 1e-12))


@kernel
def _differ(first: Array, second: Array, mode: int, out: Array) -> None:
    for start in range(0, len(out), LANES):
        pixel = min(start, len(out) - LANES)  # the last vector overlaps the one before
        one, other = simd.load(first, 4 * pixel, COLOR_LANES), simd.load(second, 4 * pixel, COLOR_LANES)
        if mode == ANGLE:
            chord = _unit(one) - _unit(other)
            simd.store(out, pixel, simd.sqrt(_total(chord * chord)) * (180 / np.pi))
        else:
            gap = simd.absolute(_encode(one) - _encode(other) if mode == ENCODED else one - other)
            simd.store(out, pixel, _total(gap) * (1 / 3))


def _compare(first: Array, second: Array, mode: int) -> Array:
    padded = simd.at_least_a_vector(first), simd.at_least_a_vector(second)
    out = np.empty(len(padded[0]), np.float32)
    _differ(*padded, mode, out)
    return out[: len(first)]


def color_difference(first: Array, second: Array, is_color: bool) -> Array:
    """Compare two (n, 4) linear colors, and return (n,) float32."""
    return _compare(first, second, ENCODED if is_color else STORED)


def angle_difference(first: Array, second: Array) -> Array:
    """Compare two (n, 4) texels of a normal map, in degrees: the chord, which is the angle while small."""
    return _compare(first, second, ANGLE)
