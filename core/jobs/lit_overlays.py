"""Draws the overlays that show whole materials: the lit picture, how it differs from the sources', and its shimmer."""

from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, fan_out, portion
from ..present.paint import UNTEXTURED, pack_values
from ..present.picture import Picture
from ..render.lighting.fragments import fragments_of
from ..render.lighting.geometry import FrameGeometry
from ..render.lighting.lit import light
from ..render.lighting.painting import LitPicture
from ..render.lighting.shimmer import lit_shimmer
from ..render.lighting.tiles import look_errors
from ..render.raster.frame import Frame
from ..render.raster.runs import Patch
from ..render.settings import Shading
from ..render.shading.loading import load_textures
from ..render.tally import Tally
from ..texture.mips.transfer import to_linear


def _show_lit(picture: Picture, lit: LitPicture) -> None:
    picture.packed = lit.packed
    if picture.values is not None:
        is_drawn = picture.rgba[..., 3] > 0
        picture.values[is_drawn] = to_linear(picture.rgba[is_drawn], srgb=True)


def _show_values(picture: Picture, values: Array, is_drawn: Array) -> None:
    assert picture.overlay.ramp is not None
    is_textured = ~np.isnan(values)
    is_plain = is_drawn & ~is_textured
    picture.packed[is_plain], picture.has_untextured = UNTEXTURED, bool(is_plain.any())
    picture.packed[is_textured] = pack_values(values[is_textured], picture.overlay.ramp)
    picture.values, picture.tallies[None] = values, [Tally.of(values[is_textured])]


def _show_errors(picture: Picture, frame: Frame, lit: LitPicture, shading: Shading) -> Job[None]:
    originals = frame.snapshot.with_textures({each: each.original for each in frame.snapshot.textures})
    before = yield from portion(light(replace(frame, snapshot=originals), shading), 0, 0.6)
    errors = yield from portion(look_errors(before, lit), 0.6, 1)
    _show_values(picture, errors, lit.packed >> 24 > 0)


def _show_shimmer(picture: Picture, frame: Frame, shading: Shading) -> Job[None]:
    damaged = yield from portion(load_textures([each.original for each in frame.snapshot.textures]), 0, 0.1)
    frame = replace(frame, snapshot=frame.snapshot.with_textures(damaged))
    geometry, flicker = FrameGeometry(frame), np.full(picture.packed.shape, np.nan, np.float32)

    def measure(patch: Patch) -> None:
        fragments = fragments_of(geometry, patch, shading)
        if fragments.fetches:
            patch.scatter(lit_shimmer(fragments, shading), flicker)

    yield from portion(fan_out("Drawing Shimmer", measure, frame.patches), 0.1, 1)
    _show_values(picture, flicker, frame.triangle_ids >= 0)


def draw_lit_overlays(frame: Frame, pictures: list[Picture], shading: Shading) -> Job[None]:
    lit = yield from portion(light(frame, shading), 0, 0.5)
    for picture in pictures:
        if picture.overlay.ramp is None:
            _show_lit(picture, lit)
        elif picture.name == "shimmer":
            yield from portion(_show_shimmer(picture, frame, shading), 0.5, 1)
        else:
            yield from portion(_show_errors(picture, frame, lit, shading), 0.5, 1)
