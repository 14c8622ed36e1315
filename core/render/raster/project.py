"""Triangle setup: transform, clip, snap to 1/256 pixel, and drop what faces away or covers no pixel center.

A transformed corner is (x·w, y·w, nearness·w, w), with x and y in pixels. As on a GPU, triangles are not clipped to
the screen but to a far wider guard band, so that few need it: only those that reach past it, or past the near plane.
Those are cut by one plane after another (Sutherland and Hodgman), and the polygon that is left is drawn as a fan.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from .draws import Draws, corner_point, find_draw, material_of, pooled_triangle

SUBPIXELS = 256  # Direct3D 11's 8 bits of subpixel precision
GUARD_BAND = 32767.0  # pixels; snapped coordinates stay exact in float32
GROUP = 32  # triangles
CULLS_BACK = 8  # a material's flag, beside its opacity kind
MAX_POLYGON = 16  # corners; each plane adds at most one, unless rounding bends the polygon
# The columns of a Projected's tags, and of its groups.
FIRST_ROW, LAST_ROW, TRIANGLE_ID, MATERIAL = range(4)
GROUP_SIZE = 2

# A corner is inside a plane if their dot product is not negative: the near plane, then the guard band's four sides.
_CLIP_PLANES = np.array(
    [[0, 0, -1, 1], [1, 0, 0, GUARD_BAND], [-1, 0, 0, GUARD_BAND], [0, 1, 0, GUARD_BAND], [0, -1, 0, GUARD_BAND]]
)
_INSIDE = np.array([GUARD_BAND, GUARD_BAND, 1, 1])
_spread_w = simd.shuffler([3, 3, 3, 3])
_snapped_xy = simd.shuffler([0, 1, 6, 7])  # x and y of the first vector, the rest of the second


class Projected(NamedTuple):
    """Screen triangles, in groups that know their rows so that a band can skip most of them."""

    corners: Array  # (n, 3, 4) float32: x and y in subpixels and nearness, clockwise on screen
    tags: Array  # (n, 4) int32
    groups: Array  # (n / GROUP, 3) int32

    @classmethod
    def empty(cls, count: int) -> "Projected":
        return cls(
            corners=np.empty((count, 3, 4), np.float32),
            tags=np.empty((count, 4), np.int32),
            groups=np.empty((count // GROUP, 3), np.int32),
        )

    def stretch(self, start: int, stop: int) -> "Projected":
        return Projected(self.corners[start:stop], self.tags[start:stop], self.groups[start // GROUP : stop // GROUP])


@inline
def corner_start(triangle: int, corner: int) -> int:
    """In a Projected's corners, taken as flat."""
    return 12 * triangle + 4 * corner


@inline
def _point(polygon: Array, index: int) -> Vector:
    return simd.load(polygon, 4 * index, 4)


@inline
def _set_point(polygon: Array, index: int, point: Vector) -> None:
    simd.store(polygon, 4 * index, point)


@inline
def _distance(polygon: Array, index: int, plane: int) -> float:
    product = _point(polygon, index) * simd.load(_CLIP_PLANES, 4 * plane, 4)
    return float(simd.lane(product, 0) + simd.lane(product, 1) + simd.lane(product, 2) + simd.lane(product, 3))


@inline
def _clip(polygon: Array) -> int:
    """Clip the triangle in the first rows against the near plane and the guard band; return its corner count.

    Each plane's result is gathered from row MAX_POLYGON on, and then moved back.
    """
    count = 3
    for plane in range(len(_CLIP_PLANES)):
        kept = 0
        for index in range(count):
            following = index + 1 if index + 1 < count else 0
            here, there = _distance(polygon, index, plane), _distance(polygon, following, plane)
            if not np.isfinite(here) or kept > MAX_POLYGON - 2:
                return 0
            if here >= 0:
                _set_point(polygon, MAX_POLYGON + kept, _point(polygon, index))
                kept += 1
            if (here >= 0) != (there >= 0):
                # Always from the inside out, so that both triangles on an edge get the same point.
                inner, outer = (index, following) if here >= 0 else (following, index)
                start, stop = _point(polygon, inner), _point(polygon, outer)
                share = max(here, there) / abs(here - there)
                _set_point(polygon, MAX_POLYGON + kept, start + (stop - start) * share)
                kept += 1
        count = kept
        for index in range(count):
            _set_point(polygon, index, _point(polygon, MAX_POLYGON + index))
    return count


@inline
def _is_inside(point: Vector) -> Vector:
    """True in every lane for a corner that needs no clipping."""
    return simd.absolute(point) <= _spread_w(point) * simd.load(_INSIDE, 0, 4)


@inline
def _snap(point: Vector) -> Vector:
    """Divide by w, and round x and y to whole subpixels."""
    divided = point / _spread_w(point)
    return _snapped_xy(simd.rint(simd.clamp(divided, -GUARD_BAND, GUARD_BAND) * SUBPIXELS), divided)


@inline
def _emit(out: Projected, count: int, a: Vector, b: Vector, c: Vector, size: Vector, front: float) -> bool:
    """Write the triangle at `count`; return whether to keep it. `front` is the sign of visible areas, or 0."""
    # The pixels whose centers lie in the triangle's box, which includes its top and left sides only.
    low = simd.ceil(simd.minimum(simd.minimum(a, b), c) * (1 / SUBPIXELS) - 0.5)
    end = simd.ceil(simd.maximum(simd.maximum(a, b), c) * (1 / SUBPIXELS) - 0.5)
    low, end = simd.maximum(low, 0), simd.minimum(end, size)
    ab, ac = b - a, c - a
    area = simd.lane(ab, 0) * simd.lane(ac, 1) - simd.lane(ab, 1) * simd.lane(ac, 0)
    covers = (simd.lane(low, 0) < simd.lane(end, 0)) & (simd.lane(low, 1) < simd.lane(end, 1))
    # Written either way: a store costs less than a branch that small triangles make unpredictable.
    simd.store(out.corners, corner_start(count, 0), simd.to_float32(a))
    simd.store(out.corners, corner_start(count, 1 if area > 0 else 2), simd.to_float32(b))
    simd.store(out.corners, corner_start(count, 2 if area > 0 else 1), simd.to_float32(c))
    out.tags[np.uint64(count), FIRST_ROW] = simd.lane(low, 1)
    out.tags[np.uint64(count), LAST_ROW] = simd.lane(end, 1) - 1
    return bool(covers & (area != 0) & (area * front >= 0))


@inline
def _summarize(out: Projected, count: int) -> None:
    """Give each group its size and its rows."""
    for group in range(len(out.groups)):
        size = max(0, min(GROUP, count - group * GROUP))
        first_row, last_row = int(GUARD_BAND), -1
        for index in range(group * GROUP, group * GROUP + size):
            first_row, last_row = min(first_row, out.tags[index, FIRST_ROW]), max(last_row, out.tags[index, LAST_ROW])
        out.groups[group, FIRST_ROW], out.groups[group, LAST_ROW] = first_row, last_row
        out.groups[group, GROUP_SIZE] = size


@kernel
def _project(
    draws: Draws,
    fronts: Array,
    flags: Array,
    kinds: int,
    ids: tuple[int, int],
    size: Array,
    polygon: Array,
    out: Projected,
) -> int:
    draw, count, triangle_id = 0, 0, ids[0]
    view_size = simd.load(size, 0, 4)
    while triangle_id < ids[1] and count + MAX_POLYGON <= len(out.tags):
        draw = find_draw(draws.first_ids, triangle_id, draw)
        stop = min(ids[1], draws.first_ids[draw + 1])
        triangle = pooled_triangle(draws, draw, triangle_id)
        while triangle_id < stop and count + MAX_POLYGON <= len(out.tags):
            material = material_of(draws, draw, triangle)
            if flags[material] & kinds:
                front = fronts[draw] if flags[material] & CULLS_BACK else 0.0
                a = corner_point(draws, draws.to_pixels, draw, triangle, 0)
                b = corner_point(draws, draws.to_pixels, draw, triangle, 1)
                c = corner_point(draws, draws.to_pixels, draw, triangle, 2)
                corner_count = 3
                if not simd.all_lanes(_is_inside(a) & _is_inside(b) & _is_inside(c)):
                    for index, point in enumerate((a, b, c)):
                        _set_point(polygon, index, point)
                    corner_count = _clip(polygon)
                    a, b, c = _point(polygon, 0), _point(polygon, 1), _point(polygon, 2)
                for following in range(3, corner_count + 1):  # a fan around a
                    out.tags[np.uint64(count), TRIANGLE_ID] = triangle_id
                    out.tags[np.uint64(count), MATERIAL] = material
                    count += _emit(out, count, _snap(a), _snap(b), _snap(c), view_size, front)
                    b, c = c, _point(polygon, following)
            triangle_id += 1
            triangle += 1
    _summarize(out, count)
    return triangle_id


def project(
    draws: Draws, fronts: Array, flags: Array, kinds: int, ids: slice, size: tuple[int, int], out: Projected
) -> slice:
    """Set up those of the triangles `ids` whose opacity is among `kinds`; return the ids that `out` had no room for."""
    polygon = np.zeros((2 * MAX_POLYGON, 4))
    span = int(ids.start), int(ids.stop)
    return slice(_project(draws, fronts, flags, kinds, span, np.array([*size, 0.0, 0.0]), polygon, out), ids.stop)


def front_signs(draws: Draws) -> Array:
    """Counterclockwise is the front, which is a negative area with y down, unless the instance is mirrored."""
    axes = draws.to_world[:, :3, :3]
    return np.where(np.einsum("ni,ni->n", np.cross(axes[:, 0], axes[:, 1]), axes[:, 2]) < 0, 1.0, -1.0)
