"""The common case of a box mip: 8-bit texels and even sides, averaged 2×2 in linear light."""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans
from .curves import code_to_linear, linear_to_code
from .transfer import color_channels

STEP = 16  # values at a time
NARROWEST = 2 * STEP  # source width
STRIP_TEXELS = 1 << 17


@kernel
def _halve(source: Array, channels: int, is_srgb: Array, sums: Array, target: Array) -> None:
    """Rows are flat. The last vector of a row overlaps the one before, and so does each texel's store the next."""
    length = target.shape[1]
    curved = simd.load(is_srgb, 0, STEP) > 0
    is_all, is_any = simd.all_lanes(curved), simd.any_lane(curved)
    for y in range(len(target)):
        for start in range(0, 2 * length, STEP):
            at = min(start, 2 * length - STEP)
            lower = simd.to_float32(simd.load(source, 4 * y * length + at, STEP))
            upper = simd.to_float32(simd.load(source, (4 * y + 2) * length + at, STEP))
            total = code_to_linear(lower) + code_to_linear(upper) if is_any else lower + upper
            simd.store(sums, at, total if is_all else simd.where(curved, total, lower + upper))
        for at in range(0, length, channels):
            simd.store(sums, 2 * length + 4 + at, simd.load(sums, 2 * at, 4) + simd.load(sums, 2 * at + channels, 4))
        for start in range(0, length, STEP):
            at = min(start, length - STEP)
            mean = simd.load(sums, 2 * length + 4 + at, STEP) * 0.25
            # Ties go to the even code, or each level would be brighter than the last.
            code = simd.rint(simd.where(curved, linear_to_code(mean), mean) if is_any else mean)
            simd.store(target, y * length + at, simd.to_uint8(simd.clamp(simd.to_int32(code), 0, 255)))


def halve(source: Array, srgb: bool) -> Array:
    height, width, channels = source.shape[0] // 2, source.shape[1] // 2, source.shape[2]
    target = np.empty((height, width * channels), np.uint8)
    is_srgb = np.resize(np.arange(channels) < color_channels(channels) * srgb, STEP).astype(np.int32)

    def fill(rows: slice) -> None:
        sums = np.zeros(3 * target.shape[1] + 8, np.float32)
        _halve(source[2 * rows.start : 2 * rows.stop].ravel(), channels, is_srgb, sums, target[rows])

    parallel(fill, spans(height, max(1, STRIP_TEXELS // width)))
    return target.reshape(height, width, channels)
