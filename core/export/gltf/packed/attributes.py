"""meshopt's stream of attributes, versions 0 and 1, after the KHR_meshopt_compression specification.

Each element is stored as its difference from the one before. A block holds up to 256 elements, one byte position after
the other, and each group of 16 such bytes takes as few bits as most of them need. The first element ends the stream.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline, kernel

HEADER, GROUP = 0xA0, 16
LEAST_TAILS = 32, 24  # by version. No group takes more bytes, so one that starts before the tail ends in the stream
# How one byte position is stored in a block. In the first three, each group picks one of four widths.
NARROW, WIDE, VERSION_0, ZEROS, LITERAL = range(5)
GROUP_BITS = np.array([[0, 1, 2, 4], [1, 2, 4, 8], [0, 2, 4, 8]], np.int64)
CONTROLS = np.array([NARROW, WIDE, ZEROS, LITERAL], np.uint8)
BYTES, HALVES, XOR = range(3)  # how the differences of four bytes are taken


@inline
def _pair(data: Array, start: int, index: int) -> int:
    """One of the 2-bit values that begin at `start`, the lowest bits first."""
    return (data[start + index // 4] >> (index % 4 * 2)) & 3


@inline
def _read_group(data: Array, start: int, bits: int, out: Array) -> int:
    """Return where the group ends. A value with all bits set stands for a whole byte, which follows the group."""
    end, escape = start + GROUP * bits // 8, (1 << bits) - 1
    for index in range(GROUP):
        place = index * bits
        shift = place % 8 if bits == 1 else 8 - bits - place % 8
        value = (data[start + place // 8] >> shift) & escape
        if value == escape and 0 < bits < 8:
            value = data[end]
            end += 1
        if index < len(out):
            out[index] = value
    return end


@inline
def _read_position(data: Array, start: int, end: int, control: int, out: Array) -> int:
    """Read one byte of each element of a block. Return where it ends, which is past `end` if it is cut off."""
    if control == ZEROS:
        return start
    if control == LITERAL:
        for index in range(min(len(out), end - start)):
            out[index] = data[start + index]
        return start + len(out)
    group_count = -(-len(out) // GROUP)
    place = start + -(-group_count // 4)
    for group in range(group_count):
        if place <= end:
            bits = GROUP_BITS[control, _pair(data, start, group)]
            place = _read_group(data, place, bits, out[group * GROUP :])
    return place


@kernel
def _read_differences(data: Array, end: int, version: int, differences: Array) -> bool:
    """True if the blocks end just at the tail."""
    count, stride = differences.shape
    block_length, place = min(8192 // stride // GROUP * GROUP, 256), 1
    for first in range(0, count, block_length):
        controls = place
        place += version * stride // 4
        for position in range(stride):
            if place > end:
                return False
            control = CONTROLS[_pair(data, controls, position)] if version else VERSION_0
            place = _read_position(data, place, end, control, differences[first : first + block_length, position])
    return place == end


def _summed(differences: Array, first: Array, mode: int) -> Array:
    """Four bytes of each element, from their (count, 4) differences."""
    kind, turn = mode & 15, mode >> 4
    if kind == XOR:
        words = differences.view("<u4")
        turned = words >> turn | words << (32 - turn) % 32
        return np.asarray(np.bitwise_xor.accumulate(turned) ^ first.view("<u4")).view(np.uint8)
    if mode not in (BYTES, HALVES):
        raise ValueError(f"there is no channel mode {mode}")
    dtype = np.uint16 if mode == HALVES else np.uint8
    zigzag: Array = differences.view(dtype)  # 0, -1, 1, -2 and so on
    steps = np.where(zigzag & 1, ~(zigzag >> 1), zigzag >> 1)
    return np.asarray(np.cumsum(steps, axis=0, dtype=dtype) + first.view(dtype)).view(np.uint8)


def decode_attributes(data: Array, count: int, stride: int) -> Array:
    """Return (count, stride) bytes. Raises ValueError."""
    version = int(data[0]) - HEADER
    if version not in (0, 1) or stride % 4 or stride > 256:
        raise ValueError("these are no attributes")
    tail = stride + version * stride // 4
    end, elements = len(data) - max(tail, LEAST_TAILS[version]), np.zeros((count, stride), np.uint8)
    if not _read_differences(data, end, version, elements):
        raise ValueError("the attributes have another length")
    first, modes = data[-tail:][:stride], data[-tail:][stride:].tolist() or [BYTES] * (stride // 4)
    for channel, mode in enumerate(modes):
        four = slice(4 * channel, 4 * channel + 4)
        elements[:, four] = _summed(elements[:, four].copy(), first[four].copy(), mode)
    return elements
