"""Decodes UASTC blocks of every mode.

An index stands for a share of the way from its line's start to its end, in 64ths. The reference decoder widens the
endpoints to 16 bits, mixes them, and keeps the top byte, which rounds dark values down and bright ones up. BC7 and
sRGB ASTC, which GPUs are given, round to the nearest. Either is floor(mix · scale + offset).
"""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline, kernel
from ....base.native.simd import Vector
from .fields import BLOCK_BYTES, BLOCK_ROOM, INVALID, SOLID_COLOR_AT, get_bits, layout_number, read_ends, read_indices
from .lanes import TEXELS, WIDE, channel_mask, each_channel, each_texel, texel_mask
from .layouts import LAYOUTS, MOST_LINES, Layout
from .modes import SOLID


class Rounding(NamedTuple):
    scale: float
    offset: float


AS_REFERENCE, AS_GPU = Rounding(257 / 256, 1 / 512), Rounding(1.0, 0.5)
BETWEEN_BOTH = Rounding(513 / 512, 0.25)  # what is fitted to this suits either
ERROR_COLOR = np.array([255, 0, 255, 255], np.float32)  # of an invalid block
# By an index's bits: multiplying by this and rounding down repeats them until they fill six.
_REPEATERS = np.array([0, 63, 21, 9, 4.25, 2.0625], np.float32)
_interleaved = simd.shuffler(channel * TEXELS + texel for texel in range(TEXELS) for channel in range(4))


@inline
def shares_of(indices: Vector, index_bits: int) -> Vector:
    """From 0 to 1."""
    six_bits = simd.floor(indices * _REPEATERS[index_bits])
    return simd.where(six_bits > 32, six_bits + 1, six_bits) * (1 / 64)


@inline
def mix(start: Vector, end: Vector, shares: Vector, rounding: Rounding) -> Vector:
    return simd.floor((start + (end - start) * shares) * rounding.scale + rounding.offset)


@inline
def wide_ends(layout: Layout, ends: Array) -> tuple[Vector, Vector]:
    """Return the start and the end of each texel's line."""
    start, end = each_texel(simd.load(ends, 0, 4)), each_texel(simd.load(ends, 4, 4))
    for subset in range(1, layout.subsets):
        inside = each_channel(texel_mask(layout.line_texels[subset])) > 0
        start = simd.where(inside, each_texel(simd.load(ends, 8 * subset, 4)), start)
        end = simd.where(inside, each_texel(simd.load(ends, 8 * subset + 4, 4)), end)
    return start, end


@inline
def wide_shares(layout: Layout, indices: Array) -> Vector:
    first = each_channel(shares_of(simd.load(indices, 0, TEXELS), layout.index_bits))
    if layout.planes == 1:
        return first
    second = each_channel(shares_of(simd.load(indices, TEXELS, TEXELS), layout.index_bits))
    return simd.where(each_texel(channel_mask(layout.line_channels[1])) > 0, second, first)


@kernel
def _decode(blocks: Array, rounding: Rounding, block: Array, ends: Array, indices: Array, texels: Array) -> None:
    """Find each block's layout, read its endpoints and indices, and mix. `texels` is (blocks, 4, 4, RGBA)."""
    for place in range(len(blocks)):
        simd.store(block, 0, simd.load(blocks, place * BLOCK_BYTES, BLOCK_BYTES))
        number = layout_number(block)
        if number == INVALID:
            colors = each_texel(simd.load(ERROR_COLOR, 0, 4))
        elif LAYOUTS[number].mode == SOLID:
            for channel in range(4):
                ends[0, 0, channel] = get_bits(block, SOLID_COLOR_AT + 8 * channel, 8)
            colors = each_texel(simd.load(ends, 0, 4))
        else:
            layout = LAYOUTS[number]
            read_ends(block, layout, ends)
            read_indices(block, layout, indices)
            start, end = wide_ends(layout, ends)
            colors = mix(start, end, wide_shares(layout, indices), rounding)
        simd.store(texels, place * WIDE, _interleaved(simd.to_uint8(simd.to_int32(colors))))


def decode_uastc(blocks: Array, across: int, rounding: Rounding = AS_REFERENCE) -> Array:
    """Return uint8 RGBA for rows of `across` blocks."""
    texels = np.empty((len(blocks), 4, 4, 4), np.uint8)
    ends, indices = np.zeros((MOST_LINES, 2, 4), np.float32), np.zeros((2, TEXELS), np.float32)
    blocks = np.require(blocks, np.uint8, ["C", "W"])
    _decode(blocks, rounding, np.zeros(BLOCK_ROOM, np.uint8), ends, indices, texels)
    return texels.reshape(-1, across, 4, 16).swapaxes(1, 2).reshape(-1, 4 * across, 4)
