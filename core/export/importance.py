"""Works out which errors in a level will be seen, from what materials do with its channels and where faces lie."""

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..scene.slots import ALPHA, BLUE, COLOR_SLOTS
from ..texture.importance import Importance
from ..texture.mips.resample import BILINEAR, resized, summed
from ..texture.mips.sizes import Size, level_sizes
from ..texture.wear import Wear
from .recipe import EXACTING_SLOTS, Recipe
from .shrinking import share_of

# What a squared error in red, green, blue or alpha does to the lit picture, by the slot that the channel feeds.
# They were tuned on the scenes of `tools/benchmark/look.py`. Any other slot weighs 1.
COLOR_WEIGHTS = 0.5, 1.0, 0.2, 1.0  # the eye sees green best
NORMAL_WEIGHTS = 1.0, 1.0, 0.1, 1.0  # z mostly changes a normal's length, which shaders undo
FILTERING = 12.0
UNSEEN_WEIGHT = 1 / 32  # not 0: another mesh, or a later edit, may come to show the texel
UNUSED_WEIGHT = 1e-4  # keeps a rough color, for anisotropic taps that overshoot an island
HEAVIEST = 8.0  # where very many pixels read, so that the rest is not starved
FARTHER = 0.6  # of a level's weight goes to the next, for whoever steps back from the views
UNAVERAGED_SLOTS = EXACTING_SLOTS | {"alpha"}  # a height's slope shows noise, and so does a mask's edge

LEAST_UASTC_RATE = 0.1  # in a glTF file: it hardly shows, and saves about a third of the download
# The error that a bit is worth at a Rate-Distortion of 1.
RATE = 2.8
UNAVERAGED_RATE = RATE / 4  # without `filtering`, the same miss is a smaller error
FORGIVING_SLOTS, FORGIVING_RATE = {"occlusion", "roughness", "metallic"}, RATE * 4  # the picture changes less


def _slot_weight(slot: str, channel: int, recipe: Recipe) -> float:
    if slot in COLOR_SLOTS and recipe.meaning.is_color:
        return COLOR_WEIGHTS[channel]
    if slot == "normal" and recipe.meaning.role == "normal":
        return NORMAL_WEIGHTS[channel]
    return 1.0


def _channel_weights(recipe: Recipe) -> tuple[float, ...]:
    """In the file's order. A channel counts as much as its most sensitive use."""
    weights = [
        max((_slot_weight(slot, channel, recipe) for slot in slots), default=0.0)
        for channel, slots in enumerate(recipe.meaning.usage.slots)
    ]
    if recipe.meaning.rebuilds_z:  # an engine's own material may read the z that we put there
        weights[BLUE] = NORMAL_WEIGHTS[BLUE]
    if not any(weights[:ALPHA]):
        return Importance().channels
    if not recipe.meaning.has_alpha:  # it costs nothing to keep opaque
        weights[ALPHA] = max(weights)
    return tuple(weights[origin] / max(weights) for origin in recipe.swizzle.origins)


def grown(mask: Array, texels: int = 1) -> Array:
    """A bilinear tap reaches one texel farther. Edges wrap, which errs on the safe side."""
    for axis in (0, 1) * texels:
        mask = mask | np.roll(mask, 1, axis) | np.roll(mask, -1, axis)
    return mask


def _read_weights(recipe: Recipe, wear: Wear, size: Size) -> Array:
    """The pixels that read each texel of the level of this size, here or from farther away."""
    index, maps = level_sizes(*recipe.size).index(size), []
    for level, weights in wear.maps.items():
        # A texel of the next level has four times the area.
        shares = (share_of(level, recipe, own) * 4**own * FARTHER ** (index - own) for own in range(index + 1))
        if share := sum(shares):
            maps.append(np.float32(share) * weights)
    if not maps:
        return np.full(size[::-1], UNSEEN_WEIGHT, np.float32)
    under_tents = resized(summed(maps, recipe.wraps, size), size, BILINEAR, recipe.wraps)
    return np.asarray(np.clip(under_tents, UNSEEN_WEIGHT, HEAVIEST), np.float32)


def _texel_weights(recipe: Recipe, level: Array) -> Array | None:
    source, size = recipe.source, (level.shape[1], level.shape[0])
    wear, weights = source.wear, None
    if wear and wear.knows_places:
        key = "read weights", wear, recipe.size, recipe.wraps, size
        weights = remember(key, lambda: _read_weights(recipe, wear, size))
    if source.used and not (is_read := grown(source.used.mask(size))).all():
        weights = np.where(is_read, np.float32(1) if weights is None else weights, np.float32(UNSEEN_WEIGHT))
        if recipe.settings.textures:  # the file holds every face that wears it, so the rest may be flattened
            weights = np.where(grown(is_read), weights, np.float32(UNUSED_WEIGHT))
    return None if weights is None else weights[::-1]


def _is_exact(recipe: Recipe) -> bool:
    """Its texels are seen one by one, or hold values that whole faces take."""
    return recipe.source.is_kept or bool(recipe.source.usage.swatches)


def importance_of(recipe: Recipe, level: Array) -> Importance:
    """`level` is one of the recipe's chain. The result has the file's rows and channels."""
    if _is_exact(recipe) or recipe.format.family == "plain":
        return Importance()
    filtering = 0.0 if recipe.meaning.usage.color_slots & UNAVERAGED_SLOTS else FILTERING
    if recipe.source.clue or not recipe.source.usage.all_slots:  # a loose file, whose use is only a guess
        return Importance(filtering=filtering if recipe.settings.rdo else 0.0)
    return Importance(_channel_weights(recipe), _texel_weights(recipe, level), filtering)


def rate_of(recipe: Recipe, level: Array) -> float:
    """The error that a bit is worth. Small levels hold few of the bytes, and each of their texels covers more."""
    if recipe.format.family == "basis":
        is_thrifty = recipe.settings.textures and recipe.format.name == "uastc" and not _is_exact(recipe)
        return max(recipe.source.rate, LEAST_UASTC_RATE if is_thrifty else 0.0)
    if _is_exact(recipe) or recipe.format.family != "bc":
        return 0.0
    slots, rate = recipe.meaning.usage.color_slots, RATE
    if slots & UNAVERAGED_SLOTS:
        rate = UNAVERAGED_RATE
    elif slots and slots <= FORGIVING_SLOTS:
        rate = FORGIVING_RATE
    return float(recipe.settings.rdo * rate * max(level.shape[:2]) / max(recipe.size))
