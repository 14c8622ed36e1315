"""Paints a surface's filtered colors straight into a picture.

This gives what `pack_colors(surface.filtered)` does. But a patch's lookups and colors would overflow the processor's
cache, so one kernel takes a few runs at a time through all four steps: derive, filter, encode and scatter.
"""

from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native import simd
from ..base.native.jit import kernel
from ..base.scratch import per_thread
from ..render.raster import derive
from ..render.raster.draws import Draws
from ..render.raster.runs import scatter_words
from ..render.raster.tile import TILE_SIDE
from ..render.shading.surface import Surface
from ..texture.sampling import filtering
from ..texture.sampling.rows import BASIC_ROWS, Lookups
from ..texture.sampling.state import EWA
from ..texture.sampling.taps import NO_TAPS
from .paint import encode_colors, pack_colors

STEP_PIXELS = 2048
MOST_PIXELS = STEP_PIXELS + TILE_SIDE  # a step ends with a whole run


class _Room(NamedTuple):
    lookups: Array
    colors: Array  # (1, 4, padded)
    packed: Array
    for_deriving: Any
    for_filtering: Any
    no_taps: Array


@per_thread
def _room() -> _Room:
    lookups, padded = Lookups.empty(MOST_PIXELS, BASIC_ROWS).rows, simd.padded(MOST_PIXELS)
    colors = simd.aligned((4, padded), np.float32).reshape(1, 4, padded)
    return _Room(lookups, colors, np.empty(padded, np.int32), derive.room(), filtering.room(), NO_TAPS)


@kernel
def _paint(
    draws: Draws,
    runs: Array,
    derivation: derive.Derivation,
    unit: filtering.Unit,
    is_color: bool,
    room: _Room,
    image: Array,
) -> None:
    end = 0
    while end < len(runs):
        first, count = end, 0
        while end < len(runs) and count < STEP_PIXELS:
            end, count = end + 1, count + runs[np.uint64(end)].length
        derive.derive_runs(draws, runs[first:end], derivation, room.for_deriving, room.lookups)
        filtering.filter_lookups(unit, room.lookups, count, room.for_filtering, room.colors, room.no_taps)
        encode_colors(room.colors[0], max(count, simd.WIDE), is_color, room.packed)
        scatter_words(runs[first:end], room.packed, 1, image)


def paint_filtered(surface: Surface, image: Array) -> None:
    """`image` is (H, W) uint32."""
    if type(surface) is not Surface or surface.state.filter == EWA or surface.shading.diverge:
        surface.patch.scatter(pack_colors(surface.filtered, surface.is_color), image)
        return
    derivation = surface.derivation(surface.shading.derivatives)
    unit = filtering.color_unit([surface.use.texture.texels()], surface.state)
    _paint(surface.frame.draws, surface.patch.runs, derivation, unit, surface.is_color, _room(), image.view(np.int32))
