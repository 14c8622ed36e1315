"""The third step: light one whole view with the sources and with the plan's real blocks, and compare the two."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel
from ..base.tasks import Job, fan_out, parallel, portion
from ..render.lighting.flip import TILE
from ..render.lighting.fragments import fragments_of, read_together
from ..render.lighting.geometry import FrameGeometry
from ..render.lighting.painting import NO_OWNER, Layer, LitPicture, paint
from ..render.lighting.tiles import corners_of, textured_tiles, tile_errors, tile_owners
from ..render.raster.frame import Frame
from ..render.raster.runs import Patch
from ..render.shading.loading import cache_loads
from ..render.shading.visibility import see_versions
from ..scene.snapshot import Snapshot
from ..scene.texture import Texture
from ..texture.sampling.texels import Texels
from .docket import Docket, Plan
from .losses import Loss, Losses, Pictures, Place, WorstTile, crop_error, view_flip
from .map_errors import MAP_TILE, MapErrors
from .samples import MaterialId, cells_of_tile, take_sample
from .settings import TILE_GUARD
from .subject import View

LABEL = "Verifying"
CROP_WIDTH, CROP_HEIGHT = 320, 200
NEAR_LIMIT = 0.95  # a tile past this share of its limit is kept for the next plan
# A tile is judged as at least half full, and a pixel in it counts up to this error. Otherwise the glints along one
# shiny edge, which any change moves, would outweigh a ruined sign.
FEWEST_TILE_PIXELS, GLINT = TILE * TILE // 2, 0.3
PIXELS, TOTAL, WORST, WORST_TILE, TILE_TOTAL, TILE_PIXELS = range(6)  # the columns of the sums by material


class _Shaded(NamedTuple):
    layer: Layer
    before: Array
    after: Array
    maps: list[tuple[Texture, MapErrors]]
    cures: list[tuple[Texture, MapErrors]]  # between faulty mips and cured ones


@dataclass(frozen=True)
class _Versions:
    docket: Docket
    plan: Plan

    def before(self, texture: Texture) -> Texels:
        return self.docket.source_texels(texture)

    def after(self, texture: Texture) -> Texels:
        return self.docket.exported_texels(texture, self.plan[texture])

    def encode_ahead(self, frame: Frame) -> Job[None]:
        """A texture a thread, if all fit the cache. Otherwise every thread would wait for the first patch's."""
        numbers = dict.fromkeys(patch.material for patch in frame.patches)
        uses = (use for number in numbers for use in frame.snapshot.materials[number].uses)
        textures = dict.fromkeys(use.texture for use in uses if use.is_measurable and not use.texture.tile)
        if len(cache_loads(textures)) == 1:
            largest_first = sorted(textures, key=lambda each: -math.prod(self.plan[each].size))
            yield from fan_out(LABEL, self.after, largest_first)

    def shade(self, geometry: FrameGeometry, patch: Patch) -> _Shaded:
        fragments, width = fragments_of(geometry, patch, self.docket.shading), geometry.frame.camera.width
        texels = [version(fetch.use.texture) for version in (self.before, self.after) for fetch in fragments.fetches]
        both = read_together(fragments.fetches * 2, texels, self.docket.shading.sampler)
        before, after = both[: len(fragments.fetches)], both[len(fragments.fetches) :]
        maps, cures = [], []
        for fetch, one, other in zip(fragments.fetches, before, after, strict=True):
            texture, places = fetch.use.texture, fragments.places_of(fetch)
            meaning = self.docket.recipes[texture].meaning
            maps.append((texture, MapErrors.between(meaning, one, other, places, width)))
            if (uncured := self.docket.uncured_texels(texture)) is not None:
                faulty = fetch.read(uncured, self.docket.shading.sampler)
                cures.append((texture, MapErrors.between(meaning, faulty, one, places, width)))
        colors = fragments.shaded(before)
        return _Shaded(fragments.for_painting(), colors, fragments.shaded(after) if after else colors, maps, cures)


@kernel
def _sum_by_material(errors: Array, owners: Array, present: Array, sums: Array) -> None:
    """Add up each tile by material, then fold the materials that it has into their totals and their worst tiles."""
    for tile in range(len(errors)):
        count = 0
        for pixel, owner in enumerate(owners[tile]):
            if owner != NO_OWNER:
                if sums[owner, TILE_PIXELS] == 0:
                    present[count] = owner
                    count += 1
                sums[owner, TOTAL] += errors[tile, pixel]
                sums[owner, TILE_TOTAL] += min(errors[tile, pixel], GLINT)
                sums[owner, TILE_PIXELS] += 1
        for owner in present[:count]:
            own = sums[owner]
            own[PIXELS] += own[TILE_PIXELS]
            mean = own[TILE_TOTAL] / max(own[TILE_PIXELS], FEWEST_TILE_PIXELS)
            if mean > own[WORST] or own[PIXELS] == own[TILE_PIXELS]:
                own[WORST], own[WORST_TILE] = mean, tile
            own[TILE_TOTAL] = own[TILE_PIXELS] = 0


def _crop(view: View, error: float, pictures: list[LitPicture], top: int, left: int) -> Pictures:
    x, y = left + TILE // 2, top + TILE // 2
    left = max(min(x - CROP_WIDTH // 2, view.camera.width - CROP_WIDTH), 0)
    top = max(min(y - CROP_HEIGHT // 2, view.camera.height - CROP_HEIGHT), 0)
    before, after = (each.packed[top : top + CROP_HEIGHT, left : left + CROP_WIDTH].copy() for each in pictures)
    return Pictures(crop_error(error, view), view, before, after, (x, y))


def _worst_tile(
    docket: Docket, view: View, geometry: FrameGeometry, numbers: list[int], error: float, top: int, left: int
) -> WorstTile:
    """Of the materials with these numbers, the one that has most of the tile."""
    cells = cells_of_tile(top // TILE * TILE, left // TILE * TILE, view.camera.width)
    by_material = [[patch for patch in geometry.frame.patches if patch.material == number] for number in numbers]
    samples = [take_sample(view.number, geometry, patches, cells, docket.shading) for patches in by_material if patches]
    return WorstTile(error, max(samples, key=lambda sample: len(sample.fragments.places)))


def _map_errors(by_patch: Iterable[list[tuple[Texture, MapErrors]]]) -> Mapping[Texture, MapErrors]:
    parts: dict[Texture, list[MapErrors]] = defaultdict(list)
    for maps in by_patch:
        for texture, errors in maps:
            parts[texture].append(errors)
    return {texture: MapErrors.joined(own) for texture, own in parts.items()}


def _place(view: View, errors: MapErrors) -> Place:
    top, left = errors.worst_corner
    return Place(crop_error(errors.worst_tile, view), view, (left + MAP_TILE // 2, top + MAP_TILE // 2))


def _is_worst_yet(error: float, earlier: Pictures | WorstTile | None) -> bool:
    return earlier is None or error > earlier.error


def verify(docket: Docket, plan: Plan, known: Losses, view: View, snapshot: Snapshot) -> Job[Losses]:
    """Places that are no worse than those `known` from earlier views are not cut out."""
    versions, shape, settings = _Versions(docket, plan), (view.camera.height, view.camera.width), docket.settings
    job = see_versions(snapshot, view.camera, docket.shading, [versions.before, versions.after])
    geometry = FrameGeometry((yield from portion(job, 0, 0.1)))
    yield from portion(versions.encode_ahead(geometry.frame), 0.1, 0.1)
    shaded = yield from portion(
        fan_out(LABEL, lambda patch: versions.shade(geometry, patch), geometry.frame.patches), 0.1, 0.8
    )
    layers = [patch.layer for patch in shaded]
    both = [patch.before for patch in shaded], [patch.after for patch in shaded]
    before, after = pictures = parallel(lambda colors: paint(shape, layers, colors), both)
    corners = corners_of(textured_tiles(before, after), shape)
    errors = yield from portion(tile_errors(before, after, corners), 0.8, 1)
    sums = np.zeros((len(snapshot.materials), 6))
    owners = tile_owners(before, after, corners).reshape(-1, TILE * TILE)
    _sum_by_material(errors.reshape(owners.shape), owners, np.empty(len(sums), np.int32), sums)

    materials, crops = {}, {}
    worst_tiles: dict[MaterialId | Texture, WorstTile] = {}
    for number in np.flatnonzero(sums[:, PIXELS]).tolist():
        material, (pixels, total, worst, tile) = MaterialId.of(snapshot.materials[number]), sums[number, :4].tolist()
        materials[material] = Loss(int(pixels), total / pixels, worst)
        if _is_worst_yet(worst, known.crops.get(material)):
            crops[material] = _crop(view, worst, pictures, *corners[int(tile)].tolist())
        is_near = worst > NEAR_LIMIT * TILE_GUARD * settings.look_limit
        if is_near and _is_worst_yet(worst, known.worst_tiles.get(material)):
            worst_tiles[material] = _worst_tile(docket, view, geometry, [number], worst, *corners[int(tile)].tolist())
    maps, map_errors = {}, _map_errors(patch.maps for patch in shaded)
    changes = {**map_errors, **_map_errors(patch.cures for patch in shaded)}
    places = {texture: _place(view, found) for texture, found in changes.items() if found.worst_tile > 0}
    for texture, found in map_errors.items():
        maps[texture] = Loss(found.pixels, found.mean, found.worst_tile)
        is_near = docket.limits_map(texture) and found.worst_tile > NEAR_LIMIT * settings.tile_limit
        if is_near and _is_worst_yet(found.worst_tile, known.worst_tiles.get(texture)):
            wearers = [
                index for index, each in enumerate(snapshot.materials) if texture in MaterialId.of(each).textures
            ]
            worst_tiles[texture] = _worst_tile(docket, view, geometry, wearers, found.worst_tile, *found.worst_corner)
    whole = Pictures(view_flip(materials), view, before.packed, after.packed) if materials else None
    return Losses(
        {view.number: view}, {view.number: materials}, {view.number: maps}, worst_tiles, crops, whole, whole, places
    )
