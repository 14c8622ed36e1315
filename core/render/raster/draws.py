"""The instances that a camera may see. Their triangles are numbered through: that number is a triangle's id.

A draw is one such instance. All meshes lie end to end in one pool, so the way from an id to a point is: its draw
(`find_draw`), its triangle in the pool (`pooled_triangle`), a corner's vertex, and that through the draw's matrix
(`corners.py`). Indices are cast to uint64 to spare numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.limits import MAX_TRIANGLES_IN_VIEW
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from ...scene.camera import Camera
from ...scene.snapshot import (
    MESH,
    SLOT_COUNT,
    SLOT_START,
    TRIANGLE_COUNT,
    TRIANGLE_START,
    Snapshot,
)


class Draws(NamedTuple):
    positions: Array  # this and the next four are the pool's
    vertex_starts: Array
    corner_vertices: Array
    triangles: Array
    slots: Array
    slot_materials: Array
    parts: Array  # (draws, columns): each draw's row of the part table
    first_ids: Array  # (draws + 1,): the id of each one's first triangle, and their total
    to_pixels: Array  # (draws, 4, 4), transposed
    to_world: Array
    instances: Array  # (draws,) each one's index in the snapshot


@inline
def _transform(matrices: Array, index: int, x: float, y: float, z: float) -> Vector:
    """Apply a transposed float64 matrix to a point."""
    start = 16 * index
    origin, x_axis = simd.load(matrices, start + 12, 4), simd.load(matrices, start, 4)
    return origin + x_axis * x + simd.load(matrices, start + 4, 4) * y + simd.load(matrices, start + 8, 4) * z


@inline
def find_draw(first_ids: Array, triangle_id: int, guess: int) -> int:
    """A binary search, unless the guess is right: neighbors mostly share their draw."""
    if first_ids[guess] <= triangle_id < first_ids[guess + 1]:
        return guess
    low, high = 0, len(first_ids) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if first_ids[middle] <= triangle_id:
            low = middle
        else:
            high = middle
    return low


@inline
def pooled_triangle(draws: Draws, draw: int, triangle_id: int) -> int:
    return int(draws.parts[draw, TRIANGLE_START] + triangle_id - draws.first_ids[draw])


@inline
def material_of(draws: Draws, draw: int, triangle: int) -> int:
    """As in Blender, a slot past the last is the last."""
    last = draws.parts[draw, SLOT_COUNT] - 1
    slot = max(0, min(draws.slots[np.uint64(triangle)], last)) if last else 0
    return int(draws.slot_materials[np.uint64(draws.parts[draw, SLOT_START] + slot)])


@inline
def material_stretch(draws: Draws, draw: int, triangle: int, most: int) -> tuple[int, int]:
    """Return a triangle's material, and how many from it on, up to `most`, share its slot."""
    length = 1 if draws.parts[draw, SLOT_COUNT] > 1 else most
    while length < most and draws.slots[np.uint64(triangle + length)] == draws.slots[np.uint64(triangle)]:
        length += 1
    return material_of(draws, draw, triangle), length


@inline
def _outcode(point: Vector, width: int, height: int) -> int:
    """A bit for each of the view's six sides that the point lies beyond, as in Cohen and Sutherland's clipping."""
    x, y, z, w = simd.lane(point, 0), simd.lane(point, 1), simd.lane(point, 2), simd.lane(point, 3)
    code = 0
    for side, is_beyond in enumerate((x < 0, x > width * w, y < 0, y > height * w, z < 0, z > w)):
        if is_beyond:
            code |= 1 << side
    return code


@kernel
def _cull(to_pixels: Array, meshes: Array, bounds: Array, width: int, height: int, seen: Array) -> None:
    """An instance is out of view if all corners of its box lie beyond one and the same side."""
    for instance in range(len(seen)):
        box, common_sides = bounds[meshes[instance]], 0b111111
        for x in box[0, 0], box[1, 0]:
            for y in box[0, 1], box[1, 1]:
                for z in box[0, 2], box[1, 2]:
                    common_sides &= _outcode(_transform(to_pixels, instance, x, y, z), width, height)
        seen[instance] = common_sides == 0


def gather_draws(snapshot: Snapshot, camera: Camera) -> Draws:
    to_pixels = snapshot.instance_matrices @ camera.to_pixels.T
    seen, meshes = np.empty(len(to_pixels), bool), snapshot.part_table[snapshot.instance_parts, MESH]
    _cull(to_pixels, meshes, snapshot.pool.bounds, camera.width, camera.height, seen)
    return draws_of(snapshot, np.flatnonzero(seen), to_pixels)


def draws_of(snapshot: Snapshot, instances: Array, to_pixels: Array) -> Draws:
    pool, parts = snapshot.pool, snapshot.part_table[snapshot.instance_parts[instances]]
    first_ids = np.concatenate([[0], np.cumsum(parts[:, TRIANGLE_COUNT])])
    if first_ids[-1] > MAX_TRIANGLES_IN_VIEW:
        raise InputError(
            f"{first_ids[-1]:,} triangles are in view, and the limit is {MAX_TRIANGLES_IN_VIEW:,}. Hide some objects"
        )
    geometry = (
        pool.positions,
        pool.vertex_starts,
        pool.corner_vertices,
        pool.triangles,
        pool.slots,
        snapshot.slot_materials,
    )
    return Draws(*geometry, parts, first_ids, to_pixels[instances], snapshot.instance_matrices[instances], instances)
