"""Clipping, for the few triangles that reach past the near plane or the guard band.

A corner is (x·w, y·w, nearness·w, w), with x and y in pixels. As on a GPU, triangles are not clipped to the screen
but to a far wider guard band. They are cut by one plane after another (Sutherland and Hodgman), and the polygon that
is left is drawn as a fan.
"""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import LANES, Vector
from .corners import Point, cell

GUARD_BAND = 32767.0  # pixels; snapped coordinates stay exact in float32
MAX_POLYGON = LANES + 2  # corners, so that a fan fits one vector. Each of five planes adds one, or rounding two.

# A corner is inside a plane if their dot product is not negative: the near plane, then the guard band's four sides.
_CLIP_PLANES = np.array(
    [[0, 0, -1, 1], [1, 0, 0, GUARD_BAND], [-1, 0, 0, GUARD_BAND], [0, 1, 0, GUARD_BAND], [0, -1, 0, GUARD_BAND]]
)


def polygon_room() -> Array:
    return np.zeros((2 * MAX_POLYGON, 4))


@inline
def is_inside(point: Point) -> Vector:
    """True for a corner that needs no clipping."""
    x, y, z, w = point
    return (simd.absolute(x) <= w * GUARD_BAND) & (simd.absolute(y) <= w * GUARD_BAND) & (simd.absolute(z) <= w)


@inline
def is_too_near(point: Point) -> Vector:
    return point[2] > point[3]


@inline
def _point(polygon: Array, index: int) -> Vector:
    return simd.load(polygon, 4 * index, 4)


@inline
def _set_point(polygon: Array, index: int, point: Vector) -> None:
    simd.store(polygon, 4 * index, point)


@inline
def _distance(polygon: Array, index: int, plane: int) -> float:
    product = _point(polygon, index) * simd.load(_CLIP_PLANES, 4 * plane, 4)
    return float(simd.lane(product, 0) + simd.lane(product, 1) + simd.lane(product, 2) + simd.lane(product, 3))


@inline
def _clip(polygon: Array) -> int:
    """Clip the triangle in the first rows against the near plane and the guard band; return its corner count.

    Each plane's result is gathered from row MAX_POLYGON on, and then moved back.
    """
    count = 3
    for plane in range(len(_CLIP_PLANES)):
        kept = 0
        for index in range(count):
            following = index + 1 if index + 1 < count else 0
            here, there = _distance(polygon, index, plane), _distance(polygon, following, plane)
            if not np.isfinite(here) or kept > MAX_POLYGON - 2:
                return 0
            if here >= 0:
                _set_point(polygon, MAX_POLYGON + kept, _point(polygon, index))
                kept += 1
            if (here >= 0) != (there >= 0):
                # Always from the inside out, so that both triangles on an edge get the same point.
                inner, outer = (index, following) if here >= 0 else (following, index)
                start, stop = _point(polygon, inner), _point(polygon, outer)
                share = max(here, there) / abs(here - there)
                _set_point(polygon, MAX_POLYGON + kept, start + (stop - start) * share)
                kept += 1
        count = kept
        for index in range(count):
            _set_point(polygon, index, _point(polygon, MAX_POLYGON + index))
    return count


@inline
def clip_to_fan(points: Array, column: int, polygon: Array, fan: Array) -> int:
    """Clip one triangle of a table of corners. Put the pieces in the first columns of another, and count them."""
    for number in range(3):
        for axis in range(4):
            polygon[number, axis] = points[cell(4 * number + axis, column)]
    pieces = max(_clip(polygon) - 2, 0)
    for piece in range(pieces):
        for number, index in enumerate((0, piece + 1, piece + 2)):
            for axis in range(4):
                fan[cell(4 * number + axis, piece)] = polygon[index, axis]
    return pieces
