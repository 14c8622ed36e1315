"""Scan conversion of one band of rows, with the top-left rule and a depth test.

Snapped coordinates and their products are whole numbers that float64 holds exactly, so two triangles
agree on the pixels along their shared edge.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..native import simd
from ..native.jit import inline, kernel
from ..native.simd import LANES
from .draws import Draws, find_draw, material_of, pooled_triangle
from .project import FIRST_ROW, GROUP, GROUP_SIZE, LAST_ROW, MATERIAL, SUBPIXELS, TRIANGLE_ID, Projected
from .runs import PATCH_PIXELS, RUN

BAND_ROWS = 32
TILE_COLUMNS = 256  # runs are listed tile by tile, so that neighbors in the list read neighboring texels
NOTHING = -1

_interleave = simd.shuffler([0, 4, 1, 5])
_first_three = simd.shuffler([0, 1, 4, 4])
_last_three = simd.shuffler([2, 3, 5, 5])
_following = simd.shuffler([1, 2, 0, 0])


class Buffers(NamedTuple):
    """Rows are padded to whole vectors."""

    nearness: Array  # (H, ≥W) float32; 0 is the far plane
    triangles: Array  # (H, ≥W) int32 ids
    width: int

    @classmethod
    def empty(cls, width: int, height: int) -> "Buffers":
        shape = height, simd.padded(width)
        return cls(np.empty(shape, np.float32), np.empty(shape, np.int32), width)

    def clear(self, rows: slice) -> None:
        self.nearness[rows].view(np.uint8).fill(0)
        self.triangles[rows].view(np.int8).fill(NOTHING)


@inline
def _write_span(buffers: Buffers, y: int, first: int, end: int, nearness: float, slope: float, triangle_id: int) -> None:
    row = y * buffers.nearness.shape[1]
    for x in range(first & -LANES, end, LANES):
        steps = simd.lane_numbers() + (x - first)
        ours, theirs = simd.to_float32(steps) * slope + nearness, simd.load(buffers.nearness, row + x, LANES)
        wins = (ours > theirs) & (steps >= 0) & (steps < end - first)
        simd.store(buffers.nearness, row + x, simd.where(wins, ours, theirs))
        simd.store(buffers.triangles, row + x, simd.where(wins, triangle_id, simd.load(buffers.triangles, row + x, LANES)))


@kernel
def fill_band(projected: Projected, start: int, top: int, bottom: int, buffers: Buffers, runs: Array) -> tuple[int, int]:
    """Draw triangles from `start` on. Given room in `runs`, list their unhidden fragments there instead.

    Returns where to go on (past the end when done) and the number of runs.
    """
    run_count = pixel_count = 0
    for group in range(start // GROUP, len(projected.groups)):
        if projected.groups[group, LAST_ROW] < top or projected.groups[group, FIRST_ROW] >= bottom:
            continue
        for index in range(max(start, group * GROUP), group * GROUP + projected.groups[group, GROUP_SIZE]):
            tag = projected.tags[np.uint64(index)]
            first_row, end_row = max(tag[FIRST_ROW], top), min(tag[LAST_ROW] + 1, bottom)
            if first_row >= end_row:
                continue
            if len(runs) and (run_count + BAND_ROWS > len(runs) or pixel_count > PATCH_PIXELS // 2):
                return index, run_count
            a = simd.to_float64(simd.load(projected.corners, 12 * index, 4))
            b = simd.to_float64(simd.load(projected.corners, 12 * index + 4, 4))
            c = simd.to_float64(simd.load(projected.corners, 12 * index + 8, 4))
            # One lane an edge, measured from the center of pixel (0, 0).
            x, y = _first_three(_interleave(a, b), c) - SUBPIXELS / 2, _last_three(_interleave(a, b), c) - SUBPIXELS / 2
            dx, dy = _following(x) - x, _following(y) - y
            ab, ac = b - a, c - a
            per_area = SUBPIXELS / (simd.lane(ab, 0) * simd.lane(ac, 1) - simd.lane(ab, 1) * simd.lane(ac, 0))
            slope = (simd.lane(ab, 2) * simd.lane(ac, 1) - simd.lane(ab, 1) * simd.lane(ac, 2)) * per_area
            fall = (simd.lane(ab, 0) * simd.lane(ac, 2) - simd.lane(ab, 2) * simd.lane(ac, 0)) * per_area
            origin = simd.lane(a, 2) - (slope * simd.lane(x, 0) + fall * simd.lane(y, 0)) * (1 / SUBPIXELS)
            for row in range(first_row, end_row):
                crossing = simd.ceil((x * dy + dx * (row * SUBPIXELS - y)) / (dy * SUBPIXELS))
                lefts, rights = simd.where(dy < 0, crossing, 0), simd.where(dy > 0, crossing, buffers.width)
                first = max(int(simd.lane(lefts, 0)), int(simd.lane(lefts, 1)), int(simd.lane(lefts, 2)), 0)
                end = min(int(simd.lane(rights, 0)), int(simd.lane(rights, 1)), int(simd.lane(rights, 2)), buffers.width)
                base = origin + fall * row
                if len(runs) == 0:
                    _write_span(buffers, row, first, end, base + slope * first, slope, tag[TRIANGLE_ID])
                    continue
                while first < end and np.float32(base + slope * first) < buffers.nearness[row, first]:
                    first += 1
                while first < end and np.float32(base + slope * (end - 1)) < buffers.nearness[row, end - 1]:
                    end -= 1
                if first < end:
                    run = runs[run_count]
                    run.x, run.y, run.length = first, row, end - first
                    run.triangle, run.material = tag[TRIANGLE_ID], tag[MATERIAL]
                    run.nearness, run.slope = base + slope * first, slope
                    run_count += 1
                    pixel_count += end - first
    return len(projected.tags), run_count


@kernel
def depth_test(runs: Array, buffers: Buffers, writes: bool, passing: Array) -> None:
    """Clear `passing` for hidden fragments, and draw the rest if `writes`. A decal wins a tie."""
    pixel = 0
    for run in runs:
        nearnesses, triangles = buffers.nearness[run.y, run.x :], buffers.triangles[run.y, run.x :]
        for step in range(run.length):
            nearness = run.nearness + run.slope * np.float32(step)
            passes = passing[np.uint64(pixel + step)] & (nearness * np.float32(1 + 1e-6) >= nearnesses[step])
            passing[np.uint64(pixel + step)] = passes
            nearnesses[step] = nearness if passes & writes else nearnesses[step]
            triangles[step] = run.triangle if passes & writes else triangles[step]
        pixel += run.length


@kernel
def _list_runs(draws: Draws, buffers: Buffers, top: int, bottom: int, runs: Array) -> int:
    count = draw = 0
    stride = buffers.triangles.shape[1]
    for left in range(0, buffers.width, TILE_COLUMNS):
        right = min(left + TILE_COLUMNS, buffers.width)
        for y in range(top, bottom):
            x = left
            while x < right:
                triangle_id, first, same = buffers.triangles[y, np.uint64(x)], x, LANES
                while same == LANES and x < right:
                    ahead = simd.load(buffers.triangles, y * stride + x, LANES)
                    same = simd.first_set((ahead < triangle_id) | (ahead > triangle_id))
                    x += same
                if triangle_id != NOTHING:
                    draw = find_draw(draws.first_ids, triangle_id, draw)
                    run = runs[np.uint64(count)]
                    run.x, run.y, run.length, run.triangle = first, y, min(x, right) - first, triangle_id
                    run.material = material_of(draws, draw, pooled_triangle(draws, draw, triangle_id))
                    count += 1
    return count


def visible_runs(draws: Draws, buffers: Buffers, rows: slice) -> Array:
    runs = np.empty((rows.stop - rows.start) * buffers.width, RUN)
    return runs[: _list_runs(draws, buffers, rows.start, rows.stop, runs)]
