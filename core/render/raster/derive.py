"""Texture coordinates and their derivatives, always from the plane of the pixel's own triangle.

1. Planes (`_set_up`; homogeneous rasterization, after Olano and Greer). Write the corners a, b, c as (x·w, y·w, w).
   Pixel p = (x, y, 1) shows the point a + β(b − a) + γ(c − a) = w·p. With n = (b − a) × (c − a), Cramer's rule gives

       1/w = n·p / n·a        β/w = (c × a)·p / n·a        γ/w = (a × b)·p / n·a

   All are linear in p. So for any value f at the corners, f/w = f_a/w + (f_b − f_a)·β/w + (f_c − f_a)·γ/w is a
   plane over the screen. That holds past the triangle's edges too, where a GPU runs helper lanes, and needs no
   clipping. We keep the planes of u/w, v/w, 1/w and nearness.

2. Coordinates. u is the quotient of two planes, (u/w) / (1/w). At i pixels right of a run's first and j below, it is

       u(i, j) = u₀ + (along·i + down·j) / q(i, j)        q(i, j) = 1 + q_x·i + q_y·j

   where along and down are u's slopes at that first pixel, and q is 1/w relative to its value there. Likewise v.

3. Derivatives. A GPU subtracts the coordinates of two lanes of a 2×2 quad. In float32 that would cancel most digits,
   so we subtract on paper. For lanes s pixels apart, with twist = along·q_y − down·q_x:

       (u(i + s, j) − u(i, j)) / s = (along + j·twist) / (q(i, j) · q(i + s, j))
       (u(i, j + s) − u(i, j)) / s = (down − i·twist) / (q(i, j) · q(i, j + s))

   s = 1 is the GPU's difference, and s = 0 the exact slope.

Planes are float64. Each run starts from there, less whole periods, so float32 suffices for the work a pixel.
"""

from functools import lru_cache
from typing import Any, NamedTuple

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

# A triangle has a run in each of its rows, so its planes are kept: in the memo that its id's lowest bits pick.
MEMO_COUNT = 256
# A memo holds the four planes' slopes in x, their slopes in y, and their values at the screen's origin; the UV
# length per unit of world length; and the triangle's id plus 1, or 0 while it is empty.
SLOPES_X, SLOPES_Y, AT_ORIGIN, DENSITY, OWNER, MEMO_SIZE = 0, 4, 8, 12, 13, 16
# A vector of planes holds u/w, v/w, 1/w and nearness.
Q_LANE, NEARNESS_LANE = 2, 3
PERIOD = 2.0  # in UV units, of a mirrored texture; a repeating one has it too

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
_with_nearness = simd.shuffler([0, 1, 2, 6])  # (u, v, 1) of the first vector, and z of the second
_spread_q = simd.shuffler([Q_LANE] * 4)


class UvInput(NamedTuple):
    """Where a corner's coordinates come from."""

    values: Array  # (corners, 2) or (vertices, 3)
    starts: Array  # by mesh; -1 for one that lacks the values
    in_world: bool
    matrices: Array  # (1 or 6 box faces, 4, 4), transposed, giving (u, v, 1, 0)
    periods: Array  # (4,): PERIOD for an axis that may lose whole periods, else 0


class Quad(NamedTuple):
    """Where derivatives are taken."""

    step: float  # 1 between lanes, 0 for the exact slope
    is_coarse: bool  # whether a quad's lanes share its top row and left column
    shift_x: float  # moves every sample, in pixels
    shift_y: float


@inline
def box_face(draws: Draws, uv_input: UvInput, draw: int, triangle: int) -> int:
    """The face of the box that the triangle's normal points at most, or 0 without box projection."""
    if len(uv_input.matrices) == 1:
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
            face = 2 * axis + 1 if normal < 0 else 2 * axis
            largest = abs(normal)
    return face


@inline
def corner_coordinates(draws: Draws, uv_input: UvInput, face: int, draw: int, triangle: int, corner: int) -> Vector:
    """Return (u, v, 1, 0)."""
    start = uv_input.starts[draws.parts[draw, MESH]]
    x = y = z = 0.0
    if start >= 0 and uv_input.values.shape[1] == 2:
        at = np.uint64(start + draws.triangles[np.uint64(triangle), corner])
        x, y = uv_input.values[at, 0], uv_input.values[at, 1]
    elif start >= 0:
        at = np.uint64(start + vertex_of(draws, draw, triangle, corner))
        x, y, z = uv_input.values[at, 0], uv_input.values[at, 1], uv_input.values[at, 2]
        if uv_input.in_world:
            point = transform_row(draws.to_world, draw, uv_input.values, at)
            x, y, z = simd.lane(point, 0), simd.lane(point, 1), simd.lane(point, 2)
    return transform(uv_input.matrices, face, x, y, z)


@inline
def world_normal(draws: Draws, draw: int, triangle: int) -> tuple[Vector, Vector]:
    """Return a corner, and the normal with twice the triangle's area as its length."""
    origin = corner_point(draws, draws.to_world, draw, triangle, 0)
    first = corner_point(draws, draws.to_world, draw, triangle, 1) - origin
    return origin, cross(first, corner_point(draws, draws.to_world, draw, triangle, 2) - origin)


@inline
def _set_up(draws: Draws, uv_input: UvInput, draw: int, triangle: int, with_density: bool, memo: Array) -> None:
    """Fill a memo: step 1 above."""
    face = box_face(draws, uv_input, draw, triangle)
    a = corner_point(draws, draws.to_pixels, draw, triangle, 0)
    b = corner_point(draws, draws.to_pixels, draw, triangle, 1)
    c = corner_point(draws, draws.to_pixels, draw, triangle, 2)
    at_a = _with_nearness(corner_coordinates(draws, uv_input, face, draw, triangle, 0), a)
    at_b = _with_nearness(corner_coordinates(draws, uv_input, face, draw, triangle, 1), b)
    at_c = _with_nearness(corner_coordinates(draws, uv_input, face, draw, triangle, 2), c)
    # Measured from the first corner, so that coordinates that do not change have no slope at all.
    a, b, c = _xyw(a), _xyw(b), _xyw(c)
    beta, gamma, n = cross(c, a), cross(a, b), cross(b - a, c - a)
    scale = 1 / dot(n, a)
    for axis, place in enumerate((SLOPES_X, SLOPES_Y, AT_ORIGIN)):  # what multiplies the x, the y and the 1 of p
        planes = at_a * simd.lane(n, axis) + (at_b - at_a) * simd.lane(beta, axis)
        planes += (at_c - at_a) * simd.lane(gamma, axis)
        simd.store(memo, place, planes * scale)
    if with_density:
        normal = world_normal(draws, draw, triangle)[1]
        uv_area = abs(simd.lane(cross(at_b - at_a, at_c - at_a), 2))  # both areas are doubled
        memo[DENSITY] = np.sqrt(uv_area / np.sqrt(dot(normal, normal)))


@inline
def _put(rows: Array, index: int, column: int, values: Vector) -> None:
    simd.store(rows, index * rows.shape[1] + column, values)


@inline
def _derive_run(run: Any, memo: Array, periods: Vector, quad: Quad, rows: Array, column: int) -> None:
    """Write a run's pixels from `column` on: steps 2 and 3 above. Its last vector may spill into the next run's."""
    slopes_x, slopes_y = simd.load(memo, SLOPES_X, 4), simd.load(memo, SLOPES_Y, 4)
    x, y = run.x + 0.5 + quad.shift_x, run.y + 0.5 + quad.shift_y
    planes = simd.load(memo, AT_ORIGIN, 4) + slopes_x * x + slopes_y * y
    w = 1 / _spread_q(planes)
    uv, relative_x, relative_y = planes * w, slopes_x * w, slopes_y * w
    q_x, q_y = np.float32(simd.lane(relative_x, Q_LANE)), np.float32(simd.lane(relative_y, Q_LANE))
    along = simd.to_float32(relative_x - uv * _spread_q(relative_x))  # the quotient rule
    down = simd.to_float32(relative_y - uv * _spread_q(relative_y))
    start = simd.to_float32(uv - simd.rint(uv * (1 / PERIOD)) * periods)
    twist = along * q_y - down * q_x

    # The difference in x starts at (quad_left, j_for_x), and that in y at (i_for_y, quad_top).
    quad_top = np.float32(-(run.y & 1) * quad.step)
    j_for_x = quad_top if quad.is_coarse else np.float32(0)
    for offset in range(0, run.length, LANES):
        i = simd.to_float32(simd.lane_numbers() + offset)
        quad_left = i - simd.to_float32((simd.lane_numbers() + run.x) & 1) * quad.step
        i_for_y = quad_left if quad.is_coarse else i
        q_for_x = 1 + quad_left * q_x + j_for_x * q_y
        q_for_y = 1 + i_for_y * q_x + quad_top * q_y
        over_q = 1 / (1 + i * q_x)
        over_qq_x = 1 / (q_for_x * (q_for_x + q_x * quad.step))
        over_qq_y = 1 / (q_for_y * (q_for_y + q_y * quad.step))
        at = column + offset
        for axis in range(2):  # u, then v
            its_along, its_down, its_twist = simd.lane(along, axis), simd.lane(down, axis), simd.lane(twist, axis)
            _put(rows, row.U + axis, at, i * over_q * its_along + simd.lane(start, axis))
            _put(rows, row.DU_DX + axis, at, over_qq_x * (its_along + j_for_x * its_twist))
            _put(rows, row.DU_DY + axis, at, over_qq_y * (its_down - i_for_y * its_twist))
        if len(rows) == row.PLANE_ROWS:
            nearness_dx, nearness_dy = simd.lane(slopes_x, NEARNESS_LANE), simd.lane(slopes_y, NEARNESS_LANE)
            _put(rows, row.Q_DX, at, over_q * q_x)
            _put(rows, row.Q_DY, at, over_q * q_y)
            _put(rows, row.NEARNESS, at, i * nearness_dx + simd.lane(planes, NEARNESS_LANE))
            _put(rows, row.NEARNESS_DX, at, simd.splat(nearness_dx))
            _put(rows, row.NEARNESS_DY, at, simd.splat(nearness_dy))
            _put(rows, row.UV_PER_UNIT, at, simd.splat(memo[DENSITY]))


@kernel
def _derive(draws: Draws, runs: Array, uv_input: UvInput, quad: Quad, memos: Array, rows: Array) -> None:
    draw = column = 0
    with_density = len(rows) == row.PLANE_ROWS
    periods = simd.load(uv_input.periods, 0, 4)
    for run in runs:
        memo = memos[np.uint64(run.triangle & (MEMO_COUNT - 1))]
        if memo[OWNER] != run.triangle + 1:
            draw = find_draw(draws.first_ids, run.triangle, draw)
            _set_up(draws, uv_input, draw, pooled_triangle(draws, draw, run.triangle), with_density, memo)
            memo[OWNER] = run.triangle + 1
        _derive_run(run, memo, periods, quad, rows, column)
        column += run.length


@lru_cache(maxsize=1024)
def uv_matrices(coordinates: Coordinates) -> Array:
    """Return (1 or 6 box faces, 4, 4) transposed matrices from the input to (u, v, 1, 0)."""
    matrix = np.array([*coordinates.matrix, 0, 0, 0, 1]).reshape(4, 4)
    uv = _BOX_FACES @ matrix if coordinates.box else matrix[None, :2]
    rest = np.broadcast_to([[0, 0, 0, 1], [0, 0, 0, 0]], uv.shape)
    return np.ascontiguousarray(np.concatenate([uv, rest], axis=1).transpose(0, 2, 1))


def uv_input_of(pool: MeshPool, coordinates: Coordinates, periodic: tuple[bool, bool] = (False, False)) -> UvInput:
    periods = np.array([PERIOD if periodic[0] else 0.0, PERIOD if periodic[1] else 0.0, 0.0, 0.0])
    return UvInput(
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
    uv_input = uv_input_of(frame.snapshot.pool, coordinates, periodic)
    step = 1.0 if derivatives in ("coarse", "fine") else 0.0
    quad = Quad(step, derivatives == "coarse", *shift)
    memos = np.zeros((MEMO_COUNT, MEMO_SIZE))
    _derive(frame.draws, patch.runs, uv_input, quad, memos, lookups.rows)
    return lookups
