"""The card on which a pixel explains itself."""

import numpy as np
from PIL import Image, ImageDraw

from ..base.arrays import Array
from ..base.words import counted
from ..render.measures import error
from ..render.shading.checker_surface import CheckerSurface
from ..render.shading.surface import sampler_for
from ..texture.codecs.explain import Block
from ..texture.mips.transfer import from_linear
from ..texture.sampling.filtering import filter_texels
from ..texture.sampling.rows import DU_DX, DV_DY, Lookups, U, V
from ..texture.sampling.settings import Sampler
from .cards import LINE, MARGIN, Card, shown
from .probe import Probe
from .text import FAINT_INK, INK, ink_on, write

INSET, LANE, SWATCH = 164, 27, 34
WIDTH = 452
FOOTPRINT_COLOR, FINER_COLOR, COARSER_COLOR = (255, 214, 51), (64, 190, 255), (255, 110, 60)
COVERED_COLOR, HELPER_COLOR = (71, 114, 179), (52, 52, 52)
BLACK = 0, 0, 0
BLOCK_SIDE = 76
SUPERSAMPLING = 2


def _surroundings(probe: Probe, side: int, reach: float) -> Array:
    """Return (side², 4) colors out to `reach` texels from the sample."""
    surface, texture = probe.surface, probe.surface.use.texture
    size, steps = np.array([texture.width, texture.height]), ((np.arange(side) + 0.5) / side * 2 - 1) * reach
    uv = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) / size + probe.uv
    if isinstance(surface, CheckerSurface):
        cells_away = (np.floor(uv) - np.floor(probe.uv)).sum(axis=1)
        return surface.colors(((surface.odd_share("point") + cells_away) % 2).astype(np.float32))
    lookups = Lookups.empty(side * side)
    lookups[:][:] = 0
    lookups[U : V + 1][:] = uv.T
    lookups[DU_DX][:], lookups[DV_DY][:] = 2 * reach / side / size
    plain = sampler_for(Sampler("trilinear"), surface.use.wraps, 2 * reach < side)
    return filter_texels(texture.texels(), lookups, surface.state_of(plain))


def _inset(probe: Probe, side: int) -> Image.Image:
    """The texture around the sample, under the pixel's outline and a circle for each tap."""
    texture = probe.surface.use.texture
    size = np.array([texture.width, texture.height])
    outline = (probe.outline - probe.uv) * size
    spots = (np.reshape([(tap.u, tap.v) for tap in probe.taps], (-1, 2)) - probe.uv) * size
    radii = np.array([2.0**tap.level / 2 for tap in probe.taps])
    reach = max(np.abs(outline).max(), (np.abs(spots) + radii[:, None]).max(initial=0), 2) * 1.25
    colors = _surroundings(probe, side, reach)
    large = side * SUPERSAMPLING
    image = shown(colors.reshape(side, side, 4), texture.is_color).resize((large, large), Image.Resampling.NEAREST)
    pen, stroke, zoom = ImageDraw.Draw(image), max(2, large // 130), large / 2 / reach
    corners = (outline[[0, 1, 2, 3, 0]] * (zoom, -zoom) + large / 2).ravel().tolist()
    finest = min((tap.level for tap in probe.taps), default=0)
    for halo in 1, 0:  # first in black and a pixel wider, to stand out on any texture
        for tap, spot, radius in zip(probe.taps, spots * (zoom, -zoom) + large / 2, radii * zoom, strict=True):
            color = FINER_COLOR if tap.level == finest else COARSER_COLOR
            pen.circle(spot.tolist(), max(radius, stroke) + halo, None, BLACK if halo else color, stroke + 2 * halo)
        pen.line(corners, BLACK if halo else FOOTPRINT_COLOR, stroke + 2 * halo, "curve")
    return image.reduce(SUPERSAMPLING)


def _quad(card: Card, probe: Probe, left: float) -> None:
    for (row, column), is_covered in np.ndenumerate(probe.covered):
        box = card.box(left + column * LANE, card.y + row * LANE, LANE - 3, LANE - 3)
        is_probed = (row, column) == (probe.y & 1, probe.x & 1)
        fill = COVERED_COLOR if is_covered else HELPER_COLOR
        card.pen.rectangle(box, fill, FOOTPRINT_COLOR if is_probed else None, max(1, round(2 * card.scale)))
        if not is_covered:
            card.pen.line(box, FAINT_INK)
            card.pen.line((box[0], box[3], box[2], box[1]), FAINT_INK)
    helpers = probe.helper_count
    words = f"Quad: {counted(helpers, 'helper lane')} (×)" if helpers else "Quad: no helper lanes"
    card.y -= 2
    card.lines([words], FAINT_INK, left + 2 * LANE + 6)
    card.lines(probe.derivative_lines(), INK, left + 2 * LANE + 6)
    card.y += 6


def _swatches(card: Card, probe: Probe, left: float) -> None:
    surface, top = probe.surface, card.y + 4
    pair = shown(np.stack([surface.filtered, surface.reference], axis=1), surface.is_color)
    card.paste(
        pair.resize((round(2 * SWATCH * card.scale), round(SWATCH * card.scale)), Image.Resampling.NEAREST), left, top
    )
    card.pen.rectangle(card.box(left, top, 2 * SWATCH, SWATCH), outline=FAINT_INK)
    card.y = top - 2
    card.lines(["Filtered | true color"], FAINT_INK, left + 2 * SWATCH + 8)
    gap = float(error(surface)[0])
    card.lines([f"Error {gap:.3f} = {gap * 255:.1f}/255"], INK, left + 2 * SWATCH + 8)


def _block(card: Card, block: Block) -> None:
    """The decoded block; for BC1's color block also each texel's index and the palette."""
    top, left = card.y + 6, 2 * MARGIN + BLOCK_SIDE
    texels = block.texels if block.texels.dtype == np.uint8 else from_linear(block.texels, np.uint8, True)
    cell = BLOCK_SIDE / max(texels.shape[:2])
    for row, column in np.ndindex(texels.shape[:2]):
        box = card.box(MARGIN + column * cell, top + row * cell, cell - 1, cell - 1)
        label = "" if block.indices is None else str(block.indices[row, column])
        _swatch(card, box, texels[row, column], label, (column, row) == block.texel)
    card.y = top - 3
    card.lines([f"{block.format.label} block of level {block.level}"], INK, left)
    card.lines([block.data.hex(" ", 4)], FAINT_INK, left)
    if block.palette is not None:
        for index, color in enumerate(block.palette):
            _swatch(card, card.box(left + index * 22, card.y + 4, 20, 30), color, str(index), False)
        card.lines(
            [f"Endpoint {index}: {', '.join(map(str, block.palette[index, :3]))}" for index in (0, 1)], INK, left + 98
        )
    card.y = top + BLOCK_SIDE + 4


def _swatch(card: Card, box: list[int], rgba: Array, label: str, is_probed: bool) -> None:
    outline = (FOOTPRINT_COLOR, max(1, round(2 * card.scale))) if is_probed else (FAINT_INK, 1)
    card.pen.rectangle(box, tuple(rgba[:3].tolist()), *outline)
    write(card.pen, ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2), label, 11 * card.scale, ink_on(rgba), "mm")


def probe_card(probe: Probe, scale: float) -> Array:
    card, texture = Card(scale, WIDTH), probe.surface.use.texture
    card.heading(f"Pixel {probe.x}, {probe.y}", f"{probe.filter_title} · {probe.object_name}")
    card.lines([texture.caption], FAINT_INK)
    top, left = card.y + 4, 2 * MARGIN + INSET
    card.paste(_inset(probe, round(INSET * scale)), MARGIN, top)
    card.y = top
    _quad(card, probe, left)
    card.lines(probe.level_lines(), INK, left)
    _swatches(card, probe, left)
    card.y = max(card.y, top + INSET) + 4
    x: float = MARGIN
    keys = (
        ("Pixel's footprint", FOOTPRINT_COLOR),
        ("Taps, one texel wide", FINER_COLOR),
        ("Taps of the next level", COARSER_COLOR),
    )
    for words, color in keys[: 1 + len({tap.level for tap in probe.taps})]:
        x += card.write(x, words, color) + 16
    card.y += LINE
    if probe.block and probe.block.format.family != "plain":
        _block(card, probe.block)
    return card.finished()
