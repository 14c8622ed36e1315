"""Triangle setup: transform, clip, snap to 1/256 pixel, and drop what faces away or covers no pixel center.

Each lane holds one triangle. Those that are kept are packed end to end, so that small and hidden ones cost no more.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from .clip import GUARD_BAND, clip_to_fan, is_inside, is_too_near, polygon_room
from .corners import (
    BATCH,
    CORNER_ROWS,
    Batch,
    Point,
    corners,
    empty_batch,
    get,
    locate,
    position,
    put,
    table,
)
from .draws import Draws, find_draw, material_stretch, pooled_triangle
from .projected import BOTTOM, LEFT, RIGHT, SUBPIXELS, TOP, Projected, group_corners, spans_in
from .tile import TILE_SIDE, Box
from .triples import Triple

CULLS_BACK = 8  # a material's flag, beside its opacity kind
PICKED_MATERIAL, PICKED_FRONT = range(2)
_first = simd.shuffler([0] * LANES)


class Choice(NamedTuple):
    """Which triangles are drawn."""

    kind: int  # of opacity
    flags: Array  # by material
    fronts: Array  # by draw: the sign of a front face's area


@inline
def _pick(draws: Draws, choice: Choice, first: int, end: int, batch: Batch, picked: Array) -> int:
    """Put those of these ids that are of the chosen kind in the batch, and return their number."""
    count = draw = 0
    while first < end:
        draw = find_draw(draws.first_ids, first, draw)
        stop, id_to_triangle = min(end, draws.first_ids[draw + 1]), pooled_triangle(draws, draw, 0)
        while first < stop:
            material, length = material_stretch(draws, draw, first + id_to_triangle, stop - first)
            if choice.flags[material] & choice.kind:
                front = choice.fronts[draw] if choice.flags[material] & CULLS_BACK else 0
                for step in range(0, length, LANES):
                    put(batch.ids, 0, count + step, simd.lane_numbers() + (first + step))
                    put(picked, PICKED_MATERIAL, count + step, simd.repeat(np.int32(material), LANES))
                    put(picked, PICKED_FRONT, count + step, simd.repeat(np.int32(front), LANES))
                count += length
            first += length
    return count


@inline
def _snap(point: Point) -> Triple:
    """Divide by w, and round x and y to whole subpixels."""
    over_w = 1 / point[3]
    x, y = (
        simd.clamp(point[0] * over_w, -GUARD_BAND, GUARD_BAND),
        simd.clamp(point[1] * over_w, -GUARD_BAND, GUARD_BAND),
    )
    return simd.rint(x * SUBPIXELS), simd.rint(y * SUBPIXELS), point[2] * over_w


@inline
def _emit(points: Array, column: int, is_wanted: Vector, labels: Triple, view: Box, out: Projected, count: int) -> int:
    """Add what is to be seen of LANES triangles, and return the new count. `labels` are their ids, their materials,
    and the sign of their visible side's area, or 0."""
    first, second, third = corners(points, column)
    a, b, c = _snap(first), _snap(second), _snap(third)
    area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    is_kept = is_wanted & spans_in(a, b, c, view)[0] & (area != 0) & (area * simd.to_float64(labels[2]) >= 0)
    order, room = simd.packing(is_kept), out.tags.shape[2]
    for axis in range(3):
        clockwise = a[axis], simd.where(area > 0, b[axis], c[axis]), simd.where(area > 0, c[axis], b[axis])
        for number in range(3):
            simd.store(
                out.corners, (3 * number + axis) * room + count, simd.permute(simd.to_float32(clockwise[number]), order)
            )
    for row, tag in enumerate(labels[:2]):
        simd.store(out.tags, row * room + count, simd.permute(tag, order))
    return count + simd.count_set(is_kept)


@inline
def _summarize(out: Projected, count: int, view: Box) -> None:
    """Give each group its box, and count it in the tiles that it touches."""
    for row in range(9):  # the last group's spare lanes cover nothing
        simd.store(out.corners, row * out.corners.shape[2] + count, simd.splat(0))
    out.groups[:], out.touches[:] = 0, 0
    for group in range(-(-count // LANES)):
        a, b, c = group_corners(out, 0, group)
        covers, lefts, tops, rights, bottoms = spans_in(a, b, c, view)
        left = simd.lowest(simd.to_int32(simd.where(covers, lefts, view.right)))
        top = simd.lowest(simd.to_int32(simd.where(covers, tops, view.bottom)))
        right, bottom = simd.highest(simd.to_int32(rights)), simd.highest(simd.to_int32(bottoms))
        out.groups[0, LEFT, group], out.groups[0, TOP, group] = left, top
        out.groups[0, RIGHT, group], out.groups[0, BOTTOM, group] = right, bottom
        for down in range(top // TILE_SIDE, (bottom - 1) // TILE_SIDE + 1):
            for across in range(left // TILE_SIDE, (right - 1) // TILE_SIDE + 1):
                out.touches[0, down, across] += 1


@kernel
def _project(
    draws: Draws,
    choice: Choice,
    ids: tuple[int, int],
    view: Box,
    batch: Batch,
    picked: Array,
    polygon: Array,
    fan: Array,
    out: Projected,
) -> int:
    count, first_id, lanes = 0, ids[0], simd.lane_numbers()
    while first_id < ids[1]:
        end_id = min(first_id + BATCH, ids[1])
        batch_size = _pick(draws, choice, first_id, end_id, batch, picked)
        locate(draws, batch, batch_size)
        position(draws, batch, batch_size, draws.to_pixels)
        column = 0
        while column < batch_size:
            if count + 2 * LANES > out.tags.shape[2]:
                _summarize(out, count, view)
                return int(batch.ids[column])
            a, b, c = corners(batch.points, column)
            is_whole = is_inside(a) & is_inside(b) & is_inside(c)
            is_plain = is_whole | is_too_near(a) & is_too_near(b) & is_too_near(c)
            labels = get(batch.ids, 0, column), get(picked, PICKED_MATERIAL, column), get(picked, PICKED_FRONT, column)
            if simd.all_lanes(is_plain):
                points, start, taken, is_wanted = batch.points, column, LANES, is_whole & (lanes < batch_size - column)
            elif simd.lane(is_plain, 0):  # only those before the first that is cut, to keep the order
                taken = simd.first_set(~is_plain)
                points, start, is_wanted = batch.points, column, is_whole & (lanes < min(taken, batch_size - column))
            else:
                points, start, taken, is_wanted = fan, 0, 1, lanes < clip_to_fan(batch.points, column, polygon, fan)
                labels = _first(labels[0]), _first(labels[1]), _first(labels[2])
            count = _emit(points, start, is_wanted, labels, view, out, count)
            column += taken
        first_id = end_id
    _summarize(out, count, view)
    return first_id


def project(draws: Draws, choice: Choice, ids: slice, size: tuple[int, int], out: Projected) -> slice:
    """Set up the chosen ones of the triangles `ids` in one chunk; return the ids that it had no room for."""
    scratch = empty_batch(), table(2, np.int32), polygon_room(), table(CORNER_ROWS, np.float64)
    return slice(_project(draws, choice, (int(ids.start), int(ids.stop)), Box(0, 0, *size), *scratch, out), ids.stop)


def front_signs(draws: Draws) -> Array:
    """Counterclockwise is the front, which is a negative area with y down, unless the instance is mirrored."""
    (a, b, c), (d, e, f), (g, h, i) = draws.to_world[:, :3, :3].transpose(1, 2, 0)
    return np.where(a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0, 1, -1)
