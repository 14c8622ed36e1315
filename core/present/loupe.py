"""The pixels around one point of a view. They are only drawn larger, so each keeps the level that it read."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..base.arrays import Array
from .plate import on_sky


def joined(sides: Sequence[Array], split: float, box: tuple[int, int, int, int]) -> Image.Image:
    """Cut (left, top, right, bottom) out of a view that may be split. Beyond its edges there is sky."""
    left, right = (np.asarray(Image.fromarray(each).crop(box)) for each in (sides[0], sides[-1]))
    is_right = np.arange(box[0], box[2]) + 0.5 >= split * sides[0].shape[1]
    return on_sky(np.where(is_right[:, None], right, left))


def around(sides: Sequence[Array], split: float, x: int, y: int, reach: int) -> Array:
    """Return opaque RGBA rows, `reach` pixels to each side of this one."""
    return np.asarray(joined(sides, split, (x - reach, y - reach, x + reach + 1, y + reach + 1)).convert("RGBA"))
