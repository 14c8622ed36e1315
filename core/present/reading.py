"""What the pixel under the mouse shows."""

import numpy as np

from ..render.measures import MEASURES, helper_share
from ..render.raster.runs import Patch
from ..render.settings import GEOMETRY, MATERIALS, TEXELS
from ..render.shading.choice import wanted_node
from ..render.shading.surface import split_by_use
from ..render.shading.visit import surface_of
from ..scene.material import Use
from .picture import Drawn


def shown_piece(drawn: Drawn, x: int, y: int) -> tuple[Use, Patch] | str:
    """Return what the pixel shows, or in words why there is nothing."""
    frame = drawn.frame
    if (patch := frame.patch_at(x, y)) is None:
        return ""
    material = frame.snapshot.materials[patch.material]
    node = drawn.picture.nodes.get(patch.material) or wanted_node(material, drawn.side.shading.texture)
    if not node:
        return "No such texture here"
    if not any(use.is_measurable for use in node):
        return f"{node[0].texture.name}: {node[0].texture.fault or node[0].obstacle}"
    pieces = [piece for piece in split_by_use(frame, patch, node) if piece[0].is_measurable]
    return pieces[0] if pieces else f"{node[0].texture.name} has no tile here"


def _material_reading(drawn: Drawn, x: int, y: int) -> str:
    patch, picture = drawn.frame.patch_at(x, y), drawn.picture
    name = drawn.frame.snapshot.materials[patch.material].name if patch else ""
    if picture.overlay.ramp is None or picture.values is None or np.isnan(picture.values[y, x]):
        return name
    return f"{picture.overlay.reading.format(picture.values[y, x])} · {name}"


def reading_at(drawn: Drawn, x: int, y: int) -> str:
    """The overlay's value at a pixel, in words."""
    overlay, frame = drawn.picture.overlay, drawn.frame
    if overlay.needs == GEOMETRY:
        patch = frame.patch_at(x, y)
        return overlay.reading.format(helper_share(frame, patch)[0]) if patch else ""
    if overlay.shows == MATERIALS:
        return _material_reading(drawn, x, y)
    piece = shown_piece(drawn, x, y)
    if isinstance(piece, str):
        return piece
    texture = piece[0].texture
    if overlay.needs >= TEXELS and not texture.is_loaded:
        return texture.title
    value = MEASURES[drawn.picture.name](surface_of(frame, *piece, drawn.side.shading))[0]
    if overlay.ramp is None:
        words = " ".join(f"{channel:.3f}" for channel in value[:3])
    else:
        words = overlay.reading.format(value * overlay.reading_scale) if np.isfinite(value) else "UVs without area"
    return f"{words.replace('-', '−')} · {texture.caption}"
