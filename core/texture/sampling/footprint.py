"""From derivatives to the footprint's axes, λ, the level and the number of taps. Lengths are in level-0 texels.

`hardware` takes the axes of the ellipse that the pixel maps to (Direct3D 11.3, 7.18.11). `textbook`
takes the two derivatives themselves (EXT_texture_filter_anisotropic).
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from .rows import BLOCK, DU_DX, DU_DY, DV_DX, DV_DY, Lookups
from .state import EWA, NEAREST, NEAREST_MIP, State

LONGEST = 1e9  # the fourth power still fits float32
SHORTEST = 1e-9
TIE = 1e-4  # rounding noise must not cost a face-on wall a second level or a second tap
RATIO_STEPS = 64


@inline
def gradients(rows: Array, first: int, state: State) -> tuple[Vector, Vector, Vector, Vector]:
    stride = rows.shape[1]
    return (
        simd.clamp(simd.load(rows, DU_DX * stride + first, BLOCK) * state.width, -LONGEST, LONGEST),
        simd.clamp(simd.load(rows, DV_DX * stride + first, BLOCK) * state.height, -LONGEST, LONGEST),
        simd.clamp(simd.load(rows, DU_DY * stride + first, BLOCK) * state.width, -LONGEST, LONGEST),
        simd.clamp(simd.load(rows, DV_DY * stride + first, BLOCK) * state.height, -LONGEST, LONGEST),
    )


@inline
def axes(rows: Array, first: int, state: State) -> tuple[Vector, Vector, Vector, Vector]:
    """Return the long side, the short side, and the long side's direction at any length."""
    ux, vx, uy, vy = gradients(rows, first, state)
    if state.hardware:
        across_u, across_v, shear = ux * ux + uy * uy, vx * vx + vy * vy, 2 * (ux * vx + uy * vy)
        excess = across_u - across_v
        spread = simd.sqrt(excess * excess + shear * shear)
        major = simd.maximum(simd.sqrt((across_u + across_v + spread) * 0.5), SHORTEST)
        minor = simd.absolute(ux * vy - vx * uy) / major
        lean = simd.absolute(excess) + spread
        along_u, along_v = simd.where(excess >= 0, lean, shear), simd.where(excess >= 0, shear, lean)
    else:
        length_x, length_y = simd.sqrt(ux * ux + vx * vx), simd.sqrt(uy * uy + vy * vy)
        major = simd.maximum(simd.maximum(length_x, length_y), SHORTEST)
        minor = simd.minimum(length_x, length_y)
        along_u, along_v = simd.where(length_x > length_y, ux, uy), simd.where(length_x > length_y, vx, vy)
    return major, simd.clamp(minor, SHORTEST, major), along_u, along_v


@inline
def choose_level(major: Vector, minor: Vector, state: State) -> tuple[Vector, Vector, Vector]:
    """Return λ, the level read (a fraction blends two), and the ratio that the taps make up for."""
    ratio, side = simd.repeat(np.float32(1), BLOCK), major
    if state.max_ratio > 1:
        ratio = simd.minimum(major / minor, state.max_ratio)
        if not state.hardware and state.filter != EWA:
            ratio = simd.ceil(ratio - TIE)
        side = major / ratio
        if state.hardware and state.filter != EWA:
            # Taps closer than a texel add nothing, so a magnified footprint gets fewer.
            ratio = simd.rint(simd.minimum(ratio, simd.maximum(major, 1)) * RATIO_STEPS) * (1 / RATIO_STEPS)
    lod = simd.log2(side) + state.bias
    level = simd.clamp(lod, state.min_level, state.max_level)
    whole = simd.absolute(simd.ceil(level - 0.5))
    if state.filter == NEAREST_MIP:
        return lod, whole, ratio
    return lod, simd.where(simd.absolute(level - whole) < TIE, whole, level), ratio


@inline
def tap_count(ratio: Vector, state: State) -> Vector:
    return simd.where(ratio > 1, simd.ceil(ratio * 0.5) * 2, 1) if state.hardware else ratio


@inline
def unit_direction(along_u: Vector, along_v: Vector) -> tuple[Vector, Vector]:
    along_u = simd.where(simd.absolute(along_u) + simd.absolute(along_v) > 1e-18, along_u, 1)
    scale = 1 / simd.sqrt(along_u * along_u + along_v * along_v)
    return along_u * scale, along_v * scale


class Footprints(NamedTuple):
    """What derivatives alone say about each sample. All are (n,) float32."""

    lod: Array
    level: Array
    major: Array
    minor: Array
    along_u: Array  # the long side's direction in texel space, of length 1
    along_v: Array
    ratio: Array
    reads: Array  # but EWA's are only known by filtering


@kernel
def _measure(rows: Array, count: int, state: State, out: Array) -> None:
    for first in range(0, count, BLOCK):
        major, minor, along_u, along_v = axes(rows, first, state)
        lod, level, ratio = choose_level(major, minor, state)
        along_u, along_v = unit_direction(along_u, along_v)
        reads = tap_count(ratio, state) * simd.where(level > simd.floor(level), 8, 4)
        if state.filter == NEAREST:
            reads = simd.repeat(np.float32(1), BLOCK)
        for row, values in enumerate((lod, level, major, minor, along_u, along_v, ratio, reads)):
            simd.store(out, row * out.shape[1] + first, values)


def measure_footprints(lookups: Lookups, state: State) -> Footprints:
    out = np.empty((len(Footprints._fields), simd.padded(lookups.count)), np.float32)
    _measure(lookups.rows, lookups.count, state, out)
    return Footprints(*out[:, : lookups.count])
