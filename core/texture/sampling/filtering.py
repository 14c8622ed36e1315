"""Nearest, bilinear, trilinear and anisotropic filtering: `plain.py`'s ladder, flattened for speed.

Each of these filters is a weighted sum of bilinear taps: one, one on each of two levels, or a row of them on each.
So one kernel does them all, for a block of pixels at a time with one pixel in each lane, in three stages:

1. `_plan` finds each pixel's level, ratio and long side.
2. `_queue_taps` lists where each tap reads, and with what weight.
3. `sum_taps` fetches the texels and adds them up.

A block takes as many taps as its neediest pixel. The other pixels give the extra ones a weight of 0.
"""

from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from .bilinear import TapQueue, level_layout, queue_tap, sum_taps
from .ewa import filter_ewa
from .footprint import axes, choose_level, unit_direction
from .rows import BLOCK, Lookups, U, V
from .state import EWA, State
from .taps import NO_TAPS, note_tap
from .texels import Texels

BLOCKS = 8  # taken through each stage together
MAX_TAPS_A_LEVEL = 16  # the highest anisotropy that a Sampler takes
# Where a block's plan holds the level, the ratio, and the long side in UV units.
PLAN_LEVEL, PLAN_RATIO, PLAN_SIDE_U, PLAN_SIDE_V, PLAN_SIZE = range(0, 5 * BLOCK, BLOCK)


@inline
def _plan(rows: Array, first: int, state: State, plan: Array) -> None:
    major, minor, along_u, along_v = axes(rows, first, state)
    _, level, ratio = choose_level(major, minor, state)
    simd.store(plan, PLAN_LEVEL, level)
    simd.store(plan, PLAN_RATIO, ratio)
    if state.max_ratio > 1:
        along_u, along_v = unit_direction(along_u, along_v)
        simd.store(plan, PLAN_SIDE_U, along_u * major * (1 / state.width))
        simd.store(plan, PLAN_SIDE_V, along_v * major * (1 / state.height))


@inline
def _tap_pairs(ratio: Vector, state: State) -> tuple[Vector, Vector, Vector, Vector]:
    """`paired_taps` and `even_taps` of `plain.py`, both as pairs from the center outward.

    Returns the first pair's offset as a share of the long side, the step to the next, the weight of a full tap,
    and how many pairs there are. A fraction of a pair fades the last.
    """
    weight = 1 / ratio
    if state.model.paired_taps:
        return simd.minimum(1 - weight, 0.5) * weight, weight, weight, ratio * 0.5
    # N even taps lie 1/(N + 1) apart. With an odd N, the first pair is the one tap at the center.
    is_odd = simd.floor(ratio * 0.5) * 2 < ratio
    return simd.where(is_odd, 0, 0.5) / (ratio + 1), 1 / (ratio + 1), weight, simd.ceil(ratio * 0.5)


@inline
def _take(
    queue: TapQueue,
    queued: int,
    layout: Any,
    level: Vector,
    u: Vector,
    v: Vector,
    weight: Vector,
    state: State,
    log: Any,
) -> int:
    """Queue one tap for each pixel, and note the first pixel's for the probe."""
    queue_tap(queue, queued, layout, u, v, weight, state)
    if len(log):
        note_tap(log, simd.lane(u, 0), simd.lane(v, 0), simd.lane(level, 0), simd.lane(weight, 0))
    return queued + 1


@inline
def _queue_taps(
    starts: Array, u: Vector, v: Vector, plan: Array, state: State, queue: TapQueue, queued: int, log: Array
) -> int:
    """Queue every tap of a block, and return the queue's new length."""
    level, ratio = simd.load(plan, PLAN_LEVEL, BLOCK), simd.load(plan, PLAN_RATIO, BLOCK)
    finer = simd.floor(level)
    blend = level - finer
    level_count = 2 if simd.any_lane(blend > 0) else 1
    is_stretched = simd.any_lane(ratio > 1)
    for step in range(level_count):
        index = simd.minimum(simd.to_int32(finer) + step, len(starts) - 1)
        layout = level_layout(starts, index, state)
        level_weight = blend if step else 1 - blend
        if not is_stretched:
            queued = _take(queue, queued, layout, index, u, v, level_weight, state, log)
            continue
        offset, spacing, full_weight, pairs_left = _tap_pairs(ratio, state)
        fade = simd.where(offset > 0, simd.minimum(pairs_left, 1), 0.5)  # a center tap is taken twice, by halves
        while simd.any_lane(pairs_left > 0):
            du = offset * simd.load(plan, PLAN_SIDE_U, BLOCK)
            dv = offset * simd.load(plan, PLAN_SIDE_V, BLOCK)
            weight = level_weight * full_weight * fade
            queued = _take(queue, queued, layout, index, u + du, v + dv, weight, state, log)
            queued = _take(queue, queued, layout, index, u - du, v - dv, weight, state, log)
            offset, pairs_left = offset + spacing, pairs_left - 1
            fade = simd.clamp(pairs_left, 0, 1)
    return queued


@kernel
def _filter(
    texels: Texels,
    rows: Array,
    count: int,
    state: State,
    plans: Array,
    ends: Array,
    queue: TapQueue,
    color: Array,
    log: Array,
) -> None:
    """A block's taps lie in the queue from `ends[block]` to `ends[block + 1]`."""
    for start in range(0, count, BLOCKS * BLOCK):
        blocks = min(BLOCKS, (count - start + BLOCK - 1) // BLOCK)
        for block in range(blocks):
            _plan(rows, start + block * BLOCK, state, plans[block])
        for block in range(blocks):
            u = simd.load(rows, U * rows.shape[1] + start + block * BLOCK, BLOCK)
            v = simd.load(rows, V * rows.shape[1] + start + block * BLOCK, BLOCK)
            ends[block + 1] = _queue_taps(texels.starts, u, v, plans[block], state, queue, ends[block], log)
        for block in range(blocks):
            total = sum_taps(texels.data, queue, ends[block], ends[block + 1])
            simd.store(color, 4 * (start + block * BLOCK), total * texels.unit)


def filter_texels(texels: Texels, lookups: Lookups, state: State, log: Array = NO_TAPS) -> Array:
    """Return (n, 4) float32 linear RGBA. The first sample's taps are noted in `log`, if it has room."""
    if state.filter == EWA:
        return filter_ewa(texels, lookups, state, log)[0]
    color = simd.aligned((simd.padded(lookups.count), 4), np.float32)
    plans, ends = simd.aligned((BLOCKS, PLAN_SIZE), np.float32), np.zeros(BLOCKS + 1, np.int64)
    queue = TapQueue.for_taps(BLOCKS * 2 * MAX_TAPS_A_LEVEL)
    _filter(texels, lookups.rows, lookups.count, state, plans, ends, queue, color, log)
    return color[: lookups.count]
