"""The surface under each pixel, in camera space: its smooth normal, its tangent, and the way to the eye.

Each is a value at the corners of the pixel's triangle, summed with the weights of `raster/weights.py`.
"""

import numpy as np

from ...base.arrays import Array
from ...base.memo import remember
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, WIDE
from ...scene.material import NORMALS, color_attribute
from ...scene.meshes import MeshPool
from ...scene.tangents import pool_tangents
from ..raster.corners import BATCH, OWN_DRAW, Batch, corner, gather_fours, get, position, put, table, transform
from ..raster.draws import Draws
from ..raster.frame import Frame
from ..raster.project import front_signs
from ..raster.runs import Patch
from ..raster.triples import unit
from ..raster.weights import RunBatch, of_run, pixels_at, put_pixels, run_batch, screen_place, take_runs, weights_at

# The rows of a patch's geometry. TOWARD_EYE is x and y of a direction whose z is 1; FACING is -1 on a back face.
NORMAL, TANGENT, HANDEDNESS, TOWARD_EYE, FACING, SECOND_WEIGHT, THIRD_WEIGHT, GEOMETRY_ROWS = 0, 3, 6, 7, 9, 10, 11, 12
# What is kept for each run: the two weights at its first pixel, their slopes, q's slope, and its FACING.
RUN_WEIGHTS, RUN_SLOPES, RUN_Q, RUN_FACING, RUN_ROWS = 0, 2, 4, 5, 6


@kernel
def _locate(
    draws: Draws, runs: Array, fronts: Array, to_eye: Array, batch: RunBatch, starts: Array, rows: Array
) -> None:
    """`to_eye` has a scale and an offset for x and for y, from pixels to TOWARD_EYE."""
    done = 0
    for first_run in range(0, len(runs), BATCH):
        count, pixel_count = take_runs(draws, runs, first_run, batch)
        position(draws, batch.triangles, count, draws.to_pixels)
        for column in range(0, count, LANES):
            weights = weights_at(batch, column, 0.0, 0.0)
            for index, weight in enumerate((weights.second, weights.third)):
                put(starts, RUN_WEIGHTS + index, column, simd.to_float32(weight[0]))
                put(starts, RUN_SLOPES + index, column, simd.to_float32(weight[1]))
            put(starts, RUN_Q, column, simd.to_float32(weights.q_x))
            owners = simd.minimum(get(batch.triangles.owners, OWN_DRAW, column), len(fronts) - 1)  # spare lanes' too
            front = simd.to_float64(simd.look_up(fronts, owners))
            put(starts, RUN_FACING, column, simd.where(weights.volume * front > 0, 1, -1))
        for first in range(0, pixel_count, WIDE):
            pixels, at = pixels_at(batch, first), done + first
            i = simd.to_float32(pixels.steps)
            reach = i / (1 + i * of_run(starts, RUN_Q, pixels))
            for index, place in enumerate(screen_place(batch, pixels)):
                weight = of_run(starts, RUN_WEIGHTS + index, pixels) + reach * of_run(
                    starts, RUN_SLOPES + index, pixels
                )
                put_pixels(rows, SECOND_WEIGHT + index, at, simd.clamp(weight, 0, 1))
                put_pixels(
                    rows,
                    TOWARD_EYE + index,
                    at,
                    (simd.to_float32(place) + 0.5) * to_eye[2 * index] + to_eye[2 * index + 1],
                )
            put_pixels(rows, FACING, at, of_run(starts, RUN_FACING, pixels))
        done += pixel_count


@inline
def _turn(batch: Batch, count: int, matrices: Array) -> None:
    """Turn the batch's directions into camera space, where they keep unit length."""
    transform(batch, count, matrices, True)
    for column in range(0, count, LANES):
        for number in range(3):
            x, y, z, sign = corner(batch.points, number, column)
            direction = unit((simd.to_float32(x), simd.to_float32(y), simd.to_float32(z)))
            for axis, value in enumerate((*direction, simd.to_float32(sign))):
                put(batch.values, 4 * number + axis, column, value)


@kernel
def _interpolate(
    draws: Draws,
    runs: Array,
    values: Array,
    starts: Array,
    matrices: Array,
    batch: RunBatch,
    geometry: Array,
    out: Array,
) -> None:
    """`values` is (corners, 4): directions, or without matrices, colors. Fill as many rows as `out` has. A mesh that
    lacks the values has no direction, and is white."""
    done, at_corners = 0, batch.triangles.values
    for first_run in range(0, len(runs), BATCH):
        count, pixel_count = take_runs(draws, runs, first_run, batch)
        gather_fours(batch.triangles, count, values, starts, 0.0 if len(matrices) else 1.0)
        if len(matrices):
            _turn(batch.triangles, count, matrices)
        for first in range(0, pixel_count, WIDE):
            pixels, at = pixels_at(batch, first), done + first
            second = simd.load(geometry, SECOND_WEIGHT * geometry.shape[1] + at, WIDE)
            third = simd.load(geometry, THIRD_WEIGHT * geometry.shape[1] + at, WIDE)
            for row in range(len(out)):
                a, b, c = (
                    of_run(at_corners, row, pixels),
                    of_run(at_corners, 4 + row, pixels),
                    of_run(at_corners, 8 + row, pixels),
                )
                put_pixels(out, row, at, a + second * (b - a) + third * (c - a))
        done += pixel_count


def _direction_matrices(linear: Array, signs: Array | float) -> Array:
    """Return (draws, 4, 4) transposed matrices, scaled to about 1, whose last row carries a value's sign."""
    matrices = np.zeros((len(linear), 4, 4))
    matrices[:, :3, :3] = linear / (np.abs(linear).max(axis=(1, 2), keepdims=True, initial=0) + 1e-300)
    matrices[:, 3, 3] = signs
    return matrices


class FrameGeometry:
    """What all patches of one frame share."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.pool, camera = frame, frame.snapshot.pool, frame.camera
        self.fronts = front_signs(frame.draws)
        axes = frame.draws.to_world[:, :3, :3] @ camera.view[:3, :3].T
        # Normals turn by the inverse transpose, whose rows are the cross products of the axes over the determinant.
        cofactors = np.cross(np.roll(axes, -1, axis=1), np.roll(axes, -2, axis=1))
        self.for_normals = _direction_matrices(cofactors * -self.fronts[:, None, None], 0.0)
        self.for_tangents = _direction_matrices(axes, -self.fronts)
        self.to_eye = np.zeros(4)
        if camera.is_perspective:
            (across, _, shift_x, _), (_, down, shift_y, _) = camera.projection[:2]
            self.to_eye[:2] = -2 / camera.width / across, (1 - shift_x) / across
            self.to_eye[2:] = 2 / camera.height / down, (-1 - shift_y) / down

    def _fill(self, patch: Patch, values: tuple[Array, Array], matrices: Array, geometry: Array, out: Array) -> None:
        _interpolate(self.frame.draws, patch.runs, *values, matrices, run_batch(), geometry, out)

    def of_patch(self, patch: Patch, tangent_uv_map: str | None) -> Array:
        """Return (GEOMETRY_ROWS, padded) float32. Tangents are 0 if no UV map is named."""
        rows = simd.aligned((GEOMETRY_ROWS, simd.padded(patch.count)), np.float32)
        rows[TANGENT:TOWARD_EYE], rows[:, patch.count :] = 0, 0
        _locate(self.frame.draws, patch.runs, self.fronts, self.to_eye, run_batch(), table(RUN_ROWS, np.float32), rows)
        self._fill(patch, self.pool.attribute(NORMALS), self.for_normals, rows, rows[NORMAL:TANGENT])
        if tangent_uv_map is not None:
            tangents = _tangents(self.pool, tangent_uv_map), self.pool.attribute(tangent_uv_map)[1]
            starts = np.where(tangents[1] >= 0, self.pool.corner_starts[:-1], -1)
            self._fill(patch, (tangents[0], starts), self.for_tangents, rows, rows[TANGENT:TOWARD_EYE])
        return rows

    def vertex_colors(self, patch: Patch, geometry: Array, name: str) -> Array:
        """Return (4, padded) linear RGBA; white on a mesh without that attribute."""
        colors = np.ones((4, geometry.shape[1]), np.float32)
        self._fill(patch, self.pool.attribute(color_attribute(name)), self.for_normals[:0], geometry, colors)
        return colors


def _tangents(pool: MeshPool, uv_map: str) -> Array:
    return remember(("tangents", pool.identity, uv_map), lambda: pool_tangents(pool, uv_map))
