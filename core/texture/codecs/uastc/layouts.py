"""A layout is a mode with one value of its selector. This table says where each of its fields lies.

A block is one to three lines through color space, each with two endpoints. A partition gives each line some of the
texels. Two planes give each line some of the channels, and each texel an index on both. A line's first texel is its
anchor, whose index is stored without its top bit, and so lies in the line's first half.
"""

import numpy as np

from ....base.arrays import Array
from .modes import (
    ALPHA_PLANE,
    GROUP_BITS,
    GROUP_DIGITS,
    MODES,
    NO_BIAS_MODES,
    RGB,
    SELECTOR_BITS,
    TWO_PLANES,
    Mode,
)
from .partitions import PARTITIONS

ETC_BITS, BIAS_BITS, EAC_BITS = 8, 5, 8  # of the hints
MOST_LINES, MOST_INDICES = 3, 32
ALL_CHANNELS, ALPHA = 0b1111, 3

_NUMBERS = (
    *("mode", "code", "split", "channels", "index_bits", "endpoint_bits", "radix"),
    *("selector", "selector_bits", "subsets", "planes", "lines"),
    *("etc_at", "bias_bits", "eac_bits", "selector_at", "digits_at", "endpoints_at", "indices_at", "end_at"),  # in bits
)
_RECORD = np.dtype(
    [
        *((name, np.int16) for name in _NUMBERS),
        ("line_texels", np.int32, MOST_LINES),  # a bit for each texel
        ("line_channels", np.uint8, MOST_LINES),  # a bit for each channel
        ("anchors", np.uint8, MOST_LINES),
        ("index_at", np.uint8, MOST_INDICES + 1),  # by texel, then by plane; an index ends where the next starts
        ("index_line", np.uint8, MOST_INDICES),
    ],
    align=True,
)


def _lines(mode: Mode, selector: int) -> tuple[Array, list[int]]:
    """Return (16 texels, planes): the line of each index; and each line's channels."""
    if mode.split in PARTITIONS:
        subsets = PARTITIONS[mode.split][selector]
        return subsets[:, None], [ALL_CHANNELS] * (subsets.max() + 1)
    if mode.split in (TWO_PLANES, ALPHA_PLANE):
        second = 1 << (selector if mode.split == TWO_PLANES else ALPHA)
        return np.tile([0, 1], (16, 1)), [ALL_CHANNELS - second, second]
    return np.zeros((16, 1), int), [ALL_CHANNELS]


def _layout(number: int, selector: int) -> Array:
    mode, layout = MODES[number], np.zeros((), _RECORD)
    for name in "code", "split", "channels", "index_bits", "endpoint_bits", "radix":
        layout[name] = getattr(mode, name)
    index_lines, line_channels = _lines(mode, selector)
    lines, planes = len(line_channels), index_lines.shape[1]
    layout["mode"], layout["selector"], layout["selector_bits"] = number, selector, SELECTOR_BITS[mode.split]
    layout["lines"], layout["planes"], layout["subsets"] = lines, planes, lines // planes

    has_bias = number not in NO_BIAS_MODES
    layout["etc_at"] = mode.code_bits + (2 if has_bias else 1)  # after the BC1 hints
    layout["bias_bits"] = BIAS_BITS if has_bias else 0
    layout["eac_bits"] = 0 if mode.channels == RGB else EAC_BITS
    layout["selector_at"] = layout["etc_at"] + ETC_BITS + layout["bias_bits"] + layout["eac_bits"]
    layout["digits_at"] = layout["selector_at"] + layout["selector_bits"]
    values, group = 2 * mode.channels * (lines // planes), GROUP_DIGITS[mode.radix]
    digit_bits = values // group * GROUP_BITS[mode.radix, group] + GROUP_BITS[mode.radix, values % group]
    layout["endpoints_at"] = layout["digits_at"] + digit_bits
    layout["indices_at"] = layout["endpoints_at"] + values * mode.endpoint_bits

    widths = np.full(index_lines.size, mode.index_bits)
    for line, channels in enumerate(line_channels):
        first = np.argmax(index_lines.ravel() == line)
        widths[first] -= 1
        layout["anchors"][line], layout["line_channels"][line] = first // planes, channels
        layout["line_texels"][line] = (index_lines == line).any(axis=1) @ 2 ** np.arange(16)
    layout["index_at"][: widths.size + 1] = layout["indices_at"] + np.cumsum([0, *widths])
    layout["index_line"][: widths.size] = index_lines.ravel()
    layout["end_at"] = layout["index_at"][widths.size]
    return layout


def _selector_count(mode: Mode) -> int:
    return len(PARTITIONS[mode.split]) if mode.split in PARTITIONS else 1 << SELECTOR_BITS[mode.split]


LAYOUTS = np.array(
    [_layout(number, each) for number, mode in enumerate(MODES) for each in range(_selector_count(mode))]
)
FIRST_LAYOUT = np.searchsorted(LAYOUTS["mode"], np.arange(len(MODES) + 1))  # of each mode, and the end of the last
Layout = np.recarray  # one record, as kernels see it
