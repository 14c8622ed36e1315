"""A texture with its mips. Levels are (height, width, channels) with row 0 at v = 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.limits import check_image_size
from .halve import NARROWEST, halve
from .resample import resample
from .sizes import level_sizes
from .transfer import from_linear, to_linear


@dataclass(frozen=True, eq=False)
class MipChain:
    """Levels rest as they are stored: uint8, uint16 or float32, and sRGB-encoded if `srgb`.

    One channel is gray, two are gray and alpha. The levels must not change once sampled.
    """

    levels: tuple[Array, ...]
    srgb: bool

    @classmethod
    def build(cls, pixels: Any, srgb: bool = True) -> "MipChain":
        """Make every level down to 1×1 with a box filter in linear light."""
        levels = [_checked(pixels)]
        for size in level_sizes(levels[0].shape[1], levels[0].shape[0])[1:]:
            levels.append(box_filtered(levels[-1], size, srgb))
        return cls(tuple(levels), bool(srgb))

    @classmethod
    def from_levels(cls, levels: Sequence[Any], srgb: bool = False) -> "MipChain":
        """Take levels as given, largest first. The chain may stop before 1×1."""
        checked = tuple(_checked(level) for level in levels)
        if not checked:
            raise InputError("A mip chain needs at least one level")
        height, width, channels = checked[0].shape
        shapes = [(rows, columns, channels) for columns, rows in level_sizes(width, height)]
        if len(checked) > len(shapes):
            raise InputError(f"A {width}×{height} chain has {len(shapes)} levels, not {len(checked)}")
        for index, (level, shape) in enumerate(zip(checked, shapes, strict=False)):
            if (level.shape, level.dtype) != (shape, checked[0].dtype):
                raise InputError(f"Level {index} is {level.shape} {level.dtype}. Make it {shape} {checked[0].dtype}")
        return cls(checked, bool(srgb))

    @property
    def width(self) -> int:
        return int(self.levels[0].shape[1])

    @property
    def height(self) -> int:
        return int(self.levels[0].shape[0])

    @property
    def channels(self) -> int:
        return int(self.levels[0].shape[2])

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self.levels)


def _checked(pixels: Any) -> Array:
    level = np.asarray(pixels)
    if level.ndim == 2:
        level = level[..., None]
    if level.ndim != 3 or not 1 <= level.shape[2] <= 4:
        raise InputError(f"Pixels have shape {level.shape}. Use (height, width, 1 to 4 channels)")
    check_image_size("The texture", level.shape[1], level.shape[0])
    if level.dtype.kind != "f" and level.dtype not in (np.uint8, np.uint16):
        raise InputError(f"Pixels are {level.dtype}. Use uint8, uint16 or float32")
    return np.require(level, np.dtype(np.float32) if level.dtype.kind == "f" else level.dtype, ["C", "W"])


def box_filtered(source: Array, size: tuple[int, int], srgb: bool) -> Array:
    if source.dtype == np.uint8 and source.shape[:2] == (2 * size[1], 2 * size[0]) and source.shape[1] >= NARROWEST:
        return halve(source, srgb)
    target = np.empty((size[1], size[0], source.shape[2]), source.dtype)
    resample(source, target, lambda rows: to_linear(rows, srgb), lambda rows: from_linear(rows, source.dtype, srgb))
    return target
