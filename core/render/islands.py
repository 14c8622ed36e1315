"""A texture's UV islands, as a map of which island owns each texel."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import inline, kernel
from .raster.flat import rasterize_flat

LARGEST_MAP = 2048
WELD = 2**18  # UVs closer than its inverse are one point
FREE, EXEMPT = -1, -2  # labels: no island, and a tiled or stacked one
TRIM_SHEET = 0.3  # with this much of its UV area tiled or stacked, a texture is no atlas
BORDER_POINTS = 3000


@inline
def _root(parents: Array, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@kernel
def _connect(points: Array, parents: Array, islands: Array) -> None:
    for triangle in points:
        for corner in range(1, 3):
            parents[_root(parents, triangle[corner])] = _root(parents, triangle[0])
    for index in range(len(points)):
        islands[index] = _root(parents, points[index, 0])


def island_numbers(points: Array) -> Array:
    """Number the connected groups of (triangles, 3) points from 0."""
    roots = np.empty(len(points), np.int64)
    _connect(points, np.arange(points.max(initial=-1) + 1), roots)
    return np.unique(roots, return_inverse=True)[1]


def uv_areas(uv: Array) -> Array:
    sides = uv[:, 1:] - uv[:, :1]
    return np.abs(sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]) / 2


class Islands(NamedTuple):
    labels: Array  # (H, W) int32, row 0 at v = 0
    border: Array  # (n, 2) points on the outlines of the islands that are not exempt
    border_islands: Array  # (n,)

    @property
    def nbytes(self) -> int:
        return self.labels.nbytes


def _distinct(layouts: Iterable[Array]) -> Array:
    """Copies of a mesh lie on the texture alike, and are not stacked islands."""
    arrays = {layout.tobytes(): layout for layout in layouts}
    return np.concatenate([np.empty((0, 3, 2), np.float32), *arrays.values()]).astype(np.float64)


def _border(uv: Array, points: Array, islands: Array, is_exempt: Array) -> tuple[Array, Array]:
    """Spread points evenly over the edges that only one triangle has."""
    ends = np.stack([points, np.roll(points, -1, axis=1)], axis=2).reshape(-1, 2)
    _, first, count = np.unique(ends.min(axis=1) << 32 | ends.max(axis=1), return_index=True, return_counts=True)
    edges = first[(count == 1) & ~is_exempt[islands[first // 3]]]
    start, stop = uv.reshape(-1, 2)[edges], np.roll(uv, -1, axis=1).reshape(-1, 2)[edges]
    lengths = np.cumsum(np.hypot(*(stop - start).T))
    if not len(edges) or not lengths[-1]:
        return np.empty((0, 2)), np.empty(0, np.int32)
    along = np.interp(
        (np.arange(BORDER_POINTS) + 0.5) / BORDER_POINTS * lengths[-1], [0, *lengths], range(len(edges) + 1)
    )
    edge = along.astype(np.intp)
    return start[edge] + (stop - start)[edge] * (along - edge)[:, None], islands[edges[edge] // 3].astype(np.int32)


def find_islands(layouts: Sequence[Array], size: tuple[int, int]) -> Islands:
    uv, shrink = _distinct(layouts), max(1, max(size) / LARGEST_MAP)
    width, height = (max(1, round(side / shrink)) for side in size)
    welded = np.rint(uv.clip(-4096, 4096) * WELD).astype(np.int64)
    points = np.unique(welded[..., 0] << 32 ^ welded[..., 1] & 0xFFFFFFFF, return_inverse=True)[1].reshape(-1, 3)
    islands = island_numbers(points)
    count = islands.max(initial=-1) + 1
    low, high = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    for axis in range(2):
        np.minimum.at(low[axis], islands, uv[..., axis].min(axis=1))
        np.maximum.at(high[axis], islands, uv[..., axis].max(axis=1))
    period = np.floor(low + 1e-4)
    is_tiled = ((high - period > 1 + 1e-4) | (high - low > 0.999)).any(axis=0)
    uv -= np.where(is_tiled[islands, None], np.floor(uv.mean(axis=1)), period.T[islands])[:, None]
    ids = rasterize_flat(uv, width, height)
    areas = np.bincount(islands, uv_areas(uv), count)
    labels = np.append(islands, FREE).astype(np.int32)[ids]
    owned = np.bincount(labels.ravel() + 1, minlength=count + 1)[1:]
    is_exempt = is_tiled | (owned < 0.8 * areas * width * height - 4)  # the rest of it lies under another
    column, row = (uv.mean(axis=1) * (width, height)).clip(0, (width - 1, height - 1)).astype(np.intp).T
    over = labels[row, column][is_exempt[islands] & ~is_tiled[islands]]
    is_exempt[over[over >= 0]] = True
    is_exempt |= areas[is_exempt].sum() >= TRIM_SHEET * areas.sum()
    labels = np.append(np.where(is_exempt, EXEMPT, np.arange(count)), FREE).astype(np.int32)[labels]
    return Islands(labels, *_border(uv, points, islands, is_exempt))
