"""Makes the uncompressed levels of a recipe. Each is filtered from the uncompressed one above it."""

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..render.used_texels import UsedTexels
from ..scene.slots import ALPHA, BLUE
from ..texture.mips.chain import MipChain, box_filtered
from ..texture.mips.gutters import find_gutter, refill
from ..texture.mips.normals import renormalized, with_rebuilt_z
from ..texture.mips.resample import FITTED, resample
from ..texture.mips.sizes import Size, level_sizes
from ..texture.mips.transfer import from_linear, to_linear
from ..texture.mips.transparency import coverage, dilate, keep_clear_edges, keep_coverage, unweighted, weighted
from .glitter import Bumps, roughen
from .recipe import EXACTING_SLOTS, Recipe, wanted_size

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


def _is_fitted(recipe: Recipe) -> bool:
    """A shrunken top level gets magnified. Fitting it overshoots at edges, which a height or HDR must not."""
    source, meaning = recipe.source, recipe.meaning
    full, wanted = (source.texture.width, source.texture.height), wanted_size(source, recipe.settings)
    # Levels that an audit's views hardly read can go for nothing, as long as the rest stay as they are.
    is_shrunk = wanted not in level_sizes(*full)[: source.closest_level + 1]
    is_looked_at = source.clue is None and bool(source.usage.all_slots) and not meaning.usage.all_slots & EXACTING_SLOTS
    is_see_through = meaning.usage.mask_channel is not None  # on leaves, it measured worse than a box
    can_overshoot = meaning.role != "hdr" and not source.usage.swatches and not is_see_through
    return is_shrunk and is_looked_at and can_overshoot and recipe.settings.mip_filter == "box"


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


def _filtered_levels(full: Array, recipe: Recipe) -> list[Array]:
    """At its own size the first level is `full` itself, and only a copy of it gets a new gutter."""
    first = larger = _with_gutter(full.copy(), recipe) if _islands(recipe) else full
    wanted, is_fitted = wanted_size(recipe.source, recipe.settings), _is_fitted(recipe)
    for size in level_sizes(full.shape[1], full.shape[0])[1:]:  # halving first gives the source's own levels
        if size[0] >= wanted[0] and size[1] >= wanted[1]:
            larger, first = first, _smaller(first, size, recipe)
    if first.shape[1::-1] != recipe.size:  # a box over less than two texels would blur unevenly
        first = _smaller(larger if is_fitted else first, recipe.size, recipe)
    levels = [first]
    if recipe.has_mips or recipe.meaning.is_weighted:  # color is spread from the coarser levels
        for size in level_sizes(*recipe.size)[1:]:
            levels.append(_smaller(levels[-1], size, recipe))
    if first.shape == full.shape:
        levels[0] = full
    elif is_fitted:
        levels[0] = _with_gutter(_filtered(larger, recipe.size, recipe, FITTED), recipe)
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
