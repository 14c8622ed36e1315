"""See-through triangles in a tile. Their fragments are only listed here, and drawn once their alpha is known.

They are listed from front to back, so that those drawn first spare the others their alpha test. What is seen must not
depend on that order, so a tie in depth goes to the higher id, as if the triangles had come one after another.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, WIDE, Vector
from ...scene.material import BLENDED, CUTOUT
from .projected import Projected, find_groups, group_corners, group_room, spans_in
from .runs import RUN, Patch
from .scan import LENGTH, NEARNESS, RUN_MATERIAL, SLOPE, TRIANGLE, X, Y, queued, queued_float, run_queue, scan
from .tile import TILE_SIDE, Box, Tile, place_in, write

TIE = 1 + 1e-6  # nearnesses within this factor count as equal
# A see-through surface wins over the one that it lies on: each kind is moved forward, past a tie with the kind before.
FAVORS = {CUTOUT: TIE**2, BLENDED: TIE**4}
LISTED_RUNS = 16384  # at a time


@kernel
def _find_triangles(projected: Projected, box: Box, groups: Array, numbers: Array, depths: Array) -> int:
    """List the triangles that reach into the box, numbered through all chunks, with a depth to sort them by."""
    count = 0
    for chunk in range(len(projected.groups)):
        for group in groups[: find_groups(projected, chunk, box, groups)]:
            a, b, c = group_corners(projected, chunk, group)
            reaches = spans_in(a, b, c, box)[0]
            order = simd.packing(reaches)
            simd.store(numbers, count, order + (chunk * projected.tags.shape[2] + group * LANES))
            simd.store(depths, count, simd.permute(simd.to_float32(3 - a[2] - b[2] - c[2]), order))
            count += simd.count_set(reaches)
    return count


@kernel
def _list_fragments(
    projected: Projected, numbers: Array, box: Box, favor: float, queue: Array, runs: Array
) -> tuple[int, int]:
    """Return how many of the triangles there was room for, and their number of runs."""
    done = count = 0
    while done < len(numbers) and count + TILE_SIDE <= len(runs):
        chunk, column = divmod(numbers[done], projected.tags.shape[2])
        for index in range(scan(projected, chunk, column // LANES, column % LANES, box, queue, 0)):
            run = runs[np.uint64(count)]
            run.x, run.y, run.length = queued(queue, X, index), queued(queue, Y, index), queued(queue, LENGTH, index)
            run.triangle, run.material = queued(queue, TRIANGLE, index), queued(queue, RUN_MATERIAL, index)
            run.nearness = queued_float(queue, NEARNESS, index) * favor
            run.slope = queued_float(queue, SLOPE, index) * favor
            count += 1
        done += 1
    return done, count


def front_to_back(projected: Projected, kind: int, box: Box) -> Iterator[Array]:
    """Yield the runs of a tile's triangles, some at a time. Each lot overwrites the one before."""
    room = len(projected.tags) * projected.tags.shape[2]
    numbers, depths, runs = np.empty(room, np.int32), np.empty(room, np.float32), np.empty(LISTED_RUNS, RUN)
    count = _find_triangles(projected, box, group_room(projected), numbers, depths)
    numbers = numbers[depths[:count].argsort(kind="stable")]
    while len(numbers):
        done, count = _list_fragments(projected, numbers, box, FAVORS[kind], run_queue(), runs)
        numbers = numbers[done:]
        yield runs[:count]


@inline
def _depth_test(run: Any, offset: int, tile: Tile) -> tuple[Vector, Vector]:
    """Return the nearness of WIDE pixels of a run, and which of them are not hidden."""
    steps, at = simd.lane_numbers(WIDE) + offset, place_in(tile, run.x + offset, run.y)
    ours = simd.to_float32(steps) * run.slope + run.nearness
    benefit = simd.where(simd.load(tile.triangles, at, WIDE) <= run.triangle, TIE, 1 / TIE)
    return ours, (ours * benefit >= simd.load(tile.nearness, at, WIDE)) & (steps < run.length)


@inline
def trim(run: Any, tile: Tile) -> None:
    """Cut off a run's hidden ends. That may leave it empty."""
    first, end = run.length, 0
    for offset in range(0, run.length, WIDE):
        shows = _depth_test(run, offset, tile)[1]
        if simd.any_lane(shows):
            first, end = min(first, offset + simd.first_set(shows)), offset + simd.last_set(shows) + 1
    run.x, run.length, run.nearness = run.x + first, max(end - first, 0), run.nearness + run.slope * first


@kernel
def mark_unhidden(runs: Array, tile: Tile, marks: Array) -> None:
    """Set a byte of the padded `marks` for each fragment that passes the depth test, and clear the others'."""
    pixel = 0
    for run in runs:
        for offset in range(0, run.length, WIDE):
            simd.store(marks, pixel + offset, simd.to_uint8(_depth_test(run, offset, tile)[1]))
        pixel += run.length


@inline
def draw_marked(runs: Array, marks: Array, tile: Tile) -> None:
    """Draw the fragments whose byte of the padded `marks` is set."""
    pixel = 0
    for run in runs:
        for offset in range(0, run.length, WIDE):
            nearness, shows = _depth_test(run, offset, tile)
            wins = shows & (simd.load(marks, pixel + offset, WIDE) != 0)
            write(tile, place_in(tile, run.x + offset, run.y), wins, nearness, run.triangle)
        pixel += run.length


def unhidden(patch: Patch, tile: Tile) -> Patch:
    marks = np.empty(simd.padded(patch.count), np.uint8)
    mark_unhidden(patch.runs, tile, marks)
    return patch.keep(marks[: patch.count].view(bool))
