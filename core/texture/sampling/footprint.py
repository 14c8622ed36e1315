"""From derivatives to the footprint's axes, λ, the level and the number of taps. Lengths are in level-0 texels.

A model takes either the axes of the ellipse that the pixel maps to (Direct3D 11.3, 7.18.11), or the two derivatives
themselves (EXT_texture_filter_anisotropic). These are `footprint_of`, `ratio_of` and `level_of` of `plain.py`, for
a block of pixels at once.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from .models import TIE
from .plain import SHORTEST
from .rows import BLOCK, DU_DX, DU_DY, DV_DX, DV_DY, Lookups
from .state import NEAREST, NEAREST_MIP, State

LONGEST = 1e9  # the fourth power still fits float32
TEXELS_A_TAP = 4


@inline
def gradients(rows: Array, first: int, state: State) -> tuple[Vector, Vector, Vector, Vector]:
    """Return ∂u/∂x, ∂v/∂x, ∂u/∂y and ∂v/∂y in texels."""
    stride = rows.shape[1]
    return (
        simd.clamp(simd.load(rows, DU_DX * stride + first, BLOCK) * state.width, -LONGEST, LONGEST),
        simd.clamp(simd.load(rows, DV_DX * stride + first, BLOCK) * state.height, -LONGEST, LONGEST),
        simd.clamp(simd.load(rows, DU_DY * stride + first, BLOCK) * state.width, -LONGEST, LONGEST),
        simd.clamp(simd.load(rows, DV_DY * stride + first, BLOCK) * state.height, -LONGEST, LONGEST),
    )


@inline
def _ellipse_axes(ux: Vector, vx: Vector, uy: Vector, vy: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """The singular values of J = [[ux, uy], [vx, vy]], in closed form.

    Their squares are the eigenvalues of J·Jᵀ = [[uu, uv], [uv, vv]], which are (uu + vv ± gap) / 2 with
    gap² = (uu − vv)² + (2·uv)². The smaller would cancel to noise, so it comes from major · minor = |det J|.
    """
    uu, vv, twice_uv = ux * ux + uy * uy, vx * vx + vy * vy, 2 * (ux * vx + uy * vy)
    excess = uu - vv
    gap = simd.sqrt(excess * excess + twice_uv * twice_uv)
    major = simd.maximum(simd.sqrt((uu + vv + gap) * 0.5), SHORTEST)
    minor = simd.absolute(ux * vy - vx * uy) / major
    # Both (excess + gap, 2·uv) and (2·uv, gap − excess) point along the major axis. Take the one that cannot cancel.
    larger = simd.absolute(excess) + gap
    return major, minor, simd.where(excess >= 0, larger, twice_uv), simd.where(excess >= 0, twice_uv, larger)


@inline
def _derivative_axes(ux: Vector, vx: Vector, uy: Vector, vy: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    length_x, length_y = simd.sqrt(ux * ux + vx * vx), simd.sqrt(uy * uy + vy * vy)
    major = simd.maximum(simd.maximum(length_x, length_y), SHORTEST)
    minor = simd.minimum(length_x, length_y)
    x_is_longer = length_x > length_y
    return major, minor, simd.where(x_is_longer, ux, uy), simd.where(x_is_longer, vx, vy)


@inline
def axes(rows: Array, first: int, state: State) -> tuple[Vector, Vector, Vector, Vector]:
    """Return the long side, the short side, and the long side's direction at any length."""
    ux, vx, uy, vy = gradients(rows, first, state)
    if state.model.ellipse_axes:
        major, minor, along_u, along_v = _ellipse_axes(ux, vx, uy, vy)
    else:
        major, minor, along_u, along_v = _derivative_axes(ux, vx, uy, vy)
    return major, simd.clamp(minor, SHORTEST, major), along_u, along_v


@inline
def choose_level(major: Vector, minor: Vector, state: State) -> tuple[Vector, Vector, Vector]:
    """Return λ, the level read (a fraction blends two), and the ratio that the taps make up for."""
    model = state.model
    ratio, tap_length = simd.repeat(np.float32(1), BLOCK), major
    if state.max_ratio > 1:
        ratio = simd.minimum(major / minor, state.max_ratio)
        if model.whole_ratio:
            ratio = simd.ceil(ratio - TIE)
        tap_length = major / ratio
        # The level is settled; what follows changes only the taps.
        if model.taps_a_texel_apart:
            ratio = simd.minimum(ratio, simd.maximum(major, 1))
        if model.ratio_steps:
            ratio = simd.rint(ratio * model.ratio_steps) * (1 / model.ratio_steps)
    lod = simd.log2(tap_length) + state.bias
    level = simd.clamp(lod, state.min_level, state.max_level)
    nearest_level = simd.absolute(simd.ceil(level - 0.5))  # `absolute` turns −0 into 0
    if state.filter == NEAREST_MIP:
        return lod, nearest_level, ratio
    return lod, simd.where(simd.absolute(level - nearest_level) < TIE, nearest_level, level), ratio


@inline
def tap_count(ratio: Vector, state: State) -> Vector:
    """On each level."""
    if state.model.paired_taps:
        return simd.where(ratio > 1, simd.ceil(ratio * 0.5) * 2, 1)
    return ratio


@inline
def unit_direction(along_u: Vector, along_v: Vector) -> tuple[Vector, Vector]:
    """A round footprint has no direction, and gets u's."""
    along_u = simd.where(simd.absolute(along_u) + simd.absolute(along_v) > SHORTEST**2, along_u, 1)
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
        blends_levels = level > simd.floor(level)
        reads = tap_count(ratio, state) * simd.where(blends_levels, 2 * TEXELS_A_TAP, TEXELS_A_TAP)
        if state.filter == NEAREST:
            reads = simd.repeat(np.float32(1), BLOCK)
        for row, values in enumerate((lod, level, major, minor, along_u, along_v, ratio, reads)):
            simd.store(out, row * out.shape[1] + first, values)


def measure_footprints(lookups: Lookups, state: State) -> Footprints:
    out = np.empty((len(Footprints._fields), simd.padded(lookups.count)), np.float32)
    _measure(lookups.rows, lookups.count, state, out)
    return Footprints(*out[:, : lookups.count])
