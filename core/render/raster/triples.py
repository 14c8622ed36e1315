"""Points, directions and colors as (x, y, z). Each of the three may be a number, or a vector of many lanes."""

from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import Vector

Triple = tuple[Vector, Vector, Vector]


@inline
def dot(a: Triple, b: Triple) -> Vector:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def minus(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Triple, factor: Vector) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def plus(a: Triple, b: Triple, factor: Vector) -> Triple:
    """a + b · factor."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@inline
def unit(a: Triple) -> Triple:
    return scaled(a, 1 / simd.sqrt(dot(a, a) + 1e-20))
