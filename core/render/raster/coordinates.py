"""The texture coordinates at triangles' corners: a UV map or a position, through a matrix or a box projection."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import LANES, Vector
from ...scene.material import Coordinates
from ...scene.meshes import MeshPool
from .corners import (
    Batch,
    corner,
    face_normal,
    gather_points,
    gather_positions,
    gather_uvs,
    get,
    put,
    table,
    times,
    transform,
)
from .draws import Draws

# The rows of a table of UVs: u at the three corners, v at the three, and the face of the box.
CORNER_US, CORNER_VS, FACE, UV_ROWS = 0, 3, 6, 7

# Box projection, as Cycles does it, for faces that look along +X, -X, +Y, -Y, +Z and -Z.
_BOX_FACES = np.array(
    [
        [[0, 1, 0, 0], [0, 0, 1, 0]],
        [[0, -1, 0, 1], [0, 0, 1, 0]],
        [[-1, 0, 0, 1], [0, 0, 1, 0]],
        [[1, 0, 0, 0], [0, 0, 1, 0]],
        [[0, -1, 0, 1], [1, 0, 0, 0]],
        [[0, 1, 0, 0], [1, 0, 0, 0]],
    ]
)


class UvInput(NamedTuple):
    """Where a corner's coordinates come from."""

    values: Array  # (corners, 2) or (vertices, 3)
    starts: Array  # by mesh; -1 for one that lacks the values
    in_world: bool
    matrices: Array  # (1 or 6 box faces, 4, 4), transposed, giving (u, v, 1, 0)


@lru_cache(maxsize=1024)
def _uv_matrices(coordinates: Coordinates) -> Array:
    """Return (1 or 6 box faces, 4, 4) transposed matrices from the input to (u, v, 1, 0)."""
    matrix = np.array([*coordinates.matrix, 0, 0, 0, 1]).reshape(4, 4)
    uv = _BOX_FACES @ matrix if coordinates.box else matrix[None, :2]
    rest = np.broadcast_to([[0, 0, 0, 1], [0, 0, 0, 0]], uv.shape)
    return np.ascontiguousarray(np.concatenate([uv, rest], axis=1).transpose(0, 2, 1))


def uv_input_of(pool: MeshPool, coordinates: Coordinates) -> UvInput:
    return UvInput(*pool.attribute(coordinates.attribute), coordinates.source == "world", _uv_matrices(coordinates))


def uv_table() -> Array:
    return table(UV_ROWS, np.float64)


@inline
def _box_face(positions: Array, column: int) -> Vector:
    """The face of the box that each triangle's normal points at most."""
    face = largest = simd.repeat(np.float64(0), LANES)
    for axis, part in enumerate(face_normal(positions, column)):
        is_larger = simd.absolute(part) > largest
        face = simd.where(is_larger, simd.to_float64(simd.where(part < 0, 2 * axis + 1, 2 * axis)), face)
        largest = simd.where(is_larger, simd.absolute(part), largest)
    return face


@inline
def find_uvs(draws: Draws, uv_input: UvInput, batch: Batch, count: int, uvs: Array) -> None:
    """Fill a table of UVs for a located batch. This overwrites its values and points."""
    if len(uv_input.matrices) > 1:
        gather_positions(draws, batch, count)
        for column in range(0, count, LANES):
            put(uvs, FACE, column, _box_face(batch.values, column))
    if uv_input.values.shape[1] == 2:
        gather_uvs(batch, count, uv_input.values, uv_input.starts, 0.0)
    else:
        gather_points(batch, count, uv_input.values, uv_input.starts, 0.0)
    if uv_input.in_world:
        transform(batch, count, draws.to_world, False)
    for face in range(len(uv_input.matrices)):
        for column in range(0, count, LANES):
            for number in range(3):
                x, y, z, _ = (
                    corner(batch.points, number, column) if uv_input.in_world else corner(batch.values, number, column)
                )
                z = z if uv_input.values.shape[1] == 3 else simd.repeat(np.float64(0), LANES)
                for axis, row in enumerate((CORNER_US + number, CORNER_VS + number)):
                    mapped = times(uv_input.matrices, face, axis, x, y, z, 1.0)
                    if face > 0:
                        mapped = simd.where(get(uvs, FACE, column) == face, mapped, get(uvs, row, column))
                    put(uvs, row, column, mapped)


@inline
def at_corners(uvs: Array, first_row: int, column: int) -> tuple[Vector, Vector, Vector]:
    return get(uvs, first_row, column), get(uvs, first_row + 1, column), get(uvs, first_row + 2, column)
