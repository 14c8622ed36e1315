"""A tile: a square of the frame that one thread draws, with buffers that fit the processor's cache.

Nearness is depth reversed, from 0 at the far plane to 1 at the near one, and is linear on the screen. Each pixel
keeps the nearness and the id of its nearest triangle. In the end the ids are read back as runs (`visible_runs`).
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, WIDE, Vector
from ...base.scratch import per_thread
from .draws import Draws, find_draw, material_of, pooled_triangle
from .runs import RUN

TILE_SIDE = 256
NOTHING = -1
SKIPPED = 4 * LANES  # so many pixels of one triangle are passed over at once
ROW_LENGTH = TILE_SIDE + 16  # a vector may reach past a row's last pixel


class Box(NamedTuple):
    """In pixels, less its right and bottom sides."""

    left: int
    top: int
    right: int
    bottom: int


class Tile(NamedTuple):
    box: Box
    nearness: Array  # (rows, ROW_LENGTH) float32
    triangles: Array  # (rows, ROW_LENGTH) int32 ids

    @classmethod
    def cleared(cls, box: Box) -> "Tile":
        rows = box.bottom - box.top
        both = simd.aligned((2 * rows, ROW_LENGTH), np.int32)
        tile = cls(box, both[:rows].view(np.float32), both[rows:])
        _clear(tile.nearness, tile.triangles)
        return tile


def tile_counts(width: int, height: int) -> tuple[int, int]:
    """Down and across."""
    return -(-height // TILE_SIDE), -(-width // TILE_SIDE)


def tile_box(row: int, column: int, width: int, height: int) -> Box:
    left, top = column * TILE_SIDE, row * TILE_SIDE
    return Box(left, top, min(left + TILE_SIDE, width), min(top + TILE_SIDE, height))


@kernel
def _clear(nearness: Array, triangles: Array) -> None:
    for at in range(0, nearness.size, WIDE):
        simd.store(nearness, at, simd.repeat(np.float32(0), WIDE))
        simd.store(triangles, at, simd.repeat(np.int32(NOTHING), WIDE))


@inline
def place_in(tile: Tile, x: int, y: int) -> int:
    """A pixel's index in the buffers."""
    return (y - tile.box.top) * ROW_LENGTH + x - tile.box.left


@inline
def write(tile: Tile, at: int, wins: Vector, nearness: Vector, triangle_id: int) -> None:
    theirs, their_ids = simd.load(tile.nearness, at, WIDE), simd.load(tile.triangles, at, WIDE)
    simd.store(tile.nearness, at, simd.where(wins, nearness, theirs))
    simd.store(tile.triangles, at, simd.where(wins, triangle_id, their_ids))


@inline
def _find_starts(triangles: Array, row_start: int, width: int, starts: Array) -> int:
    """List the pixels of a row that show another triangle than the pixel before, and then its width."""
    starts[0], count = 0, 1
    for stretch in range(1, width, SKIPPED):
        at = row_start + stretch
        if simd.any_lane(simd.load(triangles, at, SKIPPED) != simd.load(triangles, at - 1, SKIPPED)):
            for offset in range(0, SKIPPED, LANES):
                differs = simd.load(triangles, at + offset, LANES) != simd.load(triangles, at + offset - 1, LANES)
                differs &= simd.lane_numbers() < width - stretch - offset
                simd.store(starts, count, simd.packing(differs) + (stretch + offset))
                count += simd.count_set(differs)
    starts[np.uint64(count)] = width
    return count


@kernel
def _list_runs(draws: Draws, box: Box, triangles: Array, starts: Array, runs: Array) -> int:
    count = draw = 0
    for y in range(box.top, box.bottom):
        row_start = (y - box.top) * ROW_LENGTH
        for index in range(_find_starts(triangles, row_start, box.right - box.left, starts)):
            run, start = runs[np.uint64(count)], starts[np.uint64(index)]
            run.x, run.y, run.length = box.left + start, y, starts[np.uint64(index + 1)] - start
            run.triangle = simd.element(triangles, row_start + start)
            run.nearness, run.slope = -1, 0
            count += run.triangle != NOTHING  # without a branch: a run of nothing is overwritten by the next
    for run in runs[:count]:
        draw = find_draw(draws.first_ids, run.triangle, draw)
        run.material = material_of(draws, draw, pooled_triangle(draws, draw, run.triangle))
    return count


@per_thread
def _room() -> tuple[Array, Array]:
    return np.empty(TILE_SIDE + 2 * LANES, np.int32), np.empty(TILE_SIDE * TILE_SIDE, RUN)


def visible_runs(draws: Draws, tile: Tile) -> Array:
    """The thread's next call overwrites them."""
    starts, runs = _room()
    return runs[: _list_runs(draws, tile.box, tile.triangles, starts, runs)]
