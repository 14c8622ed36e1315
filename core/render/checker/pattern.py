"""The 3D checker: its widths from derivatives, its box filter, and its 256-ray reference.

Along one axis the pattern is +1 on even cells and −1 on odd ones, and the checker is the product of the three.
Coordinates come as two batches of lookups: x and y, and z twice.
"""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from ...texture.sampling.reference import cast_ray, ray_offsets
from ...texture.sampling.rows import BLOCK, DU_DX, DU_DY, Lookups, U

STILL_AXIS = 1e-4  # an axis that varies less than this share of the fastest is rounding noise


@inline
def _within_period(x: Vector) -> Vector:
    return x - 2 * simd.rint(x * 0.5)


@inline
def _sign_at(x: Vector) -> Vector:
    return 1 - 2 * (simd.floor(x) - 2 * simd.floor(x * 0.5))


@inline
def _mean_sign(x: Vector, width: Vector) -> Vector:
    """The sign's integral is a triangle wave. A box within one cell skips it, as its difference would be noise."""
    x = _within_period(x)
    low, high = x - width * 0.5, x + width * 0.5
    mean = (simd.absolute(_within_period(high)) - simd.absolute(_within_period(low))) / width
    return simd.where(simd.floor(low) < simd.floor(high), simd.clamp(mean, -1, 1), _sign_at(x))


@inline
def _axis_width(rows: Array, axis: int, first: int) -> Vector:
    across = simd.absolute(simd.load(rows, (DU_DX + axis) * rows.shape[1] + first, BLOCK))
    return simd.maximum(simd.absolute(simd.load(rows, (DU_DY + axis) * rows.shape[1] + first, BLOCK)), across)


@kernel
def _widths(xy: Array, z: Array, count: int, out: Array) -> None:
    for first in range(0, count, BLOCK):
        widths = _axis_width(xy, 0, first), _axis_width(xy, 1, first), _axis_width(z, 0, first)
        largest = simd.maximum(simd.maximum(widths[0], widths[1]), widths[2])
        simd.store(out, 3 * out.shape[1] + first, largest)
        for axis, width in enumerate(widths):
            simd.store(out, axis * out.shape[1] + first, simd.where(width > largest * STILL_AXIS, width, 0))


def derivative_widths(xy: Lookups, z: Lookups) -> Array:
    """Return (4, n): the width along each axis, and the chapter's largest component."""
    out = Lookups.empty(xy.count, 4)
    _widths(xy.rows, z.rows, xy.count, out.rows)
    return out[:]


@kernel
def _box(xy: Array, z: Array, widths: Array, count: int, odd: Array) -> None:
    for first in range(0, count, BLOCK):
        sign = _mean_sign(
            simd.load(z, U * z.shape[1] + first, BLOCK), simd.load(widths, 2 * widths.shape[1] + first, BLOCK)
        )
        for axis in range(2):
            width = simd.load(widths, axis * widths.shape[1] + first, BLOCK)
            sign *= _mean_sign(simd.load(xy, (U + axis) * xy.shape[1] + first, BLOCK), width)
        simd.store(odd, first, simd.clamp(0.5 - 0.5 * sign, 0, 1))


def box_filtered(xy: Lookups, z: Lookups, widths: Array) -> Array:
    """Return the share of odd cells in a box of (3, n) widths. Width 0 is a point sample."""
    padded, odd = Lookups.empty(xy.count, 3), np.empty(simd.padded(xy.count), np.float32)
    padded[:][:] = widths
    _box(xy.rows, z.rows, padded.rows, xy.count, odd)
    return odd[: xy.count]


@kernel
def _average(xy: Array, z: Array, count: int, offsets: Array, odd: Array) -> None:
    for first in range(0, count, BLOCK):
        total = hits = simd.repeat(np.float32(0), BLOCK)
        for down in offsets:
            for across in offsets:
                x, y, hit = cast_ray(xy, first, across, down)
                total += _sign_at(x) * _sign_at(y) * _sign_at(cast_ray(z, first, across, down)[0]) * hit
                hits += hit
        simd.store(odd, first, simd.clamp(0.5 - 0.5 * total / hits, 0, 1))


def ray_averaged(xy: Lookups, z: Lookups, rays_per_side: int) -> Array:
    odd = np.empty(simd.padded(xy.count), np.float32)
    _average(xy.rows, z.rows, xy.count, ray_offsets(rays_per_side), odd)
    return odd[: xy.count]


def fastest_two(xy: Lookups, z: Lookups, widths: Array) -> Lookups:
    """Put z in the place of the slowest axis, where that is x or y."""
    if not widths[2].any():
        return xy
    slowest, pair = np.argmin(widths[2::-1], axis=0), xy.copy()
    for axis in range(2):
        np.copyto(pair[axis:6:2], z[0:6:2], where=slowest == 2 - axis)
    return pair
