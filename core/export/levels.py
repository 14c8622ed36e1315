"""Makes the uncompressed levels of a recipe. Each is filtered from the uncompressed one above it."""

import numpy as np

from ..base.arrays import Array
from ..base.tasks import parallel, spans
from ..texture.mips.chain import MipChain, box_filtered
from ..texture.mips.resample import resample
from ..texture.mips.sizes import level_size, level_sizes
from ..texture.mips.transfer import color_channels, from_linear, full_scale, to_linear
from ..texture.mips.transparency import coverage, dilate, keep_coverage, unweighted, weighted
from .recipe import Recipe

HALF_MAX = 65504.0
STRIP_TEXELS = 1 << 18


def _renormalized(linear: Array) -> Array:
    vectors = linear[..., :3] * 2 - 1
    vectors[..., 2] += 1e-6  # opposite normals average to straight out
    linear[..., :3] = vectors * (0.5 / np.sqrt(np.einsum("yxc,yxc->yx", vectors, vectors) + 1e-20))[..., None] + 0.5
    return linear


def _is_weighted(recipe: Recipe) -> bool:
    return recipe.role in ("cutout", "blend") and recipe.has_alpha and recipe.mask_channel == 3


def is_plain_chain(recipe: Recipe, chain: MipChain) -> bool:
    """True if building the recipe's levels would only give this chain again."""
    is_box = recipe.mip_filter == "box" and recipe.role in ("color", "data") and chain.levels[0].dtype.kind != "f"
    return is_box and recipe.has_mips and (recipe.size, recipe.srgb) == ((chain.width, chain.height), chain.srgb)


def _filtered(level: Array, size: tuple[int, int], recipe: Recipe) -> Array:
    is_normal, is_weighted = recipe.role == "normal" and level.shape[2] > 2, _is_weighted(recipe)
    if recipe.mip_filter == "box" and not is_normal and not is_weighted:
        return box_filtered(level, size, recipe.srgb)

    def decode(rows: Array) -> Array:
        linear = to_linear(rows, recipe.srgb)
        return weighted(linear) if is_weighted else linear

    def encode(linear: Array) -> Array:
        linear = _renormalized(linear) if is_normal else unweighted(linear) if is_weighted else linear
        return from_linear(np.maximum(linear, 0) if recipe.is_color else linear, level.dtype, recipe.srgb)

    target = np.empty((size[1], size[0], level.shape[2]), level.dtype)
    resample(level, target, decode, encode, recipe.mip_filter, recipe.wraps)
    return target


def build_levels(pixels: Array, recipe: Recipe) -> list[Array]:
    """Return levels of the pixels' own type and channels, row 0 at the bottom. `pixels` is left as it is."""
    if pixels.dtype.kind == "f":  # before filtering, or one wild texel would spoil its neighbors
        pixels = np.clip(np.nan_to_num(pixels), 0 if recipe.is_color else -HALF_MAX, HALF_MAX)
    elif recipe.flips_green or _is_weighted(recipe):
        pixels = pixels.copy()
    pixels = np.require(pixels, requirements=["C", "W"])
    if recipe.flips_green and pixels.shape[2] > 2:
        pixels[..., 1] = full_scale(pixels.dtype) - pixels[..., 1]
    first = pixels
    for dropped in range(1, recipe.dropped + 1):
        first = _filtered(first, level_size(pixels.shape[1], pixels.shape[0], dropped), recipe)
    levels = [first if first.shape[1::-1] == recipe.size else _filtered(first, recipe.size, recipe)]
    for size in level_sizes(*recipe.size)[1:] if recipe.has_mips or _is_weighted(recipe) else ():
        levels.append(_filtered(levels[-1], size, recipe))
    if _is_weighted(recipe):
        dilate(levels, recipe.wraps)
    if recipe.role == "cutout" and (recipe.has_alpha or recipe.mask_channel < 3):
        mask = slice(-1, None) if recipe.mask_channel == 3 else slice(color_channels(pixels.shape[2]))
        wanted = coverage(pixels[..., mask][..., 0], recipe.cutoff)
        for level in levels[levels[0] is pixels :]:
            keep_coverage(level[..., mask], recipe.cutoff, wanted)
    return levels if recipe.has_mips else levels[:1]


def converted(level: Array, srgb: bool, dtype: type, to_srgb: bool) -> Array:
    if level.dtype == dtype and srgb == to_srgb:
        return level
    target: Array = np.empty(level.shape, dtype)

    def fill(rows: slice) -> None:
        target[rows] = from_linear(to_linear(level[rows], srgb), dtype, to_srgb)

    parallel(fill, spans(len(level), max(1, STRIP_TEXELS // level.shape[1])))
    return target


def for_encoder(level: Array, recipe: Recipe) -> Array:
    """Return a level as the format takes it, top row first. A format without sRGB gets linear values."""
    format = recipe.format
    level = converted(level, recipe.srgb, np.dtype(format.dtype).type, recipe.stores_srgb)[::-1]
    if format.name == "bc6h":
        return np.maximum(level, 0)
    if format.name == "bc1a" and recipe.has_alpha and recipe.cutoff != 0.5:
        level = level.copy()
        level[..., -1] = (level[..., -1] >= recipe.cutoff * 255) * np.uint8(255)
    return level
