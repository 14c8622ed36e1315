"""Scan conversion with the top-left rule: from triangles to runs. Screen y runs down.

In each row, a triangle covers one run of pixels: those whose centers lie between its edges. By Direct3D's top-left
rule, a center exactly on an edge belongs to the triangle for which that is a left or a top edge. Snapped coordinates
and their products are whole numbers that float64 holds exactly, so two triangles agree on the pixels along their
shared edge.

Each lane holds a triangle of one group, and walks down its own rows.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import LANES, Vector
from ...base.scratch import per_thread
from .projected import MATERIAL, SUBPIXELS, TRIANGLE_ID, Projected, group_corners, group_row, spans_in
from .tile import TILE_SIDE, Box
from .triples import Triple, cross, minus

ALL_LANES = -1
# Runs wait in a queue, with a row for each field of a RUN. It has room for a group's on top of QUEUED_RUNS.
QUEUED_RUNS = 256
QUEUE_LENGTH = QUEUED_RUNS + LANES * (TILE_SIDE + 2)
X, Y, LENGTH, TRIANGLE, RUN_MATERIAL, NEARNESS, SLOPE, QUEUE_SIZE = range(0, 8 * QUEUE_LENGTH, QUEUE_LENGTH)


@per_thread
def run_queue() -> Array:
    return np.empty(QUEUE_SIZE, np.int32)


class _Edge(NamedTuple):
    crossing: Vector  # in the first row. Rounded up, it is the first pixel whose center is not left of the edge.
    slope: Vector  # its change a row
    fall: Vector


@inline
def _edge(start: Triple, stop: Triple, center: Vector) -> _Edge:
    """The edge meets a row's center at x + (center − y) · dx / dy, which is a quotient of whole numbers. Half a unit
    off the numerator changes no pixel, and keeps the quotient too far from any whole number for rounding to matter."""
    dx, dy = stop[0] - start[0], stop[1] - start[1]
    numerator = (center - start[1]) * dx + (start[0] - SUBPIXELS / 2) * dy - simd.clamp(dy, -0.5, 0.5)
    over_dy = 1 / dy
    return _Edge(numerator * (over_dy * (1 / SUBPIXELS)), dx * over_dy, dy)


@inline
def _narrow(first: Vector, end: Vector, edge: _Edge, step: float) -> tuple[Vector, Vector]:
    """Corners run clockwise, so a rising edge is a left one, and a falling edge a right one. Level edges have
    already limited the rows."""
    crossing = edge.crossing + edge.slope * step
    first = simd.where(edge.fall < 0, simd.maximum(crossing, first), first)
    return first, simd.where(edge.fall > 0, simd.minimum(crossing, end), end)


@inline
def _nearness_plane(a: Triple, b: Triple, c: Triple, center: Vector) -> Triple:
    """Return nearness at the first pixel of the row with this center, and its change a pixel in x and in y."""
    normal = cross(minus(b, a), minus(c, a))
    scale = -SUBPIXELS / normal[2]
    slope_x, slope_y = normal[0] * scale, normal[1] * scale
    return a[2] + (slope_x * (SUBPIXELS / 2 - a[0]) + slope_y * (center - a[1])) * (1 / SUBPIXELS), slope_x, slope_y


@inline
def scan(projected: Projected, chunk: int, group: int, lane: int, box: Box, queue: Array, count: int) -> int:
    """Queue the runs in a tile's box of one of a group's triangles, or of ALL_LANES. Return the queue's new length."""
    a, b, c = group_corners(projected, chunk, group)
    reaches, _, top, _, bottom = spans_in(a, b, c, box)
    if lane != ALL_LANES:
        reaches &= simd.lane_numbers() == lane
    first_rows, heights = simd.to_int32(top), simd.to_int32(simd.where(reaches, bottom - top, 0))
    center = (top + 0.5) * SUBPIXELS
    edges = _edge(a, b, center), _edge(b, c, center), _edge(c, a, center)
    origin, slope_x, slope_y = _nearness_plane(a, b, c, center)
    ids, materials = (
        group_row(projected.tags, chunk, TRIANGLE_ID, group),
        group_row(projected.tags, chunk, MATERIAL, group),
    )
    for step in range(simd.highest(heights)):
        first, end = simd.repeat(np.float64(box.left), LANES), simd.repeat(np.float64(box.right), LANES)
        first, end = _narrow(first, end, edges[0], step)
        first, end = _narrow(first, end, edges[1], step)
        first, end = _narrow(first, end, edges[2], step)
        first, end = simd.ceil(simd.minimum(first, box.right)), simd.ceil(simd.maximum(end, 0))
        is_run = (first < end) & (heights > step)
        nearness = simd.reinterpret(simd.to_float32(origin + first * slope_x + slope_y * step))
        place = simd.to_int32(first), first_rows + step, simd.to_int32(end - first)
        order = simd.packing(is_run)
        for row, field in enumerate((*place, ids, materials, nearness, simd.reinterpret(simd.to_float32(slope_x)))):
            simd.store(queue, row * QUEUE_LENGTH + count, simd.permute(field, order))
        count += simd.count_set(is_run)
    return count


@inline
def queued(queue: Array, field: int, index: int) -> int:
    return int(simd.element(queue, field + index))


@inline
def queued_float(queue: Array, field: int, index: int) -> Any:
    return simd.lane(simd.reinterpret(simd.load(queue, field + index, 1)), 0)
