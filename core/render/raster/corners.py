"""The corners of a batch of triangles, laid out so that each triangle can have a lane of its own.

A mesh keeps x, y and z together, but vector arithmetic wants all x together. So a batch's corners are first
looked up (`locate`), their values copied into a table with a column for each triangle (`gather`), and transformed
there (`transform`). Each step is a short loop, in which the processor can wait for many triangles' memory at once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import LANES, Vector
from ...base.scratch import per_thread
from ...scene.snapshot import CORNER_START, MESH
from .draws import Draws, find_draw, pooled_triangle
from .triples import Triple, cross, minus

BATCH = 128  # triangles; all their tables fit the fastest cache
COLUMNS = BATCH + 16  # with room for a vector that starts at the last
CORNER_ROWS = 12  # x, y, z and w of the first corner, then of the second and the third
OWN_DRAW, OWN_MESH = range(2)
CORNER_INDICES, VERTEX_INDICES = 0, 3
Point = tuple[Vector, Vector, Vector, Vector]


def table(rows: int, dtype: type) -> Array:
    """A flat array of rows of COLUMNS. Lanes past a batch's end hold zeros, or what an earlier batch left."""
    return np.zeros(rows * COLUMNS, dtype)


@inline
def cell(row: int, column: int) -> Any:
    return np.uint64(row * COLUMNS + column)  # unsigned, to spare numba's test for a negative index


@inline
def get(rows: Array, row: int, column: int) -> Vector:
    return simd.load(rows, cell(row, column), LANES)


@inline
def put(rows: Array, row: int, column: int, values: Vector) -> None:
    simd.store(rows, cell(row, column), values)


class Batch(NamedTuple):
    ids: Array  # of its triangles
    owners: Array  # the draw that each belongs to, and its mesh
    indices: Array  # within that mesh: its three corners, then their vertices
    values: Array  # float32 corner rows: what was last gathered
    points: Array  # float64 corner rows: what was last transformed


@per_thread
def empty_batch() -> Batch:
    whole_numbers = table(1, np.int32), table(2, np.int32), table(6, np.uint32)
    return Batch(*whole_numbers, table(CORNER_ROWS, np.float32), table(CORNER_ROWS, np.float64))


@inline
def corner(rows: Array, number: int, column: int) -> Point:
    """One corner of LANES triangles, as float64."""
    x, y = simd.to_float64(get(rows, 4 * number, column)), simd.to_float64(get(rows, 4 * number + 1, column))
    z, w = simd.to_float64(get(rows, 4 * number + 2, column)), simd.to_float64(get(rows, 4 * number + 3, column))
    return x, y, z, w


@inline
def corners(rows: Array, column: int) -> tuple[Point, Point, Point]:
    return corner(rows, 0, column), corner(rows, 1, column), corner(rows, 2, column)


@inline
def face_normal(rows: Array, column: int) -> Triple:
    """Its length is twice the triangle's area."""
    a, b, c = corners(rows, column)
    return cross(minus(b[:3], a[:3]), minus(c[:3], a[:3]))


@inline
def locate(draws: Draws, batch: Batch, count: int) -> None:
    """Find the owners and the indices of the batch's ids, a stretch of one draw at a time."""
    column = draw = 0
    while column < count:
        draw = find_draw(draws.first_ids, batch.ids[np.uint64(column)], draw)
        first_id, end_id, id_to_triangle = (
            draws.first_ids[draw],
            draws.first_ids[draw + 1],
            pooled_triangle(draws, draw, 0),
        )
        first, mesh, corner_start = column, draws.parts[draw, MESH], draws.parts[draw, CORNER_START]
        while column < count and first_id <= batch.ids[np.uint64(column)] < end_id:
            triangle = batch.ids[np.uint64(column)] + id_to_triangle
            batch.owners[cell(OWN_DRAW, column)], batch.owners[cell(OWN_MESH, column)] = draw, mesh
            for number in range(3):
                batch.indices[cell(CORNER_INDICES + number, column)] = simd.element(
                    draws.triangles, 3 * triangle + number
                )
            column += 1
        while first < column:
            for number in range(3):
                own_corner = corner_start + batch.indices[cell(CORNER_INDICES + number, first)]
                batch.indices[cell(VERTEX_INDICES + number, first)] = simd.element(draws.corner_vertices, own_corner)
            first += 1


def _gatherer(width: int, index_row: int) -> Callable[[Batch, int, Array, Array, float], None]:
    """Make a step that copies an attribute, as `MeshPool.attribute` gives it, into a located batch's values."""

    @inline
    def gather(batch: Batch, count: int, values: Array, starts: Array, missing: float) -> None:
        for column in range(count):
            start = simd.element(starts, batch.owners[cell(OWN_MESH, column)])
            for number in range(3):
                at = (start + batch.indices[cell(index_row + number, column)]) * width
                for axis in range(width):
                    value = simd.element(values, at + axis) if start >= 0 else np.float32(missing)
                    batch.values[cell(4 * number + axis, column)] = value

    return gather


gather_uvs, gather_points = _gatherer(2, CORNER_INDICES), _gatherer(3, VERTEX_INDICES)
gather_fours = _gatherer(4, CORNER_INDICES)  # normals, tangents or colors


@inline
def gather_positions(draws: Draws, batch: Batch, count: int) -> None:
    gather_points(batch, count, draws.positions, draws.vertex_starts, 0.0)


@inline
def times(matrices: Array, index: int, axis: int, x: Vector, y: Vector, z: Vector, w: Any) -> Vector:
    """One axis of a point after a transposed matrix."""
    at = 16 * index + axis
    total = w * simd.element(matrices, at + 12) + x * simd.element(matrices, at)
    return total + y * simd.element(matrices, at + 4) + z * simd.element(matrices, at + 8)


@inline
def transform(batch: Batch, count: int, matrices: Array, has_w: bool) -> None:
    """Take each triangle's values through its draw's matrix. Without a w of their own, they are points."""
    column = 0
    while column < count:
        draw = batch.owners[cell(OWN_DRAW, column)]
        for number in range(3):
            x, y, z, w = corner(batch.values, number, column)
            w = w if has_w else simd.repeat(np.float64(1), LANES)
            for axis in range(4):
                put(batch.points, 4 * number + axis, column, times(matrices, draw, axis, x, y, z, w))
        is_other = get(batch.owners, OWN_DRAW, column) != draw
        if simd.any_lane(is_other):  # those lanes are done again, with their own matrix
            column += simd.first_set(is_other)
        else:
            column += LANES


@inline
def position(draws: Draws, batch: Batch, count: int, matrices: Array) -> None:
    """Fill a located batch's points with its corners' positions, through each draw's matrix."""
    gather_positions(draws, batch, count)
    transform(batch, count, matrices, False)
