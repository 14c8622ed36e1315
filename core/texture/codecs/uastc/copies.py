"""Finds an earlier block that can stand for this one as it is, and says what zstd charges for a copy.

zstd codes a copy as its length and distance. The distance costs its logarithm, unless it is that of the last copy;
and a copy that goes straight on from the last one is only a little longer.

Two blocks differ by at least the distance of their means and the difference of their spreads. That bound is tested
on 16 earlier blocks at once, nearest first, and only those that could win are measured.
"""

import math
from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector
from .lanes import (
    COUNTING,
    NEVER,
    TEXELS,
    WIDE,
    color_sum,
    each_channel,
    each_texel,
    over_channels,
    over_texels,
    rough_log2,
)
from .target import Target, error_of

GROUP = 16
SPREAD, ROWS = 4, 5  # a group's first four rows are the means
RETIRED = 1e9  # the spread of a block that is not written yet, or that has a nearer twin
NEW_COPY_BITS = 10.0  # its lengths and the size of its distance, and four bits since a distance is in bytes
SAME_DISTANCE_BITS, GOING_ON_BITS = 5.0, 0.5


class Written(NamedTuple):
    colors: Array  # (blocks, WIDE) uint8, as they decode
    groups: Array  # (blocks / GROUP, ROWS, GROUP) float32


class LastCopy(NamedTuple):
    distance: int  # in blocks
    goes_on: bool  # it reaches the end of the block before this one


def nothing_written(count: int) -> Written:
    groups = np.zeros((count // GROUP + 1, ROWS, GROUP), np.float32)
    groups[:, SPREAD] = RETIRED
    return Written(np.empty((count, WIDE), np.uint8), groups)


@inline
def copy_bits(distance: int, last: LastCopy) -> float:
    if distance != last.distance:
        return NEW_COPY_BITS + math.log2(distance)
    return GOING_ON_BITS if last.goes_on else SAME_DISTANCE_BITS


@inline
def colors_at(written: Written, place: int) -> Vector:
    return simd.to_float32(simd.to_int32(simd.load(written.colors, place * WIDE, WIDE)))


@inline
def _mean_and_spread(colors: Vector, channels: Vector) -> tuple[Vector, float]:
    mean = over_texels(colors) * (1 / TEXELS)
    offsets = colors - each_texel(mean)
    return mean, np.sqrt(color_sum(over_texels(offsets * offsets) * channels))


@inline
def note_block(written: Written, place: int, colors: Vector, channels: Vector) -> None:
    simd.store(written.colors, place * WIDE, simd.to_uint8(simd.to_int32(colors)))
    mean, spread = _mean_and_spread(colors, channels)
    for channel in range(4):
        written.groups[place // GROUP, channel, place % GROUP] = simd.lane(mean, channel)
    written.groups[place // GROUP, SPREAD, place % GROUP] = spread


@inline
def retire(written: Written, place: int) -> None:
    written.groups[place // GROUP, SPREAD, place % GROUP] = RETIRED


@inline
def best_copy(
    written: Written, target: Target, place: int, last: LastCopy, least: float, window: int, tries: int
) -> tuple[int, float]:
    """Return the distance and the cost of the best copy. `least` is the cost of one at the last distance."""
    mean, channels, best = each_texel(target.mean), each_texel(target.channels), last.distance
    offsets = target.colors - mean
    spread = np.sqrt(color_sum(over_texels(offsets * offsets * each_channel(target.weights)) * target.channels))
    newest = (place - 1) // GROUP
    for group in range(newest, max(newest - window // GROUP, -1), -1):
        nearest = np.float32(max(place - GROUP * (group + 1), 1))
        room = least - target.rate * (NEW_COPY_BITS + simd.lane(rough_log2(simd.repeat(nearest, GROUP)), 0))
        if room <= 0 or tries <= 0:
            break
        gaps = simd.load(written.groups, group * ROWS * GROUP, WIDE) - mean
        spreads = simd.load(written.groups, (group * ROWS + SPREAD) * GROUP, GROUP)
        bounds = over_channels(gaps * gaps * channels) * (TEXELS * (1 + target.filtering))
        bounds += (spreads - spread) * (spreads - spread)
        bounds = simd.where(spreads < RETIRED, bounds, NEVER)
        while simd.any_lane(bounds < room):
            lane = simd.first_set(bounds < room)
            bounds = simd.where(simd.load(COUNTING, 0, GROUP) != lane, bounds, NEVER)
            source, tries = group * GROUP + lane, tries - 1
            error = error_of(target, colors_at(written, source))
            if error < room:
                cost = error + target.rate * copy_bits(place - source, last)
                if cost < least:
                    best, least = place - source, cost
    return best, least
