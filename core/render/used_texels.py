"""The texels that faces touch, when we know every face that wears a texture.

Filtering reads a little farther: a bilinear tap reaches the next texel. Faces of other files may read anywhere.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..base.native.jit import inline, kernel
from ..scene.uv_layout import Faces
from ..texture.mips.sizes import Size

REPEAT, MIRROR, CLAMP = range(3)
WRAP_CODES = {"repeat": REPEAT, "mirror": MIRROR, "clamp": CLAMP, "border": CLAMP}
GRAZE = 1e-3  # texels; a face that ends on a texel's edge does not touch that texel
MOST_ROWS = 20_000_000  # that all triangles cross together; faces that tile so often leave nothing unused
FARTHEST_UV = 1e6


@inline
def _wrapped(index: int, count: int, wrap: int) -> int:
    if wrap == REPEAT:
        return index % count
    if wrap == MIRROR:
        index %= 2 * count
        return min(index, 2 * count - 1 - index)
    return min(max(index, 0), count - 1)


@inline
def _touched(low: float, high: float) -> tuple[int, int]:
    """The first and last texel under a stretch of an axis; one at least."""
    middle = (low + high) / 2
    return math.floor(min(low + GRAZE, middle)), math.floor(max(high - GRAZE, middle))


@inline
def _extent_between(triangle: Array, bottom: float, top: float) -> tuple[float, float]:
    """How far left and right a triangle's edges go between two heights."""
    left, right = np.inf, -np.inf
    for corner in range(3):
        x0, y0 = triangle[corner, 0], triangle[corner, 1]
        x1, y1 = triangle[(corner + 1) % 3, 0], triangle[(corner + 1) % 3, 1]
        if max(y0, y1) < bottom or min(y0, y1) > top:
            continue
        if y0 != y1:
            slope = (x1 - x0) / (y1 - y0)
            x0, x1 = x0 + slope * (min(max(y0, bottom), top) - y0), x0 + slope * (min(max(y1, bottom), top) - y0)
        left, right = min(left, x0, x1), max(right, x0, x1)
    return left, right


@inline
def _note_run(ends: Array, first: int, last: int, wrap: int) -> None:
    """Cut a run of texels where the texture wraps, and note each piece's end at its start."""
    width = len(ends)
    if wrap == CLAMP:
        first, last = _wrapped(first, width, CLAMP), _wrapped(last, width, CLAMP)
    last = min(last, first + 2 * width)  # even a mirrored texture has come round by then
    while first <= last:
        stop = min(last, (first // width + 1) * width - 1)
        one, other = _wrapped(first, width, wrap), _wrapped(stop, width, wrap)
        start = min(one, other)
        ends[start] = max(ends[start], max(one, other) + 1)
        first = stop + 1


@kernel
def _note_triangles(triangles: Array, wraps: tuple[int, int], ends: Array) -> None:
    """`triangles` are in texels. Noting runs, not texels, keeps thousands of stacked leaves cheap."""
    for triangle in triangles:
        heights = triangle[0, 1], triangle[1, 1], triangle[2, 1]
        first_row, last_row = _touched(min(heights), max(heights))
        for row in range(first_row, last_row + 1):
            left, right = _extent_between(triangle, row, row + 1)
            first, last = _touched(left, right)
            _note_run(ends[_wrapped(row, len(ends), wraps[1])], first, last, wraps[0])


@kernel
def _fill_runs(ends: Array, mask: Array) -> None:
    for row in range(mask.shape[0]):
        end = 0
        for column in range(mask.shape[1]):
            end = max(end, int(ends[row, column]))
            mask[row, column] = column < end


def _draw(all_faces: Iterable[Faces], size: Size) -> Array:
    ends, mask, rows = np.zeros(size[::-1], np.uint16), np.ones(size[::-1], bool), 0.0
    for faces in all_faces:
        triangles = faces.layout().clip(-FARTHEST_UV, FARTHEST_UV) * np.array(size, np.float64)
        rows += np.abs(triangles[:, 1:, 1] - triangles[:, :1, 1]).sum()
        if rows > MOST_ROWS:
            return mask
        _note_triangles(np.ascontiguousarray(triangles), (WRAP_CODES[faces.wraps[0]], WRAP_CODES[faces.wraps[1]]), ends)
    _fill_runs(ends, mask)
    return mask


@dataclass(frozen=True)
class UsedTexels:
    digest: str  # changes with the UV layout, and not with the order of objects or their poses
    faces: Mapping[str, Faces] = field(compare=False, repr=False)  # by their own digests

    @classmethod
    def of(cls, all_faces: Iterable[Faces]) -> "UsedTexels":
        distinct = {faces.digest: faces for faces in all_faces}
        return cls(hashlib.sha256(" ".join(sorted(distinct)).encode()).hexdigest()[:32], distinct)

    def joined(self, other: "UsedTexels") -> "UsedTexels":
        return UsedTexels.of([*self.faces.values(), *other.faces.values()])

    def mask(self, size: Size) -> Array:
        """Return (H, W) bool with row 0 at v = 0. It is shared, so do not write to it."""
        return remember(("used texels", self.digest, size), lambda: _draw(self.faces.values(), size))
