"""How far apart two versions of one map are on the screen, with no lighting.

Errors of every role are in one unit, 1/255: a normal's is its angle in degrees, and a cut-out pixel that
changes sides counts as 100, so that one pixel in a hundred uses up a mean limit of 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel
from ..export.meaning import Meaning
from ..render.shading.difference import angle_difference, color_difference
from ..scene.slots import ALPHA

MAP_TILE = 8
CHANGED_SIDES = 100.0


def _as_read(meaning: Meaning, texels: Array) -> Array:
    """A color channel that no material reads may hold anything once it is encoded, so a read one stands in for it."""
    read = [channel for channel in range(ALPHA) if meaning.usage.slots[channel]]
    if len(read) in (0, ALPHA):
        return texels
    return texels.T[[*(channel if channel in read else read[0] for channel in range(ALPHA)), ALPHA]].T


def pixel_errors(meaning: Meaning, first: Array, second: Array) -> tuple[Array, Array | None]:
    """Return (n,) errors, and which pixels show at all; None if all do."""
    if meaning.role == "normal":
        return angle_difference(first, second), None
    errors = color_difference(_as_read(meaning, first), _as_read(meaning, second), meaning.is_color) * np.float32(255)
    if meaning.is_cut:
        was, now = (each[:, meaning.mask_channels[0]] >= meaning.cutoff for each in (first, second))
        shown = errors * was if meaning.mask_channels[0] == 3 else np.float32(0)
        return np.where(was != now, np.float32(CHANGED_SIDES), shown), was | now
    if meaning.has_alpha and (meaning.usage.slots[ALPHA] or not meaning.usage.all_slots):
        weight = first[:, 3] if meaning.is_weighted else 1
        errors = np.maximum(errors * weight, np.abs(first[:, 3] - second[:, 3]) * np.float32(255))
    return errors, None


@kernel
def _add_to_tiles(places: Array, errors: Array, width: int, top: int, tiles: Array) -> None:
    row_start = row = 0
    for index, place in enumerate(places):
        if not row_start <= place < row_start + width:  # seldom, which saves a division
            row = place // width
            row_start = row * width
        tiles[np.uint64(row // MAP_TILE - top), np.uint64(place - row_start) // np.uint64(MAP_TILE)] += errors[index]


class MapErrors(NamedTuple):
    pixels: int
    top: int  # the first row of tiles
    tiles: Array  # summed errors

    @classmethod
    def between(cls, meaning: Meaning, first: Array, second: Array, places: Array, width: int) -> "MapErrors":
        """`places` index a flat picture of this width."""
        errors, shows = pixel_errors(meaning, first, second)
        top, bottom = (int(place) // width // MAP_TILE for place in (places.min(), places.max()))
        tiles = np.zeros((bottom - top + 1, -(-width // MAP_TILE)), np.float32)
        _add_to_tiles(places, errors, width, top, tiles)
        return cls(len(errors) if shows is None else int(np.count_nonzero(shows)), top, tiles)

    @classmethod
    def joined(cls, parts: Sequence["MapErrors"]) -> "MapErrors":
        top, bottom = min(part.top for part in parts), max(part.top + len(part.tiles) for part in parts)
        tiles = np.zeros((bottom - top, parts[0].tiles.shape[1]), np.float32)
        for part in parts:
            tiles[part.top - top :][: len(part.tiles)] += part.tiles
        return cls(sum(part.pixels for part in parts), top, tiles)

    @property
    def mean(self) -> float:
        return float(self.tiles.sum(dtype=np.float64)) / max(self.pixels, 1)

    @property
    def worst_tile(self) -> float:
        return float(self.tiles.max()) / MAP_TILE**2

    @property
    def worst_corner(self) -> tuple[int, int]:
        """The worst tile's top and left."""
        row, column = divmod(int(self.tiles.argmax()), self.tiles.shape[1])
        return (self.top + row) * MAP_TILE, column * MAP_TILE
