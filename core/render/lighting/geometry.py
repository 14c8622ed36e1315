"""The surface under each pixel, in camera space: its smooth normal, its tangent, and the way to the eye.

A pixel's weights for its triangle's corners are quotients of planes over the screen, as `raster/derive.py` shows.
Any value at the corners is then their weighted sum.
"""

import numpy as np

from ...base.arrays import Array
from ...base.memo import remember
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector, cross, dot
from ...scene.material import NORMALS, color_attribute
from ...scene.meshes import MeshPool
from ...scene.snapshot import MESH
from ...scene.tangents import pool_tangents
from ..raster.draws import Draws, corner_point, find_draw, pooled_triangle
from ..raster.frame import Frame
from ..raster.project import front_signs
from ..raster.runs import Patch

# The rows of a patch's geometry. TOWARD_EYE is x and y of a direction whose z is 1; FACING is -1 on a back face.
NORMAL, TANGENT, HANDEDNESS, TOWARD_EYE, FACING, SECOND_WEIGHT, THIRD_WEIGHT, GEOMETRY_ROWS = 0, 3, 6, 7, 9, 10, 11, 12
_xyw = simd.shuffler([0, 1, 3, 3])


@inline
def _put(rows: Array, row: int, column: int, values: Vector) -> None:
    simd.store(rows, row * rows.shape[1] + column, values)


@kernel
def _locate(draws: Draws, runs: Array, fronts: Array, to_eye: Array, rows: Array) -> None:
    """`to_eye` has a scale and an offset for x and for y, from pixels to TOWARD_EYE."""
    draw = column = 0
    for run in runs:
        draw = find_draw(draws.first_ids, run.triangle, draw)
        triangle = pooled_triangle(draws, draw, run.triangle)
        a = _xyw(corner_point(draws, draws.to_pixels, draw, triangle, 0))
        b = _xyw(corner_point(draws, draws.to_pixels, draw, triangle, 1))
        c = _xyw(corner_point(draws, draws.to_pixels, draw, triangle, 2))
        beta, gamma, total = cross(c, a), cross(a, b), cross(b - a, c - a)
        x, y = run.x + 0.5, run.y + 0.5
        scale = 1 / (simd.lane(total, 0) * x + simd.lane(total, 1) * y + simd.lane(total, 2))
        beta_here = (simd.lane(beta, 0) * x + simd.lane(beta, 1) * y + simd.lane(beta, 2)) * scale
        gamma_here = (simd.lane(gamma, 0) * x + simd.lane(gamma, 1) * y + simd.lane(gamma, 2)) * scale
        facing = 1.0 if dot(total, a) * fronts[draw] > 0 else -1.0
        for offset in range(0, run.length, LANES):
            i, at = simd.to_float32(simd.lane_numbers() + offset), column + offset
            over_total = 1 / (1 + i * (simd.lane(total, 0) * scale))
            _put(rows, SECOND_WEIGHT, at, simd.clamp((i * (simd.lane(beta, 0) * scale) + beta_here) * over_total, 0, 1))
            _put(
                rows, THIRD_WEIGHT, at, simd.clamp((i * (simd.lane(gamma, 0) * scale) + gamma_here) * over_total, 0, 1)
            )
            _put(rows, TOWARD_EYE, at, (i + x) * to_eye[0] + to_eye[1])
            _put(rows, TOWARD_EYE + 1, at, simd.splat(y * to_eye[2] + to_eye[3]))
            _put(rows, FACING, at, simd.splat(facing))
        column += run.length


@inline
def _corner_value(values: Array, corner: int, matrices: Array, draw: int) -> Vector:
    """A direction is turned into camera space and keeps unit length. Without matrices, a value stays as it is."""
    value = simd.load(values, 4 * corner, 4)
    if len(matrices) == 0:
        return value
    turned = simd.load(matrices, 16 * draw, 4) * simd.lane(value, 0)
    turned += simd.load(matrices, 16 * draw + 4, 4) * simd.lane(value, 1)
    turned += simd.load(matrices, 16 * draw + 8, 4) * simd.lane(value, 2)
    unit = turned * (1 / np.sqrt(dot(turned, turned) + 1e-30))
    return unit + simd.load(matrices, 16 * draw + 12, 4) * simd.lane(value, 3)


@kernel
def _interpolate(
    draws: Draws, runs: Array, values: Array, starts: Array, matrices: Array, geometry: Array, out: Array
) -> None:
    """`values` is (corners, 4). Fill as many rows as `out` has, leaving those of a mesh that lacks the values."""
    draw = column = 0
    for run in runs:
        draw = find_draw(draws.first_ids, run.triangle, draw)
        start, corners = starts[draws.parts[draw, MESH]], draws.triangles[pooled_triangle(draws, draw, run.triangle)]
        if start >= 0:
            first = _corner_value(values, start + corners[0], matrices, draw)
            to_second = _corner_value(values, start + corners[1], matrices, draw) - first
            to_third = _corner_value(values, start + corners[2], matrices, draw) - first
            for at in range(column, column + run.length, LANES):
                second = simd.load(geometry, SECOND_WEIGHT * geometry.shape[1] + at, LANES)
                third = simd.load(geometry, THIRD_WEIGHT * geometry.shape[1] + at, LANES)
                is_ours = simd.lane_numbers() < column + run.length - at
                for row in range(len(out)):
                    value = (
                        second * simd.lane(to_second, row) + third * simd.lane(to_third, row) + simd.lane(first, row)
                    )
                    _put(out, row, at, simd.where(is_ours, value, simd.load(out, row * out.shape[1] + at, LANES)))
        column += run.length


def _direction_matrices(linear: Array, signs: Array | float) -> Array:
    """Return (draws, 4, 4) transposed matrices, scaled to about 1, whose last row carries a value's sign."""
    matrices = np.zeros((len(linear), 4, 4), np.float32)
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
        _interpolate(self.frame.draws, patch.runs, *values, matrices, geometry, out)

    def of_patch(self, patch: Patch, tangent_uv_map: str | None) -> Array:
        """Return (GEOMETRY_ROWS, padded) float32. Tangents are 0 if no UV map is named."""
        rows = simd.aligned((GEOMETRY_ROWS, simd.padded(patch.count)), np.float32)
        rows[:TOWARD_EYE], rows[:, patch.count :] = 0, 0
        _locate(self.frame.draws, patch.runs, self.fronts, self.to_eye, rows)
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
