"""Texture coordinates and their derivatives, always from the plane of the pixel's own triangle.

As `weights.py` shows, u at i pixels right of a run's first and j below is

    u(i, j) = u₀ + (along·i + down·j) / q(i, j)        q(i, j) = 1 + q_x·i + q_y·j

and likewise v. u₀ loses its whole periods while it is float64, so float32 suffices for the work a pixel.

A GPU takes derivatives by subtracting the coordinates of two lanes of a 2×2 quad. In float32 that would cancel most
digits, so we subtract on paper. For lanes s pixels apart, with twist = along·q_y − down·q_x:

    (u(i + s, j) − u(i, j)) / s = (along + j·twist) / (q(i, j) · q(i + s, j))
    (u(i, j + s) − u(i, j)) / s = (down − i·twist) / (q(i, j) · q(i, j + s))

s = 1 is the GPU's difference, and s = 0 the exact slope.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, WIDE
from ...base.scratch import per_thread
from ...scene.material import Coordinates
from ...scene.meshes import MeshPool
from ...texture.sampling import rows as row
from ...texture.sampling.rows import Lookups, end_lookups
from .coordinates import CORNER_US, CORNER_VS, UvInput, at_corners, find_uvs, uv_input_of, uv_table
from .corners import BATCH, corners, face_normal, position, put, table, transform
from .draws import Draws
from .frame import Frame
from .runs import Patch
from .triples import dot
from .weights import (
    RunBatch,
    Weights,
    interpolated,
    of_run,
    pixels_at,
    put_pixels,
    run_batch,
    screen_place,
    take_runs,
    weights_at,
)

PERIOD = 2.0  # in UV units, of a mirrored texture; a repeating one has it too


class Quad(NamedTuple):
    """Where derivatives are taken."""

    step: float  # 1 between lanes, 0 for the exact slope
    is_coarse: bool  # whether a quad's lanes share its top row and left column
    shift_x: float  # moves every sample, in pixels
    shift_y: float


class Derivation(NamedTuple):
    uv_input: UvInput
    periods: tuple[float, float]  # PERIOD for an axis that may lose whole periods, else 0
    quad: Quad
    for_rays: bool

    @classmethod
    def of(
        cls,
        pool: MeshPool,
        coordinates: Coordinates,
        derivatives: str,
        periodic: tuple[bool, bool],
        shift: tuple[float, float],
    ) -> "Derivation":
        """`derivatives` is coarse, fine, exact, or plane: exact, with the rows that rays need."""
        periods = PERIOD if periodic[0] else 0.0, PERIOD if periodic[1] else 0.0
        quad = Quad(1.0 if derivatives in ("coarse", "fine") else 0.0, derivatives == "coarse", *shift)
        return cls(uv_input_of(pool, coordinates), periods, quad, derivatives == "plane")


@per_thread
def room() -> tuple[RunBatch, Array, Array]:
    """The last table has the same rows as the lookups, for each run's first pixel and its exact slopes."""
    return run_batch(), uv_table(), table(row.PLANE_ROWS, np.float32)


@inline
def _start_nearness(batch: RunBatch, weights: Weights, column: int, starts: Array) -> None:
    """Nearness is z · 1/w, which is linear on the screen. Its slopes follow by the product rule."""
    a, b, c = corners(batch.triangles.points, column)
    z, along, down = interpolated(weights, a[2], b[2], c[2])
    put(starts, row.NEARNESS, column, simd.to_float32(z * weights.over_w))
    put(starts, row.NEARNESS_DX, column, simd.to_float32((along + z * weights.q_x) * weights.over_w))
    put(starts, row.NEARNESS_DY, column, simd.to_float32((down + z * weights.q_y) * weights.over_w))


@inline
def _start_density(batch: RunBatch, uvs: Array, column: int, starts: Array) -> None:
    """The UV length per unit of world length. The batch's points must be in the world."""
    u, v = at_corners(uvs, CORNER_US, column), at_corners(uvs, CORNER_VS, column)
    normal = face_normal(batch.triangles.points, column)
    uv_area = simd.absolute((u[1] - u[0]) * (v[2] - v[0]) - (v[1] - v[0]) * (u[2] - u[0]))  # both areas are doubled
    put(starts, row.UV_PER_UNIT, column, simd.to_float32(simd.sqrt(uv_area / simd.sqrt(dot(normal, normal)))))


@inline
def _start_runs(weights: Weights, uvs: Array, periods: tuple[float, float], column: int, starts: Array) -> None:
    put(starts, row.Q_DX, column, simd.to_float32(weights.q_x))
    put(starts, row.Q_DY, column, simd.to_float32(weights.q_y))
    for axis, first_row in enumerate((CORNER_US, CORNER_VS)):
        at_a, at_b, at_c = at_corners(uvs, first_row, column)
        value, along, down = interpolated(weights, at_a, at_b, at_c)
        put(starts, row.U + axis, column, simd.to_float32(value - simd.rint(value * (1 / PERIOD)) * periods[axis]))
        put(starts, row.DU_DX + axis, column, simd.to_float32(along))
        put(starts, row.DU_DY + axis, column, simd.to_float32(down))


@inline
def _derive_pixels(batch: RunBatch, first: int, starts: Array, quad: Quad, rows: Array, at: int) -> None:
    """Write the batch's pixels from number `first` on into the rows, from `at` on."""
    pixels = pixels_at(batch, first)
    (x, y), i = screen_place(batch, pixels), simd.to_float32(pixels.steps)
    q_x, q_y = of_run(starts, row.Q_DX, pixels), of_run(starts, row.Q_DY, pixels)

    # The difference in x starts at (quad_left, j_for_x), and that in y at (i_for_y, quad_top).
    quad_left, quad_top = i - simd.to_float32(x & 1) * quad.step, simd.to_float32(y & 1) * -quad.step
    j_for_x = quad_top if quad.is_coarse else simd.repeat(np.float32(0), WIDE)
    i_for_y = quad_left if quad.is_coarse else i
    q_for_x = 1 + quad_left * q_x + j_for_x * q_y
    q_for_y = 1 + i_for_y * q_x + quad_top * q_y
    over_q = 1 / (1 + i * q_x)
    over_qq_x = 1 / (q_for_x * (q_for_x + q_x * quad.step))
    over_qq_y = 1 / (q_for_y * (q_for_y + q_y * quad.step))
    for axis in range(2):  # u, then v
        along, down = of_run(starts, row.DU_DX + axis, pixels), of_run(starts, row.DU_DY + axis, pixels)
        twist = along * q_y - down * q_x
        put_pixels(rows, row.U + axis, at, i * over_q * along + of_run(starts, row.U + axis, pixels))
        put_pixels(rows, row.DU_DX + axis, at, over_qq_x * (along + j_for_x * twist))
        put_pixels(rows, row.DU_DY + axis, at, over_qq_y * (down - i_for_y * twist))
    if len(rows) == row.PLANE_ROWS:
        put_pixels(rows, row.Q_DX, at, over_q * q_x)
        put_pixels(rows, row.Q_DY, at, over_q * q_y)
        nearness = of_run(starts, row.NEARNESS, pixels) + i * of_run(starts, row.NEARNESS_DX, pixels)
        put_pixels(rows, row.NEARNESS, at, nearness)
        for constant in row.NEARNESS_DX, row.NEARNESS_DY, row.UV_PER_UNIT:
            put_pixels(rows, constant, at, of_run(starts, constant, pixels))


@kernel
def derive_runs(
    draws: Draws, runs: Array, derivation: Derivation, room: tuple[RunBatch, Array, Array], rows: Array
) -> None:
    (uv_input, periods, quad, for_rays), (batch, uvs, starts), done = derivation, room, 0
    for first_run in range(0, len(runs), BATCH):
        count, pixel_count = take_runs(draws, runs, first_run, batch)
        find_uvs(draws, uv_input, batch.triangles, count, uvs)
        position(draws, batch.triangles, count, draws.to_pixels)
        for column in range(0, count, LANES):
            weights = weights_at(batch, column, quad.shift_x, quad.shift_y)
            _start_runs(weights, uvs, periods, column, starts)
            if for_rays:
                _start_nearness(batch, weights, column, starts)
        if for_rays:
            transform(batch.triangles, count, draws.to_world, False)
            for column in range(0, count, LANES):
                _start_density(batch, uvs, column, starts)
        for first in range(0, pixel_count, WIDE):
            _derive_pixels(batch, first, starts, quad, rows, done + first)
        done += pixel_count
    end_lookups(rows, done)


def lookups_of(frame: Frame, patch: Patch, derivation: Derivation) -> Lookups:
    lookups = Lookups.empty(patch.count, row.PLANE_ROWS if derivation.for_rays else row.BASIC_ROWS)
    derive_runs(frame.draws, patch.runs, derivation, room(), lookups.rows)
    return lookups


def derive(
    frame: Frame,
    patch: Patch,
    coordinates: Coordinates,
    derivatives: str,
    periodic: tuple[bool, bool] = (False, False),
    shift: tuple[float, float] = (0.0, 0.0),
) -> Lookups:
    return lookups_of(frame, patch, Derivation.of(frame.snapshot.pool, coordinates, derivatives, periodic, shift))
