"""Draws overlays of a rasterized frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, fan_out, nth, portion
from ..present import marks
from ..present.catalog import OVERLAYS, overlay_for
from ..present.filtered import paint_filtered
from ..present.paint import HATCHED, UNTEXTURED, pack_colors, pack_values, put_shaded
from ..present.picture import Picture
from ..render.measures import MEASURES, helper_share
from ..render.raster.frame import Frame
from ..render.raster.runs import Patch
from ..render.settings import GEOMETRY, LIT_SLOT, MATERIALS, RAYS, TEXELS, Shading
from ..render.shading.surface import Surface
from ..render.shading.visit import chosen_nodes, for_rays, pieces_of, visit
from ..render.tally import Tally
from ..scene.texture import Texture
from .lit_overlays import draw_lit_overlays


def draw_overlays(
    frame: Frame, names: Sequence[str], shading: Shading, raw: bool = False, tally: bool = False
) -> Job[list[Picture]]:
    """Overlays that look at the same images share their work. `raw` keeps the values; `tally` sums them up."""
    pictures = [_blank(frame, name, shading, raw) for name in dict.fromkeys(names)]
    passes: dict[tuple[bool, int], list[Picture]] = {}
    for picture in pictures:
        passes.setdefault((picture.overlay.needs == GEOMETRY, picture.overlay.shows), []).append(picture)
    for index, ((is_geometry, shows), group) in enumerate(passes.items()):
        painter = _Painter(frame, group, shading, tally)
        if shows == MATERIALS:
            job = draw_lit_overlays(frame, group, shading)
        else:
            job = painter.geometry() if is_geometry else painter.surfaces(shows)
        yield from nth(job, index, len(passes))
    return pictures


def _blank(frame: Frame, name: str, shading: Shading, raw: bool) -> Picture:
    shape = frame.camera.height, frame.camera.width
    overlay = overlay_for(name, shading.density_target, frame.snapshot.shown_unit)
    if name == "shimmer" and shading.texture == LIT_SLOT:
        overlay = replace(overlay, shows=MATERIALS)
    values = np.full(shape if overlay.ramp else (*shape, 4), np.nan, np.float32) if raw else None
    return Picture(name, overlay, np.zeros(shape, np.uint32), values)


class _Painter:
    def __init__(self, frame: Frame, pictures: list[Picture], shading: Shading, tally: bool) -> None:
        self.frame, self.pictures, self.shading, self.tally = frame, pictures, shading, tally
        self.label = "Drawing " + ", ".join(picture.overlay.label for picture in pictures)
        self.outlines: list[tuple[tuple[int, int], Array]] = []

    def geometry(self) -> Job[None]:
        def paint(patch: Patch) -> None:
            self._put(self.pictures[0], patch, helper_share(self.frame, patch), None)

        yield from fan_out(self.label, paint, self.frame.patches)

    def surfaces(self, shows: int) -> Job[None]:
        frame, needs = self.frame, max(OVERLAYS[picture.name].needs for picture in self.pictures)
        nodes = chosen_nodes(frame, self.shading, shows)
        pieces = pieces_of(frame, nodes)
        pieces = for_rays(pieces) if needs == RAYS or self.shading.sampler.filter == "ewa" else pieces
        reads_texels = needs >= TEXELS or any(picture.name == "reads" for picture in self.pictures)
        painted = yield from portion(visit(self.label, frame, pieces, self.shading, self._paint, reads_texels), 0, 0.98)
        missing: dict[int, int] = {}
        for patch in frame.patches:
            missing[patch.material] = missing.get(patch.material, 0) + patch.count
        for _, patch in painted:
            missing[patch.material] -= patch.count
        unpainted = [patch for patch in frame.patches if missing[patch.material]]
        yield from portion(fan_out(self.label, lambda p: self._fill(p, bool(nodes[p.material])), unpainted), 0.98, 1)
        for picture in self.pictures:
            picture.nodes = nodes
            picture.textures = list(dict.fromkeys(texture for texture, _ in painted))
            if picture.name == "footprint":
                marks.draw_outlines(picture.rgba, (group for _, group in sorted(self.outlines, key=lambda e: e[0])))

    def _paint(self, surface: Surface) -> tuple[Texture, Patch]:
        patch = surface.patch
        for picture in self.pictures:
            if picture.name == "filtered" and picture.values is None and len(self.pictures) == 1:
                paint_filtered(surface, picture.packed)  # nothing else needs its lookups or colors
                continue
            self._put(picture, patch, MEASURES[picture.name](surface), surface.use.texture, surface.is_color)
            if picture.name == "footprint":
                self.outlines.append(((patch.runs[0]["y"], patch.runs[0]["x"]), marks.outlines(surface)))
        return surface.use.texture, patch

    def _put(
        self, picture: Picture, patch: Patch, values: Array, texture: Texture | None, is_color: bool = True
    ) -> None:
        if picture.overlay.ramp is None:
            patch.scatter(pack_colors(values, is_color), picture.packed)
        else:
            packed = pack_values(values, picture.overlay.ramp)
            put_shaded(self.frame, patch, packed, picture.packed)
            if packed.min() == HATCHED:
                picture.has_hatching = True
            if self.tally:
                picture.tallies.setdefault(texture, []).append(Tally.of(values))
        if picture.values is not None:
            patch.scatter(values, picture.values)

    def _fill(self, patch: Patch, is_textured: bool) -> None:
        """Mark the pixels that were left blank: hatched if they have an image that we could not measure."""
        if is_textured:
            x, y = patch.pixels()
            patch = patch.keep(self.pictures[0].packed[y, x] == 0)
        if not patch.count:
            return
        marked = np.full(patch.count, HATCHED if is_textured else UNTEXTURED, np.uint32)
        for picture in self.pictures:
            put_shaded(self.frame, patch, marked, picture.packed)
            if is_textured:
                picture.has_hatching = True
            else:
                picture.has_untextured = True
