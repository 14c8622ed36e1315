"""Lays out a caption, a picture and its cards so that none covers another, on a screen or a slide.

Each card goes into a column left of the picture or a row below it. Text and picture compete for the room, so of
all those ways and all sizes of text we take the one with the largest product of the two. Pixels count from the
top left.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .cards import CAPTION_HEIGHT, CAPTION_WIDTH

GAP = 8
SMALLEST_SCALE, SCALE_STEP = 0.3, 0.05
SMALLEST_PICTURE = 0.4  # of the width; down to this the picture gives way, before text gets smaller than usual
Size = tuple[int, int]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def fitted(self, width: float, height: float) -> "Box":
        """The largest box of this shape in our middle."""
        zoom = min(self.width / width, self.height / height)
        left, top = self.left + (self.width - width * zoom) / 2, self.top + (self.height - height * zoom) / 2
        return Box(round(left), round(top), max(1, round(width * zoom)), max(1, round(height * zoom)))

    def holding(self, width: int, height: int) -> "Box":
        """Where a card goes: into our corner, made smaller only if it must be."""
        zoom = min(1, (self.width + 1) / width, (self.height + 1) / height)
        return Box(round(self.left), round(self.top), round(width * zoom), round(height * zoom))


class Stage(NamedTuple):
    picture: Box
    cards: Mapping[str, Box]
    scale: float
    caption_scale: float


def _arranged(area: Box, shape: Size, column: dict[str, Size], row: dict[str, Size], scale: float) -> Stage | None:
    gap = GAP * scale
    column_width = max((width * scale + gap for width, _ in column.values()), default=0)
    row_height = max((height * scale + gap for _, height in row.values()), default=0)
    room = Box(area.left + column_width, area.top, area.width - column_width, area.height - row_height)
    if min(room.width, room.height) < 1:
        return None
    picture = room.fitted(*shape)._replace(top=round(area.top))
    cards, top = {}, area.top
    for name, (width, height) in column.items():
        cards[name] = Box(area.left, top, width * scale, height * scale)
        top += height * scale + gap
    row_width = sum(width * scale + gap for width, _ in row.values()) - gap
    row_top = picture.top + picture.height + gap
    row_start = area.left if top <= row_top else room.left  # it may run on under a short column
    left = min(picture.left, area.left + area.width - row_width)
    if top - gap > area.top + area.height or left < int(row_start):  # the picture lies on whole pixels
        return None
    for name, (width, height) in row.items():
        cards[name] = Box(left, row_top, width * scale, height * scale)
        left += width * scale + gap
    spare = area.top + area.height - max(box.top + box.height for box in (picture, *cards.values()))
    lowered = {name: box._replace(top=box.top + spare // 2) for name, box in cards.items()}
    return Stage(picture._replace(top=picture.top + spare // 2), lowered, scale, 0)


@lru_cache(maxsize=8)
def stage(size: Size, shape: Size, cards: tuple[tuple[str, Size], ...], has_caption: bool, scale: float) -> Stage:
    """Fill `size` pixels. `shape` is the picture's, the cards' sizes are at a scale of 1, and `scale` is the most."""
    caption_scale = max(min(scale, size[0] / CAPTION_WIDTH), SMALLEST_SCALE)
    top = CAPTION_HEIGHT * caption_scale if has_caption else GAP
    area = Box(GAP, top, max(size[0] - 2 * GAP, 1), max(size[1] - top - GAP, 1))
    columns = [dict(chosen) for count in range(len(cards) + 1) for chosen in combinations(cards, count)]
    tried = (
        _arranged(area, shape, column, {name: each for name, each in cards if name not in column}, smaller)
        for smaller in np.arange(scale, SMALLEST_SCALE, -SCALE_STEP).round(2).tolist()
        for column in columns
    )
    without_cards = Stage(area.fitted(*shape), {}, SMALLEST_SCALE, 0)

    def merit(each: Stage) -> tuple[bool, float]:
        is_legible = each.scale >= min(scale, 1) and each.picture.width >= SMALLEST_PICTURE * area.width
        return is_legible, each.scale * each.picture.width

    best = max(filter(None, tried), key=merit, default=without_cards)
    return best._replace(caption_scale=caption_scale)
