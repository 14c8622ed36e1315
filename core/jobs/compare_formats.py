"""What each format would cost and lose on one image."""

from dataclasses import replace

from ..base.arrays import Array
from ..base.tasks import Job, fan_out
from ..export.comparison import FormatTrial, psnr
from ..export.encoding import level_encoder, levels_for, read_looks, recipe_for
from ..export.recipe import Recipe
from ..export.settings import ExportSettings
from ..export.source import Source
from ..texture.codecs.trial import round_trip
from ..texture.formats import FORMATS, Format

SAMPLE_TEXELS = 1 << 15


def _try(recipe: Recipe, level: Array, format: Format) -> FormatTrial:
    tried = replace(recipe, format=format)
    encoder = level_encoder(tried, level, 0)
    sample, channels = encoder.sample(SAMPLE_TEXELS), min(format.channels, recipe.channels_needed)
    quality = psnr(sample[..., :channels], round_trip(encoder, sample)[..., :channels])
    return FormatTrial(format, tried.nbytes, quality, format == recipe.format)


def _can_hold(format: Format, recipe: Recipe) -> bool:
    if format.name in recipe.settings.platform.replacements:
        return False
    if format.name in ("bc1a", "etc1s-alpha") and not recipe.stores_alpha:
        return False
    is_as_deep = format.dtype == recipe.format.dtype or (format.dtype == "uint8" and not recipe.format.is_float)
    return is_as_deep and format.channels >= recipe.channels_needed


def compare_formats(source: Source, settings: ExportSettings) -> Job[list[FormatTrial]]:
    """Try the preset's formats that can hold the image: BC, then by size. PSNR is of a sample."""
    looks = read_looks(source)
    recipe = recipe_for(source, settings, looks)
    level = levels_for(recipe, looks.pixels).levels[0]
    loaded = {FORMATS[name] for names in settings.platform.containers.values() for name in names}
    formats = {format for format in loaded if _can_hold(format, recipe)} | {recipe.format}
    ordered = sorted(formats, key=lambda each: (each.family != "bc", each.bits_per_texel, each.name))
    return (yield from fan_out("Trying formats", lambda format: _try(recipe, level, format), ordered))
