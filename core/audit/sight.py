"""Some pixels of one view that read one texture, and how differently two versions of it look there.

Errors of every role are in one unit, 1/255: a normal's is its angle in degrees, and a cut-out pixel that
changes sides counts as 100, so that one pixel in a hundred uses up a mean limit of 1.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel
from ..export.recipe import Recipe
from ..render.raster.runs import Patch
from ..render.shading.difference import angle_difference, color_difference
from ..texture.sampling.filtering import filter_texels
from ..texture.sampling.rows import Lookups
from ..texture.sampling.settings import Sampler
from ..texture.sampling.state import sampler_state
from ..texture.sampling.texels import Texels
from .settings import AuditSettings

TILE = 8
FLIP_ERROR = 100.0


class Version(NamedTuple):
    """A texture's wide form, which may lack the levels finer than `first`."""

    texels: Texels
    first: int
    is_borrowed: bool = False  # the cache counts its bytes already

    @property
    def nbytes(self) -> int:
        return 0 if self.is_borrowed else self.texels.nbytes

    def without(self, dropped: int) -> "Version":
        """The same texture with its finest levels gone."""
        texels = self.texels
        width, height = max(1, texels.width >> dropped), max(1, texels.height >> dropped)
        return Version(
            texels._replace(starts=texels.starts[dropped:], width=width, height=height), max(0, self.first - dropped)
        )


@dataclass(eq=False)
class Sight:
    patch: Patch
    lookups: Lookups
    sampler: Sampler
    size: tuple[int, int]  # of the view
    finest: int = 0  # the finest level that it reads of the full-size texture
    has_area: Array | None = None  # set if some pixels' UVs are collapsed

    def colors(self, version: Version) -> Array:
        texels = version.texels
        state = sampler_state(self.sampler, texels.width, texels.height, len(texels.starts))
        floor = float(version.first)
        state = state._replace(min_level=max(state.min_level, floor), max_level=max(state.max_level, floor))
        return filter_texels(texels, self.lookups, state)

    def keep(self, mask: Array) -> "Sight":
        return Sight(
            self.patch.keep(mask), self.lookups.take(np.flatnonzero(mask)), self.sampler, self.size, self.finest
        )

    @cached_property
    def tiles_across(self) -> int:
        return -(-self.size[0] // TILE)


class Loss(NamedTuple):
    total: float = 0.0
    pixels: int = 0
    tiles: Array = np.zeros(1, np.float32)  # summed errors

    @classmethod
    def joined(cls, losses: Iterable["Loss"]) -> "Loss":
        totals, pixels, tiles = zip(cls(), *losses, strict=True)
        return cls(sum(totals), sum(pixels), sum(tiles[1:], tiles[0]))

    @property
    def mean(self) -> float:
        return self.total / max(self.pixels, 1)

    @property
    def worst_tile(self) -> float:
        return float(self.tiles.max()) / TILE**2

    def is_within(self, settings: AuditSettings, slack: float = 1.0) -> bool:
        return self.mean <= settings.mean_limit * slack + 1e-3 and self.worst_tile <= settings.tile_limit + 1e-3


def pixel_errors(recipe: Recipe, first: Array, second: Array) -> tuple[Array, int]:
    """Return (n,) errors, and the number of pixels that show at all."""
    if recipe.meaning.role == "normal":
        return angle_difference(first, second), len(first)
    errors = color_difference(first, second, recipe.meaning.is_color) * np.float32(255)
    if recipe.meaning.is_cut:
        was, now = (each[:, recipe.meaning.mask_channels[0]] >= recipe.meaning.cutoff for each in (first, second))
        shown = errors * was if recipe.meaning.mask_channels[0] == 3 else np.float32(0)
        return np.where(was != now, np.float32(FLIP_ERROR), shown), int(np.count_nonzero(was | now))
    if recipe.meaning.has_alpha:
        weight = first[:, 3] if recipe.meaning.is_weighted else 1
        errors = np.maximum(errors * weight, np.abs(first[:, 3] - second[:, 3]) * np.float32(255))
    return errors, len(errors)


@kernel
def _add_to_tiles(runs: Array, errors: Array, across: int, tiles: Array) -> None:
    pixel = 0
    for run in runs:
        row = tiles[run.y // TILE * across :]
        for step in range(run.length):
            row[np.uint64(run.x + step) // np.uint64(TILE)] += errors[np.uint64(pixel + step)]
        pixel += run.length


def loss_between(sight: Sight, recipe: Recipe, first: Array, second: Array) -> Loss:
    errors, pixels = pixel_errors(recipe, first, second)
    tiles = np.zeros(sight.tiles_across * -(-sight.size[1] // TILE), np.float32)
    _add_to_tiles(sight.patch.runs, errors, sight.tiles_across, tiles)
    return Loss(float(tiles.sum()), pixels, tiles)
