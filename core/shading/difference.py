"""How far apart two colors look: the mean absolute RGB difference, sRGB-encoded unless they are data."""

import numpy as np

from ..arrays import Array
from ..native import simd
from ..native.jit import inline, kernel
from ..native.simd import LANES, Vector

_KNEE = 0.0031308
_reds, _greens, _blues = (simd.shuffler(range(channel, 4 * LANES, 4)) for channel in range(3))


@inline
def _encode(linear: Vector) -> Vector:
    """The sRGB curve, carried on above 1."""
    bright = simd.clamp(linear, _KNEE, 1e12)
    return simd.where(linear > _KNEE, simd.exp2(simd.log2(bright) * (1 / 2.4)) * 1.055 - 0.055, linear * 12.92)


@kernel
def _differ(first: Array, second: Array, encodes: bool, out: Array) -> None:
    for start in range(0, len(out), LANES):
        pixel = min(start, len(out) - LANES)
        one, other = simd.load(first, 4 * pixel, 32), simd.load(second, 4 * pixel, 32)
        gap = simd.absolute(_encode(one) - _encode(other) if encodes else one - other)
        simd.store(out, pixel, (_reds(gap) + _greens(gap) + _blues(gap)) * (1 / 3))


def color_difference(first: Array, second: Array, is_color: bool) -> Array:
    """Compare two (n, 4) linear colors, and return (n,) float32."""
    padded = simd.at_least_a_vector(first), simd.at_least_a_vector(second)
    out = np.empty(len(padded[0]), np.float32)
    _differ(*padded, is_color, out)
    return out[: len(first)]
