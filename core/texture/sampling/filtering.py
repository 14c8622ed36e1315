"""Nearest, bilinear, trilinear and anisotropic filtering: one loop over taps and levels."""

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
MAX_TAPS_A_LEVEL = 16


@inline
def _tap_pairs(ratio: Vector, state: State) -> tuple[Vector, Vector, Vector, Vector]:
    """Taps come in pairs from the center outward. Return the first pair's offset as a share of the long side, the
    step to the next, the weight of a full tap, and how many pairs there are; a fraction fades the last."""
    weight = 1 / ratio
    if state.hardware:
        return simd.minimum(1 - weight, 0.5) * weight, weight, weight, ratio * 0.5
    # The textbook spaces N taps at i/(N + 1). With an odd N the first pair is one tap, twice at half weight.
    is_odd = simd.floor(ratio * 0.5) * 2 < ratio
    return simd.where(is_odd, 0, 0.5) / (ratio + 1), 1 / (ratio + 1), weight, simd.ceil(ratio * 0.5)


@inline
def _plan(rows: Array, first: int, state: State, plan: Array) -> None:
    """Write the level, the ratio, and the long side in UV units."""
    major, minor, along_u, along_v = axes(rows, first, state)
    _, level, ratio = choose_level(major, minor, state)
    simd.store(plan, 0, level)
    simd.store(plan, BLOCK, ratio)
    if state.max_ratio > 1:
        along_u, along_v = unit_direction(along_u, along_v)
        simd.store(plan, 2 * BLOCK, along_u * major * (1 / state.width))
        simd.store(plan, 3 * BLOCK, along_v * major * (1 / state.height))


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
    queue_tap(queue, queued, layout, u, v, weight, state)
    if len(log):
        note_tap(log, simd.lane(u, 0), simd.lane(v, 0), simd.lane(level, 0), simd.lane(weight, 0))
    return queued + 1


@inline
def _queue_taps(
    starts: Array, u: Vector, v: Vector, plan: Array, state: State, queue: TapQueue, queued: int, log: Array
) -> int:
    """Queue every tap of a block, and return the queue's new length."""
    level, ratio = simd.load(plan, 0, BLOCK), simd.load(plan, BLOCK, BLOCK)
    finer = simd.floor(level)
    blend = level - finer
    stretched = simd.any_lane(ratio > 1)
    for step in range(2 if simd.any_lane(blend > 0) else 1):
        index = simd.minimum(simd.to_int32(finer) + step, len(starts) - 1)
        layout, share = level_layout(starts, index, state), blend if step else 1 - blend
        if not stretched:
            queued = _take(queue, queued, layout, index, u, v, share, state, log)
            continue
        offset, spacing, weight, pairs = _tap_pairs(ratio, state)
        faded = simd.where(offset > 0, simd.minimum(pairs, 1), 0.5)
        while simd.any_lane(pairs > 0):
            along_u, along_v = offset * simd.load(plan, 2 * BLOCK, BLOCK), offset * simd.load(plan, 3 * BLOCK, BLOCK)
            queued = _take(queue, queued, layout, index, u + along_u, v + along_v, share * weight * faded, state, log)
            queued = _take(queue, queued, layout, index, u - along_u, v - along_v, share * weight * faded, state, log)
            offset, pairs = offset + spacing, pairs - 1
            faded = simd.clamp(pairs, 0, 1)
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
    plans, ends = simd.aligned((BLOCKS, 4 * BLOCK), np.float32), np.zeros(BLOCKS + 1, np.int64)
    queue = TapQueue.for_taps(BLOCKS * 2 * MAX_TAPS_A_LEVEL)
    _filter(texels, lookups.rows, lookups.count, state, plans, ends, queue, color, log)
    return color[: lookups.count]
