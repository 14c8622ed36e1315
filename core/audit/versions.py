"""The versions of a texture that an audit compares: at full size, and as it would ship."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.memo import forget, recall, remember
from ..export.encoding import as_read, level_encoder, levels_for
from ..export.recipe import Recipe
from ..texture.codecs.trial import round_trip_chosen
from ..texture.formats import Format
from ..texture.mips.chain import MipChain
from ..texture.mips.sizes import level_size
from ..texture.sampling.texels import widen
from .reads import NEVER, blocks_read
from .sight import Version


class Choice(NamedTuple):
    dropped: int
    format: Format


def full_chain(recipe: Recipe) -> MipChain:
    plain = replace(recipe, settings=replace(recipe.settings, preset="any", container="auto"))
    own = recipe.source.texture.chain()
    return remember(("levels", plain), lambda: levels_for(plain, own.levels[0], own))


def _version(levels: list[Array], srgb: bool, first: int, size: tuple[int, int]) -> Version:
    texels = widen(MipChain(tuple(np.require(level, requirements=["C", "W"]) for level in levels), srgb))
    starts = np.concatenate([np.zeros(first, np.int32), texels.starts])
    return Version(texels._replace(starts=starts, width=size[0], height=size[1]), first)


def full_version(recipe: Recipe, finest: int) -> Version:
    key = "full", recipe
    if (known := recall(key)) is not None and known.first > finest:
        forget(key)

    def make() -> Version:
        chain = full_chain(recipe)
        first = min(finest, len(chain.levels) - 1)
        return _version(list(chain.levels[first:]), chain.srgb, first, (chain.width, chain.height))

    return remember(key, make)


def shipped_version(recipe: Recipe, choice: Choice, finest: Array) -> Version:
    full, dropped = full_chain(recipe), choice.dropped
    recipe = recipe.advised(choice.format, level_size(full.width, full.height, dropped))
    if dropped < len(full.levels) and recipe.size == full.levels[dropped].shape[1::-1]:
        levels = full.levels[dropped:]
    else:
        levels = levels_for(recipe, recipe.source.texture.chain().levels[0]).levels
        finest = np.maximum(finest, 1) - 1
    first, decoded = min(max(int(finest.min()) - dropped, 0), len(levels) - 1), []
    for index in range(first, len(levels)):
        height, width = levels[index].shape[:2]
        level = index + dropped if recipe.has_mips else NEVER - 1
        chosen = np.flatnonzero(
            blocks_read(finest, level, choice.format.block_counts(width, height), min(width, height))
        )
        decoded.append(as_read(recipe, round_trip_chosen(level_encoder(recipe, levels[index], index), chosen)))
    return _version(decoded, recipe.stores_srgb, first, recipe.size)
