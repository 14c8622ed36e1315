"""Makes the uncompressed levels of a recipe. Each is filtered from the uncompressed one above it."""

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..render.used_texels import UsedTexels
from ..scene.slots import ALPHA, BLUE
from ..texture.mips.chain import MipChain, box_filtered
from ..texture.mips.gutters import find_gutter, refill
from ..texture.mips.normals import renormalized, renormalized_level, with_rebuilt_z
from ..texture.mips.resample import resample
from ..texture.mips.sizes import Size, level_sizes
from ..texture.mips.transfer import from_linear, to_linear
from ..texture.mips.transparency import coverage, dilate, keep_clear_edges, keep_coverage, unweighted, weighted
from .glitter import Bumps, roughen
from .recipe import Recipe, wanted_size
from .shrinking import fitted_levels, is_fitted

HALF_MAX, FAR_FROM_OVERFLOW = 65504.0, 1e30


def mask_channels(recipe: Recipe, level: Array) -> list[int]:
    """Where the recipe's mask lies in a level, which may be gray, or gray and alpha."""
    count = level.shape[2]
    places = (count - 1 if each == ALPHA else each if count > BLUE else 0 for each in recipe.meaning.mask_channels)
    return list(dict.fromkeys(places))


def _islands(recipe: Recipe) -> UsedTexels | None:
    """A palette's faces are points, and its texels are no islands."""
    source = recipe.source
    return None if source.is_kept or source.usage.swatches or source.has_plain_mips else source.used


def _bumps(recipe: Recipe) -> Bumps | None:
    return recipe.source.bumps if recipe.settings.anti_glitter and not recipe.meaning.is_color else None


def is_plain_chain(recipe: Recipe, chain: MipChain) -> bool:
    """True if building the recipe's levels would only give this chain again."""
    meaning = recipe.meaning
    is_special = meaning.is_weighted or meaning.is_renormalized or meaning.mask_channels
    if _islands(recipe) or _bumps(recipe):
        return False
    is_box = recipe.settings.mip_filter == "box" and not is_special and chain.levels[0].dtype.kind != "f"
    return is_box and recipe.has_mips and (recipe.size, meaning.srgb) == ((chain.width, chain.height), chain.srgb)


def _filtered(level: Array, size: Size, recipe: Recipe, mip_filter: str) -> Array:
    meaning = recipe.meaning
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


def _with_gutter(level: Array, recipe: Recipe) -> Array:
    """Refill it in place, if we know the islands."""
    used, size = _islands(recipe), (level.shape[1], level.shape[0])
    if used:
        refill(
            level, remember(("gutter", used, size, recipe.wraps), lambda: find_gutter(used.mask(size), recipe.wraps))
        )
    return level


def _smaller(level: Array, size: Size, recipe: Recipe) -> Array:
    return _with_gutter(_filtered(level, size, recipe, recipe.settings.mip_filter), recipe)


def _halvings(first: Array, recipe: Recipe) -> list[Array]:
    levels = [first]
    for size in level_sizes(first.shape[1], first.shape[0])[1:]:
        levels.append(_smaller(levels[-1], size, recipe))
    return levels


def _filtered_levels(full: Array, recipe: Recipe) -> list[Array]:
    """At its own size the first level is `full` itself, and only a copy of it gets a new gutter."""
    meaning, (width, height) = recipe.meaning, wanted_size(recipe.source, recipe.settings)
    if recipe.size == full.shape[1::-1] and not (recipe.has_mips or meaning.is_weighted):
        return [full]
    own = _halvings(_with_gutter(full.copy(), recipe) if _islands(recipe) else full, recipe)
    if recipe.size == full.shape[1::-1]:
        return [full, *own[1:]]
    last = sum(level.shape[1] >= width and level.shape[0] >= height for level in own[1:])
    if own[last].shape[1::-1] == recipe.size:
        levels = own[last:]
    else:  # a box over less than two texels would blur unevenly
        larger = own[max(last - 1, 0) if is_fitted(recipe) else last]
        levels = _halvings(_smaller(larger, recipe.size, recipe), recipe)
    if is_fitted(recipe):
        if meaning.is_weighted:  # or the fit would draw on hidden color
            dilate(own, recipe.wraps)
        levels = fitted_levels(own, levels, recipe)
        if meaning.is_renormalized:
            levels = [renormalized_level(level) for level in levels]
    return levels


def build_levels(pixels: Array, recipe: Recipe) -> MipChain:
    """The levels have the pixels' own type and channels. `pixels` is left as it is."""
    meaning, full = recipe.meaning, _own_pixels(pixels, recipe)
    levels, bumps = _filtered_levels(full, recipe), _bumps(recipe)
    made = [level for level in levels if level is not full]
    if meaning.is_weighted:
        dilate(levels, recipe.wraps)
        keep_clear_edges(full, made, recipe.wraps)
    if masks := mask_channels(recipe, full):
        share = coverage(full[..., masks[0]], meaning.cutoff)
        for level in made:
            level[..., masks] = keep_coverage(level[..., masks], meaning.cutoff, share)
    if bumps:
        for level in made:
            roughen(level, bumps)
    return MipChain(tuple(levels if recipe.has_mips else levels[:1]), meaning.srgb)
