"""Keeps the best fit found for each BC7 block, and lays it out in bits. Modes 1 and 3 have two subsets, 5 and 6 one."""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import inline, kernel
from .bc7_partitions import partition_table
from .line_fit import Fit


class Fits(NamedTuple):
    modes: Array  # (blocks,) uint8
    partitions: Array
    endpoints: Array  # (blocks, 4, 4) uint8: start and end of each subset
    indices: Array
    errors: Array

    @classmethod
    def none(cls, count: int) -> "Fits":
        small = np.zeros(count, np.uint8), np.zeros(count, np.uint8), np.zeros((count, 4, 4), np.uint8)
        return cls(*small, np.zeros(count, np.uint64), np.full(count, np.inf, np.float32))


@kernel
def keep_better(fits: Fits, blocks: Array, mode: int, partitions: Array, first: Fit, second: Fit) -> None:
    """`first` and `second` are the subsets' fits of `blocks`; a mode with one subset passes it twice."""
    for index, block in enumerate(blocks):
        error = first.errors[index] + (second.errors[index] if mode < 4 else 0)
        if error < fits.errors[block]:
            fits.modes[block], fits.partitions[block], fits.errors[block] = mode, partitions[index], error
            fits.indices[block] = first.indices[index] | second.indices[index]
            for value in range(8):
                end, channel = value >> 2, value & 3
                fits.endpoints[block, end, channel] = first.endpoints[index, end, channel]
                fits.endpoints[block, 2 + end, channel] = second.endpoints[index, end, channel]


@inline
def _put(bits: tuple[Any, Any, int], value: Any, count: int) -> tuple[Any, Any, int]:
    """Append to (low word, high word, length)."""
    low, high, length = bits
    value, shift = np.uint64(value), np.uint64(length & 63)
    if length >= 64:
        return low, high | value << shift, length + count
    return low | value << shift, high | value >> np.uint64(1) >> np.uint64(63) - shift, length + count


@kernel
def _pack(fits: Fits, alphas: Array, masks: Array, anchors: Array, out: Array) -> None:
    for block in range(len(out)):
        mode, ends = int(fits.modes[block]), fits.endpoints[block]
        is_split, width = mode < 4, 3 if mode == 1 else 4 if mode == 6 else 2
        mask, anchor = (masks[fits.partitions[block]], anchors[fits.partitions[block]]) if is_split else (0, 0)
        # An anchor's index is stored without its top bit; where that is set, the subset is turned around.
        indices = np.int64(fits.indices[block])
        turns = indices >> width - 1 & 1 | (indices >> 4 * anchor + width - 1 & 1) << 1
        bits = _put((np.uint64(0), np.uint64(0), 0), 1 << mode, mode + 1)
        bits = _put(bits, fits.partitions[block], 6 if is_split else 2 * (mode == 5))
        kept, end_count = 6 if mode == 1 else 7, 4 if is_split else 2
        for channel in range(4 if mode == 6 else 3):
            for end in range(end_count):
                bits = _put(bits, ends[end ^ turns >> (end >> 1) & 1, channel] >> 8 - kept, kept)
        for end in range(0, end_count, 2 if mode == 1 else 1):
            if mode == 5:
                bits = _put(bits, alphas[block], 8)
            else:
                bits = _put(bits, ends[end ^ turns >> (end >> 1) & 1, 0] >> 7 - kept & 1, 1)
        packed, length = np.int64(0), 0
        for texel in range(16):
            packed |= (indices >> 4 * texel & 15 ^ -(turns >> (mask >> texel & 1) & 1) & (1 << width) - 1) << length
            length += width - (texel == 0 or texel == anchor)
        out[block, 0], out[block, 1], _ = _put(bits, packed, length)


def pack(fits: Fits, alphas: Array) -> Array:
    """Return (blocks, 2) uint64. Mode 5 takes one alpha for its whole block."""
    out = np.empty((len(alphas), 2), np.uint64)
    _pack(fits, alphas, *partition_table(), out)
    return out
