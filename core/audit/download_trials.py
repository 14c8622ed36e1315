"""For a file that is downloaded: tries each texture at the rates and sizes next to those that the plan has picked.

What such a choice costs is known only once its whole file is made, which is too slow to do for all of them. So the
first menu has just the sizes, and grows toward wherever the plan is heading. Where memory counts, it starts with the
halvings, and each round tries the sizes halfway between the pick and its neighbors.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from ..export.recipe import Recipe, format_ladder, own_format, plain_formats
from ..export.settings import AUTO
from ..scene.texture import Texture
from ..texture.formats import Format
from ..texture.mips.sizes import Size, level_sizes
from .candidates import Choice, fullest_choice, own_size
from .docket import Docket
from .trials import FLIP, MAP_MEAN, Menu, with_choices

Item = TypeVar("Item")


class Rates(NamedTuple):
    ladder: tuple[float, ...]  # from the most faithful
    first: int  # the place to start from
    lift: int  # so many sizes larger, it looks about as good as the first menu's format


UASTC_RATES = Rates((0, 0.3, 1, 3, 10, 30, 100), 3, 0)
ETC1S_RATES = Rates((10, 25, 60, 150, 400, 1000, 2500), 1, 1)
WEBP_RATES = Rates((1, 2, 5, 10, 18, 30, 50), 3, 1)
SIZE_STEP = 8  # texels, so that the second level is whole blocks too


def _rates_of(format: Format, recipe: Recipe) -> Rates | None:
    if format.family == "basis":
        return ETC1S_RATES if format.is_etc1s else UASTC_RATES
    may_be_lossy = recipe.settings.textures == "webp" and recipe.source.choices.format == AUTO
    return WEBP_RATES if may_be_lossy and format.name == "rgba8" else None


def _halfway(size: Size, other: Size) -> Size:
    """`size` itself if there is no step between the two."""
    width, height = (
        ours if abs(ours - theirs) < 2 * SIZE_STEP else (ours + theirs) // (2 * SIZE_STEP) * SIZE_STEP
        for ours, theirs in zip(size, other, strict=True)
    )
    return width, height


def _sizes_read(docket: Docket, texture: Texture, menu: Menu) -> list[Size]:
    """The smallest first. The full size is left out if no view reads it."""
    sizes = sorted({choice.size for choice in menu.choices}, key=math.prod)
    return sizes[:-1] if docket.finest(texture) and len(sizes) > 1 else sizes


def _item(items: Sequence[Item], place: int) -> Item:
    """Past either end, the last that there is."""
    return items[min(max(place, 0), len(items) - 1)]


def _steps_from(pick: Choice, sizes: list[Size], place: int, rates: Rates, refines: bool) -> list[Choice]:
    """In the pick's own format. Only a size can save memory; without that, a size is traded against a rate."""
    rung = rates.ladder.index(pick.rate)
    found = [pick._replace(size=sizes[place], rate=_item(rates.ladder, rung + step)) for step in (-1, 1)]
    for step in -1, 1:
        size = _item(sizes, place + step)
        if refines:
            found.append(Choice(_halfway(sizes[place], size), pick.format, rates.ladder[0]))
        else:
            found.append(Choice(size, pick.format, _item(rates.ladder, rung + step)))
    return found


def neighbors(docket: Docket, texture: Texture, menu: Menu, pick: Choice) -> list[Choice]:
    """Those that the menu does not have yet."""
    recipe, sizes = docket.recipes[texture], _sizes_read(docket, texture, menu)
    place, found = sizes.index(pick.size) if pick.size in sizes else len(sizes) - 1, []
    refines = docket.refines_sizes(texture)
    for format in format_ladder(recipe):
        if (rates := _rates_of(format, recipe)) is None:
            continue
        is_new = not any(choice.rate for choice in menu.choices if choice.format == format)
        if format == pick.format and (pick.rate or refines):
            found += _steps_from(pick, sizes, place, rates, refines)
        elif refines and is_new:  # ETC1S, which has room for twice the texels
            larger = _halfway(sizes[place], _item(sizes, place + 1))
            found += [Choice(sizes[place], format, rates.ladder[0]), Choice(larger, format, rates.ladder[1])]
        elif not pick.rate and (is_new or format == pick.format):
            for step in 0, 1:
                rate = rates.ladder[rates.first + step] if is_new else min(filter(None, rates.ladder))
                found.append(Choice(_item(sizes, place + rates.lift + step), format, rate))
    return [choice for choice in dict.fromkeys(found) if choice not in menu.choices]


def _plain_choices(docket: Docket, texture: Texture, menu: Menu) -> list[Choice]:
    recipe = docket.recipes[texture]
    if own_format(recipe.source, recipe.settings) != AUTO or fullest_choice(recipe).format.family == "plain":
        return []
    sizes = {choice.size for choice in menu.choices}
    halvings = [size for size in level_sizes(*own_size(recipe)) if size in sizes]
    sizes.update(_halfway(*pair) for pair in pairwise(halvings))
    return [Choice(size, plain_formats(recipe)[0]) for size in sorted(sizes)]


def with_plain(docket: Docket, texture: Texture, menu: Menu) -> Iterator[Menu | None]:
    """The last resort: the menu with those PNGs that look better than UASTC can. Yields as `try_texture` does."""
    for grown in with_choices(docket, texture, menu, _plain_choices(docket, texture, menu)):
        if grown is None:
            yield None
            continue
        totals = np.sum(list(grown.errors.values()), axis=0)  # a row for each choice
        is_old = np.array([choice in menu.choices for choice in grown.choices])
        is_kept = is_old | (totals < totals[is_old].min(axis=0))[:, [FLIP, MAP_MEAN]].any(axis=1)
        errors = {sample: own[is_kept] for sample, own in grown.errors.items()}
        yield Menu(tuple(compress(grown.choices, is_kept)), grown.costs[is_kept], errors)
