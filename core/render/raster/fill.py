"""Scan conversion of one band of rows, with the top-left rule and a depth test. Screen y runs down.

In each row, a triangle covers one run of pixels: those whose centers lie between its edges (`_scan`). By Direct3D's
top-left rule, a center exactly on an edge belongs to the triangle for which that is a left or a top edge. Snapped
coordinates and their products are whole numbers that float64 holds exactly, so two triangles agree on the pixels
along their shared edge.

Nearness is depth reversed, from 0 at the far plane to 1 at the near one, and is linear on the screen. Each pixel
keeps the id of its nearest triangle (`_draw_runs`). In the end the ids are read back as runs (`visible_runs`).
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from .draws import Draws, find_draw, material_of, pooled_triangle
from .project import FIRST_ROW, GROUP, GROUP_SIZE, LAST_ROW, MATERIAL, SUBPIXELS, TRIANGLE_ID, Projected, corner_start
from .runs import RUN

BAND_ROWS = 32  # one thread's share at a time
TILE_COLUMNS = 256  # runs are listed tile by tile, so that neighbors in the list read neighboring texels
NOTHING = -1
ROWS_AT_ONCE = 4  # a vector of float64
GROUP_RUNS = GROUP * BAND_ROWS + ROWS_AT_ONCE  # the most that one group of triangles can add
DECAL_FAVOR = 1 + 1e-6  # a see-through surface wins a tie with the one that it lies on
_ROW_STEPS = np.arange(ROWS_AT_ONCE, dtype=np.float64)


class Buffers(NamedTuple):
    """Rows are padded to whole vectors."""

    nearness: Array  # (H, ≥W) float32; 0 is the far plane
    triangles: Array  # (H, ≥W) int32 ids
    width: int

    @classmethod
    def empty(cls, width: int, height: int) -> "Buffers":
        shape = height, simd.padded(width)
        return cls(simd.aligned(shape, np.float32), simd.aligned(shape, np.int32), width)

    def clear(self, rows: slice) -> None:
        self.nearness[rows].view(np.uint8).fill(0)
        self.triangles[rows].view(np.int8).fill(NOTHING)  # -1 in every byte is -1


@inline
def _draw_runs(runs: Array, count: int, buffers: Buffers) -> None:
    for run in runs[:count]:
        row, first, length = run.y * buffers.nearness.shape[1], run.x, run.length
        nearness, slope, triangle_id = run.nearness, run.slope, run.triangle
        aligned = first & -LANES  # rounded down to a whole vector; the lanes outside the run are masked
        for x in range(aligned, first + length, LANES):
            steps = simd.lane_numbers() + (x - first)
            ours = simd.to_float32(steps) * slope + nearness
            theirs = simd.load(buffers.nearness, row + x, LANES)
            wins = (ours > theirs) & (steps >= 0) & (steps < length)
            simd.store(buffers.nearness, row + x, simd.where(wins, ours, theirs))
            their_ids = simd.load(buffers.triangles, row + x, LANES)
            simd.store(buffers.triangles, row + x, simd.where(wins, triangle_id, their_ids))


@inline
def _trim_hidden(runs: Array, count: int, buffers: Buffers) -> int:
    """Cut the hidden ends off runs, so that they need no alpha test; return how many runs are left."""
    kept = 0
    for run in runs[:count]:
        first, end, theirs = 0, run.length, buffers.nearness[run.y, run.x :]
        while first < end and (run.nearness + run.slope * first) * DECAL_FAVOR < theirs[np.uint64(first)]:
            first += 1
        while first < end and (run.nearness + run.slope * (end - 1)) * DECAL_FAVOR < theirs[np.uint64(end - 1)]:
            end -= 1
        run.x, run.length, run.nearness = run.x + first, end - first, run.nearness + run.slope * first
        runs[np.uint64(kept)] = run
        kept += first < end  # an empty run is overwritten by the next
    return kept


@inline
def _narrow(first: Vector, end: Vector, start: Vector, stop: Vector, centers: Vector) -> tuple[Vector, Vector]:
    """Narrow some rows' spans to the inner side of the edge from `start` to `stop`.

    The edge meets a row's center at x + (center − y) · dx / dy, and `crossing` is the first pixel whose center is
    not left of that. Corners run clockwise, so a rising edge is a left one: its crossing is the span's first pixel.
    A falling edge's is the first pixel past the span. Level edges have already limited the rows.
    """
    x, y = simd.lane(start, 0) - SUBPIXELS / 2, simd.lane(start, 1)
    dx, dy = simd.lane(stop - start, 0), simd.lane(stop - start, 1)
    crossing = simd.ceil(((centers - y) * dx + x * dy) / (dy * SUBPIXELS))
    fall = simd.repeat(dy, ROWS_AT_ONCE)
    first = simd.where((fall < 0) & (crossing > first), crossing, first)
    end = simd.where((fall > 0) & (crossing < end), crossing, end)
    return first, end


@inline
def _nearness_plane(a: Vector, b: Vector, c: Vector) -> tuple[float, float, float]:
    """Return nearness at the center of pixel (0, 0), and its change a pixel in x and in y."""
    normal = simd.cross(b - a, c - a)
    gradient = normal * (-SUBPIXELS / simd.lane(normal, 2))
    slope_x, slope_y = simd.lane(gradient, 0), simd.lane(gradient, 1)
    to_x, to_y = 0.5 - simd.lane(a, 0) / SUBPIXELS, 0.5 - simd.lane(a, 1) / SUBPIXELS
    return simd.lane(a, 2) + slope_x * to_x + slope_y * to_y, slope_x, slope_y


@inline
def _corner(projected: Projected, index: int, corner: int) -> Vector:
    return simd.to_float64(simd.load(projected.corners, corner_start(index, corner), 4))


@inline
def _scan(projected: Projected, index: int, first_row: int, end_row: int, width: int, runs: Array, count: int) -> int:
    """Add a triangle's runs, and return their new number."""
    a, b, c = _corner(projected, index, 0), _corner(projected, index, 1), _corner(projected, index, 2)
    origin, slope_x, slope_y = _nearness_plane(a, b, c)
    triangle_id, material = projected.tags[np.uint64(index), TRIANGLE_ID], projected.tags[np.uint64(index), MATERIAL]
    for top in range(first_row, end_row, ROWS_AT_ONCE):
        rows = simd.load(_ROW_STEPS, 0, ROWS_AT_ONCE) + top
        centers = (rows + 0.5) * SUBPIXELS
        first = simd.repeat(np.float64(0), ROWS_AT_ONCE)
        end = simd.where(rows < end_row, first + width, 0)
        first, end = _narrow(first, end, a, b, centers)
        first, end = _narrow(first, end, b, c, centers)
        first, end = _narrow(first, end, c, a, centers)
        first = simd.minimum(first, width)
        nearness = simd.to_float32(first * slope_x + rows * slope_y + origin)
        lengths = simd.to_int32(simd.maximum(end - first, 0))
        for step in range(ROWS_AT_ONCE):
            run = runs[np.uint64(count)]
            run.x, run.y, run.length = simd.lane(simd.to_int32(first), step), top + step, simd.lane(lengths, step)
            run.triangle, run.material = triangle_id, material
            run.nearness, run.slope = simd.lane(nearness, step), slope_x
            count += simd.lane(lengths, step) > 0  # without a branch: an empty run is overwritten by the next
    return count


@kernel
def fill_band(
    projected: Projected, start: int, top: int, bottom: int, buffers: Buffers, is_opaque: bool, runs: Array
) -> tuple[int, int]:
    """Draw opaque triangles from `start` on. Of others, only list the unhidden fragments until `runs` is full.

    Returns where to go on, past the end when done, and the number of runs.
    """
    count, group = 0, start // GROUP
    while True:
        while group < len(projected.groups) and count + GROUP_RUNS <= len(runs):
            if projected.groups[group, LAST_ROW] >= top and projected.groups[group, FIRST_ROW] < bottom:
                for index in range(group * GROUP, group * GROUP + projected.groups[group, GROUP_SIZE]):
                    tag = projected.tags[np.uint64(index)]
                    first_row, end_row = max(tag[FIRST_ROW], top), min(tag[LAST_ROW] + 1, bottom)
                    if first_row < end_row:
                        count = _scan(projected, index, first_row, end_row, buffers.width, runs, count)
            group += 1
        if not is_opaque:
            return group * GROUP, _trim_hidden(runs, count, buffers)
        _draw_runs(runs, count, buffers)
        count = 0
        if group >= len(projected.groups):
            return group * GROUP, 0


@kernel
def depth_test(runs: Array, buffers: Buffers, writes: bool, passing: Array) -> None:
    """Clear `passing` for hidden fragments, and draw the rest if `writes`."""
    pixel = 0
    for run in runs:
        nearnesses, triangles = buffers.nearness[run.y, run.x :], buffers.triangles[run.y, run.x :]
        for step in range(run.length):
            nearness = run.nearness + run.slope * np.float32(step)
            passes = passing[np.uint64(pixel + step)] & (nearness * np.float32(DECAL_FAVOR) >= nearnesses[step])
            passing[np.uint64(pixel + step)] = passes
            nearnesses[step] = nearness if passes & writes else nearnesses[step]
            triangles[step] = run.triangle if passes & writes else triangles[step]
        pixel += run.length


@inline
def _end_of_run(triangles: Array, y: int, x: int, right: int) -> int:
    """The first pixel from `x` on that shows another triangle, or `right`."""
    triangle_id, row = triangles[y, np.uint64(x)], y * triangles.shape[1]
    while x < right:
        same = simd.first_set(simd.load(triangles, row + x, LANES) != triangle_id)
        if same < LANES:  # a branch, so that a long run's loads need not wait for each other
            return min(x + same, right)
        x += LANES
    return right


@kernel
def _list_runs(draws: Draws, buffers: Buffers, top: int, bottom: int, runs: Array) -> int:
    count = draw = 0
    for left in range(0, buffers.width, TILE_COLUMNS):
        right = min(left + TILE_COLUMNS, buffers.width)
        for y in range(top, bottom):
            x = left
            while x < right:
                triangle_id, first = buffers.triangles[y, np.uint64(x)], x
                x = _end_of_run(buffers.triangles, y, x, right)
                if triangle_id != NOTHING:
                    draw = find_draw(draws.first_ids, triangle_id, draw)
                    run = runs[np.uint64(count)]
                    run.x, run.y, run.length, run.triangle = first, y, x - first, triangle_id
                    run.material = material_of(draws, draw, pooled_triangle(draws, draw, triangle_id))
                    run.nearness, run.slope = -1, 0
                    count += 1
    return count


def visible_runs(draws: Draws, buffers: Buffers, rows: slice) -> Array:
    runs = np.empty((rows.stop - rows.start) * buffers.width, RUN)
    return runs[: _list_runs(draws, buffers, rows.start, rows.stop, runs)]
