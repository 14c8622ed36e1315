"""A step of the lecture as a picture, laid out as the viewport does it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..base.arrays import Array
from ..render.settings import Side
from ..scene.snapshot import Shot
from .cards import caption_card, label_card
from .loupe import joined
from .picture import Drawn
from .probe_card import FOOTPRINT_COLOR
from .stage import GAP, Box, Stage
from .text import BACKDROP

SIZE, SCALE = (1920, 1080), 1.9
LATER_QUADS = 0.3  # of their brightness, while the rasterizer is stepped
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


class Slide(NamedTuple):
    step: int  # counted from 1
    shot: Shot
    sides: tuple[Side, ...]
    split: float
    cards: tuple[str, ...]
    probe: tuple[int, int] | None
    is_stepping: bool


def _view(slide: Slide, drawn: Sequence[Drawn]) -> Image.Image:
    camera = slide.shot.camera
    pixels = np.array(joined([each.picture.rgba for each in drawn], slide.split, (0, 0, camera.width, camera.height)))
    if slide.probe and slide.is_stepping:
        rows, columns = np.indices(pixels.shape[:2]) // 2
        column, row = slide.probe[0] // 2, slide.probe[1] // 2
        is_later = (rows > row) | ((rows == row) & (columns > column))
        pixels[is_later] = pixels[is_later] * LATER_QUADS
    return Image.fromarray(pixels)


def _paste(image: Image.Image, rgba: Array, box: Box) -> None:
    card = Image.fromarray(rgba).resize((int(box.width), int(box.height)), Image.Resampling.LANCZOS)
    image.paste(card, (int(box.left), int(box.top)), card)


def _mark_probe(image: Image.Image, picture: Box, step: float, x: int, y: int) -> None:
    pen = ImageDraw.Draw(image)
    for column, row, pixels, color in (x - x % 2, y - y % 2, 2, WHITE), (x, y, 1, FOOTPRINT_COLOR):
        left, top = picture.left + column * step, picture.top + row * step
        for rim, ink, width in (4, BLACK, 5), (3, color, 3):
            pen.rectangle(
                (left - rim, top - rim, left + pixels * step + rim, top + pixels * step + rim), None, ink, width
            )


def _mark_split(image: Image.Image, slide: Slide, stage: Stage) -> None:
    picture, gap = stage.picture, GAP * stage.scale
    x = picture.left + slide.split * picture.width
    for ink, width in (BLACK, 6), (WHITE, 4):
        ImageDraw.Draw(image).line((x, picture.top, x, picture.top + picture.height - 1), ink, width)
    for index, side in enumerate(slide.sides):
        label = label_card(side.title, stage.scale)
        height, width = label.shape[:2]
        _paste(image, label, Box(x + gap if index else x - gap - width, picture.top + gap, width, height))


def slide_image(slide: Slide, drawn: Sequence[Drawn], stage: Stage, cards: Mapping[str, Array]) -> Image.Image:
    image, picture = Image.new("RGB", SIZE, BACKDROP), stage.picture
    view = _view(slide, drawn).resize((int(picture.width), int(picture.height)), Image.Resampling.NEAREST)
    image.paste(view, (int(picture.left), int(picture.top)))
    image.paste(Image.fromarray(caption_card(slide.step, SIZE[0], stage.caption_scale)))
    if len(slide.sides) > 1:
        _mark_split(image, slide, stage)
    if slide.probe:
        _mark_probe(image, picture, picture.width / slide.shot.camera.width, *slide.probe)
    for name, card in cards.items():
        _paste(image, card, stage.cards[name].holding(card.shape[1], card.shape[0]))
    return image
