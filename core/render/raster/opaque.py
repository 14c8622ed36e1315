"""Draws opaque triangles into a tile, with a depth test."""

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import WIDE
from .projected import Projected, find_groups, group_room
from .scan import ALL_LANES, LENGTH, NEARNESS, QUEUED_RUNS, SLOPE, TRIANGLE, X, Y, queued, queued_float, run_queue, scan
from .tile import Tile, place_in, write


@inline
def _draw_queue(queue: Array, count: int, tile: Tile) -> None:
    """Of two triangles that are equally near, the one with the lower id wins, in whichever order they come."""
    for index in range(count):
        first = place_in(tile, queued(queue, X, index), queued(queue, Y, index))
        length, triangle_id = queued(queue, LENGTH, index), queued(queue, TRIANGLE, index)
        nearness, slope = queued_float(queue, NEARNESS, index), queued_float(queue, SLOPE, index)
        at = first & -WIDE  # rounded down to a whole vector; the lanes outside the run are masked
        while True:
            steps = simd.lane_numbers(WIDE) + (at - first)
            ours, theirs = simd.to_float32(steps) * slope + nearness, simd.load(tile.nearness, at, WIDE)
            is_nearer = (ours > theirs) | (ours == theirs) & (simd.load(tile.triangles, at, WIDE) > triangle_id)
            write(tile, at, is_nearer & (steps >= 0) & (steps < length), ours, triangle_id)
            at += WIDE
            if at >= first + length:
                break


@kernel
def _draw(projected: Projected, tile: Tile, groups: Array, queue: Array) -> None:
    count = 0
    for chunk in range(len(projected.groups)):
        for index in range(find_groups(projected, chunk, tile.box, groups)):
            count = scan(projected, chunk, groups[index], ALL_LANES, tile.box, queue, count)
            if count > QUEUED_RUNS:
                _draw_queue(queue, count, tile)
                count = 0
    _draw_queue(queue, count, tile)


def draw_opaque(projected: Projected, tile: Tile) -> None:
    _draw(projected, tile, group_room(projected), run_queue())
