"""The true color of a pixel: level 0 averaged over a grid of rays onto its triangle's plane.

Perspective makes the coordinates a quotient of two linear functions of the position (see `render/raster/derive.py`).
So a ray at (x, y) pixels from the center lands exactly on uv + (ddx · x + ddy · y) / (1 + q_dx · x + q_dy · y).
"""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from .bilinear import TapQueue, add_taps, black, level_layout, level_starts, put_color, queue_tap
from .rows import BLOCK, DU_DX, DU_DY, DV_DX, DV_DY, NEARNESS, NEARNESS_DX, NEARNESS_DY, Q_DX, Q_DY, Lookups, U, V
from .state import State
from .texels import Texels

# A surface seen edge-on can slip between all rays; a faint weight then keeps its color defined.
MISSED_WEIGHT = 1e-12


@inline
def _row(rows: Array, row: int, first: int) -> Vector:
    return simd.load(rows, row * rows.shape[1] + first, BLOCK)


@inline
def cast_ray(rows: Array, first: int, x: float, y: float) -> tuple[Vector, Vector, Vector]:
    """Return u, v and the weight of the ray at (x, y) pixels from the center: 1 if it hits inside the clip range."""
    scale = 1 / (1 + _row(rows, Q_DX, first) * x + _row(rows, Q_DY, first) * y)
    u = _row(rows, U, first) + (_row(rows, DU_DX, first) * x + _row(rows, DU_DY, first) * y) * scale
    v = _row(rows, V, first) + (_row(rows, DV_DX, first) * x + _row(rows, DV_DY, first) * y) * scale
    nearness = _row(rows, NEARNESS, first) + _row(rows, NEARNESS_DX, first) * x + _row(rows, NEARNESS_DY, first) * y
    return u, v, simd.where((nearness >= 0) & (nearness <= 1) & (scale > 0), 1, MISSED_WEIGHT)


@kernel
def _average(
    texels: Texels, rows: Array, count: int, state: State, offsets: Array, queue: TapQueue, color: Array
) -> None:
    layout = level_layout(level_starts(texels.starts), simd.repeat(np.int32(0), BLOCK), state)
    for first in range(0, count, BLOCK):
        total, hits = black(), simd.repeat(np.float32(0), BLOCK)
        for y in offsets:
            for across in range(len(offsets)):
                u, v, hit = cast_ray(rows, first, offsets[across], y)
                queue_tap(queue, across, layout, u, v, hit, state)
                hits += hit
            total = add_taps(total, texels.data, queue, 0, len(offsets))
        put_color(color, first, total, texels.unit / hits)


def ray_offsets(rays_per_side: int) -> Array:
    return ((np.arange(rays_per_side) + 0.5) / rays_per_side - 0.5).astype(np.float32)


def reference_color(texels: Texels, planes: Lookups, state: State, rays_per_side: int) -> Array:
    """Return (n, 4) linear RGBA. `planes` has exact derivatives and the plane's rows."""
    color = np.empty((4, planes.count), np.float32)
    _average(
        texels, planes.rows, planes.count, state, ray_offsets(rays_per_side), TapQueue.for_taps(rays_per_side), color
    )
    return color.T
