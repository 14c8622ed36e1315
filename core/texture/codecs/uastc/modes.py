"""What UASTC fixes about each mode: how it shares out a block's 128 bits, and what its endpoints can be."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array

# What a mode's selector picks: nothing; a partition from one of three tables; or the channel of the second plane.
WHOLE, TWO_SUBSETS, OTHER_TWO_SUBSETS, THREE_SUBSETS, TWO_PLANES, ALPHA_PLANE = range(6)
SELECTOR_BITS = 0, 5, 5, 4, 2, 0
# The channels that endpoints store. GRAY_ALPHA's first stands for red, green and blue.
GRAY_ALPHA, RGB, RGBA = 2, 3, 4
SOLID = 8  # the mode of one color, which has no endpoints or indices
NO_BIAS_MODES = 10, 11, 12  # their hints lack the ETC bias, and one of the two BC1 bits


class Mode(NamedTuple):
    code: int
    code_bits: int
    split: int
    channels: int
    index_bits: int
    endpoint_bits: int
    radix: int  # an endpoint also has a digit in this base: a trit, a quint, or with 1 none


# fmt: off
MODES = (
    #    code  bits  split             channels    index  endpoint  radix
    Mode(0x01, 4,    WHOLE,             RGB,        4,     6,        3),  # 0
    Mode(0x35, 6,    WHOLE,             RGB,        2,     8,        1),  # 1
    Mode(0x1D, 5,    TWO_SUBSETS,       RGB,        3,     4,        1),  # 2
    Mode(0x03, 5,    THREE_SUBSETS,     RGB,        2,     2,        3),  # 3
    Mode(0x13, 5,    TWO_SUBSETS,       RGB,        2,     3,        5),  # 4
    Mode(0x0B, 5,    WHOLE,             RGB,        3,     8,        1),  # 5
    Mode(0x1B, 5,    TWO_PLANES,        RGB,        2,     5,        5),  # 6
    Mode(0x07, 5,    OTHER_TWO_SUBSETS, RGB,        2,     3,        5),  # 7
    Mode(0x17, 5,    WHOLE,             RGBA,       1,     8,        1),  # 8, of which only the code counts
    Mode(0x0F, 5,    TWO_SUBSETS,       RGBA,       2,     4,        1),  # 9
    Mode(0x02, 3,    WHOLE,             RGBA,       4,     4,        3),  # 10
    Mode(0x00, 2,    TWO_PLANES,        RGBA,       2,     4,        3),  # 11
    Mode(0x06, 3,    WHOLE,             RGBA,       3,     6,        3),  # 12
    Mode(0x1F, 5,    TWO_PLANES,        RGBA,       1,     8,        1),  # 13
    Mode(0x0D, 5,    WHOLE,             RGBA,       2,     8,        1),  # 14
    Mode(0x05, 7,    WHOLE,             GRAY_ALPHA, 4,     8,        1),  # 15
    Mode(0x15, 6,    TWO_SUBSETS,       GRAY_ALPHA, 2,     8,        1),  # 16
    Mode(0x25, 6,    ALPHA_PLANE,       GRAY_ALPHA, 2,     8,        1),  # 17
    Mode(0x09, 4,    WHOLE,             RGB,        5,     5,        1),  # 18
)
# fmt: on

# ASTC's color unquantization, by (radix, bits): the worth of the digit, and the pattern in which the bits above the
# lowest (b, c, …) are added. The lowest bit mirrors the result.
_UNQUANTIZATION = {
    (3, 2): (93, "b000b0bb0"),
    (3, 4): (22, "dcb000dcb"),
    (3, 6): (5, "fedcb000f"),
    (5, 3): (26, "cb0000cbc"),
    (5, 5): (6, "edcb0000e"),
}


def _endpoint_values(mode: Mode) -> Array:
    """Return what each stored number, digit · 2^bits + bits, decodes to."""
    digits, bits = np.divmod(np.arange(mode.radix << mode.endpoint_bits), 1 << mode.endpoint_bits)
    if mode.radix == 1:  # the bits are repeated until they fill a byte
        return np.asarray((bits << mode.endpoint_bits | bits) >> (2 * mode.endpoint_bits - 8))
    worth, pattern = _UNQUANTIZATION[mode.radix, mode.endpoint_bits]
    value = digits * worth
    for place, letter in enumerate(reversed(pattern)):
        if letter != "0":
            value += (bits >> "abcdef".index(letter) & 1) << place
    return np.where(bits & 1, 255 - (value >> 2), value >> 2)


VALUE_OF_NUMBER = np.zeros((len(MODES), 256), np.uint8)
NEAREST_NUMBER = np.zeros((len(MODES), 256), np.uint8)  # to each value from 0 to 255
for _number, _mode in enumerate(MODES):
    _values = _endpoint_values(_mode)
    VALUE_OF_NUMBER[_number, : len(_values)] = _values
    NEAREST_NUMBER[_number] = np.abs(np.arange(256)[:, None] - _values).argmin(axis=1)

# Digits are stored in groups, each one number: five trits in 8 bits, or three quints in 7. By radix:
GROUP_DIGITS = np.array([0, 1, 0, 5, 0, 3])
GROUP_BITS = np.array([[(radix**count - 1).bit_length() for count in range(6)] for radix in range(6)])

UNKNOWN_MODE = len(MODES)
MODE_OF_BYTE = np.full(256, UNKNOWN_MODE, np.uint8)  # by a block's first byte
for _number, _mode in enumerate(MODES):
    MODE_OF_BYTE[_mode.code :: 1 << _mode.code_bits] = _number
