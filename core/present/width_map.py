"""Baked filter widths and filterMaps, as pictures."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..render.checker.contract import FilterMap
from .catalog import OVERLAYS
from .paint import pack_values
from .picture import Picture

STRIP_CELL = 32


def filter_map_strip(contract: FilterMap) -> Array:
    """The levels side by side as squares, the finest first."""
    return np.tile(np.repeat(np.array(contract.level_values, np.uint8), STRIP_CELL)[:, None], (STRIP_CELL, 1, 1))


class WidthMap(NamedTuple):
    widths: Array  # (H, W) float32 from the top, or (H, W, 3) for the three axes; NaN where there is none
    notes: list[str]

    def picture(self) -> Picture:
        overlay = OVERLAYS["filter-width"]
        assert overlay.ramp is not None
        largest = self.widths if self.widths.ndim == 2 else self.widths.max(axis=2)
        packed = pack_values(largest.ravel(), overlay.ramp).reshape(largest.shape)
        return Picture("filter-width", overlay, packed, largest)
