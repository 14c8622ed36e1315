"""The first step: what one view reads of each texture, and a sample of each material's pixels.

The records of two views merge, in any order, and do not grow with the number of pixels or of levels.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, fan_out, portion
from ..render.lighting.brdf import INPUTS
from ..render.lighting.fragments import fetches_of
from ..render.lighting.geometry import FrameGeometry
from ..render.measures import density
from ..render.raster.frame import Frame
from ..render.raster.runs import Patch, joined_patch
from ..render.settings import Shading
from ..render.shading.surface import Surface
from ..render.shading.visibility import see_versions
from ..scene.formula import IMAGE, UNKNOWN
from ..scene.material import Material, Use
from ..scene.opacity import is_glass
from ..scene.snapshot import Snapshot
from ..scene.texture import Texture
from .reads import LOWEST_LOD, Reads, reads_of
from .samples import MaterialId, Sample, picked_cells, take_sample
from .subject import View

LABEL = "Measuring"
DENSITY_STEPS, DENSITY_BINS = 4, 160  # of an octave, from 2⁻¹⁶ texels a meter
DENSITY_RUNS = 64  # of each patch
MUCH_READ = 0.02
CELLS_A_VIEW, FEWEST_CELLS = 64, 8  # the second is of a material, or of a UDIM tile
KEPT_SAMPLES, FEWEST_KEPT, MOST_KEPT = 240, 4, 24  # in all, and of one material
NEAR_CUTOFF = 0.4  # a cut-out's holes count if they are this near to closing

Wanted = Callable[[MaterialId, "Showing"], bool]  # whether a sample is worth taking


class TextureStats(NamedTuple):
    reads: Reads
    densities: Array  # pixels by texels a meter
    view_count: int
    coarsest: int  # the level that any one view still reads much of
    lod: float  # at the percentile, in the view where that is lowest; infinite if no UVs have area
    view: View  # that one
    is_beyond_light: bool  # it feeds something that the lit picture does not show

    def joined(self, other: "TextureStats") -> "TextureStats":
        closest = min(self, other, key=lambda each: (each.lod, each.view.number))
        return TextureStats(
            self.reads.joined(other.reads),
            self.densities + other.densities,
            self.view_count + other.view_count,
            max(self.coarsest, other.coarsest),
            closest.lod,
            closest.view,
            self.is_beyond_light or other.is_beyond_light,
        )

    @property
    def finest(self) -> int:
        return int(self.reads.finest.min())

    def density_at(self, percentile: float) -> float | None:
        if not self.densities.any():
            return None
        place = np.searchsorted(np.cumsum(self.densities), self.densities.sum() * percentile / 100)
        return float(2 ** (place / DENSITY_STEPS - 16))


class Showing(NamedTuple):
    """One material in one view."""

    pixels: int
    lod: float  # of its most magnified texture

    @property
    def ease(self) -> float:
        return self.lod - math.log2(self.pixels) / 4  # a sliver says little, however near


@dataclass(frozen=True, eq=False)
class ViewStats:
    textures: Mapping[Texture, TextureStats] = field(default_factory=dict)
    showings: Mapping[int, Mapping[MaterialId, Showing]] = field(default_factory=dict)  # by view
    samples: Mapping[MaterialId, Sequence[Sample]] = field(default_factory=dict)  # from its most demanding views
    obstacles: Mapping[Texture, str] = field(default_factory=dict)  # that some frame has

    def joined(self, other: "ViewStats", material_count: int) -> "ViewStats":
        textures, samples, showings = dict(self.textures), dict(self.samples), {**self.showings, **other.showings}
        for texture, stats in other.textures.items():
            textures[texture] = textures[texture].joined(stats) if texture in textures else stats

        def ease(sample: Sample) -> tuple[float, int]:
            return showings[sample.view][sample.material].ease, sample.view

        kept = _kept_count(material_count)
        for material, theirs in other.samples.items():
            samples[material] = _most_demanding(sorted([*samples.get(material, ()), *theirs], key=ease), kept)
        obstacles = {**self.obstacles}
        for texture, why in other.obstacles.items():
            obstacles[texture] = min(why, obstacles.get(texture, why))
        return ViewStats(textures, showings, samples, obstacles)

    def would_keep(self, material_count: int, material: MaterialId, showing: Showing) -> bool:
        """A sample from a later view."""
        samples = self.samples.get(material, ())
        if len(samples) < _kept_count(material_count) or any(texture.tile for texture in material.textures):
            return True
        return showing.ease < self.showings[samples[-1].view][material].ease


def _kept_count(material_count: int) -> int:
    return min(max(KEPT_SAMPLES // material_count, FEWEST_KEPT), MOST_KEPT)


def _most_demanding(samples: list[Sample], count: int) -> list[Sample]:
    """The first few, and the first for each UDIM tile that those do not show."""
    kept: list[Sample] = []
    shown: set[Texture] = set()
    for sample in samples:
        textures = {fetch.use.texture for fetch in sample.fragments.fetches}
        if len(kept) < count or not textures <= shown:
            kept.append(sample)
            shown |= textures
    return kept


def _is_beyond_light(material: Material, use: Use) -> bool:
    formula = material.formula
    unlit = [
        step for output in formula.outputs if not output.is_shaded or output.name not in INPUTS for step in output.steps
    ]
    unknown = [index for index, step in enumerate(formula.steps) if step.operation == UNKNOWN]
    feeds_those = any(node == use.node for node, _ in formula.details_behind(unlit + unknown, IMAGE))
    bends_glass = "normal" in use.slots and is_glass(formula)  # which we draw as a veil, with no refraction
    return feeds_those or bends_glass or "other" in use.slots or formula.is_animated or not use.is_shown


class _Part(NamedTuple):
    """What one patch reads of one texture."""

    use: Use
    patch: Patch
    reads: Reads


def _read_parts(frame: Frame, shading: Shading, patch: Patch) -> list[_Part]:
    parts = []
    shared: dict[object, Reads] = {}  # a material's maps mostly have one size and one set of UVs
    for fetch in fetches_of(frame, patch, shading):
        texture, own = fetch.use.texture, patch
        state = fetch.state(shading.sampler, texture.width, texture.height, texture.level_count)
        key = id(fetch.lookups), state
        if key not in shared:
            shared[key] = reads_of(fetch.lookups, state)
        if fetch.fragments is not None:
            own = patch.keep(np.isin(np.arange(patch.count), fetch.fragments))
        parts.append(_Part(fetch.use, own, shared[key]))
    return parts


def _densities(frame: Frame, shading: Shading, use: Use, patch: Patch) -> Array:
    some = patch.thinned(len(patch.runs) // DENSITY_RUNS + 1)
    per_meter = density(Surface(frame, some, use, shading))
    bins = (np.log2(per_meter[per_meter > 0]) + 16) * DENSITY_STEPS + 0.5
    counts = np.bincount(bins.clip(0, DENSITY_BINS - 1).astype(np.intp), minlength=DENSITY_BINS)
    return counts * patch.count // some.count


@dataclass(frozen=True)
class _Measurer:
    view: View
    geometry: FrameGeometry
    shading: Shading
    percentile: float
    is_wanted: Wanted

    def texture(self, parts: list[_Part]) -> TextureStats:
        frame, reads = self.geometry.frame, reduce(Reads.joined, (part.reads for part in parts))
        patches: dict[tuple[int, Use], list[Patch]] = defaultdict(list)
        for part in parts:
            patches[part.patch.material, part.use].append(part.patch)
        densities = sum(_densities(frame, self.shading, use, joined_patch(own)) for (_, use), own in patches.items())
        is_beyond_light = any(_is_beyond_light(frame.snapshot.materials[number], use) for number, use in patches)
        lod = reads.lod_at(self.percentile)
        return TextureStats(reads, np.asarray(densities), 1, reads.coarsest(MUCH_READ), lod, self.view, is_beyond_light)

    def material(
        self, all_pixels: int, shown: tuple[list[Patch], list[_Part]]
    ) -> tuple[MaterialId, Showing, Sample | None]:
        (patches, parts), width = shown, self.view.camera.width
        by_texture: dict[Texture, list[_Part]] = defaultdict(list)
        for part in parts:
            by_texture[part.use.texture].append(part)
        reads = (reduce(Reads.joined, (part.reads for part in own)) for own in by_texture.values())
        lod = min(each.lod_at(self.percentile) for each in reads)
        showing = Showing(sum(patch.count for patch in patches), lod if lod < np.inf else LOWEST_LOD)
        material = MaterialId.of(self.geometry.frame.snapshot.materials[patches[0].material])
        if not self.is_wanted(material, showing):
            return material, showing, None
        whole = joined_patch(patches)
        cells = [picked_cells(whole, max(CELLS_A_VIEW * whole.count // all_pixels, FEWEST_CELLS), width)]
        for texture, own in by_texture.items():
            if texture.tile:
                cells.append(picked_cells(joined_patch([part.patch for part in own]), FEWEST_CELLS, width))
        sample = take_sample(self.view.number, self.geometry, [whole], np.concatenate(cells), self.shading)
        return material, showing, sample


def measure(view: View, snapshot: Snapshot, shading: Shading, percentile: float, is_wanted: Wanted) -> Job[ViewStats]:
    frame = yield from portion(see_versions(snapshot, view.camera, shading, [Texture.texels], NEAR_CUTOFF), 0, 0.3)
    found = yield from portion(fan_out(LABEL, partial(_read_parts, frame, shading), frame.patches), 0.3, 0.8)
    by_texture: dict[Texture, list[_Part]] = defaultdict(list)
    by_material: dict[int, tuple[list[Patch], list[_Part]]] = defaultdict(lambda: ([], []))
    all_pixels = 0
    for patch, parts in zip(frame.patches, found, strict=True):
        if parts:
            all_pixels += patch.count
            by_material[patch.material][0].append(patch)
            by_material[patch.material][1].extend(parts)
        for part in parts:
            by_texture[part.use.texture].append(part)
    measurer = _Measurer(view, FrameGeometry(frame), shading, percentile, is_wanted)
    textures = yield from portion(fan_out(LABEL, measurer.texture, list(by_texture.values())), 0.8, 0.9)
    shown = yield from portion(
        fan_out(LABEL, partial(measurer.material, all_pixels), list(by_material.values())), 0.9, 1
    )
    return ViewStats(
        dict(zip(by_texture, textures, strict=True)),
        {view.number: {material: showing for material, showing, _ in shown}},
        {material: [sample] for material, _, sample in shown if sample},
    )
