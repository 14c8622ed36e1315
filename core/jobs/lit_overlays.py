"""Draws the two overlays that show whole materials: the lit picture, and how it differs from the sources'."""

from dataclasses import replace

import numpy as np

from ..base.tasks import Job, portion
from ..present.paint import UNTEXTURED, pack_values
from ..present.picture import Picture
from ..render.lighting.lit import light
from ..render.lighting.painting import LitPicture
from ..render.lighting.tiles import look_errors
from ..render.raster.frame import Frame
from ..render.settings import Shading
from ..render.tally import Tally
from ..texture.mips.transfer import to_linear


def _show_lit(picture: Picture, lit: LitPicture) -> None:
    picture.packed = lit.packed
    if picture.values is not None:
        is_drawn = picture.rgba[..., 3] > 0
        picture.values[is_drawn] = to_linear(picture.rgba[is_drawn], srgb=True)


def _show_errors(picture: Picture, frame: Frame, lit: LitPicture, shading: Shading) -> Job[None]:
    originals = frame.snapshot.with_textures({each: each.original for each in frame.snapshot.textures})
    before = yield from portion(light(replace(frame, snapshot=originals), shading), 0, 0.6)
    picture.values = errors = yield from portion(look_errors(before, lit), 0.6, 1)
    assert picture.overlay.ramp is not None
    is_textured = ~np.isnan(errors)
    is_plain = (lit.packed >> 24 > 0) & ~is_textured
    picture.packed[is_plain], picture.has_untextured = UNTEXTURED, bool(is_plain.any())
    picture.packed[is_textured] = pack_values(errors[is_textured], picture.overlay.ramp)
    picture.tallies[None] = [Tally.of(errors[is_textured])]


def draw_lit_overlays(frame: Frame, pictures: list[Picture], shading: Shading) -> Job[None]:
    lit = yield from portion(light(frame, shading), 0, 0.5)
    for picture in pictures:
        if picture.overlay.ramp is None:
            _show_lit(picture, lit)
        else:
            yield from portion(_show_errors(picture, frame, lit, shading), 0.5, 1)
