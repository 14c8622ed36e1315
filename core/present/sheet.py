"""Several captioned views side by side."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from ..base.arrays import Array
from .plate import on_sky
from .text import FAINT_INK, PAPER, write

CELL_WIDTH, GAP, CAPTION, HEADER = 480, 16, 44, 72


class Cell(NamedTuple):
    rgba: Array
    title: str
    detail: str


def sheet(title: str, cells: Sequence[Cell], columns: int, legends: Sequence[Image.Image] = ()) -> Image.Image:
    views = [on_sky(cell.rgba, max(1, CELL_WIDTH // cell.rgba.shape[1])) for cell in cells]
    step_x, step_y = views[0].width + GAP, views[0].height + CAPTION + GAP
    bottom = HEADER + step_y * math.ceil(len(cells) / columns)
    footer = max((each.height + GAP for each in legends), default=0)
    image = Image.new("RGB", (GAP + columns * step_x, bottom + footer), PAPER)
    pen = ImageDraw.Draw(image)
    write(pen, (GAP, HEADER / 2), title, 34)
    for index, (cell, view) in enumerate(zip(cells, views, strict=True)):
        x, y = GAP + index % columns * step_x, HEADER + index // columns * step_y
        image.paste(view, (x, y + CAPTION))
        write(pen, (x, y + CAPTION / 2), cell.title, 24)
        write(pen, (x + view.width, y + CAPTION / 2), cell.detail, 22, FAINT_INK, "rm")
    for index, each in enumerate(legends):
        image.paste(each, (index * image.width // len(legends), bottom))
    return image
