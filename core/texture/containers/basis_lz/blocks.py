"""Between ETC1 blocks and their two parts.

An endpoint is one number: from the top, five bits each of red, green and blue, and three for the table.
A selector is another: two bits a texel, from the lowest bits up in reading order, where 0 is the darkest step.
"""

import numpy as np

from ....base.arrays import Array

CHANNEL_SHIFTS = 13, 8, 3
ENDPOINT_VALUES = 1 << 18
DIFFERENTIAL = 0b10  # the mode of ETC1 with 5-bit colors; in ETC1S both halves of a block are the same
# ETC1 keeps two planes of bits, by columns: whether a step is negative, and whether it is the large one.
_NEGATIVE, _LARGE = np.array([1, 1, 0, 0]), np.array([1, 0, 0, 1])


def split_endpoints(endpoints: Array) -> tuple[Array, Array]:
    """Return the (N, 3) 5-bit colors and the (N,) tables."""
    return endpoints[:, None] >> np.array(CHANNEL_SHIFTS, np.int32) & 31, endpoints & 7


def join_endpoints(colors: Array, tables: Array) -> Array:
    red, green, blue = (colors[:, channel].astype(np.int32) << shift for channel, shift in enumerate(CHANNEL_SHIFTS))
    return np.asarray(red | green | blue | tables, np.int32)


def split_selectors(selectors: Array) -> Array:
    """Return the (N, 16) steps."""
    return selectors[:, None] >> np.arange(0, 32, 2, dtype=np.uint32) & 3


# What each of the 256 rows of four steps sets in the planes, if it is the top row.
_ROW_STEPS = split_selectors(np.arange(256, dtype=np.uint32))[:, :4]
_ROW_PLANES = ((_NEGATIVE[_ROW_STEPS] << 16 | _LARGE[_ROW_STEPS]) << np.arange(0, 16, 4)).sum(1).astype(np.uint32)


def _row_key(planes: Array) -> Array:
    """Gather the top row's eight bits, which lie four apart, into one byte."""
    bits = planes & 0x11111111
    bits = (bits | bits >> 3) & 0x03030303
    bits = (bits | bits >> 6) & 0x000F000F
    return (bits | bits >> 12) & 0xFF


_ROW_OF_KEY = np.argsort(_row_key(_ROW_PLANES)).astype(np.uint32)


def pack_blocks(endpoints: Array, selectors: Array) -> Array:
    """Return (N, 8) uint8."""
    words = np.empty((len(endpoints), 2), ">u4")
    red, green, blue = (endpoints >> shift & 31 for shift in CHANNEL_SHIFTS)
    tables = endpoints & 7
    words[:, 0] = red << 27 | green << 19 | blue << 11 | tables << 5 | tables << 2 | DIFFERENTIAL
    words[:, 1] = sum(_ROW_PLANES[selectors >> 8 * row & 0xFF] << row for row in range(4))
    return words.view(np.uint8)


def unpack_blocks(blocks: Array) -> tuple[Array, Array]:
    """Return the int32 endpoints and the uint32 selectors of (N, 8) blocks."""
    planes = np.ascontiguousarray(blocks[:, 4:]).view(">u4")[:, 0].astype(np.uint32)
    selectors = sum(_ROW_OF_KEY[_row_key(planes >> row)] << 8 * row for row in range(4))
    return join_endpoints(blocks[:, :3] >> 3, blocks[:, 3] >> 5), np.asarray(selectors, np.uint32)
