"""For a file that is downloaded: tries each texture at the rates and sizes next to those that the plan has picked.

What such a choice costs is known only once its whole file is made, which is too slow to do for all of them. So the
first menu has just the sizes, and grows toward wherever the plan is heading.
"""

import math
from typing import NamedTuple

import numpy as np

from ..export.recipe import Recipe, format_ladder
from ..scene.texture import Texture
from ..texture.formats import Format
from ..texture.mips.sizes import Size
from .candidates import Choice, formats_at
from .docket import Docket
from .trials import FLIP, Menu


class Rates(NamedTuple):
    ladder: tuple[float, ...]  # from the most faithful
    first: int  # the place to start from
    lift: int  # so many sizes larger, it looks about as good as the first menu's format


UASTC_RATES = Rates((0.1, 0.3, 1, 3, 10, 30, 100), 1, 0)
ETC1S_RATES = Rates((10, 25, 60, 150, 400, 1000, 2500), 1, 1)
WEBP_RATES = Rates((1, 2, 5, 10, 18, 30, 50), 3, 1)


def _rates_of(format: Format, recipe: Recipe, docket: Docket) -> Rates | None:
    if format.is_etc1s:
        return ETC1S_RATES
    if format.family == "basis":  # where memory does not count, a large texture at a high rate beats a small one
        return UASTC_RATES._replace(first=3) if docket.settings.download_mb else UASTC_RATES
    return WEBP_RATES if recipe.settings.textures == "webp" and format.name == "rgba8" else None


def _sizes_read(docket: Docket, texture: Texture, menu: Menu) -> list[Size]:
    """The smallest first. The full size is left out if no view reads it."""
    sizes = sorted({choice.size for choice in menu.choices}, key=math.prod)
    return sizes[:-1] if docket.finest(texture) and len(sizes) > 1 else sizes


def _cannot_be_compressed(docket: Docket, menu: Menu) -> bool:
    worst = np.max([errors[:, FLIP] for errors in menu.errors.values()], axis=0)
    return bool(worst.min() > docket.settings.look_limit and not docket.settings.budget_bytes)


def neighbors(docket: Docket, texture: Texture, menu: Menu, pick: Choice) -> list[Choice]:
    """Those that the menu does not have yet."""
    recipe, sizes = docket.recipes[texture], _sizes_read(docket, texture, menu)
    place, found = sizes.index(pick.size) if pick.size in sizes else len(sizes) - 1, []

    def add(format: Format, rates: Rates, size_step: int, rate_place: int) -> None:
        size = sizes[min(max(place + size_step, 0), len(sizes) - 1)]
        found.append(Choice(size, format, rates.ladder[min(max(rate_place, 0), len(rates.ladder) - 1)]))

    for format in format_ladder(recipe):
        rates = _rates_of(format, recipe, docket)
        if rates and pick.rate and format == pick.format:
            for size_step, rate_step in (0, -1), (0, 1), (1, 1), (-1, -1):
                add(format, rates, size_step, rates.ladder.index(pick.rate) + rate_step)
        elif rates and not pick.rate:
            is_first = not any(choice.rate for choice in menu.choices)
            add(format, rates, rates.lift, rates.first if is_first else 0)
            add(format, rates, rates.lift + 1, rates.first + 1 if is_first else 0)
    if _cannot_be_compressed(docket, menu):  # a small PNG is better than a large texture that fails
        found += [Choice(size, each) for size in sizes for each in formats_at(recipe, size) if each.family == "plain"]
    return [choice for choice in dict.fromkeys(found) if choice not in menu.choices]
