"""The common case of a box mip: 8-bit texels and even sides, averaged 2×2 in linear light."""

from functools import cache

import numpy as np

from ..arrays import Array
from ..native.jit import kernel
from ..tasks import parallel, spans
from .transfer import STEPS, decode_table, encode_table

STRIP_TEXELS = 1 << 17


@cache
def _steps_table(channels: int, srgb: bool) -> Array:
    return np.asarray(np.rint(decode_table(np.dtype(np.uint8), channels, srgb) * STEPS), np.uint32)


@kernel
def _halve(source: Array, decode: Array, encode: Array, target: Array) -> None:
    for y in range(target.shape[0]):
        for channel in range(target.shape[2]):
            for x in range(target.shape[1]):
                total = (
                    decode[channel, source[2 * y, 2 * x, channel]] + decode[channel, source[2 * y, 2 * x + 1, channel]]
                )
                total += (
                    decode[channel, source[2 * y + 1, 2 * x, channel]]
                    + decode[channel, source[2 * y + 1, 2 * x + 1, channel]]
                )
                # Ties round up and down by turns, or each level would be brighter than the last.
                target[y, x, channel] = encode[channel, np.uint32((total + 1 + ((x + y) & 1)) >> 2)]


def halve(source: Array, srgb: bool) -> Array:
    height, width, channels = source.shape[0] // 2, source.shape[1] // 2, source.shape[2]
    target = np.empty((height, width, channels), np.uint8)
    tables = _steps_table(channels, srgb), encode_table(target.dtype, channels, srgb)
    parallel(
        lambda rows: _halve(source[2 * rows.start : 2 * rows.stop], *tables, target[rows]),
        spans(height, max(1, STRIP_TEXELS // width)),
    )
    return target
