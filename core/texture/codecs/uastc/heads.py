"""Remembers the heads written so far, and finds those that could serve a block with new indices.

A head of nine bytes costs zstd about two if it has been seen before. Heads of one plane lie on one shelf and those
of two on another, in groups of 16, one in each lane. A head's cost is guessed from the block's mean and covariance:

- what lies off the head's lines is error, and the mean's part of it counts extra under filtering;
- along a line, texels are rounded to its steps, or cut off at its ends, and the anchor must lie in its first half;
- finer steps take more bits, and so does a head that was last used long ago.

Colors here are scaled by the roots of the channels' weights, so that error is plain distance.
"""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from .lanes import (
    COUNTING,
    NEVER,
    TEXELS,
    TINY,
    WIDE,
    alpha,
    blue,
    channel_mask,
    color_sum,
    each_channel,
    each_texel,
    first_texel,
    green,
    least_lane,
    least_of,
    over_channels,
    over_texels,
    red,
    rough_log2,
)
from .layouts import Layout
from .target import Target

GROUP = 16
NO_SLOT = -1
# The rows of a group. A line has four for its direction and one for half its length.
CENTER, LAST_USE, STEP_SHARE, FIRST_LINE, HALF_LENGTH, LINE_ROWS, ROWS = 0, 4, 5, 6, 4, 5, 16
REACH = 1.5  # how many standard deviations from their mean a block's outer texels lie
CUT_SHARE = 0.25  # of the texels, about this many lie that far out on one side
FAR_AWAY = 1e6  # the center of a head that is not there
FLOOR_BITS = 0.2  # what each bit of an index costs even where all indices are alike


class Heads(NamedTuple):
    groups: Array  # (shelves · groups on each, ROWS, GROUP) float32
    first_uses: Array  # of the head in each slot
    counts: Array  # (2,) heads on each shelf
    costs: Array  # (GROUP,) float32: the best guess in each lane, as `guess_heads` leaves it
    slots: Array  # (GROUP,) int32: and its head, as group · GROUP + lane


def no_heads(per_shelf: int) -> Heads:
    groups = simd.aligned((2 * per_shelf // GROUP, ROWS * GROUP), np.float32).reshape(-1, ROWS, GROUP)
    groups[:] = 0
    groups[:, CENTER], groups[:, STEP_SHARE] = FAR_AWAY, 1
    first_uses = np.zeros(2 * per_shelf, np.int64)
    return Heads(groups, first_uses, np.zeros(2, np.int64), np.zeros(GROUP, np.float32), np.zeros(GROUP, np.int32))


@inline
def note_use(heads: Heads, slot: int, source: int, place: int) -> int:
    """Return the slot, unless it has gone to another head since the source was written."""
    if heads.first_uses[slot] > source:
        return NO_SLOT
    heads.groups[slot // GROUP, LAST_USE, slot % GROUP] = place
    return slot


@inline
def add_head(heads: Heads, target: Target, layout: Layout, ends: Array, place: int) -> int:
    """Return its slot. On a full shelf it replaces the head that has lain unused the longest."""
    shelf, per_shelf = layout.planes - 1, len(heads.groups) // 2
    group, lane = shelf * per_shelf + heads.counts[shelf] // GROUP, heads.counts[shelf] % GROUP
    if heads.counts[shelf] < per_shelf * GROUP:
        heads.counts[shelf] += 1
    else:
        oldest = NEVER
        for each in range(shelf * per_shelf, (shelf + 1) * per_shelf):
            uses = simd.load(heads.groups, (each * ROWS + LAST_USE) * GROUP, GROUP)
            if simd.any_lane(uses < oldest):
                group, lane, oldest = each, least_lane(uses), least_of(uses)

    scale = simd.sqrt(target.channels)
    start, end = simd.load(ends, 0, 4) * scale, simd.load(ends, 4, 4) * scale
    heads.groups[group, LAST_USE, lane] = heads.first_uses[group * GROUP + lane] = place
    heads.groups[group, STEP_SHARE, lane] = 2 / ((1 << layout.index_bits) - 1)
    for line in range(layout.planes):
        span, row = (end - start) * channel_mask(layout.line_channels[line]), FIRST_LINE + line * LINE_ROWS
        length = np.sqrt(color_sum(span * span)) + TINY
        heads.groups[group, row + HALF_LENGTH, lane] = length / 2
        for channel in range(4):
            heads.groups[group, CENTER + channel, lane] = simd.lane(start + end, channel) / 2
            heads.groups[group, row + channel, lane] = simd.lane(span, channel) / length
    return int(group * GROUP + lane)


@inline
def guess_heads(heads: Heads, target: Target, place: int) -> None:
    scale = simd.sqrt(target.channels)
    mean, offsets = each_texel(target.mean * scale), (target.colors - each_texel(target.mean)) * each_texel(scale)
    anchor, weighted = each_texel(first_texel(offsets)), offsets * each_channel(target.weights * (1 / TEXELS))
    with_red = each_texel(over_texels(weighted * each_channel(red(offsets))))
    with_green = each_texel(over_texels(weighted * each_channel(green(offsets))))
    with_blue = each_texel(over_texels(weighted * each_channel(blue(offsets))))
    with_alpha = each_texel(over_texels(weighted * each_channel(alpha(offsets))))
    # Costs are for one texel.
    bias_weight, rate, anchor_weight = 1 + target.filtering, target.rate, simd.lane(target.weights, 0) / TEXELS

    least, best = simd.repeat(np.float32(NEVER), GROUP), simd.repeat(np.int32(0), GROUP)
    for shelf in range(2):
        first_group = shelf * (len(heads.groups) // 2)
        for group in range(first_group, first_group + (heads.counts[shelf] + GROUP - 1) // GROUP):
            at = group * ROWS * GROUP
            gap = mean - simd.load(heads.groups, at + CENTER * GROUP, WIDE)
            ages = place - simd.load(heads.groups, at + LAST_USE * GROUP, GROUP)
            step_shares = simd.load(heads.groups, at + STEP_SHARE * GROUP, GROUP)
            costs = over_channels(gap * gap) * bias_weight + rough_log2(ages) * (rate / TEXELS)
            for line in range(shelf + 1):
                line_at = at + (FIRST_LINE + line * LINE_ROWS) * GROUP
                way = simd.load(heads.groups, line_at, WIDE)
                half = simd.load(heads.groups, line_at + HALF_LENGTH * GROUP, GROUP)
                turned = with_red * each_channel(red(way)) + with_green * each_channel(green(way))
                turned += with_blue * each_channel(blue(way)) + with_alpha * each_channel(alpha(way))
                variance, along = simd.maximum(over_channels(turned * way), 0), over_channels(gap * way)
                step, outside = half * step_shares, simd.absolute(along) - half
                beyond, cut = simd.maximum(outside, 0), simd.maximum(outside + REACH * simd.sqrt(variance), 0)
                late = simd.maximum(along + over_channels(anchor * way), 0)
                rounding = step * step * (1 / 12)
                index_bits = rough_log2(2 / step_shares + 1)
                bits = 0.5 * rough_log2(1 + variance / (rounding + TINY)) + FLOOR_BITS * index_bits
                costs += (beyond * beyond - along * along) * bias_weight - variance + rounding + bits * rate
                costs += cut * cut * CUT_SHARE + late * (late + step) * anchor_weight
            best = simd.where(costs < least, group, best)
            least = simd.minimum(costs, least)
    simd.store(heads.costs, 0, least)
    simd.store(heads.slots, 0, best * GROUP + simd.load(COUNTING, 0, GROUP))


@inline
def next_head(heads: Heads, place: int) -> int:
    """Return the last use of the best guess that is not taken yet, or `place` if none is left."""
    lane = least_lane(simd.load(heads.costs, 0, GROUP))
    cost, slot = heads.costs[lane], int(heads.slots[lane])
    if cost >= FAR_AWAY * FAR_AWAY / 2:
        return place
    heads.costs[lane] = NEVER
    return int(heads.groups[slot // GROUP, LAST_USE, lane])
