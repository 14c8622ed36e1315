"""The true color of a pixel: level 0 averaged over a grid of rays onto its triangle's plane."""

import numpy as np

from ..arrays import Array
from ..native import simd
from ..native.jit import inline, kernel
from ..native.simd import LANES, Vector
from .bilinear import add_tap, fold, level_layout, no_color, per_channel
from .rows import DU_DX, DU_DY, DV_DX, DV_DY, NEARNESS, NEARNESS_DX, NEARNESS_DY, Q_DX, Q_DY, Lookups, U, V
from .state import State
from .texels import Texels



@inline
def _row(rows: Array, row: int, first: int) -> Vector:
    return simd.load(rows, row * rows.shape[1] + first, LANES)


@inline
def cast_ray(rows: Array, first: int, x: float, y: float) -> tuple[Vector, Vector, Vector]:
    """Return u, v and 1 or 0 for a hit inside the clip range, at (x, y) pixels from the center."""
    scale = 1 / (1 + _row(rows, Q_DX, first) * x + _row(rows, Q_DY, first) * y)
    u = _row(rows, U, first) + (_row(rows, DU_DX, first) * x + _row(rows, DU_DY, first) * y) * scale
    v = _row(rows, V, first) + (_row(rows, DV_DX, first) * x + _row(rows, DV_DY, first) * y) * scale
    nearness = _row(rows, NEARNESS, first) + _row(rows, NEARNESS_DX, first) * x + _row(rows, NEARNESS_DY, first) * y
    # A surface seen edge-on can slip between all rays; the faint weight then keeps its color defined.
    return u, v, simd.where((nearness >= 0) & (nearness <= 1) & (scale > 0), 1, 1e-12)


@kernel
def _average(
    data: Array, starts: Array, unit: float, rows: Array, count: int, state: State, side: int, color: Array
) -> None:
    layout = level_layout(starts, simd.lane_numbers() * 0, state)
    for first in range(0, count, LANES):
        total, hits = no_color(), simd.splat(0)
        for down in range(side):
            for across in range(side):
                u, v, hit = cast_ray(rows, first, (across + 0.5) / side - 0.5, (down + 0.5) / side - 0.5)
                total = add_tap(total, data, layout, u, v, hit, state)
                hits += hit
        simd.store(color, 4 * first, fold(total) * per_channel(unit / hits))


def reference_color(texels: Texels, planes: Lookups, state: State, rays_per_side: int) -> Array:
    """Return (n, 4) linear RGBA. `planes` has exact derivatives and the plane's rows."""
    color = np.empty((simd.padded(planes.count), 4), np.float32)
    _average(texels.data, texels.starts, texels.unit, planes.rows, planes.count, state, rays_per_side, color)
    return color[: planes.count]
