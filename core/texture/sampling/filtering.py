"""Nearest, bilinear, trilinear and anisotropic filtering: `plain.py`'s ladder, flattened for speed.

Each of these filters is a weighted sum of bilinear taps: one, one on each of two levels, or a row of them on each.
So one kernel does them all, for a block of pixels at a time with one pixel in each lane, in three stages:

1. `_measure_sides` and `_plan` find each pixel's long side, level and ratio.
2. `_queue_taps` lists where each tap reads, and with what weight.
3. `add_taps` fetches the texels and adds them up. Only this is done anew for each of a material's maps.

A block takes as many taps as its neediest pixel. The other pixels give the extra ones a weight of 0.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from ...base.scratch import per_thread
from ...base.tasks import spans
from .bilinear import (
    TapQueue,
    add_taps,
    black,
    level_layout,
    level_starts,
    prefetch_taps,
    put_color,
    queue_tap,
    sum_mask_taps,
)
from .ewa import filter_ewa
from .footprint import axes, choose_level, unit_direction
from .masks import mask_of
from .rows import BLOCK, Lookups, U, V
from .state import EWA, State
from .taps import NO_TAPS, note_tap
from .texels import Texels

BLOCKS = 8  # taken through each stage together
MAX_TAPS_A_LEVEL = 16  # the highest anisotropy that a Sampler takes
MAX_MAPS = 6  # that share their taps
# Where a block's plan holds the two sides in texels, the long one in UV units, the level and the ratio.
PLAN_MAJOR, PLAN_MINOR, PLAN_SIDE_U, PLAN_SIDE_V, PLAN_LEVEL, PLAN_RATIO, PLAN_SIZE = range(0, 7 * BLOCK, BLOCK)


class Unit(NamedTuple):
    """A texture unit's settings, and what is bound to it."""

    maps: tuple[Array, ...]  # the `data` of textures with one layout, or a mask
    starts: Array
    scale: float  # to 0..1
    state: State


class Room(NamedTuple):
    plans: Array
    queue: TapQueue
    ends: Array  # a block's taps lie in the queue from `ends[block]` to `ends[block + 1]`


@per_thread
def room() -> Room:
    queue = TapQueue.for_taps(BLOCKS * 2 * MAX_TAPS_A_LEVEL)
    return Room(simd.aligned((BLOCKS, PLAN_SIZE), np.float32), queue, np.zeros(BLOCKS + 1, np.int64))


@inline
def _measure_sides(rows: Array, first: int, state: State, plan: Array) -> None:
    major, minor, along_u, along_v = axes(rows, first, state)
    simd.store(plan, PLAN_MAJOR, major)
    if state.max_ratio > 1:
        simd.store(plan, PLAN_MINOR, minor)
        along_u, along_v = unit_direction(along_u, along_v)
        simd.store(plan, PLAN_SIDE_U, along_u * major * (1 / state.width))
        simd.store(plan, PLAN_SIDE_V, along_v * major * (1 / state.height))


@inline
def _plan(state: State, plan: Array) -> None:
    _, level, ratio = choose_level(simd.load(plan, PLAN_MAJOR, BLOCK), simd.load(plan, PLAN_MINOR, BLOCK), state)
    simd.store(plan, PLAN_LEVEL, level)
    simd.store(plan, PLAN_RATIO, ratio)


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
    starts: Vector, u: Vector, v: Vector, plan: Array, state: State, queue: TapQueue, queued: int, log: Array
) -> int:
    """Queue every tap of a block, and return the queue's new length."""
    level, ratio = simd.load(plan, PLAN_LEVEL, BLOCK), simd.load(plan, PLAN_RATIO, BLOCK)
    finer = simd.floor(level)
    blend = level - finer
    level_count = 2 if simd.any_lane(blend > 0) else 1
    is_stretched = simd.any_lane(ratio > 1)
    last_level = np.int32(np.ceil(state.max_level))
    for step in range(level_count):
        index = simd.minimum(simd.to_int32(finer) + step, last_level)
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
def filter_lookups(unit: Unit, rows: Array, count: int, room: Room, out: Array, log: Array) -> None:
    """`out` is (maps, 4, n) for colors, or (1, 1, n) for a mask. n is `count`, or has room for a block more."""
    maps, starts, state, (plans, queue, ends) = unit.maps, level_starts(unit.starts), unit.state, room
    is_mask = out.shape[1] == 1
    for start in range(0, count, BLOCKS * BLOCK):
        blocks = min(BLOCKS, (count - start + BLOCK - 1) // BLOCK)
        for block in range(blocks):
            _measure_sides(rows, start + block * BLOCK, state, plans[block])
        for block in range(blocks):
            _plan(state, plans[block])
        for block in range(blocks):
            u = simd.load(rows, U * rows.shape[1] + start + block * BLOCK, BLOCK)
            v = simd.load(rows, V * rows.shape[1] + start + block * BLOCK, BLOCK)
            ends[block + 1] = _queue_taps(starts, u, v, plans[block], state, queue, ends[block], log)
            if not is_mask:  # which is small enough to stay in the cache
                prefetch_taps(maps[0], queue, ends[block], ends[block + 1])
        for index in range(len(out)):
            for block in range(blocks):
                first, first_tap, end_tap = start + block * BLOCK, ends[block], ends[block + 1]
                if is_mask:
                    simd.store_first(
                        out, first, sum_mask_taps(maps[0], queue, first_tap, end_tap) * unit.scale, count - first
                    )
                else:
                    put_color(out[index], first, add_taps(black(), maps[index], queue, first_tap, end_tap), unit.scale)
                if index + 1 < len(out):
                    prefetch_taps(maps[index + 1], queue, first_tap, end_tap)


def _within(state: State, texels: Texels) -> State:
    """Keep to the levels that are there."""
    if not texels.first_level:
        return state
    floor = float(texels.first_level)
    return state._replace(min_level=max(state.min_level, floor), max_level=max(state.max_level, floor))


def _unit(maps: list[Array], like: Texels, state: State) -> Unit:
    padded = (*maps, *maps[:1] * (MAX_MAPS - len(maps)))  # each length of tuple would be compiled anew
    return Unit(padded, like.starts, like.unit, _within(state, like))


def mask_unit(texels: Texels, channel: int, state: State) -> Unit:
    """For filtering one channel, which takes half as long as all four."""
    return _unit([mask_of(texels, channel)], texels, state)


def color_unit(maps: Sequence[Texels], state: State) -> Unit:
    return _unit([each.data for each in maps], maps[0], state)


def _colors(maps: Sequence[Texels], lookups: Lookups, state: State, log: Array) -> Array:
    out = np.empty((len(maps), 4, lookups.count), np.float32)
    filter_lookups(color_unit(maps, state), lookups.rows, lookups.count, room(), out, log)
    return out


def filter_texels(texels: Texels, lookups: Lookups, state: State, log: Array = NO_TAPS) -> Array:
    """Return (n, 4) float32 linear RGBA, stored channel by channel. The first sample's taps are noted in `log`, if it
    has room."""
    if state.filter == EWA:
        return filter_ewa(texels, lookups, _within(state, texels), log)[0]
    return _colors([texels], lookups, state, log)[0].T


def filter_alike(maps: Sequence[Texels], lookups: Lookups, state: State) -> list[Array]:
    """`filter_texels` for each of several textures that have one `layout`."""
    if state.filter == EWA:
        return [filter_texels(texels, lookups, state) for texels in maps]
    groups = spans(len(maps), MAX_MAPS)
    return [channels.T for some in groups for channels in _colors(maps[some], lookups, state, NO_TAPS)]
