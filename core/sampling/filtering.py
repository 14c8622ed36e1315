"""Nearest, bilinear, trilinear and anisotropic filtering: one loop over taps and levels."""

import numpy as np

from ..arrays import Array
from ..native import simd
from ..native.jit import inline, kernel
from ..native.simd import LANES, Vector
from .bilinear import add_tap, fold, level_layout, no_color
from .ewa import filter_ewa
from .footprint import axes, choose_level, tap_count, unit_direction
from .rows import Lookups, U, V
from .state import EWA, State
from .taps import NO_TAPS, note_tap
from .texels import Texels


@inline
def _place_tap(tap: int, count: Vector, ratio: Vector, state: State) -> tuple[Vector, Vector]:
    """Return the tap's offset as a share of the long side, and its weight: zero in lanes that are done."""
    if state.hardware:
        # A GPU adds taps in pairs from the center outward and fades the last pair in.
        pair = tap >> 1
        offset = (simd.minimum((ratio - 1) * 0.5, 0.5) + pair) / ratio * (1 - 2 * (tap & 1))
        weight = simd.where(ratio > 1, simd.clamp(ratio * 0.5 - pair, 0, 1) / ratio, 1)
    else:
        offset, weight = (tap + 1) / (count + 1) - 0.5, 1 / count
    return offset, simd.where(count > tap, weight, 0)


@kernel
def _filter(
    data: Array, starts: Array, unit: float, rows: Array, count: int, state: State, color: Array, taps: Array
) -> None:
    for first in range(0, count, LANES):
        u = simd.load(rows, U * rows.shape[1] + first, LANES)
        v = simd.load(rows, V * rows.shape[1] + first, LANES)
        major, minor, along_u, along_v = axes(rows, first, state)
        _, level, ratio = choose_level(major, minor, state)
        finer = simd.floor(level)
        blend = level - finer
        stretched = simd.any_lane(ratio > 1)
        tap_counts = tap_count(ratio, state)
        if stretched:
            along_u, along_v = unit_direction(along_u, along_v)
            along_u, along_v = along_u * major * (1 / state.width), along_v * major * (1 / state.height)
        total = no_color()
        for step in range(2 if simd.any_lane(blend > 0) else 1):
            index = simd.minimum(simd.to_int32(finer) + step, len(starts) - 1)
            layout = level_layout(starts, index, state)
            level_weight = blend if step else 1 - blend
            tap = 0
            while simd.any_lane(tap_counts > tap):
                tap_u, tap_v, weight = u, v, level_weight
                if stretched:
                    offset, share = _place_tap(tap, tap_counts, ratio, state)
                    tap_u, tap_v, weight = u + offset * along_u, v + offset * along_v, weight * share
                total = add_tap(total, data, layout, tap_u, tap_v, weight, state)
                if len(taps):
                    note_tap(taps, simd.lane(tap_u, 0), simd.lane(tap_v, 0), simd.lane(index, 0), simd.lane(weight, 0))
                tap += 1
        simd.store(color, 4 * first, fold(total) * unit)


def filter_texels(texels: Texels, lookups: Lookups, state: State, taps: Array = NO_TAPS) -> Array:
    """Return (n, 4) float32 linear RGBA. The first sample's taps are noted in `taps`, if it has room."""
    if state.filter == EWA:
        return filter_ewa(texels, lookups, state, taps)[0]
    color = np.empty((simd.padded(lookups.count), 4), np.float32)
    _filter(texels.data, texels.starts, texels.unit, lookups.rows, lookups.count, state, color, taps)
    return color[: lookups.count]
