"""The common case of a box mip: 8-bit texels and even sides, averaged 2×2 in linear light.

Each row of the result takes three passes: decode two source rows and add them, add each texel to its neighbor, and
encode a quarter of that. Rows are flat, and `curved` marks the values that are sRGB. Where a row is no whole number
of vectors, its last vector overlaps the one before.
"""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from ...base.tasks import parallel, spans
from .curves import code_to_linear, linear_to_code
from .resample import TEXEL
from .transfer import color_channels

STEP = 16  # values at a time
NARROWEST = 2 * STEP  # source width
STRIP_TEXELS = 1 << 17  # one thread's share at a time


@inline
def _add_rows(lower: Array, upper: Array, curved: Vector, sums: Array) -> None:
    is_all, is_any = simd.all_lanes(curved), simd.any_lane(curved)
    for start in range(0, len(lower), STEP):
        at = min(start, len(lower) - STEP)
        first, second = simd.to_float32(simd.load(lower, at, STEP)), simd.to_float32(simd.load(upper, at, STEP))
        total = first + second
        if is_any:
            linear = code_to_linear(first) + code_to_linear(second)
            total = linear if is_all else simd.where(curved, linear, total)
        simd.store(sums, at, total)


@inline
def _add_neighbors(sums: Array, length: int, channels: int, totals: Array) -> None:
    for at in range(0, length, channels):
        simd.store(totals, at, simd.load(sums, 2 * at, TEXEL) + simd.load(sums, 2 * at + channels, TEXEL))


@inline
def _encode_means(totals: Array, curved: Vector, row: Array) -> None:
    is_any = simd.any_lane(curved)
    for start in range(0, len(row), STEP):
        at = min(start, len(row) - STEP)
        mean = simd.load(totals, at, STEP) * 0.25
        if is_any:
            mean = simd.where(curved, linear_to_code(mean), mean)
        code = simd.to_int32(simd.rint(mean))  # ties go to the even code, or each level would be brighter than the last
        simd.store(row, at, simd.to_uint8(simd.clamp(code, 0, 255)))


@kernel
def _halve(source: Array, channels: int, is_srgb: Array, sums: Array, totals: Array, target: Array) -> None:
    curved = simd.load(is_srgb, 0, STEP) > 0
    for y in range(len(target)):
        _add_rows(source[2 * y], source[2 * y + 1], curved, sums)
        _add_neighbors(sums, target.shape[1], channels, totals)
        _encode_means(totals, curved, target[y])


def halve(source: Array, srgb: bool) -> Array:
    height, width, channels = source.shape[0] // 2, source.shape[1] // 2, source.shape[2]
    length = width * channels
    target = np.empty((height, length), np.uint8)
    srgb_channels = color_channels(channels) if srgb else 0
    is_srgb = (np.arange(STEP) % channels < srgb_channels).astype(np.int32)

    def fill(rows: slice) -> None:
        strip = np.ascontiguousarray(source[2 * rows.start : 2 * rows.stop]).reshape(-1, 2 * length)
        sums, totals = np.zeros(2 * length + TEXEL, np.float32), np.zeros(length + TEXEL, np.float32)
        _halve(strip, channels, is_srgb, sums, totals, target[rows])

    parallel(fill, spans(height, max(1, STRIP_TEXELS // width)))
    return target.reshape(height, width, channels)
