"""Fits the levels of a shrunken texture to the source's levels that they stand in for."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..texture.mips.fitting import Term, fitted
from ..texture.mips.resample import BILINEAR, summed
from ..texture.mips.sizes import Size
from ..texture.wear import Wear
from .recipe import EXACTING_SLOTS, Recipe, wanted_size

BEYOND_UNIT_RANGE = "hdr", "half", "float", "float-gray"
FITTED_LEVELS = 3  # the rest hold too few of the pixels
UNSEEN = 1 / 32  # of the weight of a place that is commonly read
UNUSED = 1 / 64  # of the weight of a texel that a face uses
FAINT = 0.02  # of the weights of all source levels; one that has less is left out
# These three were tuned on the scenes of `tools/benchmark/look.py`.
USUAL_LOD, LOD_SPREAD = -1.5, 1.2  # without views, λ is taken to lie around here, counted from the new top level
EXACT_WEIGHT = 3  # of a source level that can be matched exactly, since no error is worth more than half of a small one


def is_fitted(recipe: Recipe) -> bool:
    """Fitting overshoots at edges, which a height or HDR must not."""
    source, meaning = recipe.source, recipe.meaning
    is_shrunk = wanted_size(source, recipe.settings) != (source.texture.width, source.texture.height)
    is_looked_at = source.clue is None and bool(source.usage.all_slots) and not meaning.usage.all_slots & EXACTING_SLOTS
    can_overshoot = recipe.content not in BEYOND_UNIT_RANGE and not source.usage.swatches
    # Leaves lose more by a wrong guess at their level than they gain by a right one.
    knows_enough = source.wear is not None or meaning.usage.mask_channel is None
    return is_shrunk and is_looked_at and can_overshoot and knows_enough and recipe.settings.mip_filter == "box"


def _levels_dropped(recipe: Recipe) -> float:
    """λ follows the footprint's long side, which may well lie along the axis that has shrunk least."""
    texture, (width, height) = recipe.source.texture, recipe.size
    return max(math.log2(min(texture.width / width, texture.height / height)), 0)


def share_of(source_level: int, recipe: Recipe, index: int) -> float:
    """How much of what read one of the source's levels now reads the recipe's level `index`."""
    finer_by = _levels_dropped(recipe) + index - source_level
    return 1.0 if index == 0 and finer_by >= 0 else max(1 - abs(finer_by), 0)


def _usual_wear(recipe: Recipe) -> Wear:
    deviations = np.linspace(-3, 3, 25)
    lods = np.maximum(_levels_dropped(recipe) + USUAL_LOD + deviations * LOD_SPREAD, 0)
    shares = np.maximum(1 - np.abs(lods[:, None] - np.arange(recipe.source.texture.level_count)), 0)
    return Wear.by_level(np.exp(-(deviations**2) / 2) @ shares)


def _terms(own: Sequence[Array], recipe: Recipe, index: int, size: Size) -> list[Term]:
    wear = recipe.source.wear or _usual_wear(recipe)
    # Levels finer than this one look alike on the fit's grid.
    finest = sum(level.shape[1] >= 2 * size[0] and level.shape[0] >= 2 * size[1] for level in own[1:])
    groups: dict[tuple[int, str], list[Array]] = defaultdict(list)
    for level, weights in wear.maps.items():
        if share := share_of(level, recipe, index):
            key = (finest, "box") if level < finest else (level, BILINEAR)
            groups[key].append(np.float32(share) * weights)
    total = sum(each.mean() for maps in groups.values() for each in maps)
    terms = []
    for (level, filter_name), maps in groups.items():
        weights = summed(maps, recipe.wraps)
        if weights.mean() > FAINT * total:
            weights = weights + UNSEEN * weights.mean() / total
            if own[level].shape[1::-1] == size:
                weights *= EXACT_WEIGHT
            terms.append(Term(own[level], weights.astype(np.float32), filter_name))
    return terms


def _fitted_level(own: Sequence[Array], guess: Array, recipe: Recipe, index: int) -> Array:
    terms = _terms(own, recipe, index, (guess.shape[1], guess.shape[0]))
    if all(term.level.shape == guess.shape for term in terms):  # it is only read where the source's own level was
        return guess
    used, coverage = recipe.source.used, None
    if used:
        coverage = np.where(used.mask((own[0].shape[1], own[0].shape[0])), np.float32(1), np.float32(UNUSED))
    return fitted(guess, terms, coverage, recipe.meaning.srgb, recipe.wraps)


def fitted_levels(own: Sequence[Array], boxed: Sequence[Array], recipe: Recipe) -> list[Array]:
    """`own` are the source's levels, and `boxed` the recipe's as a box filter makes them."""
    return [
        _fitted_level(own, level, recipe, index) if index < FITTED_LEVELS else level
        for index, level in enumerate(boxed)
    ]
