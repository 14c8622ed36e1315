"""Triangles on the screen, as they wait to be drawn, and how a tile finds its own among them."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import LANES, Vector
from .tile import TILE_SIDE, Box, tile_counts
from .triples import Triple

SUBPIXELS = 256  # Direct3D 11's 8 bits of subpixel precision
TRIANGLE_ID, MATERIAL = range(2)  # the rows of a Projected's tags
LEFT, TOP, RIGHT, BOTTOM = range(4)  # and of its groups


class Projected(NamedTuple):
    """Screen triangles, a column each, in chunks that threads fill. A group is LANES of them. Chunks and groups know
    where they lie, so that a tile can skip most."""

    corners: Array  # (chunks, 9, room) float32: x and y in subpixels and nearness of each corner, clockwise on screen
    tags: Array  # (chunks, 2, room) int32
    groups: Array  # (chunks, 4, room / LANES) int32 boxes; the first empty one is the end
    touches: Array  # (chunks, tiles down, tiles across) int32: how many groups reach into each

    @classmethod
    def empty(cls, chunks: int, triangles: int, size: tuple[int, int]) -> "Projected":
        # Clipping can make more triangles than it is given. Groups are looked through a vector at a time.
        room = (triangles // LANES**2 + 5) * LANES**2
        return cls(
            corners=np.empty((chunks, 9, room), np.float32),
            tags=np.empty((chunks, 2, room), np.int32),
            groups=np.empty((chunks, 4, room // LANES), np.int32),
            touches=np.empty((chunks, *tile_counts(*size)), np.int32),
        )

    def chunks(self, start: int, stop: int) -> "Projected":
        return Projected(*(each[start:stop] for each in self))


@inline
def group_row(rows: Array, chunk: int, row: int, group: int) -> Vector:
    return simd.load(rows, (chunk * rows.shape[1] + row) * rows.shape[2] + group * LANES, LANES)


@inline
def _corner(projected: Projected, chunk: int, group: int, number: int) -> Triple:
    rows = projected.corners
    x, y = group_row(rows, chunk, 3 * number, group), group_row(rows, chunk, 3 * number + 1, group)
    return simd.to_float64(x), simd.to_float64(y), simd.to_float64(group_row(rows, chunk, 3 * number + 2, group))


@inline
def group_corners(projected: Projected, chunk: int, group: int) -> tuple[Triple, Triple, Triple]:
    return _corner(projected, chunk, group, 0), _corner(projected, chunk, group, 1), _corner(projected, chunk, group, 2)


@inline
def _pixel_span(a: Vector, b: Vector, c: Vector, start: int, stop: int) -> tuple[Vector, Vector]:
    low = simd.ceil(simd.minimum(simd.minimum(a, b), c) * (1 / SUBPIXELS) - 0.5)
    end = simd.ceil(simd.maximum(simd.maximum(a, b), c) * (1 / SUBPIXELS) - 0.5)
    return simd.maximum(low, start), simd.minimum(end, stop)


@inline
def spans_in(a: Triple, b: Triple, c: Triple, box: Box) -> tuple[Vector, Vector, Vector, Vector, Vector]:
    """Those of a box's pixels whose centers lie in each triangle's own box, which includes its left and top sides
    only. Return whether there are any, and their left, top, right and bottom."""
    left, right = _pixel_span(a[0], b[0], c[0], box.left, box.right)
    top, bottom = _pixel_span(a[1], b[1], c[1], box.top, box.bottom)
    return (left < right) & (top < bottom), left, top, right, bottom


def group_room(projected: Projected) -> Array:
    return np.empty(projected.groups.shape[2], np.int32)


@inline
def find_groups(projected: Projected, chunk: int, box: Box, found: Array) -> int:
    """List a chunk's groups that reach into a tile's box, and return their number."""
    count, boxes = 0, projected.groups
    if projected.touches[chunk, box.top // TILE_SIDE, box.left // TILE_SIDE]:
        for vector in range(boxes.shape[2] // LANES):
            if boxes[chunk, RIGHT, vector * LANES] == 0:
                break
            reaches = (group_row(boxes, chunk, LEFT, vector) < box.right) & (
                group_row(boxes, chunk, TOP, vector) < box.bottom
            )
            reaches &= (group_row(boxes, chunk, RIGHT, vector) > box.left) & (
                group_row(boxes, chunk, BOTTOM, vector) > box.top
            )
            simd.store(found, count, simd.packing(reaches) + vector * LANES)
            count += simd.count_set(reaches)
    return count
