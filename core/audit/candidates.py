"""The sizes and formats that are worth trying for a texture."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..export.recipe import Recipe, format_ladder, own_format, plain_formats
from ..export.settings import AUTO
from ..render.lighting.fragments import Fetch
from ..texture.formats import Format
from ..texture.mips.sizes import Size, level_size
from ..texture.sampling.rows import U, V
from ..texture.sampling.settings import Sampler
from ..texture.sampling.texels import Texels

SMALLEST_SIDE = 4
BLUR_PIXELS = 4096
LOPSIDED = 2.5  # one axis is halved alone if the other has this many times its detail


class Choice(NamedTuple):
    size: Size
    format: Format
    rate: float = 0.0  # see Source

    def applied_to(self, recipe: Recipe) -> Recipe:
        return recipe.advised(self.format, self.size, self.rate)


def own_size(recipe: Recipe) -> Size:
    return recipe.source.texture.width, recipe.source.texture.height


def fullest_choice(recipe: Recipe) -> Choice:
    return Choice(own_size(recipe), format_ladder(recipe)[-1])


def formats_at(recipe: Recipe, size: Size) -> list[Format]:
    """The best first. A small image may stay uncompressed, while that takes no more than the fullest choice."""
    formats = format_ladder(recipe)[::-1]
    if own_format(recipe.source, recipe.settings) == AUTO:
        for plain in plain_formats(recipe)[:1]:
            is_small = Choice(size, plain).applied_to(recipe).nbytes <= fullest_choice(recipe).applied_to(recipe).nbytes
            if is_small and plain not in formats:
                formats.insert(0, plain)
    return formats


def _blur_error(fetches: Sequence[Fetch], source: Texels, sampler: Sampler, axis: int, side: int) -> float:
    """About what the pixels would lose if an axis of this many texels were halved."""
    total = 0.0
    for fetch in fetches:
        lookups = fetch.lookups.take(np.arange(0, fetch.lookups.count, fetch.lookups.count // BLUR_PIXELS + 1))
        colors = []
        for step in -1, 1, 1:
            lookups[axis][:] += step / side
            colors.append(Fetch(fetch.use, lookups).read(source, sampler))
        total += float(np.abs(colors[0] - 2 * colors[1] + colors[2]).mean()) * fetch.lookups.count
    return total


def _descent(
    recipe: Recipe, size: Size, fetches: Sequence[Fetch], source: Texels, sampler: Sampler, has_stops: bool
) -> Iterator[Size]:
    """Halve both sides again and again, with or without a stop on the way; or one side, while it has little detail."""
    while True:
        yield size
        width, height = size
        along_u, along_v = (
            _blur_error(fetches, source, sampler, U, width),
            _blur_error(fetches, source, sampler, V, height),
        )
        narrower = (max(width // 2, 1), height) if along_u <= along_v else (width, max(height // 2, 1))
        if min(size) < 2 * SMALLEST_SIDE:
            if max(size) < 2 * SMALLEST_SIDE:
                return
            size = (width // 2, height) if width > height else (width, height // 2)
        elif max(along_u, along_v) > LOPSIDED * min(along_u, along_v):
            size = narrower
        else:
            is_free = recipe.settings.platform.resizes_freely and width % 16 == height % 16 == 0
            if has_stops:
                yield (width * 3 // 4, height * 3 // 4) if is_free else narrower
            size = level_size(width, height, 1)


def sizes_to_try(
    recipe: Recipe, finest: int, fetches: Sequence[Fetch], source: Texels, sampler: Sampler, has_stops: bool
) -> Iterator[Size]:
    """From the largest level that is read down to the smallest size that the image's choices allow."""
    full, smallest = own_size(recipe), max(recipe.source.choices.min_size, SMALLEST_SIDE)
    if recipe.source.is_kept or not recipe.has_mips:
        yield full
        return
    while finest and (max(level_size(*full, finest)) < smallest or min(level_size(*full, finest)) < SMALLEST_SIDE):
        finest -= 1
    for index, size in enumerate(_descent(recipe, level_size(*full, finest), fetches, source, sampler, has_stops)):
        if index == 0 or max(size) >= smallest:
            yield size
