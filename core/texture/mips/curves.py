"""The sRGB curve for 8-bit codes as short polynomials, which vector units evaluate faster than they look up tables.

Both directions are within a tenth of a code, so every code survives the round trip.
"""

import numpy as np

from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import Vector
from .transfer import SRGB_KNEE, linear_to_srgb, srgb_to_linear

# Near black, sRGB is a straight line (IEC 61966-2-1).
LAST_STRAIGHT_CODE = 10
STRAIGHT_SLOPE = 12.92

# Decoding is a least-squares fit. Dividing by the curve's slope makes it weigh errors in codes, not in light.
_codes = np.arange(LAST_STRAIGHT_CODE + 1, 256)
_slopes = np.gradient(srgb_to_linear(_codes / 255))
_D5, _D4, _D3, _D2, _D1, _D0 = map(float, np.polyfit(_codes, srgb_to_linear(_codes / 255), 5, w=1 / _slopes))

# Encoding is fitted to the square root of the light, in which the curve is nearly straight. Chebyshev's points,
# which crowd toward both ends, keep the largest error small.
_roots = np.cos(np.linspace(0, np.pi, 64)) * (1 - SRGB_KNEE**0.5) / 2 + (1 + SRGB_KNEE**0.5) / 2
_E5, _E4, _E3, _E2, _E1, _E0 = map(float, np.polyfit(_roots, linear_to_srgb(_roots**2) * 255, 5))


@inline
def code_to_linear(code: Vector) -> Vector:
    curve = _D0 + code * (_D1 + code * (_D2 + code * (_D3 + code * (_D4 + code * _D5))))
    return simd.where(code > LAST_STRAIGHT_CODE, curve, code * (1 / 255 / STRAIGHT_SLOPE))


@inline
def linear_to_code(linear: Vector) -> Vector:
    """For lanes from 0 to 1; the result is not rounded."""
    root = simd.sqrt(linear)
    curve = _E0 + root * (_E1 + root * (_E2 + root * (_E3 + root * (_E4 + root * _E5))))
    return simd.where(linear > SRGB_KNEE, curve, linear * (STRAIGHT_SLOPE * 255))
