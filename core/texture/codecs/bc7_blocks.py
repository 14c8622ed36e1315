"""Keeps the best fit found for each BC7 block, and lays it out in bits.

From the lowest bit up, a block holds its mode, its partition or rotation, the endpoints' reds, greens, blues and
alphas, their p-bits, and the texels' indices. `bc7_tables.py` has each field's width.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import inline, kernel
from .bc7_tables import MODES, SECOND_ANCHORS, SECOND_SUBSETS, Mode
from .line_fit import INDEX_BITS, NO_P_BIT, SHARED_P_BIT, TEXELS, Fit

ALPHA = 3
Bits = tuple[Any, Any, int]  # a block in the making: its low word, its high word, and how many bits they hold


class Fits(NamedTuple):
    modes: Array  # (blocks,) uint8
    partitions: Array  # (blocks,) uint8
    endpoints: Array  # (blocks, 4, 4) uint8: RGBA of the start and the end of each subset
    indices: Array  # (blocks,) uint64, as in a Fit
    errors: Array  # (blocks,) float32

    @classmethod
    def none(cls, count: int) -> "Fits":
        return cls(
            modes=np.zeros(count, np.uint8),
            partitions=np.zeros(count, np.uint8),
            endpoints=np.zeros((count, 4, 4), np.uint8),
            indices=np.zeros(count, np.uint64),
            errors=np.full(count, np.inf, np.float32),
        )


@kernel
def keep_better(fits: Fits, blocks: Array, mode: Mode, partitions: Array, first: Fit, second: Fit) -> None:
    """`first` and `second` are the subsets' fits of `blocks`; a mode with one subset passes it twice."""
    for index, block in enumerate(blocks):
        error = first.errors[index] + (second.errors[index] if mode.subsets == 2 else 0)
        if error < fits.errors[block]:
            fits.modes[block] = mode.number
            fits.partitions[block] = partitions[index]
            fits.errors[block] = error
            fits.indices[block] = first.indices[index] | second.indices[index]  # each is 0 outside its subset
            for end in range(2):
                for channel in range(4):
                    fits.endpoints[block, end, channel] = first.endpoints[index, end, channel]
                    fits.endpoints[block, 2 + end, channel] = second.endpoints[index, end, channel]


@inline
def put(bits: Bits, value: Any, count: int) -> Bits:
    """Append a value of `count` bits."""
    low, high, length = bits
    value, shift = np.uint64(value), np.uint64(length % 64)
    if length >= 64:
        return low, high | (value << shift), length + count
    overflow = (value >> np.uint64(1)) >> (np.uint64(63) - shift)  # in two steps, as a shift by 64 is undefined
    return low | (value << shift), high | overflow, length + count


@inline
def index_of(indices: int, texel: int) -> int:
    return (indices >> (INDEX_BITS * texel)) & ((1 << INDEX_BITS) - 1)


@inline
def _endpoint(endpoints: Array, flips: tuple[int, int], end: int, channel: int) -> int:
    """Ends 0 and 1 are the first subset's, 2 and 3 the second's. A flip of 1 swaps a subset's two."""
    flip = flips[0] if end < 2 else flips[1]
    return int(endpoints[end ^ flip, channel])


@inline
def _put_endpoints(bits: Bits, mode: Mode, endpoints: Array, flips: tuple[int, int], even_alpha: int) -> Bits:
    """An endpoint is held as it decodes, in 8 bits. Its top bits are what is stored, and the next is its p-bit."""
    end_count = 2 * mode.subsets
    for channel in range(3):
        for end in range(end_count):
            bits = put(bits, _endpoint(endpoints, flips, end, channel) >> (8 - mode.color_bits), mode.color_bits)
    if mode.alpha_bits:
        for end in range(end_count):
            # Mode 5 has indices of its own for alpha. We give it one alpha, so those all stay 0.
            alpha = even_alpha if mode.number == 5 else _endpoint(endpoints, flips, end, ALPHA)
            bits = put(bits, alpha >> (8 - mode.alpha_bits), mode.alpha_bits)
    if mode.p_bit != NO_P_BIT:
        ends_per_bit = 2 if mode.p_bit == SHARED_P_BIT else 1
        for end in range(0, end_count, ends_per_bit):
            red = _endpoint(endpoints, flips, end, 0)
            bits = put(bits, (red >> (7 - mode.color_bits)) & 1, 1)
    return bits


@inline
def _put_indices(bits: Bits, mode: Mode, indices: int, flips: tuple[int, int], second: int, anchor: int) -> Bits:
    """`second` has a bit for each texel of the second subset, and `anchor` is that subset's."""
    last = (1 << mode.index_bits) - 1
    packed = length = 0
    for texel in range(TEXELS):
        index = index_of(indices, texel)
        is_flipped = flips[1] if (second >> texel) & 1 else flips[0]
        packed |= (last - index if is_flipped else index) << length
        is_anchor = texel == 0 or texel == anchor
        length += mode.index_bits - 1 if is_anchor else mode.index_bits
    return put(bits, packed, length)


@kernel
def _pack(fits: Fits, blocks: Array, mode: Mode, alphas: Array, out: Array) -> None:
    for block in blocks:
        partition, indices = fits.partitions[block], int(np.int64(fits.indices[block]))
        second = anchor = 0
        if mode.subsets == 2:
            second, anchor = SECOND_SUBSETS[partition], SECOND_ANCHORS[partition]
        # An anchor's index is stored without its top bit, which must be 0. Where it is 1, the subset is flipped:
        # its endpoints swap and its indices count from the other end, which gives the same colors.
        top_bit = mode.index_bits - 1
        flips = index_of(indices, 0) >> top_bit, index_of(indices, anchor) >> top_bit
        bits: Bits = np.uint64(0), np.uint64(0), 0
        bits = put(bits, 1 << mode.number, mode.number + 1)  # mode n is n zeros and a one
        bits = put(bits, partition, mode.partition_bits)
        bits = put(bits, 0, mode.rotation_bits)
        bits = _put_endpoints(bits, mode, fits.endpoints[block], flips, alphas[block])
        bits = _put_indices(bits, mode, indices, flips, second, anchor)
        out[block, 0], out[block, 1], _ = bits


def pack(fits: Fits, alphas: Array) -> Array:
    """Return (blocks, 2) uint64. `alphas` has each block's alpha, for mode 5."""
    out = np.empty((len(alphas), 2), np.uint64)
    for mode in MODES:
        _pack(fits, np.flatnonzero(fits.modes == mode.number), mode, alphas, out)
    return out
