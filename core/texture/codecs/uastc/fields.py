"""Reads and writes the fields of one block, which is an array of BLOCK_ROOM bytes.

`ends` is (subsets, 2, 4) float32: the endpoints as they decode. `indices` is (planes, 16) float32.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline
from .layouts import ALPHA, FIRST_LAYOUT, LAYOUTS, Layout
from .modes import (
    GRAY_ALPHA,
    GROUP_BITS,
    GROUP_DIGITS,
    MODE_OF_BYTE,
    NEAREST_NUMBER,
    RGB,
    UNKNOWN_MODE,
    VALUE_OF_NUMBER,
)

BLOCK_BYTES = 16
BLOCK_ROOM = 32  # a field is reached as two bytes, of which the second may lie past the block
SOLID_COLOR_AT, SOLID_HINTS_AT, SOLID_BYTES = 5, 37, 8
INVALID = -1


@inline
def get_bits(block: Array, at: int, count: int) -> int:
    """Of up to 8 bits."""
    byte = np.uint64(at >> 3)
    pair = np.int64(block[byte]) | np.int64(block[byte + np.uint64(1)]) << 8
    return int(pair >> (at & 7) & ((1 << count) - 1))


@inline
def put_bits(block: Array, at: int, value: int) -> None:
    """Of up to 8 bits, which are still 0."""
    byte, pair = np.uint64(at >> 3), value << (at & 7)
    block[byte] |= pair & 255
    block[byte + np.uint64(1)] |= pair >> 8


@inline
def replace_bits(block: Array, at: int, count: int, value: int) -> None:
    byte, changed = at >> 3, (get_bits(block, at, count) ^ value) << (at & 7)
    block[byte] ^= changed & 255
    block[byte + 1] ^= changed >> 8


@inline
def layout_number(block: Array) -> int:
    mode = np.int64(MODE_OF_BYTE[block[0]])
    if mode == UNKNOWN_MODE:
        return INVALID
    first = LAYOUTS[FIRST_LAYOUT[mode]]
    number = FIRST_LAYOUT[mode] + get_bits(block, int(first.selector_at), int(first.selector_bits))
    return int(number) if number < FIRST_LAYOUT[mode + 1] else INVALID


@inline
def _channel_of(layout: Layout, stored_channel: int) -> int:
    return ALPHA if layout.channels == GRAY_ALPHA and stored_channel == 1 else stored_channel


@inline
def read_ends(block: Array, layout: Layout, ends: Array) -> None:
    radix, bits = np.uint32(layout.radix), int(layout.endpoint_bits)
    digits_at, at, digits, digits_left = int(layout.digits_at), int(layout.endpoints_at), np.uint32(0), 0
    for subset in range(layout.subsets):
        for stored_channel in range(layout.channels):
            for end in range(2):
                number = get_bits(block, at, bits)
                at += bits
                if radix > 1:
                    if digits_left == 0:
                        digits_left = GROUP_DIGITS[radix]
                        group_bits = min(GROUP_BITS[radix, digits_left], layout.endpoints_at - digits_at)
                        digits = np.uint32(get_bits(block, digits_at, group_bits))
                        digits_at += group_bits
                    number |= int(np.int64(digits % radix)) << bits
                    digits, digits_left = np.uint32(digits // radix), digits_left - 1
                ends[subset, end, _channel_of(layout, stored_channel)] = VALUE_OF_NUMBER[layout.mode, number]
        for end in range(2):
            if layout.channels == GRAY_ALPHA:
                ends[subset, end, 1] = ends[subset, end, 2] = ends[subset, end, 0]
            elif layout.channels == RGB:
                ends[subset, end, ALPHA] = 255


@inline
def write_ends(block: Array, layout: Layout, ends: Array) -> None:
    radix, bits = int(layout.radix), int(layout.endpoint_bits)
    digits_at, at, digits, worth, count = int(layout.digits_at), int(layout.endpoints_at), 0, 1, 0
    for subset in range(layout.subsets):
        for stored_channel in range(layout.channels):
            for end in range(2):
                value = int(ends[subset, end, _channel_of(layout, stored_channel)])
                number = int(np.int64(NEAREST_NUMBER[layout.mode, value]))
                put_bits(block, at, number & ((1 << bits) - 1))
                at += bits
                digits, worth, count = digits + (number >> bits) * worth, worth * radix, count + 1
                if count == GROUP_DIGITS[radix]:
                    put_bits(block, digits_at, digits)
                    digits_at, digits, worth, count = digits_at + GROUP_BITS[radix, count], 0, 1, 0
    put_bits(block, digits_at, digits)


@inline
def index_place(layout: Layout, field: int) -> tuple[int, int]:
    """Return the first bit and the width of the block's `field`th index."""
    at = int(np.int64(layout.index_at[field]))
    return at, int(np.int64(layout.index_at[field + 1])) - at


@inline
def plane_and_texel(layout: Layout, field: int) -> tuple[int, int]:
    return field & (layout.planes - 1), field >> (layout.planes - 1)


@inline
def read_indices(block: Array, layout: Layout, indices: Array) -> None:
    for field in range(16 * layout.planes):
        at, width = index_place(layout, field)
        indices[plane_and_texel(layout, field)] = get_bits(block, at, width)


@inline
def write_indices(block: Array, layout: Layout, indices: Array) -> None:
    """Replace all that follows the head. An anchor's index that is too high is lowered, in `indices` too."""
    byte, filled = layout.indices_at >> 3, layout.indices_at & 7
    waiting = np.int64(block[byte]) & ((1 << filled) - 1)
    for field in range(16 * layout.planes):
        width, place = index_place(layout, field)[1], plane_and_texel(layout, field)
        index = min(int(indices[place]), (1 << width) - 1)
        indices[place] = index
        waiting, filled = waiting | index << filled, filled + width
        block[byte] = waiting & 255
        if filled >= 8:
            byte, waiting, filled = byte + 1, waiting >> 8, filled - 8
    block[byte] = waiting
