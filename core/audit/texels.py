"""The versions of a texture that an audit samples. Each lacks the levels that no view reads, to save memory."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..base.native.jit import kernel
from ..export.encoding import as_read, level_encoder, uncompressed_chain
from ..export.gltf.images import browser_chain
from ..export.preview import preview_of
from ..export.recipe import Recipe
from ..export.settings import ExportSettings
from ..render.lighting.fragments import Fetch
from ..texture.codecs.trial import round_trip_chosen
from ..texture.mips.chain import MipChain
from ..texture.mips.sizes import level_sizes
from ..texture.sampling.footprint import measure_footprints
from ..texture.sampling.rows import U, V
from ..texture.sampling.settings import Sampler
from ..texture.sampling.texels import Texels, widen_from
from .reads import wrapped

WHOLLY_TRIED_TEXELS = 64 * 64  # a level this small is encoded whole


def _first_level(recipe: Recipe, finest: int, level_count: int) -> int:
    """`finest` is the finest level that is read of the source."""
    texture, (width, height) = recipe.source.texture, recipe.size
    dropped = math.ceil(math.log2(max(texture.width / width, texture.height / height, 1)))
    return min(max(finest - dropped, 0), level_count - 1)


def _trimmed(chain: MipChain, first: int) -> Texels:
    return widen_from(first, chain.levels[first:], chain.srgb, (chain.width, chain.height))


def source_texels(recipe: Recipe, finest: int) -> Texels:
    """What the advice is held against: the image as it is, with the mips that a GPU would make.

    Where that picture is itself the fault, it is the cured one at full size: a cut-out that keeps its coverage,
    islands that do not bleed, or data that is not decoded as sRGB.
    """
    texture = recipe.source.texture
    is_cured = not recipe.source.has_plain_mips or recipe.meaning.srgb != texture.srgb

    def make() -> Texels:
        chain = uncompressed_chain(replace(recipe, settings=ExportSettings())) if is_cured else texture.chain()
        if not recipe.has_mips:
            return _trimmed(MipChain(chain.levels[:1], chain.srgb), 0)
        return _trimmed(chain, min(finest, len(chain.levels) - 1))

    if finest == 0 and recipe.has_mips and not is_cured:
        return texture.texels()
    return remember(("source texels", recipe.source, finest), make)


def uncompressed_texels(recipe: Recipe, finest: int) -> Texels:
    chain = uncompressed_chain(recipe)
    return _trimmed(chain, _first_level(recipe, finest, len(chain.levels)))


def exported_texels(recipe: Recipe, finest: int) -> Texels:
    """Decoded from the very blocks that an export writes."""

    def make() -> Texels:
        if recipe.settings.textures and recipe.format.family == "plain" and not recipe.source.is_kept:
            chain = browser_chain(recipe)
        else:
            chain = preview_of(recipe.source, recipe.settings).chain()
        return _trimmed(chain, _first_level(recipe, finest, len(chain.levels)))

    return remember(("exported texels", recipe, finest), make)


@kernel
def _mark_blocks(rows: Array, levels: Array, wraps: tuple[int, int], grids: Array, is_read: Array) -> None:
    """`grids` has, for each level: its first block, its blocks across and down, and how many its texels fill."""
    for index in range(len(levels)):
        across, down = wrapped(rows[U, index], wraps[0]), 1 - wrapped(rows[V, index], wraps[1])
        for level in range(int(levels[index]), min(int(levels[index]) + 2, len(grids))):
            first, columns, lines, filled_columns, filled_lines = grids[level]
            column, line = min(across * filled_columns, columns - 1), min(down * filled_lines, lines - 1)
            is_read[int(first + int(line) * columns + int(column))] = True


def _blocks_read(recipe: Recipe, level_count: int, fetches: Sequence[Fetch], sampler: Sampler) -> list[Array]:
    """For each level, the blocks under the middles of the pixels' footprints."""
    sizes = np.array(level_sizes(*recipe.size)[:level_count])
    filled = sizes / recipe.format.block
    counts = np.ceil(filled).prod(axis=1).astype(np.intp)
    grids = np.column_stack([np.cumsum(counts) - counts, np.ceil(filled), filled])
    is_read = np.repeat(sizes.prod(axis=1) <= WHOLLY_TRIED_TEXELS, counts)
    for fetch in fetches if not is_read.all() else ():
        state = fetch.state(sampler, *recipe.size, level_count)
        levels = measure_footprints(fetch.lookups, state).level
        _mark_blocks(fetch.lookups.rows, levels, (state.wrap_u, state.wrap_v), grids, is_read)
    return [np.flatnonzero(level) for level in np.split(is_read, np.cumsum(counts)[:-1])]


def trial_texels(recipe: Recipe, chain: MipChain, finest: int, fetches: Sequence[Fetch], sampler: Sampler) -> Texels:
    """As exported where these pixels read; elsewhere the chain is left uncompressed."""
    # The map of used texels is slow at every size, and matters little here.
    recipe = replace(recipe, source=replace(recipe.source, used=None))
    if recipe.format.family == "astc":  # it is slow, and has many formats to try; verifying makes up for this
        recipe = replace(recipe, settings=replace(recipe.settings, quality="fast"))
    first = _first_level(recipe, finest, len(chain.levels))
    chosen = _blocks_read(recipe, len(chain.levels), fetches, sampler)
    decoded = [
        as_read(recipe, round_trip_chosen(level_encoder(recipe, chain.levels[index], index), chosen[index]))
        for index in range(first, len(chain.levels))
    ]
    return widen_from(first, decoded, recipe.stores_srgb, recipe.size)
