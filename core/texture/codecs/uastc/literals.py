"""Makes a block's indices cheap for zstd, which spells the bytes that it cannot copy in a Huffman code.

A byte that is frequent is short. So we count the bytes written so far, and give each byte of indices, in turn, the
one of its 256 values with the least error + rate · bits. Frequent values are so chosen more often and become shorter
still: this is entropy-constrained vector quantization, with the indices in one byte as the vector.

The same pass cancels bias. It carries along how far the indices so far have moved each line's mean, and lets the
next bytes make up for that, as error diffusion does.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from .fields import get_bits, index_place, plane_and_texel
from .lanes import COUNTING, NEVER, TEXELS, WIDE, alpha, blue, green, least_of, red, rough_log2
from .layouts import Layout
from .target import Target

SHORTEST_CODE, LONGEST_CODE = 1.0, 11.0  # in bits; zstd's Huffman codes lie between
FIRST_COUNT = 2.0  # of each value, before any byte is written
# The rows of `wishes`, each (planes, texels): the unrounded index, the error of being one index away, and how far
# one index moves the line's weighted sum.
IDEAL, STIFFNESS, LEVERAGE = range(3)
LATER_FREEDOM = 0.5  # how much of a bias the texels still to come can be trusted to cancel


@inline
def update_code_lengths(counts: Array, lengths: Array) -> None:
    total = 0.0
    for count in counts:
        total += count
    for first in range(0, 256, TEXELS):
        bits = rough_log2(total / simd.load(counts, first, TEXELS))
        simd.store(lengths, first, simd.clamp(bits, SHORTEST_CODE, LONGEST_CODE))


@inline
def literal_bits(block: Array, first: int, stop: int, lengths: Array) -> float:
    bits = 0.0
    for byte in range(first, stop):
        bits += lengths[block[byte]]
    return bits


@inline
def cheapen_indices(target: Target, layout: Layout, wishes: Array, lengths: Array, block: Array) -> None:
    """`block` holds the nearest indices. Each lane tries one value of a byte. An index that reaches into the next
    byte is judged with the bits that it has there now."""
    fields, first_field, first_drift, second_drift = TEXELS * layout.planes, 0, 0.0, 0.0
    for byte in range(layout.indices_at >> 3, (layout.end_at + 7) >> 3):
        at = 8 * byte
        stop_field = first_field
        while stop_field < fields and layout.index_at[stop_field] < at + 8:
            stop_field += 1
        fixed_bits = 255 - ((1 << min(layout.end_at - at, 8)) - (1 << max(layout.indices_at - at, 0)))
        around = np.int64(block[byte - 1]) | np.int64(block[byte + 1]) << 16
        texels_left = (fields - stop_field) / layout.planes
        bias_weight = target.filtering / (TEXELS + LATER_FREEDOM * target.filtering * texels_left)

        best = simd.reinterpret(simd.repeat(np.float32(NEVER), WIDE))
        for first in range(0, 256, WIDE):
            values = simd.load(COUNTING, first, WIDE)
            three_bytes = (values << 8) | around
            costs = simd.load(lengths, first, WIDE) * target.rate
            first_drifts = simd.repeat(np.float32(first_drift), WIDE)
            second_drifts = simd.repeat(np.float32(second_drift), WIDE)
            for field in range(first_field, stop_field):
                (field_at, width), (plane, texel) = index_place(layout, field), plane_and_texel(layout, field)
                indices = (three_bytes >> (field_at - at + 8)) & ((1 << width) - 1)
                miss = simd.to_float32(indices) - wishes[IDEAL, plane, texel]
                costs += miss * miss * wishes[STIFFNESS, plane, texel]
                if layout.index_line[field] == 1:
                    second_drifts += miss * wishes[LEVERAGE, plane, texel]
                else:
                    first_drifts += miss * wishes[LEVERAGE, plane, texel]
            costs += (first_drifts * first_drifts + second_drifts * second_drifts) * bias_weight
            costs = simd.where((values & fixed_bits) != (block[byte] & fixed_bits), NEVER, costs)
            # Positive floats sort as their bits do, and the lowest eight can carry the value along.
            best = simd.minimum((simd.reinterpret(costs) & ~255) | values, best)
        lowest = simd.minimum(simd.minimum(red(best), green(best)), simd.minimum(blue(best), alpha(best)))
        block[byte] = least_of(lowest) & 255

        while first_field < stop_field and layout.index_at[first_field + 1] <= at + 8:
            (field_at, width), (plane, texel) = index_place(layout, first_field), plane_and_texel(layout, first_field)
            moved = (get_bits(block, field_at, width) - wishes[IDEAL, plane, texel]) * wishes[LEVERAGE, plane, texel]
            if layout.index_line[first_field] == 1:
                second_drift += moved
            else:
                first_drift += moved
            first_field += 1
