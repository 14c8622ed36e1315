"""Undoes meshopt's filters, which store normals, rotations, floats and colors in forms that pack better.

Each takes and returns (count, stride) bytes.
"""

from collections.abc import Callable

import numpy as np

from ....base.arrays import Array


def _fours(elements: Array, kind: str) -> Array:
    """Four components of 8 or 16 bits, signed ("i") or not ("u")."""
    if elements.shape[1] not in (4, 8):
        raise ValueError("the filter is for four components")
    return elements.view(f"<{kind}{elements.shape[1] // 4}")


def _normalized(values: Array, like: Array) -> Array:
    return np.asarray(np.round(np.clip(values, -1, 1) * np.iinfo(like.dtype).max).astype(like.dtype))


def _octahedral(elements: Array) -> Array:
    """x and y on an unfolded octahedron, and the number that stands for 1. The fourth passes through."""
    stored = _fours(elements, "i")
    xy = stored[:, :2] / np.maximum(stored[:, 2:3], 1)
    z = 1 - np.abs(xy).sum(axis=1, keepdims=True)
    vectors = np.hstack([xy - np.copysign(np.minimum(z, 0), xy), z])
    stored[:, :3] = _normalized(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), stored)
    return elements


def _quaternion(elements: Array) -> Array:
    """The three smallest components times √2. The fourth stands for 1, but its low bits say which is left out."""
    stored = _fours(elements, "i")
    smallest = stored[:, :3] / (stored[:, 3:] | 3) / np.sqrt(2)
    largest = np.sqrt(np.maximum(1 - (smallest**2).sum(axis=1, keepdims=True), 0))
    places = ((stored[:, 3:] & 3) + np.arange(4)) % 4
    np.put_along_axis(stored, places, _normalized(np.hstack([largest, smallest]), stored), axis=1)
    return elements


def _exponential(elements: Array) -> Array:
    """A signed exponent of 8 bits, above a signed mantissa of 24."""
    stored = elements.view("<i4")
    mantissas = (stored << 8 >> 8).astype(np.float32)
    return np.asarray(np.ldexp(mantissas, np.clip(stored >> 24, -100, 100))).view(np.uint8)


def _color(elements: Array) -> Array:
    """Y, Co and Cg, and an alpha whose highest set bit marks how many bits they all have."""
    stored = _fours(elements, "u")
    (y, _, _, marked), (_, orange, green, _) = stored.T.astype(int), _fours(elements, "i").T.astype(int)
    one = 2 ** np.frexp(marked | 1)[1] - 1
    alpha = marked & one >> 1
    colors = np.stack([y + orange - green, y + green, y - orange - green, alpha << 1 | alpha & 1], axis=1)
    stored[:] = _normalized(np.maximum(colors, 0) / one[:, None], stored)
    return elements


FILTERS: dict[str, Callable[[Array], Array]] = {
    "NONE": lambda elements: elements,
    "OCTAHEDRAL": _octahedral,
    "QUATERNION": _quaternion,
    "EXPONENTIAL": _exponential,
    "COLOR": _color,
}
