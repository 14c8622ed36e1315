"""Finds where each texture is read and at which level, from an audit's views and from others beside them.

Much of an asset's texture lies on faces that are hidden, or that are only ever seen small. The other views keep a
place from counting as hidden just because the few that are judged happen to miss it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel
from ..base.tasks import Job, fan_out, portion
from ..render.lighting.fragments import Fetch, fetches_of
from ..render.raster.derive import derive
from ..render.raster.frame import Frame
from ..render.settings import Shading
from ..render.shading.visibility import see
from ..scene.camera import Camera
from ..scene.material import Coordinates
from ..scene.snapshot import Snapshot
from ..scene.texture import Texture
from ..texture.mips.resample import resized, summed
from ..texture.mips.sizes import level_sizes
from ..texture.sampling.footprint import measure_footprints
from ..texture.sampling.rows import NEARNESS, U, V
from ..texture.sampling.settings import Sampler
from ..texture.wear import Wear
from .reads import wrapped
from .subject import Subject, count_views, each_view

LABEL = "Finding what is seen"
VIEWS, COARSER = 96, 2  # in all, if the audit has fewer; and how many times fewer pixels a side they have
FEWEST_TURNS = 3  # of each view, with itself; many frames or variants may share one camera
SWING, NEAREST = math.radians(35), 0.6  # the second is a share of the view's own distance
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
LONGEST_SIDE, ALL_CELLS = 512, 1 << 25  # of one map, and of all textures' together
PIXELS_A_CELL = 6
PIVOT_STEP = 16  # one run in so many is enough for a median
TILED = "repeat", "repeat"


@kernel
def _count(rows: Array, levels: Array, wraps: tuple[int, int], grids: Array, cells: Array) -> None:
    """Share each pixel between the two levels that it blends. `grids` has each one's first cell, width and height."""
    for pixel in range(len(levels)):
        u, v = wrapped(rows[U, pixel], wraps[0]), wrapped(rows[V, pixel], wraps[1])
        finer = int(levels[pixel])
        for level in range(finer, min(finer + 2, len(grids))):
            first, width, height = grids[level]
            row, column = min(int(v * height), height - 1), min(int(u * width), width - 1)
            cells[first + row * width + column] += 1 - abs(levels[pixel] - level)


class _Tally:
    def __init__(self, texture: Texture, longest_side: int) -> None:
        self.texture = texture
        sizes = np.array(level_sizes(texture.width, texture.height))
        sizes = np.maximum(sizes * np.minimum(longest_side / sizes.max(axis=1, keepdims=True), 1), 1).astype(np.int64)
        counts = sizes.prod(axis=1)
        self.grids = np.column_stack([np.cumsum(counts) - counts, sizes])
        self.cells = np.zeros(counts.sum(), np.float32)

    def add(self, fetch: Fetch, sampler: Sampler) -> None:
        state = fetch.state(sampler, self.texture.width, self.texture.height, self.texture.level_count)
        levels = measure_footprints(fetch.lookups, state).level
        _count(fetch.lookups.rows, levels, (state.wrap_u, state.wrap_v), self.grids, self.cells)

    def wear(self) -> Wear:
        maps = {}
        for level, (first, width, height) in enumerate(self.grids):
            counts = self.cells[first : first + width * height].reshape(height, width)
            if counts.any():
                maps[level] = _density(counts)
        total = summed(list(maps.values()), TILED)
        common = np.mean(total**2) / total.mean()  # the density around the average pixel
        return Wear.of({level: each / common for level, each in maps.items()})


def _density(counts: Array) -> Array:
    """Pixels a unit of area, in cells large enough that chance does not decide."""
    density = counts * np.float32(counts.size)
    while min(density.shape) > 1 and counts.sum() < PIXELS_A_CELL * np.count_nonzero(density):
        density = resized(density, (density.shape[1] // 2, density.shape[0] // 2), "box", TILED)
    return density


def _pivot(frame: Frame) -> Array:
    """In camera space: the point in the middle of the view that is as far away as its median pixel."""
    sample = (patch.thinned(PIVOT_STEP) for patch in frame.patches)
    nearness = np.concatenate([derive(frame, patch, Coordinates(), "plane")[NEARNESS] for patch in sample])
    point = np.linalg.solve(frame.camera.projection, (0, 0, 1 - 2 * np.nanmedian(nearness), 1))
    return np.asarray(point[:3] / point[3])


def _swung(camera: Camera, pivot: Array, turn: int, count: int) -> Camera:
    """The turns fill a disc evenly, like a sunflower's seeds."""
    angle, around = SWING * math.sqrt(turn / count), turn * GOLDEN_ANGLE
    cross = np.cross(np.eye(3), (math.cos(around), math.sin(around), 0))
    swing = np.eye(4)
    swing[:3, :3] += math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross  # Rodrigues' formula
    swing[:3, 3] = pivot - swing[:3, :3] @ pivot
    return replace(camera, view=swing @ camera.view)


def _add_all(tallies: dict[Texture, _Tally], sampler: Sampler, found: tuple[Texture, list[Fetch]]) -> None:
    for fetch in found[1]:
        tallies[found[0]].add(fetch, sampler)


def _tally_frame(frame: Frame, shading: Shading, tallies: dict[Texture, _Tally]) -> Job[None]:
    by_texture: dict[Texture, list[Fetch]] = defaultdict(list)
    for fetches in (yield from fan_out(LABEL, lambda patch: fetches_of(frame, patch, shading), frame.patches)):
        for fetch in fetches:
            if fetch.use.texture in tallies:
                by_texture[fetch.use.texture].append(fetch)
    yield from fan_out(LABEL, partial(_add_all, tallies, shading.sampler), list(by_texture.items()))


def _tally_around(
    snapshot: Snapshot, camera: Camera, turns: int, shading: Shading, tallies: dict[Texture, _Tally]
) -> Job[None]:
    frame = yield from see(snapshot, camera, shading, layered=True)
    yield from _tally_frame(frame, shading, tallies)
    if not frame.patches:
        return
    pivot = _pivot(frame)
    for turn in range(1, turns):
        frame = yield from see(snapshot, _swung(camera, pivot, turn, turns), shading, layered=True)
        # An eye that has swung up against a wall would give a few texels all the weight.
        if frame.patches and abs(_pivot(frame)[2]) > NEAREST * abs(pivot[2]):
            yield from _tally_frame(frame, shading, tallies)


def shows_textures(subjects: Sequence[Subject], shading: Shading) -> Job[bool]:
    for view, snapshot in each_view(subjects, range(count_views(subjects))):
        frame = yield from see(snapshot, view.camera, shading, layered=True)
        if any(snapshot.materials[patch.material].uses for patch in frame.patches):
            return True
    return False


def measure_wear(
    subjects: Sequence[Subject], textures: Sequence[Texture], shading: Shading
) -> Job[dict[Texture, Wear]]:
    """A texture that no view shows is left out."""
    longest_side = min(LONGEST_SIDE, math.isqrt(ALL_CELLS // max(len(textures), 1)))
    tallies = {texture: _Tally(texture, longest_side) for texture in textures if not texture.fault}
    shading = replace(shading, sampler=replace(shading.sampler, bias=shading.sampler.bias - math.log2(COARSER)))
    count = count_views(subjects)
    turns = max(math.ceil(VIEWS / max(count, 1)), FEWEST_TURNS)
    for view, snapshot in each_view(subjects, range(count)):
        camera = view.camera
        camera = replace(camera, width=-(-camera.width // COARSER), height=-(-camera.height // COARSER))
        done = view.number / count
        yield from portion(_tally_around(snapshot, camera, turns, shading, tallies), done, done, LABEL)
    return {texture: tally.wear() for texture, tally in tallies.items() if tally.cells.any()}
