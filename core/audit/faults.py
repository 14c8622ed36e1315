"""What is wrong with a texture, in words that say what to do. A fault must show in the views, and have a cure."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..base.words import counted
from ..export.recipe import Recipe
from ..export.source import Source
from ..render.bleed import Bleed, find_bleed
from ..render.islands import Islands
from ..scene.slots import COLOR_SLOTS
from ..scene.texture import Texture
from .dissolve import find_dissolve
from .losses import Failure
from .measure import TextureStats
from .reads import GRID

SHIMMERS = 3.0  # in 1/255
UNVIEWED_LEVEL = 2  # without views, these levels are taken to be read
TAP_REACH = 1.5  # of its level's texels, from an island's edge
WIDEST_PADDING = 1 / 16  # of a side; more would leave no room for the islands
PADDING_HELPS = 0.5  # if it leaves less than this share of the bleed
LARGEST_GPU_SIDE = 16384
UNLIKELY_FACTOR = 64  # whoever seems to need so many more texels a side has rather modeled in the wrong unit


class Fault(NamedTuple):
    kind: str
    message: str
    figures: dict[str, Any]
    has_cure: bool = True  # false where the usual one for its kind would not help


def wrong_tag(recipe: Recipe) -> Fault | None:
    slots = recipe.source.usage.color_slots
    if recipe.source.texture.srgb and slots and not slots & (COLOR_SLOTS | {"other"}):
        message = f"It feeds {', '.join(sorted(slots))} but is tagged sRGB. Set its color space to Non-Color"
        return Fault("wrong-tag", message, {})
    return None


def _coarsest_read(texture: Texture, stats: TextureStats | None) -> int:
    return min(stats.coarsest if stats else UNVIEWED_LEVEL, texture.level_count - 1)


def _distance_of(stats: TextureStats | None, level: int) -> float | None:
    """Where a surface seen face-on starts to blend into this level."""
    if not (stats and stats.view.camera.is_perspective and level and (density := stats.density_at(50))):
        return None
    camera = stats.view.camera
    return float(2 ** (level - 1) * camera.projection[0, 0] * camera.width / 2 / density)


def _onset(stats: TextureStats | None, level: int) -> str:
    distance = _distance_of(stats, level)
    return f"from level {level}" + (f", about {distance:.3g} m away" if distance else "")


def _curable_level(texture: Texture, stats: TextureStats | None) -> int:
    """The coarsest level that is read, and that padding could keep clean."""
    widest = min(texture.width, texture.height) * WIDEST_PADDING
    return min(_coarsest_read(texture, stats), math.floor(math.log2(widest / TAP_REACH)))


def _padding_for(level: int) -> int:
    return math.ceil(TAP_REACH * 2.0**level)


def visible_bleed(recipe: Recipe, islands: Islands, stats: TextureStats | None) -> Bleed | None:
    texture = recipe.source.texture
    if recipe.source.usage.closest or recipe.meaning.is_weighted:  # what lies around a cut-out's islands is clear
        return None
    coarsest = _curable_level(texture, stats)
    if stats is None:
        return find_bleed(islands, texture, coarsest, _padding_for(coarsest))
    bleed = find_bleed(islands, texture, coarsest, _padding_for(coarsest)) if stats.finest <= coarsest else None
    if bleed is None:
        return None
    rows, columns = (
        places * GRID // side for places, side in zip(np.nonzero(bleed.mask), bleed.mask.shape, strict=True)
    )
    return bleed if (stats.reads.finest[rows, columns] < texture.level_count).any() else None


def bleeding(texture: Texture, bleed: Bleed, stats: TextureStats | None) -> Fault:
    coarsest = _curable_level(texture, stats)
    padding, helps = _padding_for(coarsest), bleed.left_by_padding < PADDING_HELPS
    remedy = f"Pad the islands by {padding} texels to keep them clean down to level {coarsest}"
    if bleed.left_by_padding:
        repack = f"pack the UVs {2 * padding} texels apart, and bake again"
        remedy = f"Padding by {padding} texels cures most of it. For the rest, {repack}"
        remedy = remedy if helps else f"They lie too close together for padding: {repack}"
    message = f"Foreign color reaches {counted(bleed.island_count, 'UV island')} {_onset(stats, bleed.level)}. {remedy}"
    figures = {"level": bleed.level, "distance": _distance_of(stats, bleed.level), "padding": padding}
    return Fault("bleed", message, figures, has_cure=helps)


def dissolving(recipe: Recipe, stats: TextureStats | None) -> Fault | None:
    found = find_dissolve(recipe, _coarsest_read(recipe.source.texture, stats))
    if found is None:
        return None
    message = (
        f"With plain mips its coverage falls from {found.first_coverage:.0%} to {found.coverage:.0%} "
        f"{_onset(stats, found.level)}. Export it with Mipscope, or have the engine preserve coverage"
    )
    figures = {"level": found.level, "distance": _distance_of(stats, found.level), "coverage": found.coverage}
    return Fault("dissolve", message, figures)


def shimmering(recipe: Recipe, flicker: float) -> Fault | None:
    if flicker < SHIMMERS:
        return None
    is_closest = recipe.source.usage.closest
    remedy = "Sample it linearly, with mips" if is_closest else "Soften its finest detail, or raise the bias"
    message = f"It flickers by {flicker:.1f}/255 when the view moves half a pixel. {remedy}"
    return Fault("shimmer", message, {"flicker": flicker})


def enlargement(source: Source, lod: float) -> str:
    """What would bring a texel down to about one pixel."""
    factor = 2 ** round(-lod)
    width, height = source.texture.width * factor, source.texture.height * factor
    is_atlas = source.used is not None and not source.used.mask((GRID * 4, GRID * 4)).all()
    if max(width, height) <= LARGEST_GPU_SIDE:
        return f"Enlarge to {width}×{height}" + ("" if is_atlas else f", or tile it {factor}× as densely")
    if is_atlas or factor >= UNLIKELY_FACTOR:
        return f"It would need {factor}× the texels a side. Check the scene's scale, and how close the views come"
    return f"Tile it {factor}× as densely"


def too_small(source: Source, lod: float) -> Fault:
    texture, factor = source.texture, 2 ** round(-lod)
    figures = {"needed_size": [texture.width * factor, texture.height * factor], "tiling": factor}
    return Fault("too-small", f"A texel spans {2**-lod:.1f} pixels up close. {enlargement(source, lod)}", figures)


def over_limit(failure: Failure, view_name: str, has_budget: bool) -> Fault:
    cause = "Within the budget" if has_budget else "Even at full size in its best format"
    remedy = "Raise the budget" if has_budget else "Lock it to leave it uncompressed, or raise the limit"
    return Fault("over-limit", f'{cause}, {failure.words} in "{view_name}". {remedy}', {"excess": failure.excess})


def flat(color: list[float]) -> Fault:
    values = ", ".join(f"{value:.3g}" for value in (color if color[3] < 1 else color[:3]))
    return Fault(
        "flat", f"Every texel is ({values}). Set that value in the material, and remove the image", {"color": color}
    )


def duplicate(original: Texture) -> Fault:
    message = f'It has the same texels as "{original.file or original.title}". Use that one in its place'
    return Fault("duplicate", message, {"of": original.name, "of_file": original.file or None})
