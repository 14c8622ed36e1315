"""Where and how finely a texture is read: histograms, and a coarse grid over its UV square."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import inline, kernel
from ..render.shading.surface import COLLAPSED_TEXELS
from ..texture.sampling.footprint import measure_footprints
from ..texture.sampling.rows import DU_DX, DU_DY, DV_DX, DV_DY, Lookups, U, V
from ..texture.sampling.state import MIRROR, REPEAT, State

GRID = 64
LEVELS = 17
NEVER = 99
LOD_STEPS, LOWEST_LOD, LOD_BINS = 16, -16, 512
PIXEL_PARTS = 256
WIDEST_MARK = 8  # cells to either side


class Reads(NamedTuple):
    lods: Array  # (LOD_BINS,) pixels by λ, less those whose UVs have no area
    levels: Array  # (LEVELS,) pixels by level, shared between two as they are blended
    finest: Array  # (GRID, GRID) the finest level read in each cell, row 0 at v = 0

    @classmethod
    def none(cls) -> "Reads":
        return cls(np.zeros(LOD_BINS, np.int64), np.zeros(LEVELS), np.full((GRID, GRID), NEVER, np.uint8))

    def joined(self, other: "Reads") -> "Reads":
        return Reads(self.lods + other.lods, self.levels + other.levels, np.minimum(self.finest, other.finest))

    def lod_at(self, percentile: float) -> float:
        if not self.lods.any():
            return np.inf
        return float(np.searchsorted(np.cumsum(self.lods), self.lods.sum() * percentile / 100)) / LOD_STEPS + LOWEST_LOD

    def coarsest(self, share: float) -> int:
        """The coarsest level that, with those past it, makes up this share of the reads."""
        return int(np.flatnonzero(np.cumsum(self.levels[::-1])[::-1] >= share * self.levels.sum())[-1])


@inline
def wrapped(coordinate: float, wrap: int) -> float:
    """From 0 to 1, also if it is not a number."""
    if wrap == REPEAT:
        coordinate -= np.floor(coordinate)
    elif wrap == MIRROR:
        coordinate = abs(coordinate - 2 * np.rint(coordinate * 0.5))
    return min(coordinate, 1.0) if coordinate > 0 else 0.0


@inline
def _cells(coordinate: float, reach: float, wrap: int) -> tuple[int, int]:
    center = wrapped(coordinate, wrap) * GRID
    reach = reach * (GRID / 2) if reach < 2 * WIDEST_MARK / GRID else WIDEST_MARK
    return min(max(int(center - reach), 0), GRID - 1), min(int(center + reach), GRID - 1) + 1


@kernel
def _note(
    rows: Array, lod: Array, level: Array, minor: Array, major: Array, wraps: tuple[int, int], reads: Reads
) -> None:
    for pixel in range(len(lod)):
        finer = np.uint64(level[pixel])
        reads.levels[finer] += 1 - (level[pixel] - finer)
        reads.levels[finer + np.uint64(1)] += level[pixel] - finer
        if minor[pixel] > max(COLLAPSED_TEXELS, major[pixel] * 1e-6):
            reads.lods[np.uint64(min(max((lod[pixel] - LOWEST_LOD) * LOD_STEPS + 0.5, 0), LOD_BINS - 1))] += 1
        columns = _cells(rows[U, pixel], abs(rows[DU_DX, pixel]) + abs(rows[DU_DY, pixel]), wraps[0])
        lines = _cells(rows[V, pixel], abs(rows[DV_DX, pixel]) + abs(rows[DV_DY, pixel]), wraps[1])
        for line in range(lines[0], lines[1]):
            for column in range(columns[0], columns[1]):
                cell = np.uint64(line), np.uint64(column)
                reads.finest[cell] = min(reads.finest[cell], finer)


def reads_of(lookups: Lookups, state: State) -> Reads:
    reads, found = Reads.none(), measure_footprints(lookups, state)
    _note(lookups.rows, found.lod, found.level, found.minor, found.major, (state.wrap_u, state.wrap_v), reads)
    # Whole fractions of a pixel add up exactly, and so to the same sum in any order.
    return reads._replace(levels=np.rint(reads.levels * PIXEL_PARTS) / PIXEL_PARTS)
