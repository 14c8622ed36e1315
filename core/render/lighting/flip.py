"""LDR-FLIP: how different two pictures look to someone who flips between them, from 0 to 1 at each pixel.

After Andersson et al., "FLIP: A Difference Evaluator for Alternating Images" (2020), at 67 pixels a degree:

1. Color. Each picture is blurred as the eye blurs it: little in lightness, more in red-green, most in blue-yellow.
   The two are then compared in L*a*b*, with chroma fading in the dark (the Hunt effect).
2. Features. Edges and points are found in each picture's lightness, by a Gaussian's first and second derivatives.
3. The error is the color difference, raised toward 1 where the features differ.

All filters are separable. The work goes tile by tile, so that tiles without a texture cost nothing, and one
picture's half can be kept while many others are held against it. The tests hold it to NVIDIA's flip-evaluator.
"""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from ...texture.mips.transfer import srgb_to_linear

PIXELS_PER_DEGREE = 67.0
TILE = 32
REACH = 10  # of the widest filter
SPAN = TILE + 2 * REACH
# What is seen at a pixel.
LIGHTNESS, RED_GREEN, BLUE_YELLOW, EDGE, POINT, PERCEPTS = range(6)

_TO_XYZ = np.array([[0.412424, 0.357579, 0.180464], [0.212656, 0.715158, 0.072186], [0.019332, 0.119193, 0.950444]])
_TO_RELATIVE_XYZ = _TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)  # white is (1, 1, 1)
_TO_OPPONENT = np.array([[0, 1, 0], [1, -1, 0], [0, 1, -1]]) @ _TO_RELATIVE_XYZ
_MATRICES = np.array([_TO_OPPONENT, np.linalg.inv(_TO_OPPONENT), _TO_RELATIVE_XYZ], np.float32)
TO_OPPONENT, FROM_OPPONENT, TO_XYZ = range(3)
_LINEAR = srgb_to_linear(np.arange(256) / 255).astype(np.float32)

# The paper's constants: the exponent of color distance, and the share of the largest one that is an error of 0.95.
COLOR_EXPONENT, KNEE_SHARE, KNEE_ERROR = 0.7, 0.4, 0.95
LARGEST_DISTANCE = 41.2761  # between pure green and pure blue, after that exponent
FEATURE_DEGREES = 0.082  # the width of the edges that the eye picks out
LAB_KNEE = 6 / 29


def _filters() -> tuple[Array, Array]:
    """Return each 1D filter's taps, and how far they reach."""
    x = np.arange(-REACH, REACH + 1)
    # The contrast sensitivity of each channel is a sum of Gaussians with these (weight, spread in degrees²).
    blurs = [np.exp(-((np.pi * x / PIXELS_PER_DEGREE) ** 2) / spread) for spread in (0.0047, 0.0053, 0.04, 0.025)]
    masses = np.array([34.1 / 0.04**0.5 * blurs[2].sum() ** 2, 13.5 / 0.025**0.5 * blurs[3].sum() ** 2])
    shares = [1, 1, *np.sqrt(masses / masses.sum())]  # each is applied twice
    taps = [blur / blur.sum() * share for blur, share in zip(blurs, shares, strict=True)]
    deviation = FEATURE_DEGREES * PIXELS_PER_DEGREE / 2
    bell = np.exp(-(x**2) / (2 * deviation**2)) * (np.abs(x) <= np.ceil(3 * deviation))
    taps.append(bell / bell.sum())
    for derivative in -x * bell, (x**2 / deviation**2 - 1) * bell:  # their lobes sum to 1 and to -1
        taps.append(derivative / np.where(derivative > 0, derivative.clip(0).sum(), (-derivative).clip(0).sum()))
    reaches = [np.abs(x[np.abs(each) > 1e-5]).max() for each in taps]
    return np.array(taps, np.float32), np.array(reaches)


_TAPS, _REACHES = _filters()
BLUR_Y, BLUR_RG, WIDE_BY, NARROW_BY, BELL, SLOPE, CURVE = range(7)
_FILTERED_CHANNELS = np.array([0, 1, 2, 2, 0, 0, 0])
_joined = simd.shuffler(range(2 * TILE))


@inline
def _times(matrix: int, a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    m = _MATRICES[matrix]
    return (
        a * m[0, 0] + b * m[0, 1] + c * m[0, 2],
        a * m[1, 0] + b * m[1, 1] + c * m[1, 2],
        a * m[2, 0] + b * m[2, 1] + c * m[2, 2],
    )


@inline
def _power(value: Vector, exponent: Vector) -> Vector:
    return simd.exp2(simd.log2(simd.maximum(value, 1e-20)) * exponent)


@inline
def _two_rows(values: Array, at: int, stride: int) -> Vector:
    return _joined(simd.load(values, at, TILE), simd.load(values, at + stride, TILE))


@inline
def _convolve(values: Array, center: int, stride: int, step: int, taps: int) -> Vector:
    """Two rows of a tile, filtered along whichever axis `step` walks. Taps on both sides weigh the same, but for the
    slope's sign, so they are added first."""
    total, sign = _two_rows(values, center, stride) * _TAPS[taps, REACH], -1.0 if taps == SLOPE else 1.0
    for offset in range(1, _REACHES[taps] + 1):
        both = (
            _two_rows(values, center + offset * step, stride) + _two_rows(values, center - offset * step, stride) * sign
        )
        total += both * _TAPS[taps, REACH + offset]
    return total


@inline
def _gather(packed: Array, top: int, left: int, opponent: Array) -> None:
    """Fill (3, SPAN, SPAN) with the tile and its surroundings. Past the picture's edge, the edge repeats."""
    (height, width), plane = packed.shape, SPAN * SPAN
    for y in range(SPAN):
        row = packed[min(max(top - REACH + y, 0), height - 1)]
        for x in range(SPAN):
            word = row[np.uint64(min(max(left - REACH + x, 0), width - 1))]
            for channel in range(3):
                simd.store(opponent, channel * plane + y * SPAN + x, simd.load(_LINEAR, word >> 8 * channel & 255, 1))
    for at in range(0, plane, 16):
        red, green = simd.load(opponent, at, 16), simd.load(opponent, plane + at, 16)
        for channel, value in enumerate(_times(TO_OPPONENT, red, green, simd.load(opponent, 2 * plane + at, 16))):
            simd.store(opponent, channel * plane + at, value)


@inline
def _lab_curve(value: Vector) -> Vector:
    return simd.where(value > LAB_KNEE**3, _power(value, 1 / 3), value * (1 / (3 * LAB_KNEE**2)) + 4 / 29)


@inline
def _down(across: Array, first_taps: int, y: int, taps: int) -> Vector:
    return _convolve(across, (first_taps * SPAN + REACH + y) * TILE, TILE, TILE, taps)


@inline
def _to_lab(out: Array) -> None:
    """Turn a tile's blurred opponent colors into Hunt-adjusted L*a*b*, in place."""
    plane = TILE * TILE
    for at in range(0, plane, 16):
        a, b, c = simd.load(out, at, 16), simd.load(out, plane + at, 16), simd.load(out, 2 * plane + at, 16)
        red, green, blue = _times(FROM_OPPONENT, a, b, c)
        x, y, z = _times(TO_XYZ, simd.clamp(red, 0, 1), simd.clamp(green, 0, 1), simd.clamp(blue, 0, 1))
        x, y, z = _lab_curve(x), _lab_curve(y), _lab_curve(z)
        lightness = y * 116 - 16
        simd.store(out, LIGHTNESS * plane + at, lightness)
        simd.store(out, RED_GREEN * plane + at, (x - y) * lightness * (500 / 100))
        simd.store(out, BLUE_YELLOW * plane + at, (y - z) * lightness * (200 / 100))


@kernel
def _perceive(packed: Array, corners: Array, opponent: Array, across: Array, percepts: Array) -> None:
    for tile in range(len(corners)):
        _gather(packed, corners[tile, 0], corners[tile, 1], opponent)
        for taps, channel in enumerate(_FILTERED_CHANNELS):
            for y in range(REACH - _REACHES[taps], SPAN - REACH + _REACHES[taps], 2):
                filtered = _convolve(opponent, (channel * SPAN + y) * SPAN + REACH, SPAN, 1, taps)
                simd.store(across, (taps * SPAN + y) * TILE, filtered)
        out = percepts[tile]
        for y in range(0, TILE, 2):
            simd.store(out[LIGHTNESS], y * TILE, _down(across, BLUR_Y, y, BLUR_Y))
            simd.store(out[RED_GREEN], y * TILE, _down(across, BLUR_RG, y, BLUR_RG))
            blue_yellow = _down(across, WIDE_BY, y, WIDE_BY) + _down(across, NARROW_BY, y, NARROW_BY)
            simd.store(out[BLUE_YELLOW], y * TILE, blue_yellow)
            for feature, taps in (EDGE, SLOPE), (POINT, CURVE):
                in_x, in_y = _down(across, taps, y, BELL), _down(across, BELL, y, taps)
                simd.store(out[feature], y * TILE, simd.sqrt(in_x * in_x + in_y * in_y))
        _to_lab(out)


@inline
def _gap(first: Array, second: Array, percept: int, at: int) -> Vector:
    at += percept * TILE * TILE
    return simd.absolute(simd.load(first, at, 16) - simd.load(second, at, 16))


@kernel
def _compare(first: Array, second: Array, errors: Array) -> None:
    knee = KNEE_SHARE * LARGEST_DISTANCE
    for tile in range(len(errors)):
        one, other = first[tile], second[tile]
        for at in range(0, TILE * TILE, 16):
            a, b = _gap(one, other, RED_GREEN, at), _gap(one, other, BLUE_YELLOW, at)
            distance = _gap(one, other, LIGHTNESS, at) + simd.sqrt(a * a + b * b)  # HyAB
            felt = _power(distance, COLOR_EXPONENT)
            past_knee = KNEE_ERROR + (felt - knee) * ((1 - KNEE_ERROR) / (LARGEST_DISTANCE - knee))
            color = simd.where(felt < knee, felt * (KNEE_ERROR / knee), past_knee)
            feature = simd.sqrt(simd.maximum(_gap(one, other, EDGE, at), _gap(one, other, POINT, at)) * 0.5**0.5)
            simd.store(errors[tile], at, simd.where(distance > 0, _power(color, 1 - feature), 0))


def perceive(packed: Array, corners: Array) -> Array:
    """Return (tiles, PERCEPTS, TILE, TILE): what is seen in a packed sRGB picture's tiles, each at its (top, left)."""
    percepts = np.empty((len(corners), PERCEPTS, TILE, TILE), np.float32)
    opponent = simd.aligned((3 * SPAN, SPAN), np.float32)
    across = simd.aligned((len(_TAPS) * SPAN, TILE), np.float32)
    _perceive(packed.view(np.int32), np.ascontiguousarray(corners, np.int64), opponent, across, percepts)
    return percepts


def compare(first: Array, second: Array) -> Array:
    """Return the (tiles, TILE, TILE) errors between two results of `perceive`."""
    errors = np.empty((len(first), TILE, TILE), np.float32)
    _compare(first, second, errors)
    return errors
