"""BC7's modes 4 and 5, for blocks whose alpha varies apart from their color, as at a leaf's edge.

Color and alpha each get a line and indices of their own. From the lowest bit up, a block holds its mode, a rotation
that we leave 0, the endpoints' reds, greens, blues and alphas, and the two sets of indices. In mode 4 one set has
2 bits and comes first, the other has 3, and a bit before the endpoints says whether that is the color's.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import inline, kernel
from .bc7_blocks import ALPHA, Bits, index_of, put
from .filtered_fit import fit_goal
from .goal import Goal
from .line_fit import TEXELS, Fit, grid

GUESSES = 2


class AlphaMode(NamedTuple):
    number: int
    color_bits: int
    alpha_bits: int
    color_index_bits: int
    alpha_index_bits: int


ALPHA_MODES = AlphaMode(5, 7, 8, 2, 2), AlphaMode(4, 5, 6, 2, 3), AlphaMode(4, 5, 6, 3, 2)


@inline
def _is_flipped(fit: Fit, block: int, index_bits: int) -> int:
    """The first index is stored without its top bit. Where that is set, the line is stored backward."""
    return index_of(int(np.int64(fit.indices[block])), 0) >> (index_bits - 1)


@inline
def _put_endpoints(bits: Bits, fit: Fit, block: int, channel: int, value_bits: int, index_bits: int) -> Bits:
    flip = _is_flipped(fit, block, index_bits)
    for end in range(2):
        bits = put(bits, fit.endpoints[block, end ^ flip, channel] >> (8 - value_bits), value_bits)
    return bits


@inline
def _put_indices(bits: Bits, fit: Fit, block: int, index_bits: int) -> Bits:
    flip, last = _is_flipped(fit, block, index_bits), (1 << index_bits) - 1
    for texel in range(TEXELS):
        index = index_of(int(np.int64(fit.indices[block])), texel)
        bits = put(bits, last - index if flip else index, index_bits if texel else index_bits - 1)
    return bits


@kernel
def _pack(color: Fit, alpha: Fit, mode: AlphaMode, out: Array) -> None:
    """The alpha's fit has its values in red."""
    is_color_finer = mode.color_index_bits > mode.alpha_index_bits
    for block in range(len(out)):
        bits: Bits = np.uint64(0), np.uint64(0), 0
        bits = put(bits, 1 << mode.number, mode.number + 1)
        bits = put(bits, 0, 2)
        if mode.number == 4:
            bits = put(bits, is_color_finer, 1)
        for channel in range(3):
            bits = _put_endpoints(bits, color, block, channel, mode.color_bits, mode.color_index_bits)
        bits = _put_endpoints(bits, alpha, block, 0, mode.alpha_bits, mode.alpha_index_bits)
        if is_color_finer:
            bits = _put_indices(bits, alpha, block, mode.alpha_index_bits)
            bits = _put_indices(bits, color, block, mode.color_index_bits)
        else:
            bits = _put_indices(bits, color, block, mode.color_index_bits)
            bits = _put_indices(bits, alpha, block, mode.alpha_index_bits)
        out[block, 0], out[block, 1], _ = bits


def encode_alpha_apart(goal: Goal, mode: AlphaMode, rounds: int) -> Array:
    """Return (blocks, 2) uint64. Alpha's error is not diffused: that would make clear texels show."""
    color = fit_goal(goal, grid(2**mode.color_index_bits - 1, (mode.color_bits,) * 3), rounds, GUESSES)
    alone = replace(goal.of_channel(ALPHA), texels=None, filtering=0.0)
    alpha = fit_goal(alone, grid(2**mode.alpha_index_bits - 1, (mode.alpha_bits,) * 3), rounds)
    blocks = np.empty((goal.count, 2), np.uint64)
    _pack(color, alpha, mode, blocks)
    return blocks
