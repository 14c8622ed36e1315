"""Makes the uncompressed levels of a recipe. Each is filtered from the uncompressed one above it."""

import numpy as np

from ..base.arrays import Array
from ..scene.slots import ALPHA, BLUE
from ..texture.mips.chain import MipChain, box_filtered
from ..texture.mips.normals import renormalized, with_rebuilt_z
from ..texture.mips.resample import resample
from ..texture.mips.sizes import level_sizes
from ..texture.mips.transfer import from_linear, to_linear
from ..texture.mips.transparency import coverage, dilate, keep_coverage, unweighted, weighted
from .recipe import Recipe, wanted_size

HALF_MAX, FAR_FROM_OVERFLOW = 65504.0, 1e30


def mask_channels(recipe: Recipe, level: Array) -> list[int]:
    """Where the recipe's mask lies in a level, which may be gray, or gray and alpha."""
    count = level.shape[2]
    places = (count - 1 if each == ALPHA else each if count > BLUE else 0 for each in recipe.meaning.mask_channels)
    return list(dict.fromkeys(places))


def is_plain_chain(recipe: Recipe, chain: MipChain) -> bool:
    """True if building the recipe's levels would only give this chain again."""
    meaning = recipe.meaning
    is_special = meaning.is_weighted or meaning.is_renormalized or meaning.mask_channels
    is_box = recipe.settings.mip_filter == "box" and not is_special and chain.levels[0].dtype.kind != "f"
    return is_box and recipe.has_mips and (recipe.size, meaning.srgb) == ((chain.width, chain.height), chain.srgb)


def _filtered(level: Array, size: tuple[int, int], recipe: Recipe) -> Array:
    meaning, mip_filter = recipe.meaning, recipe.settings.mip_filter
    if mip_filter == "box" and not meaning.is_renormalized and not meaning.is_weighted:
        return box_filtered(level, size, meaning.srgb)

    def decode(rows: Array) -> Array:
        linear = to_linear(rows, meaning.srgb)
        return weighted(linear) if meaning.is_weighted else linear

    def encode(linear: Array) -> Array:
        if meaning.is_renormalized:
            linear = renormalized(linear)
        if meaning.is_weighted:
            linear = unweighted(linear)
        if meaning.is_color:  # a sharp filter rings below black
            linear = np.maximum(linear, 0)
        return from_linear(linear, level.dtype, meaning.srgb)

    target = np.empty((size[1], size[0], level.shape[2]), level.dtype)
    resample(level, target, decode, encode, mip_filter, recipe.wraps)
    return target


def _own_pixels(pixels: Array, recipe: Recipe) -> Array:
    """The first level before any resizing; a copy, if anything will be written to it."""
    meaning = recipe.meaning
    if pixels.dtype.kind == "f":  # before filtering, or one wild texel would spoil its neighbors
        highest = min(recipe.format.value_range[1], FAR_FROM_OVERFLOW) if recipe.format.is_float else HALF_MAX
        pixels = np.clip(np.nan_to_num(pixels), 0 if meaning.is_color else -highest, highest)
    elif meaning.is_weighted:
        pixels = pixels.copy()
    if meaning.rebuilds_z:
        pixels = with_rebuilt_z(pixels)
    return np.require(pixels, requirements=["C", "W"])


def build_levels(pixels: Array, recipe: Recipe) -> MipChain:
    """The levels have the pixels' own type and channels. `pixels` is left as it is."""
    meaning, full = recipe.meaning, _own_pixels(pixels, recipe)
    first, wanted = full, wanted_size(recipe.source, recipe.settings)
    for size in level_sizes(full.shape[1], full.shape[0])[1:]:  # halving first gives the source's own levels
        if size[0] >= wanted[0] and size[1] >= wanted[1]:
            first = _filtered(first, size, recipe)
    if first.shape[1::-1] != recipe.size:
        first = _filtered(first, recipe.size, recipe)
    levels = [first]
    if recipe.has_mips or meaning.is_weighted:  # color is spread from the coarser levels
        for size in level_sizes(*recipe.size)[1:]:
            levels.append(_filtered(levels[-1], size, recipe))
    if meaning.is_weighted:
        dilate(levels, recipe.wraps)
    if masks := mask_channels(recipe, full):
        share = coverage(full[..., masks[0]], meaning.cutoff)
        for level in levels:
            if level is not full:
                level[..., masks] = keep_coverage(level[..., masks], meaning.cutoff, share)
    return MipChain(tuple(levels if recipe.has_mips else levels[:1]), meaning.srgb)
