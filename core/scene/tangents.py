"""The tangents that normal maps are baked against: MikkTSpace's, which Blender and glTF use.

After Mikkelsen, "Simulation of Wrinkled Surfaces Revisited" (2008). A triangle's tangent is the direction in which
u grows. At a corner it is laid into the plane of that corner's normal, and weighted by the corner's angle. Corners
that share a vertex, a normal, a UV and a handedness then share the sum of their tangents.
"""

import numpy as np

from ..base.arrays import Array
from ..base.native import simd
from ..base.native.jit import inline, kernel
from ..base.native.simd import Vector, dot
from ..base.tasks import parallel
from .material import NORMALS
from .meshes import MeshPool

HANDEDNESS = 3  # the lane: 1 if normal × tangent points where v grows, and -1 on mirrored UVs
NONE = -1


@inline
def _in_plane(vector: Vector, normal: Vector) -> Vector:
    flat = vector - normal * dot(vector, normal)
    return flat * (1 / np.sqrt(dot(flat, flat) + 1e-30))


@kernel
def _sum_triangles(points: Array, vertices: Array, triangles: Array, normals: Array, uv: Array, out: Array) -> None:
    """`points`, `normals` and `out` have four lanes, the last of the first two 0."""
    for corners in triangles:
        a, b, c = corners
        origin = simd.load(points, 4 * vertices[a], 4)
        to_b, to_c = simd.load(points, 4 * vertices[b], 4) - origin, simd.load(points, 4 * vertices[c], 4) - origin
        v_b, v_c = uv[b, 1] - uv[a, 1], uv[c, 1] - uv[a, 1]
        area = (uv[b, 0] - uv[a, 0]) * v_c - (uv[c, 0] - uv[a, 0]) * v_b
        if not 0 < abs(area) < np.inf:
            continue
        along_u = (to_b * v_c - to_c * v_b) * (1 / area)
        for place in range(3):
            corner = corners[place]
            normal, point = simd.load(normals, 4 * corner, 4), simd.load(points, 4 * vertices[corner], 4)
            one = _in_plane(simd.load(points, 4 * vertices[corners[place - 1]], 4) - point, normal)
            other = _in_plane(simd.load(points, 4 * vertices[corners[place - 2]], 4) - point, normal)
            angle = np.arccos(np.float32(min(max(dot(one, other), -1.0), 1.0)))
            simd.store(out, 4 * corner, simd.load(out, 4 * corner, 4) + _in_plane(along_u, normal) * angle)
            out[corner, HANDEDNESS] = 1 if area > 0 else -1


@inline
def _are_alike(normals: Array, uv: Array, out: Array, one: int, other: int) -> bool:
    same_uv = uv[one, 0] == uv[other, 0] and uv[one, 1] == uv[other, 1]
    same_normal = not simd.any_lane(simd.load(normals, 4 * one, 4) != simd.load(normals, 4 * other, 4))
    return bool(same_uv and same_normal and out[one, HANDEDNESS] == out[other, HANDEDNESS])


@kernel
def _share(
    vertices: Array, normals: Array, uv: Array, latest: Array, earlier: Array, leaders: Array, out: Array
) -> None:
    """Each vertex keeps a list of its distinct corners: the `latest` one, and for each the one `earlier`."""
    for corner, vertex in enumerate(vertices):
        leader = latest[vertex]
        while leader != NONE and not _are_alike(normals, uv, out, corner, leader):
            leader = earlier[leader]
        if leader == NONE:
            leaders[corner], earlier[corner], latest[vertex] = corner, latest[vertex], corner
        else:
            leaders[corner] = leader
            for axis in range(3):
                out[leader, axis] += out[corner, axis]
    for corner, leader in enumerate(leaders):  # a leader comes before its followers
        total = simd.load(out, 4 * leader, 4)
        scale = 1 / np.sqrt(dot(total, total) + 1e-30)
        for axis in range(3):
            out[corner, axis] = out[leader, axis] * scale


def pool_tangents(pool: MeshPool, uv_map: str) -> Array:
    """Return (corners, 4) float32 unit tangents with their handedness; zero for a mesh without UVs or normals."""
    tangents = np.zeros((len(pool.corner_vertices), 4), np.float32)

    def fill(number: int) -> None:
        mesh, out = pool.meshes[number], tangents[pool.corner_starts[number] : pool.corner_starts[number + 1]]
        if uv_map not in mesh.attributes or NORMALS not in mesh.attributes:
            return
        points = np.pad(mesh.positions, ((0, 0), (0, 1))).astype(np.float32)
        vertices, normals = mesh.corner_vertices, mesh.attributes[NORMALS]
        uv = np.ascontiguousarray(mesh.attributes[uv_map], np.float32)
        _sum_triangles(points, vertices, mesh.triangles, normals, uv, out)
        lists = np.full(len(points), NONE, np.int32), np.empty(len(out), np.int32), np.empty(len(out), np.int32)
        _share(vertices, normals, uv, *lists, out)

    parallel(fill, range(len(pool.meshes)))
    return tangents
