"""How much room there is around a point, and along a ray. Lengths are in scene units; cut-outs count as whole.

One tree of boxes holds the instances, and one for each mesh its triangles. A search opens the nearer of
two boxes first, and skips those that are farther than the best triangle so far. Boxes and triangles are moved
into the world as they are met, so distances are true under any scale, and instances cost no memory.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import inline, kernel
from ..base.tasks import parallel
from ..scene.meshes import MeshPool
from ..scene.snapshot import MESH, SLOT_COUNT, SLOT_START, Snapshot
from .box_tree import LEAF_ITEMS, ROOT, BoxTrees, box_trees, morton_order, numbered
from .distances import Vector, along_ray_to_box, along_ray_to_triangle, to_box, to_triangle

WORLD = 0  # the first tree holds the instances; it is treated as an instance that is not moved
STACK_DEPTH = 128  # a box for each level of two trees
SEARCHES_PER_TASK = 1024
SLACK = 1e-6  # boxes grow by this share, so that rounding loses no triangle that lies in a box's side
NOTHING = -1
OVERHEAD_AND_AROUND = np.array([(0.0, 0, 1), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])


class Layout(NamedTuple):
    trees: BoxTrees
    corners: Array  # (triangles, 3, 3) float32, in the order of the meshes' trees
    instance_trees: Array  # (instances,) int64
    matrices: Array  # (instances, 4, 4) float64, a row for each axis
    first_triangle: int  # the number of the first item that is no instance


class Hits(NamedTuple):
    distances: Array  # (n,) float64; the limit where nothing is nearer
    instances: Array  # (n,) int64 into Surfaces.layout, or NOTHING
    triangles: Array


@inline
def _placed(point: Vector, matrix: Array, origin: Vector) -> Vector:
    """Move a point into the world, and measure it from `origin`."""
    x, y, z = point
    return (
        x * matrix[0, 0] + y * matrix[1, 0] + z * matrix[2, 0] + (matrix[3, 0] - origin[0]),
        x * matrix[0, 1] + y * matrix[1, 1] + z * matrix[2, 1] + (matrix[3, 1] - origin[1]),
        x * matrix[0, 2] + y * matrix[1, 2] + z * matrix[2, 2] + (matrix[3, 2] - origin[2]),
    )


@inline
def _vector(rows: Array, row: int) -> Vector:
    return rows[row, 0], rows[row, 1], rows[row, 2]


@inline
def _box_distance(layout: Layout, instance: int, box: int, origin: Vector, direction: Vector, is_ray: bool) -> float:
    bounds = layout.trees.boxes[layout.trees.box_starts[layout.instance_trees[instance]] + box]
    low, high, matrix = _vector(bounds, 0), _vector(bounds, 1), layout.matrices[instance]
    center = _placed(((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2), matrix, origin)
    half = 0.5 + SLACK
    x, y, z = (high[0] - low[0]) * half, (high[1] - low[1]) * half, (high[2] - low[2]) * half
    reach = (
        x * abs(matrix[0, 0]) + y * abs(matrix[1, 0]) + z * abs(matrix[2, 0]),
        x * abs(matrix[0, 1]) + y * abs(matrix[1, 1]) + z * abs(matrix[2, 1]),
        x * abs(matrix[0, 2]) + y * abs(matrix[1, 2]) + z * abs(matrix[2, 2]),
    )
    return along_ray_to_box(direction, center, reach) if is_ray else to_box(center, reach)


@inline
def _triangle_distance(corners: Array, matrix: Array, origin: Vector, direction: Vector, is_ray: bool) -> float:
    a = _placed(_vector(corners, 0), matrix, origin)
    b = _placed(_vector(corners, 1), matrix, origin)
    c = _placed(_vector(corners, 2), matrix, origin)
    return along_ray_to_triangle(direction, a, b, c) if is_ray else to_triangle(a, b, c)


@inline
def _push(stack: Array, depth: int, instance: int, box: int, distance: float) -> int:
    stack[depth, 0], stack[depth, 1], stack[depth, 2] = instance, box, distance
    return depth + 1


@kernel
def _search(layout: Layout, origins: Array, directions: Array, is_ray: bool, stack: Array, hits: Hits) -> None:
    trees = layout.trees
    for query in range(len(origins)):
        origin, direction = _vector(origins, query), _vector(directions, query)
        depth = _push(stack, 0, WORLD, ROOT, 0.0)
        while depth > 0:
            depth -= 1
            instance, box = int(stack[depth, 0]), int(stack[depth, 1])
            if stack[depth, 2] >= hits.distances[query]:
                continue
            tree = layout.instance_trees[instance]
            leaf_count = (trees.box_starts[tree + 1] - trees.box_starts[tree]) // 2
            if box < leaf_count:
                left = _box_distance(layout, instance, 2 * box, origin, direction, is_ray)
                right = _box_distance(layout, instance, 2 * box + 1, origin, direction, is_ray)
                nearer = 2 * box if left <= right else 2 * box + 1
                depth = _push(stack, depth, instance, nearer ^ 1, max(left, right))
                depth = _push(stack, depth, instance, nearer, min(left, right))
                continue
            first = trees.item_starts[tree] + (box - leaf_count) * LEAF_ITEMS
            for item in range(first, min(first + LEAF_ITEMS, trees.item_starts[tree + 1])):
                if instance == WORLD:
                    distance = _box_distance(layout, item + 1, ROOT, origin, direction, is_ray)
                    depth = _push(stack, depth, item + 1, ROOT, distance)
                    continue
                triangle = item - layout.first_triangle
                corners, matrix = layout.corners[triangle], layout.matrices[instance]
                distance = _triangle_distance(corners, matrix, origin, direction, is_ray)
                if distance < hits.distances[query]:
                    hits.distances[query], hits.instances[query], hits.triangles[query] = distance, instance, triangle


def _sorted_triangles(pool: MeshPool) -> tuple[Array, Array, Array]:
    """Return the corners, the mesh and the number in the pool of each triangle that is not broken."""
    meshes, _ = numbered(np.diff(pool.triangle_starts))
    vertices = pool.corner_vertices[pool.triangles + pool.corner_starts[meshes, None]]
    corners = pool.positions.take(vertices + pool.vertex_starts[meshes, None], axis=0)
    centers = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
    whole = np.flatnonzero(np.isfinite(centers).all(axis=1))
    order = whole[morton_order(centers[whole], meshes[whole], pool.bounds)]
    return corners.take(order, axis=0), meshes[order], order


class Surfaces:
    """A snapshot's triangles, sorted for searching."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        corners, self.triangle_meshes, self.pool_triangles = _sorted_triangles(snapshot.pool)
        triangle_counts = np.bincount(self.triangle_meshes, minlength=len(snapshot.pool.meshes))
        meshes = snapshot.part_table[snapshot.instance_parts, MESH]
        is_whole = np.isfinite(snapshot.instance_bounds).all(axis=(1, 2))
        kept = np.flatnonzero(is_whole & (triangle_counts[meshes] > 0))
        bounds = snapshot.instance_bounds[kept]
        self.is_empty = len(kept) == 0
        self.bounds = np.zeros((2, 3))
        if not self.is_empty:
            self.bounds = np.array([bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)])
        order = morton_order(bounds.mean(axis=1), np.zeros(len(kept), int), self.bounds[None])
        self.instances = kept[order]  # the layout's instance i + 1 is the snapshot's instances[i]
        a, b, c = corners.transpose(1, 0, 2)
        lows = np.concatenate([bounds[order, 0], np.minimum(np.minimum(a, b), c)])
        highs = np.concatenate([bounds[order, 1], np.maximum(np.maximum(a, b), c)])
        self.layout = Layout(
            box_trees(lows, highs, np.concatenate([[len(kept)], triangle_counts])),
            corners,
            np.concatenate([[WORLD], meshes[self.instances] + 1]),
            np.concatenate([np.eye(4)[None], snapshot.instance_matrices[self.instances]]),
            len(kept),
        )

    @property
    def diagonal(self) -> float:
        return math.dist(*self.bounds)

    def nearest(self, points: Array, limit: float = math.inf) -> Hits:
        """Find the triangle that is nearest to each of (n, 3) points."""
        return self._searched(points, points, limit, is_ray=False)

    def cast(self, origins: Array, directions: Array, limits: Array | float = math.inf) -> Hits:
        """Find the first triangle on each ray, from either side. Distances are in lengths of the direction."""
        origins, directions = np.broadcast_arrays(origins, directions)
        return self._searched(origins, directions, limits, is_ray=True)

    def can_see(self, eyes: Array, points: Array) -> Array:
        """True where nothing lies between an eye and a point on a surface."""
        almost = 0.999  # or the point's own triangle, or a decal on it, would hide it
        return np.asarray(self.cast(eyes, points - eyes, almost).instances == NOTHING)

    def encloses(self, points: Array) -> Array:
        """True for points in a solid, which may be open below: they see backs of faces in all directions but one."""
        backs = np.zeros(len(points), int)
        for direction in OVERHEAD_AND_AROUND:
            hits = self.cast(points, direction)
            is_hit = hits.instances != NOTHING
            _, normals = self.placed(hits.instances[is_hit], hits.triangles[is_hit])
            backs[is_hit] += normals @ direction > 0
        return backs >= len(OVERHEAD_AND_AROUND) - 1

    def placed(self, instances: Array, triangles: Array) -> tuple[Array, Array]:
        """Return the (n, 3, 3) corners in the world and the (n, 3) unit normals, which are 0 without area."""
        matrices = self.layout.matrices[instances]
        corners = self.layout.corners[triangles] @ matrices[:, :3, :3] + matrices[:, 3:, :3]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals[np.linalg.det(matrices) < 0] *= -1
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        return corners, normals / np.where(lengths > 0, lengths, 1)

    def materials_of(self, instances: Array, triangles: Array) -> Array:
        """Return the places, among the snapshot's materials, of those on some hits."""
        snapshot = self.snapshot
        parts = snapshot.part_table[snapshot.instance_parts[self.instances[instances - 1]]]
        slots = np.clip(snapshot.pool.slots[self.pool_triangles[triangles]], 0, parts[:, SLOT_COUNT] - 1)
        return np.asarray(snapshot.slot_materials[parts[:, SLOT_START] + slots])

    def _searched(self, origins: Array, directions: Array, limits: Array | float, is_ray: bool) -> Hits:
        origins, directions = np.array(origins, float, order="C"), np.array(directions, float, order="C")
        count = len(origins)
        hits = Hits(np.full(count, limits, float), np.full(count, NOTHING), np.full(count, NOTHING))

        def search(start: int) -> None:
            rows = slice(start, start + SEARCHES_PER_TASK)
            found = Hits(*(each[rows] for each in hits))
            _search(self.layout, origins[rows], directions[rows], is_ray, np.empty((STACK_DEPTH, 3)), found)

        if not self.is_empty:
            parallel(search, range(0, count, SEARCHES_PER_TASK))
        return hits
