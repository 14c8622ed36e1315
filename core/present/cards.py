"""The cards that float over the viewport. `scale` is 1 at Blender's usual interface size."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..base.arrays import Array
from ..render.screens import fitted
from ..render.settings import Shading
from ..scene.texture import Texture
from ..texture.mips.chain import MipChain
from ..texture.mips.transfer import as_rgba, to_linear
from .catalog import OVERLAYS
from .filter_table import FilterTable
from .lecture import STEPS
from .legend import legend
from .paint import pack_colors, ramp_table
from .picture import Picture
from .plate import key_line, settings_line, textures_line
from .text import BACKDROP, FAINT_INK, INK, PAPER, write

WIDTH, MARGIN, LINE, TYPE, HEADING = 350, 12, 19, 12.5, 15
TABLE_WIDTH = 320
CAPTION_WIDTH, CAPTION_HEIGHT = 720, 58  # the longest caption fits in that width


class Card:
    """A dark rounded card, filled from the top in unscaled units and cut to its content."""

    def __init__(self, scale: float, width: int = WIDTH, height: int = 720) -> None:
        self.scale, self.width, self.y = scale, width, MARGIN / 2
        self.image = Image.new("RGB", (round(width * scale), round(height * scale)), PAPER)
        self.pen = ImageDraw.Draw(self.image)

    def write(self, x: float, text: str, color: tuple[int, ...] = INK, anchor: str = "lm", size: float = TYPE) -> float:
        """Write on the current line, and return the width."""
        at, room = (x * self.scale, (self.y + LINE / 2) * self.scale), (self.width - MARGIN - x) * self.scale
        return (
            write(self.pen, at, text, size * self.scale, color, anchor, room if anchor == "lm" else np.inf) / self.scale
        )

    def lines(self, texts: Sequence[str], color: tuple[int, ...] = INK, x: float = MARGIN) -> None:
        for text in filter(None, texts):
            self.write(x, text, color)
            self.y += LINE

    def heading(self, title: str, detail: str = "") -> None:
        self.y += 2
        self.write(MARGIN + self.write(MARGIN, title, size=HEADING) + 10, detail, FAINT_INK)
        self.y += LINE + 3

    def paste(self, image: Image.Image, x: float, y: float) -> None:
        self.image.paste(image, (round(x * self.scale), round(y * self.scale)))

    def box(self, x: float, y: float, width: float, height: float) -> list[int]:
        return [round(each * self.scale) for each in (x, y, x + width, y + height)]

    def finished(self, width: float | None = None) -> Array:
        """Return RGBA rows, top first."""
        image = self.image.crop(tuple(self.box(0, 0, width or self.width, self.y + MARGIN / 2)))  # type: ignore[arg-type]
        corners = Image.new("L", image.size)
        ImageDraw.Draw(corners).rounded_rectangle((0, 0, image.width - 1, image.height - 1), 6 * self.scale, 255)
        return np.array(Image.composite(image.convert("RGBA"), Image.new("RGBA", image.size), corners))


def label_card(text: str, scale: float) -> Array:
    card = Card(scale, 2 * WIDTH, 2 * LINE)
    card.y = 3
    width = card.write(MARGIN * 0.75, text)
    card.y += LINE - 3
    return card.finished(width + MARGIN * 1.5)


def caption_card(number: int, width: int, scale: float) -> Array:
    """The title and the caption of a step, counted from 1, in a band `width` pixels wide."""
    step = STEPS[min(number, len(STEPS)) - 1]
    image = Image.new("RGBA", (max(width, 1), round(CAPTION_HEIGHT * scale)), BACKDROP)
    pen, margin = ImageDraw.Draw(image), MARGIN * scale
    write(pen, (margin, 18 * scale), step.title, 19 * scale)
    write(pen, (width - margin, 18 * scale), f"{number} / {len(STEPS)}", TYPE * scale, FAINT_INK, "rm")
    write(pen, (margin, 42 * scale), step.caption, 14 * scale, room=width - 2 * margin)
    return np.array(image)


def legend_card(picture: Picture, shadings: Sequence[Shading], scale: float) -> Array:
    card = Card(scale, height=200)
    card.heading(picture.overlay.label, settings_line(picture, *shadings))
    if picture.overlay.ramp:
        key = legend(picture.overlay, card.image.width)
        card.paste(key, 0, card.y)
        card.y += key.height / scale + 2
    if picture.name == "fit":
        card.lines([textures_line(picture)], FAINT_INK)
    card.lines([key_line(picture)], FAINT_INK)
    return card.finished()


def table_card(table: FilterTable, scale: float) -> Array:
    card = Card(scale, TABLE_WIDTH)
    card.heading("Filters", f"{table.coverage.pixels:,} pixels")
    if not table.coverage.pixels:
        card.lines(["No texture in view"], FAINT_INK)
        return card.finished()
    for index, (title, reads, error) in enumerate(table.cells()):
        color = INK if index else FAINT_INK
        card.write(MARGIN, title, color)
        card.write(210, reads, color, "rm")
        card.write(card.width - MARGIN, error, color, "rm")
        card.y += LINE
    card.lines(table.facts(), FAINT_INK)
    return card.finished()


def shown(colors: Array, is_color: bool) -> Image.Image:
    """Turn (H, W, 4) linear colors with row 0 at the bottom into a picture."""
    packed = pack_colors(colors.reshape(-1, 4), is_color)
    return Image.fromarray(packed.view(np.uint8).reshape(colors.shape)[::-1]).convert("RGB")


def level_image(chain: MipChain, level: int, size: tuple[int, int], is_color: bool) -> Image.Image:
    """A level at any size: in big texels, or from a coarser level if it is larger than that."""
    small = next((each for each in chain.levels[level:] if len(each) <= 2 * size[1]), chain.levels[-1])
    method = Image.Resampling.NEAREST if len(small) <= size[1] else Image.Resampling.BOX
    return shown(as_rgba(to_linear(small, chain.srgb)), is_color).resize(size, method)


def chain_card(texture: Texture, scale: float) -> Array:
    """Every level at the same size, each underlined in its color of the Mip Level overlay."""
    chain, ramp = texture.chain(), OVERLAYS["mip-level"].ramp
    assert ramp is not None
    columns, cell = 4, (WIDTH - MARGIN) // 4
    card = Card(scale)
    card.heading("Mip Chain", texture.title)
    side = round((cell - MARGIN) * scale)
    width, height = fitted(chain.width, chain.height, side)
    for first in range(0, len(chain.levels), columns):
        levels = range(first, min(first + columns, len(chain.levels)))
        for level in levels:
            x, table = MARGIN + (level - first) * cell, ramp_table(ramp)
            card.paste(level_image(chain, level, (width, height), texture.is_color), x, card.y)
            color = table[round(min(ramp.position(level), 1) * (len(table) - 1)), :3]
            card.pen.rectangle(card.box(x, card.y + height / scale + 1, cell - MARGIN - 1, 3), tuple(color.tolist()))
        card.y += height / scale + 5
        for level in levels:
            rows, across, _ = chain.levels[level].shape
            card.write(MARGIN + (level - first) * cell, f"{level}: {across}×{rows}", FAINT_INK)
        card.y += LINE + 4
    return card.finished()
