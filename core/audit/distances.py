"""How far it is to a box or a triangle: by the shortest way, or along a ray. Vectors are tuples of three."""

import math

from ..base.native.jit import inline
from ..render.raster.triples import cross, dot, minus

Vector = tuple[float, float, float]


@inline
def to_box(center: Vector, reach: Vector) -> float:
    """From the origin, to a box that reaches so far to each side of its center."""
    gap = max(abs(center[0]) - reach[0], 0.0), max(abs(center[1]) - reach[1], 0.0), max(abs(center[2]) - reach[2], 0.0)
    return math.sqrt(dot(gap, gap))


@inline
def along_ray_to_box(direction: Vector, center: Vector, reach: Vector) -> float:
    """A ray from the origin is in the box where it is between all three pairs of its sides."""
    enters, leaves = 0.0, math.inf
    for axis in range(3):
        if direction[axis] != 0:
            middle, half = center[axis] / direction[axis], reach[axis] / abs(direction[axis])
            enters, leaves = max(enters, middle - half), min(leaves, middle + half)
        elif abs(center[axis]) > reach[axis]:
            return math.inf
    return enters if enters <= leaves else math.inf


@inline
def _to_edge(a: Vector, b: Vector) -> float:
    edge = minus(b, a)
    share = 0.0
    if dot(edge, edge) > 0:
        share = min(max(-dot(a, edge) / dot(edge, edge), 0.0), 1.0)
    nearest = a[0] + share * edge[0], a[1] + share * edge[1], a[2] + share * edge[2]
    return math.sqrt(dot(nearest, nearest))


@inline
def _is_aimed_at(direction: Vector, a: Vector, b: Vector, c: Vector) -> bool:
    """A line through the origin meets a triangle if it passes all three edges on the same side."""
    ab, bc, ca = dot(direction, cross(a, b)), dot(direction, cross(b, c)), dot(direction, cross(c, a))
    return min(ab, bc, ca) >= 0 or max(ab, bc, ca) <= 0


@inline
def to_triangle(a: Vector, b: Vector, c: Vector) -> float:
    """From the origin: to the plane if the foot of the perpendicular is inside, or else to the nearest edge."""
    normal = cross(minus(b, a), minus(c, a))
    to_edges = min(_to_edge(a, b), _to_edge(b, c), _to_edge(c, a))
    if dot(normal, normal) > 0 and _is_aimed_at(normal, a, b, c):
        return min(abs(dot(a, normal)) / math.sqrt(dot(normal, normal)), to_edges)
    return to_edges


@inline
def along_ray_to_triangle(direction: Vector, a: Vector, b: Vector, c: Vector) -> float:
    normal = cross(minus(b, a), minus(c, a))
    if dot(direction, normal) == 0 or not _is_aimed_at(direction, a, b, c):
        return math.inf
    distance = dot(a, normal) / dot(direction, normal)
    return distance if distance >= 0 else math.inf
