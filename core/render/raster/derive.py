"""Texture coordinates and their derivatives, always from the plane of the pixel's own triangle.

Over a triangle u/w, v/w, 1/w and nearness are linear in the pixel's position, also past its edges, where a
GPU runs helper lanes. Those planes are set up in float64, and moved to the start of each run, less whole
periods, before the float32 work a pixel.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector, cross, dot
from ...scene.material import Coordinates
from ...scene.meshes import MeshPool
from ...scene.snapshot import MESH, VERTEX_START
from ...texture.sampling import rows as row
from ...texture.sampling.rows import Lookups
from .draws import Draws, corner_point, find_draw, pooled_triangle, transform, transform_row, vertex_of
from .frame import Frame
from .runs import Patch

MEMO_TRIANGLES = 256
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
_xyw = simd.shuffler([0, 1, 3, 3])
_with_nearness = simd.shuffler([0, 1, 2, 6])
_spread_q = simd.shuffler([2, 2, 2, 2])


class Source(NamedTuple):
    """Where a corner's coordinates come from."""

    values: Array  # (corners, 2) or (vertices, 3)
    starts: Array  # by mesh
    in_world: bool
    matrices: Array  # (1 or 6 box faces, 4, 4), transposed, giving (u, v, 1, 0)
    periods: Array  # (4,): 2 for an axis that may lose whole periods, else 0


class Quad(NamedTuple):
    """Where derivatives are taken."""

    step: float  # 1 between lanes, 0 for the exact slope
    shared: float  # 1 if a quad's lanes share its top row and left column
    shift_x: float  # moves every sample, in pixels
    shift_y: float


@inline
def box_face(draws: Draws, source: Source, draw: int, triangle: int) -> int:
    if len(source.matrices) == 1:
        return 0
    start = draws.parts[draw, VERTEX_START]
    a = draws.positions[start + vertex_of(draws, draw, triangle, 0)]
    b = draws.positions[start + vertex_of(draws, draw, triangle, 1)]
    c = draws.positions[start + vertex_of(draws, draw, triangle, 2)]
    face, largest = 0, 0.0
    for axis in range(3):
        i, j = (axis + 1) % 3, (axis + 2) % 3
        normal = (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i])
        if abs(normal) > largest:
            face, largest = 2 * axis + (normal < 0), abs(normal)
    return face


@inline
def corner_coordinates(draws: Draws, source: Source, face: int, draw: int, triangle: int, corner: int) -> Vector:
    start = source.starts[draws.parts[draw, MESH]]
    x = y = z = 0.0
    if start >= 0 and source.values.shape[1] == 2:
        at = np.uint64(start + draws.triangles[np.uint64(triangle), corner])
        x, y = source.values[at, 0], source.values[at, 1]
    elif start >= 0:
        at = np.uint64(start + vertex_of(draws, draw, triangle, corner))
        x, y, z = source.values[at, 0], source.values[at, 1], source.values[at, 2]
        if source.in_world:
            point = transform_row(draws.to_world, draw, source.values, at)
            x, y, z = simd.lane(point, 0), simd.lane(point, 1), simd.lane(point, 2)
    return transform(source.matrices, face, x, y, z)


@inline
def world_normal(draws: Draws, draw: int, triangle: int) -> tuple[Vector, Vector]:
    """Return a corner, and the normal with twice the triangle's area as its length."""
    origin = corner_point(draws, draws.to_world, draw, triangle, 0)
    first = corner_point(draws, draws.to_world, draw, triangle, 1) - origin
    return origin, cross(first, corner_point(draws, draws.to_world, draw, triangle, 2) - origin)


@inline
def _set_up(draws: Draws, source: Source, draw: int, triangle: int, with_density: bool, memo: Array) -> None:
    """Write the planes of (u/w, v/w, 1/w, nearness): the slopes in x and y, and the value at the origin."""
    face = box_face(draws, source, draw, triangle)
    a = corner_point(draws, draws.to_pixels, draw, triangle, 0)
    b = corner_point(draws, draws.to_pixels, draw, triangle, 1)
    c = corner_point(draws, draws.to_pixels, draw, triangle, 2)
    at_a = _with_nearness(corner_coordinates(draws, source, face, draw, triangle, 0), a)
    at_b = _with_nearness(corner_coordinates(draws, source, face, draw, triangle, 1), b)
    at_c = _with_nearness(corner_coordinates(draws, source, face, draw, triangle, 2), c)
    # Measured from the first corner, so that coordinates that do not change have no slope at all.
    a, b, c = _xyw(a), _xyw(b), _xyw(c)
    to_b, to_c, whole = cross(c, a), cross(a, b), cross(b - a, c - a)
    scale = 1 / dot(whole, a)
    for axis in range(3):
        plane = at_a * simd.lane(whole, axis) + (at_b - at_a) * simd.lane(to_b, axis)
        simd.store(memo, 4 * axis, (plane + (at_c - at_a) * simd.lane(to_c, axis)) * scale)
    if with_density:
        normal = world_normal(draws, draw, triangle)[1]
        memo[12] = np.sqrt(abs(simd.lane(cross(at_b - at_a, at_c - at_a), 2)) / np.sqrt(dot(normal, normal)))


@inline
def _put(rows: Array, index: int, column: int, values: Vector) -> None:
    simd.store(rows, index * rows.shape[1] + column, values)


@kernel
def _derive(draws: Draws, runs: Array, source: Source, quad: Quad, memos: Array, rows: Array) -> None:
    """`memos` holds recent triangles' planes, then their density, then their id plus 1."""
    draw = column = 0
    with_plane = len(rows) > row.BASIC_ROWS
    periods = simd.load(source.periods, 0, 4)
    for run in runs:
        memo = memos[np.uint64(run.triangle & (MEMO_TRIANGLES - 1))]
        if memo[13] != run.triangle + 1:
            draw = find_draw(draws.first_ids, run.triangle, draw)
            _set_up(draws, source, draw, pooled_triangle(draws, draw, run.triangle), with_plane, memo)
            memo[13] = run.triangle + 1
        by_x, by_y = simd.load(memo, 0, 4), simd.load(memo, 4, 4)
        here = simd.load(memo, 8, 4) + by_x * (run.x + 0.5 + quad.shift_x) + by_y * (run.y + 0.5 + quad.shift_y)
        w = 1 / _spread_q(here)
        value, along, down = here * w, by_x * w, by_y * w
        # Relative to the run's first pixel: uv(i, j) = uv + (along·i + down·j) / (1 + q_x·i + q_y·j).
        q_x, q_y = np.float32(simd.lane(along, 2)), np.float32(simd.lane(down, 2))
        along = simd.to_float32(along - value * _spread_q(along))
        down = simd.to_float32(down - value * _spread_q(down))
        start = simd.to_float32(value - simd.rint(value * 0.5) * periods)
        twist = along * q_y - down * q_x
        up = np.float32(-(run.y & 1) * quad.step)
        row_for_x = up * np.float32(quad.shared)
        for offset in range(0, run.length, LANES):
            i = simd.to_float32(simd.lane_numbers() + offset)
            left = i - simd.to_float32((simd.lane_numbers() + run.x) & 1) * quad.step
            column_for_y = left if quad.shared else i
            per_q = 1 / (1 + i * q_x)
            q_at_x, q_at_y = 1 + left * q_x + row_for_x * q_y, 1 + column_for_y * q_x + up * q_y
            per_x, per_y = 1 / (q_at_x * (q_at_x + q_x * quad.step)), 1 / (q_at_y * (q_at_y + q_y * quad.step))
            at = column + offset
            for axis in range(2):
                _put(rows, row.U + axis, at, i * per_q * simd.lane(along, axis) + simd.lane(start, axis))
                _put(rows, row.DU_DX + axis, at, per_x * (simd.lane(along, axis) + row_for_x * simd.lane(twist, axis)))
                _put(
                    rows, row.DU_DY + axis, at, per_y * (simd.lane(down, axis) - column_for_y * simd.lane(twist, axis))
                )
            if with_plane:
                _put(rows, row.Q_DX, at, per_q * q_x)
                _put(rows, row.Q_DY, at, per_q * q_y)
                _put(rows, row.NEARNESS, at, i * simd.lane(by_x, 3) + simd.lane(here, 3))
                _put(rows, row.NEARNESS_DX, at, simd.splat(simd.lane(by_x, 3)))
                _put(rows, row.NEARNESS_DY, at, simd.splat(simd.lane(by_y, 3)))
                _put(rows, row.UV_PER_UNIT, at, simd.splat(memo[12]))
        column += run.length


@lru_cache(maxsize=1024)
def uv_matrices(coordinates: Coordinates) -> Array:
    """Return (1 or 6 box faces, 4, 4) transposed matrices from the source to (u, v, 1, 0)."""
    matrix = np.array([*coordinates.matrix, 0, 0, 0, 1]).reshape(4, 4)
    uv = _BOX_FACES @ matrix if coordinates.box else matrix[None, :2]
    rest = np.broadcast_to([[0, 0, 0, 1], [0, 0, 0, 0]], uv.shape)
    return np.ascontiguousarray(np.concatenate([uv, rest], axis=1).transpose(0, 2, 1))


def source_of(pool: MeshPool, coordinates: Coordinates, periodic: tuple[bool, bool] = (False, False)) -> Source:
    periods = np.array([2.0 * periodic[0], 2.0 * periodic[1], 0, 0])
    return Source(
        *pool.attribute(coordinates.attribute), coordinates.source == "world", uv_matrices(coordinates), periods
    )


def derive(
    frame: Frame,
    patch: Patch,
    coordinates: Coordinates,
    derivatives: str,
    periodic: tuple[bool, bool] = (False, False),
    shift: tuple[float, float] = (0.0, 0.0),
) -> Lookups:
    """`derivatives` is coarse, fine, exact, or plane: exact, with the rows that rays need."""
    lookups = Lookups.empty(patch.count, row.PLANE_ROWS if derivatives == "plane" else row.BASIC_ROWS)
    source = source_of(frame.snapshot.pool, coordinates, periodic)
    quad = Quad(float(derivatives in ("coarse", "fine")), float(derivatives == "coarse"), *shift)
    _derive(frame.draws, patch.runs, source, quad, np.zeros((MEMO_TRIANGLES, 16)), lookups.rows)
    return lookups
