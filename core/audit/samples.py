"""A few pixels of one material in one view, kept so that many versions of its textures can be tried on them.

They are whole cells of 16×16 pixels, since FLIP looks at neighbors. The cells lie two abreast in a mosaic that is one
FLIP tile wide. A cell is picked as often as it has pixels, so the mean of the picked cells estimates the view's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..render.lighting.flip import TILE
from ..render.lighting.fragments import Fragments, fragments_of
from ..render.lighting.geometry import FrameGeometry
from ..render.raster.runs import Patch, joined_patch
from ..render.settings import Shading
from ..scene.material import Material
from ..scene.texture import Texture

CELL = TILE // 2
CELLS_A_TILE = 4


class MaterialId(NamedTuple):
    """The same in every view and scene that has the material."""

    name: str
    textures: frozenset[Texture]

    @classmethod
    def of(cls, material: Material) -> "MaterialId":
        return cls(material.name, frozenset(use.texture for use in material.uses if use.is_measurable))


@dataclass(frozen=True, eq=False)
class Sample:
    view: int
    material: MaterialId
    fragments: Fragments  # their places are in the mosaic
    picks: Array  # (cells,) how often each was picked; a multiple of CELLS_A_TILE

    @property
    def tile_count(self) -> int:
        return len(self.picks) // CELLS_A_TILE


def picked_cells(patch: Patch, count: int, width: int) -> Array:
    """The cells, numbered in reading order, of `count` evenly spaced pixels."""
    ends = np.cumsum(patch.runs["length"])
    pixels = ((np.arange(count) + 0.5) * (patch.count / count)).astype(np.int64)
    holders = np.searchsorted(ends, pixels, side="right")
    runs = patch.runs[holders]
    x = runs["x"] + runs["length"] - (ends[holders] - pixels)
    return np.asarray(runs["y"] // CELL * cells_across(width) + x // CELL)


def cells_across(width: int) -> int:
    return -(-width // TILE) * 2


def cells_of_tile(top: int, left: int, width: int) -> Array:
    across = cells_across(width)
    return top // CELL * across + left // CELL + np.array([0, 1, across, across + 1])


def _within(patch: Patch, is_picked: Array) -> Patch:
    """`is_picked` is a grid of cells."""
    picked_before = np.pad(np.cumsum(is_picked, axis=1), ((0, 0), (1, 0)))
    runs = patch.runs
    row, first, last = runs["y"] // CELL, runs["x"] // CELL, (runs["x"] + runs["length"] - 1) // CELL
    runs = runs[picked_before[row, last + 1] > picked_before[row, first]]
    crossing = Patch(runs, int(runs["length"].sum()), patch.material)
    x, y = crossing.pixels()
    return crossing.keep(is_picked[y // CELL, x // CELL])


def take_sample(view: int, geometry: FrameGeometry, patches: Sequence[Patch], cells: Array, shading: Shading) -> Sample:
    """`patches` are one material's. A cell may be listed several times."""
    camera = geometry.frame.camera
    cells, picks = np.unique(cells, return_counts=True)
    slots = np.full((cells_across(camera.height), cells_across(camera.width)), -1, np.int32)
    slots.flat[cells] = np.arange(len(cells))
    fragments = fragments_of(geometry, _within(joined_patch(patches), slots >= 0), shading)
    y, x = np.divmod(fragments.places, camera.width)
    row, column = np.divmod(slots[y // CELL, x // CELL], 2)
    places = (row * CELL + y % CELL) * TILE + column * CELL + x % CELL
    padded = np.pad(picks, (0, -len(picks) % CELLS_A_TILE))
    return Sample(view, MaterialId.of(fragments.material), replace(fragments, places=places), padded)


def cell_sums(mosaic: Array) -> Array:
    """Sum (rows, TILE) values over each cell."""
    return np.asarray(mosaic.reshape(-1, CELL, 2, CELL).sum(axis=(1, 3), dtype=np.float32).ravel())
