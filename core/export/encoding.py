"""From a source to encoded levels, and from those back to what its material would read."""

from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.memo import remember
from ..base.tasks import Job
from ..scene.slots import ALPHA
from ..texture.codecs.blocks import whole_blocks
from ..texture.codecs.decode import as_shaders_read
from ..texture.codecs.encode import LevelEncoder, encode_levels
from ..texture.codecs.trial import round_trip, round_trip_chosen
from ..texture.encoded_chain import EncodedChain
from ..texture.mips.chain import MipChain
from ..texture.mips.normals import lengthened
from ..texture.mips.transfer import as_rgba, color_channels, converted
from ..texture.mips.transparency import clear_of_cutoff, coverage
from .importance import importance_of, rate_of
from .levels import build_levels, is_plain_chain, mask_channels
from .looks import Looks
from .recipe import Recipe, make_recipe, own_format, usual_format
from .settings import AUTO, ExportSettings
from .shrinking import is_fitted
from .source import Source

MARGINS = 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1  # around a cutoff, tried in turn; the last leaves only 0 and 1
COVERAGE_TOLERANCE = 0.005
COVERAGE_SAMPLE_TEXELS = 1 << 14


def read_looks(source: Source, chain: MipChain | None = None) -> Looks:
    """Read the pixels, or take those of the source's own chain. Raises InputError if they cannot be read."""
    texture = source.texture
    if texture.fault:
        raise InputError(texture.fault)
    pixels = chain.levels[0] if chain else texture.read()
    if pixels.shape[1::-1] != (texture.width, texture.height):
        raise InputError(f'"{texture.file}" changed while it was in use. Start again')
    return Looks(pixels)


def recipe_for(source: Source, settings: ExportSettings, looks: Looks) -> Recipe:
    recipe = make_recipe(source, settings, looks)
    if source.usage.swatches and own_format(source, settings) == AUTO and not _keeps_swatches(recipe, looks.pixels):
        recipe = replace(recipe, content="swatches")  # which no preset has a ladder for
        return replace(recipe, format=usual_format(recipe))
    return recipe


def _keeps_swatches(recipe: Recipe, pixels: Array) -> bool:
    """Compress the blocks that hold its swatches, and see whether each comes back within one step."""
    if recipe.format.family == "plain":
        return True
    encoder, (wide, tall) = level_encoder(recipe, pixels, 0), recipe.format.block
    x, y = np.transpose(recipe.source.usage.swatches)
    y = len(pixels) - 1 - y
    before = whole_blocks(as_rgba(encoder.level), recipe.format.block)
    after = round_trip_chosen(encoder, np.unique(y // tall * (before.shape[1] // wide) + x // wide))
    gaps = after[y, x].astype(np.float32) - before[y, x]
    return bool(np.abs(gaps[:, : recipe.channels_needed]).max() <= 1)


def levels_for(recipe: Recipe, pixels: Array, chain: MipChain | None = None) -> MipChain:
    """`chain` is the source's own, which saves the work if it is the same."""
    if recipe.source.has_plain_mips:
        plain = replace(recipe.meaning, is_weighted=False, mask_channels=(), is_renormalized=False)
        recipe = replace(recipe, meaning=plain)
    return chain if chain and is_plain_chain(recipe, chain) else build_levels(pixels, recipe)


def uncompressed_chain(recipe: Recipe) -> MipChain:
    """From the cached source. Fitted levels are cached too: they are slow, and serve every format and rate."""
    own = recipe.source.texture.chain()
    if not is_fitted(recipe):
        return levels_for(recipe, own.levels[0], own)
    key = "fitted", recipe.source.advised(AUTO, recipe.source.size), recipe.settings, recipe.size
    return remember(key, lambda: levels_for(recipe, own.levels[0], own))


def as_filed(recipe: Recipe, level: Array, dtype: str) -> Array:
    """Return a level with the file's channels, top row first. A format without sRGB gets linear values."""
    if recipe.settings.textures and not recipe.stores_alpha:  # no material of the file reads it
        level = np.ascontiguousarray(level[..., : color_channels(level.shape[2])])
    return recipe.swizzle.apply(converted(level, recipe.meaning.srgb, np.dtype(dtype), recipe.stores_srgb))[::-1]


def as_read(recipe: Recipe, decoded: Array) -> Array:
    """The reverse, for decoded RGBA: what the material reads from the file, in the source's channels and rows."""
    read = as_shaders_read(decoded, recipe.format, recipe.meaning.role == "normal")
    return recipe.swizzle.inverse.apply(read)[::-1]


def _plain_encoder(recipe: Recipe, level: Array) -> LevelEncoder:
    format, meaning = recipe.format, recipe.meaning
    filed = as_filed(recipe, level, format.dtype)
    if meaning.is_renormalized and format.channels == 2:
        filed = lengthened(filed)
    if format.name == "bc6h":
        filed = np.maximum(filed, 0)
    if format.name == "bc1a" and recipe.stores_alpha and meaning.cutoff != 0.5:  # its encoder cuts at a half
        filed = filed.copy()
        filed[..., -1] = np.where(filed[..., -1] >= meaning.cutoff * 255, 255, 0)
    importance, rate = importance_of(recipe, level), rate_of(recipe, level)
    return LevelEncoder(filed, format, recipe.stores_srgb, recipe.settings.quality, importance, rate)


def _coverage_miss(recipe: Recipe, encoder: LevelEncoder) -> float:
    channel, cutoff = recipe.swizzle.origins.index(recipe.meaning.mask_channels[0]), recipe.meaning.cutoff
    if recipe.format.channels == 1:
        channel = 0
    height, width = encoder.level.shape[:2]
    if height * width <= COVERAGE_SAMPLE_TEXELS:
        sample = whole_blocks(as_rgba(encoder.level), recipe.format.block)
    else:
        sample = encoder.sample(COVERAGE_SAMPLE_TEXELS)
    before, after = (each[:height, :width, channel] for each in (sample, round_trip(encoder, sample)))
    return abs(coverage(after, cutoff) - coverage(before, cutoff))


def level_encoder(recipe: Recipe, level: Array, index: int) -> LevelEncoder:
    """Filtering leaves many of a mask's texels near the cutoff, where a codec's error decides their side.

    So a filtered level keeps as narrow a margin around the cutoff as lets its coverage survive.
    """
    encoder, masks, format = _plain_encoder(recipe, level), mask_channels(recipe, level), recipe.format
    texture = recipe.source.texture
    is_artists = index == 0 and level.shape[1::-1] == (texture.width, texture.height)
    is_lost = recipe.meaning.mask_channels == (ALPHA,) and format.channels < 4
    is_kept_as_it_is = is_artists or recipe.source.has_plain_mips  # a margin would fray a soft edge
    if not masks or is_kept_as_it_is or is_lost or format.family == "plain" or format.name == "bc1a":
        return encoder
    for margin in MARGINS:
        if _coverage_miss(recipe, encoder) <= COVERAGE_TOLERANCE:
            break
        widened = level.copy()
        widened[..., masks] = clear_of_cutoff(level[..., masks], recipe.meaning.cutoff, margin)
        encoder = _plain_encoder(recipe, widened)
    return encoder


def level_encoders(recipe: Recipe, chain: MipChain) -> list[LevelEncoder]:
    return [level_encoder(recipe, level, index) for index, level in enumerate(chain.levels)]


def encoded_chain_of(recipe: Recipe, blocks: list[Array]) -> EncodedChain:
    is_opaque = recipe.format.name == "uastc" and not recipe.stores_alpha  # no other file can say so
    return EncodedChain(recipe.format, recipe.stores_srgb, *recipe.size, tuple(blocks), is_opaque=is_opaque)


def encode(recipe: Recipe, chain: MipChain) -> Job[EncodedChain]:
    label = f"Encoding {recipe.source.texture.title}"
    return encoded_chain_of(recipe, (yield from encode_levels(level_encoders(recipe, chain), label)))
