"""Guesses which of a mode's layouts suit a block, without fitting any. Each lane holds one layout.

A line explains its texels' variance along their main axis, less what its few steps lose; the rest is error. As in
`bc7_partitions.py`, the covariance's Frobenius norm stands for the variance along that axis.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector
from .lanes import COUNTING, NEVER, TEXELS, TINY, WIDE, each_channel, each_texel, least_lane, over_channels
from .layouts import FIRST_LAYOUT, LAYOUTS, MOST_LINES
from .target import Target

GROUP = 16  # layouts at once
MOST_LAYOUTS = 2 * GROUP  # of one mode
KEPT_SHARE = 0.92  # of the variance along a line of four colors
# (lines, layouts), with room for a last group
_TEXEL_BITS, _CHANNEL_BITS = (
    np.ascontiguousarray(np.pad(LAYOUTS[name].reshape(-1, MOST_LINES).T, ((0, 0), (0, GROUP))), np.int32)
    for name in ("line_texels", "line_channels")
)
_CHANNEL_OF_LANE = np.repeat(np.arange(4, dtype=np.int32), GROUP)
_next_channel, _opposite_channel = (simd.shuffler((lane + by) % WIDE for lane in range(WIDE)) for by in (16, 32))
_color_at = simd.spreader([0, TEXELS, 2 * TEXELS, 3 * TEXELS], 1, GROUP)


@inline
def _unexplained(target: Target, offsets: Array, at: int) -> Vector:
    """Of one line in each of a group of layouts. A channel's products with itself, the next and the opposite one
    cover the whole covariance."""
    texel_bits = simd.load(_TEXEL_BITS, at, GROUP)
    count = simd.repeat(np.float32(TINY), GROUP)
    sums = own = beside = opposite = simd.repeat(np.float32(0), WIDE)
    for texel in range(TEXELS):
        weight = simd.to_float32((texel_bits >> texel) & 1) * offsets[WIDE + texel]
        color = _color_at(offsets, texel)
        weighted = color * each_channel(weight)
        count += weight
        sums += weighted
        own += weighted * color
        beside += weighted * _next_channel(color)
        opposite += weighted * _opposite_channel(color)
    channel_bits = each_channel(simd.load(_CHANNEL_BITS, at, GROUP))
    kept = simd.to_float32((channel_bits >> simd.load(_CHANNEL_OF_LANE, 0, WIDE)) & 1)
    mean = sums * each_channel(1 / count)
    own = (own - mean * sums) * kept
    beside = (beside - mean * _next_channel(sums)) * kept * _next_channel(kept)
    opposite = (opposite - mean * _opposite_channel(sums)) * kept * _opposite_channel(kept)
    along = simd.sqrt(over_channels(own * own + 2 * beside * beside + opposite * opposite))
    return over_channels(own) - along * KEPT_SHARE


@inline
def score_layouts(target: Target, mode: int, offsets: Array, scores: Array) -> None:
    """Write a guess at the error of each of the mode's layouts."""
    simd.store(offsets, 0, (target.colors - each_texel(target.mean)) * each_texel(simd.sqrt(target.channels)))
    simd.store(offsets, WIDE, target.weights)
    first, count = FIRST_LAYOUT[mode], FIRST_LAYOUT[mode + 1] - FIRST_LAYOUT[mode]
    simd.store(scores, 0, simd.repeat(np.float32(NEVER), MOST_LAYOUTS))
    for group in range(0, count, GROUP):
        score = simd.where(simd.load(COUNTING, group, GROUP) < count, 0, NEVER)
        for line in range(LAYOUTS[first].lines):
            score += _unexplained(target, offsets, line * _TEXEL_BITS.shape[1] + first + group)
        simd.store(scores, group, score)


@inline
def best_selector(scores: Array) -> int:
    first, second = least_lane(simd.load(scores, 0, GROUP)), GROUP + least_lane(simd.load(scores, GROUP, GROUP))
    return first if scores[first] <= scores[second] else second
