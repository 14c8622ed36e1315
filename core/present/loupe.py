"""The pixels around one point of a view. They are only drawn larger, so each keeps the level that it read."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..base.arrays import Array
from .plate import on_sky

SMALLEST_REACH, LARGEST_REACH = 8, 28  # the worst place is a tile of 32×32 pixels


def joined(sides: Sequence[Array], split: float, box: tuple[int, int, int, int]) -> Image.Image:
    """Cut (left, top, right, bottom) out of a view that may be split. Beyond its edges there is sky."""
    left, right = (np.asarray(Image.fromarray(each).crop(box)) for each in (sides[0], sides[-1]))
    is_right = np.arange(box[0], box[2]) + 0.5 >= split * sides[0].shape[1]
    return on_sky(np.where(is_right[:, None], right, left))


def around(sides: Sequence[Array], split: float, x: int, y: int, reach: int) -> Array:
    """Return opaque RGBA rows, `reach` pixels to each side of this one."""
    return np.asarray(joined(sides, split, (x - reach, y - reach, x + reach + 1, y + reach + 1)).convert("RGBA"))


def close_up_square(rgba: Array, x: int, y: int) -> tuple[int, int, int]:
    """Return the middle and the reach of a square at this pixel, drawn tight around a far object."""
    left, top = max(x - LARGEST_REACH, 0), max(y - LARGEST_REACH, 0)
    rows, columns = np.nonzero(rgba[top : y + LARGEST_REACH + 1, left : x + LARGEST_REACH + 1, 3])
    if not len(rows):
        return x, y, LARGEST_REACH
    reach = np.clip(max(np.ptp(rows), np.ptp(columns)) // 2 + 2, SMALLEST_REACH, LARGEST_REACH)
    return left + int(columns.min() + columns.max()) // 2, top + int(rows.min() + rows.max()) // 2, int(reach)
