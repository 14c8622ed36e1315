"""The gutter is the ring of unused texels around UV islands, which filtering mixes into their edges.

Refilled from the islands before each halving, it keeps a background or a neighbor out while there is room between
them. Each level's gutter covers what the last one's shrinks to, so texels beyond it are those of a plain chain.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array

WIDTH = 2  # texels: one for a bilinear tap, and one for anisotropic taps that overshoot the edge
_RING = range(-WIDTH, WIDTH + 1)
NEAREST_FIRST = sorted(product(_RING, _RING), key=lambda step: step[0] ** 2 + step[1] ** 2)[1:]


class Gutter(NamedTuple):
    """Indices into a level's flat texels."""

    texels: Array
    nearest_used: Array

    @property
    def nbytes(self) -> int:
        return self.texels.nbytes + self.nearest_used.nbytes


def _ringed_indices(count: int, wrap: str) -> Array:
    indices = np.arange(-WIDTH, count + WIDTH)
    return indices % count if wrap == "repeat" else indices.clip(0, count - 1)


def find_gutter(is_used: Array, wraps: tuple[str, str]) -> Gutter:
    height, width = is_used.shape
    rows, columns = _ringed_indices(height, wraps[1]), _ringed_indices(width, wraps[0])
    ringed = is_used.take(rows, axis=0).take(columns, axis=1)
    is_near = np.logical_or.reduce([ringed[WIDTH + step :][:height] for step in _RING])
    is_near = np.logical_or.reduce([is_near[:, WIDTH + step :][:, :width] for step in _RING])
    y, x = np.divmod(np.flatnonzero(is_near & ~is_used), width)
    texels, nearest_used = [], []
    for up, right in NEAREST_FIRST:
        neighbors = rows[y + WIDTH + up] * width + columns[x + WIDTH + right]
        is_found = is_used.ravel()[neighbors]
        texels.append((y * width + x)[is_found])
        nearest_used.append(neighbors[is_found])
        y, x = y[~is_found], x[~is_found]
    return Gutter(np.concatenate(texels), np.concatenate(nearest_used))


def refill(level: Array, gutter: Gutter) -> None:
    """In place. `level` must be contiguous."""
    flat = level.reshape(-1, level.shape[2])
    flat[gutter.texels] = flat[gutter.nearest_used]
