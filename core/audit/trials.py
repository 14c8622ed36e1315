"""Tries each candidate of one texture on the samples of its materials, while their other textures stay as they are."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ..base.arrays import Array
from ..export.encoding import uncompressed_chain
from ..export.recipe import Recipe
from ..render.lighting.flip import TILE, compare, perceive
from ..render.lighting.fragments import Fetch, Fragments
from ..render.lighting.painting import NO_OWNER, LitPicture, paint
from ..scene.material import Material, Use
from ..scene.texture import Texture
from ..texture.formats import Format
from ..texture.mips.transfer import linear_to_srgb
from ..texture.sampling.rows import Lookups, U, V
from ..texture.sampling.texels import Texels
from .candidates import Choice, formats_at, fullest_choice, sizes_to_try
from .docket import Docket
from .map_errors import MAP_TILE, MapErrors
from .samples import CELLS_A_TILE, Sample, cell_sums
from .settings import MATERIAL_GUARD, TILE_GUARD
from .texels import trial_texels

FLIP, MAP_MEAN, MAP_WORST = range(3)  # what is measured on a sample
HOPELESS = 1.5  # times a limit; no smaller size is tried
HARMLESS = 0.6  # times a limit; three such errors together are still within it
SWATCH_ERROR = 1.5 / 255


@dataclass(frozen=True, eq=False)
class Menu:
    """A texture's choices, the cheapest first."""

    choices: tuple[Choice, ...]
    costs: Array  # (choices,) bytes
    errors: Mapping[Sample, Array]  # (choices, 3) on each sample


class _Bench:
    """The samples in one mosaic, as they look with the sources."""

    def __init__(self, docket: Docket, texture: Texture, samples: Sequence[Sample]) -> None:
        self.docket, self.texture, self.sampler = docket, texture, docket.shading.sampler
        tile_counts = [sample.tile_count for sample in samples]
        self.first_tiles, self.shape = np.cumsum([0, *tile_counts[:-1]]), (sum(tile_counts) * TILE, TILE)
        self.corners = np.outer(np.arange(sum(tile_counts)), (TILE, 0))
        self.picks = np.concatenate([sample.picks for sample in samples])
        alike: dict[Material, list[Fragments]] = defaultdict(list)
        for sample, first in zip(samples, self.first_tiles.tolist(), strict=True):
            alike[sample.fragments.material].append(
                replace(sample.fragments, places=sample.fragments.places + first * TILE * TILE)
            )
        self.groups = [Fragments.joined(groups) for groups in alike.values()]
        self.fetches = [fetch for group in self.groups for fetch in group.fetches if fetch.use.texture == texture]
        self.source_colors = [
            [fetch.read(docket.source_texels(fetch.use.texture), self.sampler) for fetch in group.fetches]
            for group in self.groups
        ]
        self.before = self._picture(self.source_colors)
        self.percepts = perceive(self.before.packed, self.corners)

    def _picture(self, colors: Sequence[Sequence[Array]]) -> LitPicture:
        shaded = [group.shaded(own) for group, own in zip(self.groups, colors, strict=True)]
        return paint(self.shape, [group.for_painting() for group in self.groups], shaded)

    def _means(self, sums: Array, counts: Array) -> Array:
        """From sums over each cell to the mean of each sample."""
        weights, starts = self.picks * (counts > 0), self.first_tiles * CELLS_A_TILE
        means = sums / np.maximum(counts, 1)
        return np.add.reduceat(means * weights, starts) / np.maximum(np.add.reduceat(weights, starts), 1)

    def errors(self, texels: Texels) -> Array:
        """Return (samples, 3)."""
        colors, errors = [list(own) for own in self.source_colors], np.zeros((len(self.first_tiles), 3))
        meaning, map_errors = self.docket.recipes[self.texture].meaning, []
        for group, own in zip(self.groups, colors, strict=True):
            for index, fetch in enumerate(group.fetches):
                if fetch.use.texture == self.texture:
                    before, own[index] = own[index], fetch.read(texels, self.sampler)
                    if self.docket.limits_map(self.texture):
                        map_errors.append(MapErrors.between(meaning, before, own[index], group.places_of(fetch), TILE))
        after = self._picture(colors)
        flips = compare(self.percepts, perceive(after.packed, self.corners)).reshape(self.shape)
        shows = (self.before.owners != NO_OWNER) | (after.owners != NO_OWNER)
        counts = cell_sums(shows)
        errors[:, FLIP] = self._means(cell_sums(flips * shows), counts)
        if map_errors:
            whole = MapErrors(0, 0, np.zeros((self.shape[0] // MAP_TILE, TILE // MAP_TILE), np.float32))
            tiles = MapErrors.joined([whole, *map_errors]).tiles
            errors[:, MAP_MEAN] = self._means(tiles.reshape(-1, 2, 2, 2).sum(axis=(1, 3)).ravel(), counts)
            errors[:, MAP_WORST] = (
                np.maximum.reduceat(tiles.max(axis=1), self.first_tiles * (TILE // MAP_TILE)) / MAP_TILE**2
            )
        return errors


def _swatch_fetch(recipe: Recipe) -> Fetch:
    texture, swatches = recipe.source.texture, np.reshape(recipe.source.usage.swatches, (-1, 2))
    lookups = Lookups.empty(len(swatches))
    lookups.rows[:] = 0
    lookups[U][:], lookups[V][:] = ((swatches + 0.5) / (texture.width, texture.height)).T
    return Fetch(Use(texture), lookups)


def _keeps_swatches(docket: Docket, recipe: Recipe, texels: Texels) -> bool:
    """Whole faces take their color from a swatch, so any change in one is plain to see."""
    fetch, sampler = _swatch_fetch(recipe), docket.shading.sampler
    before, after = fetch.read(docket.source_texels(fetch.use.texture), sampler), fetch.read(texels, sampler)
    if recipe.meaning.is_color:
        before, after = linear_to_srgb(before), linear_to_srgb(after)
    return bool(np.abs(before - after)[:, : recipe.channels_needed].max() <= SWATCH_ERROR)


def _is_past(docket: Docket, errors: Array, times: float) -> bool:
    """Its error is this many times what any plan could allow."""
    settings, (flip, mean, _) = docket.settings, errors.max(axis=0)
    is_far_over = flip > times * MATERIAL_GUARD * settings.look_limit or mean > times * settings.mean_limit + 0.1
    return bool(is_far_over and not settings.budget_bytes)


def _scores(docket: Docket, bench: _Bench, choices: Sequence[Choice]) -> Iterator[Array | None]:
    """The errors of each choice, or None if it spoils a swatch. All have one size."""
    recipe = docket.recipes[bench.texture]
    fetches = [*bench.fetches, _swatch_fetch(recipe)] if recipe.source.usage.swatches else bench.fetches
    chains = {}  # an engine may round a compressed size up
    for choice in choices:
        advised = choice.applied_to(recipe)
        # With a rate its blocks depend on each other, and a PNG gets the browser's mips.
        if choice.rate or (recipe.settings.textures == "basis" and choice.format.family == "plain"):
            texels = docket.exported_texels(bench.texture, choice)
        else:
            if advised.size not in chains:
                chains[advised.size] = uncompressed_chain(advised)
            texels = trial_texels(advised, chains[advised.size], docket.finest(bench.texture), fetches, bench.sampler)
        is_needed = choice == fullest_choice(recipe) or not recipe.source.usage.swatches
        yield bench.errors(texels) if is_needed or _keeps_swatches(docket, recipe, texels) else None


def _menu(docket: Docket, texture: Texture, samples: Sequence[Sample], errors: Mapping[Choice, Array]) -> Menu:
    costs = {choice: docket.cost(texture, choice) for choice in errors}
    choices = sorted(errors, key=lambda choice: (costs[choice], choice.size, -choice.rate))
    table = np.array([errors[choice] for choice in choices]).reshape(len(choices), len(samples), 3)
    by_sample = {sample: table[:, index] for index, sample in enumerate(samples)}
    return Menu(tuple(choices), np.array([costs[choice] for choice in choices]), by_sample)


def try_texture(docket: Docket, texture: Texture, samples: Sequence[Sample]) -> Iterator[Menu | None]:
    """Yields None after each candidate, so that work on it can be put down, and at last the menu."""
    recipe, bench = docket.recipes[texture], _Bench(docket, texture, samples)
    errors: dict[Choice, Array] = {}
    if docket.is_fixed(texture):
        fixed = Choice(fullest_choice(recipe).size, recipe.format)
        yield _menu(docket, texture, samples, {fixed: bench.errors(docket.exported_texels(texture, fixed))})
        return
    source, has_stops = docket.source_texels(texture), not docket.refines_sizes(texture)
    for size in sizes_to_try(recipe, docket.finest(texture), bench.fetches, source, bench.sampler, has_stops):
        choices = [Choice(size, format) for format in formats_at(recipe, size)]
        if recipe.settings.platform.is_downloaded:  # the rest are tried where they are wanted: see download_trials.py
            choices = [Choice(size, fullest_choice(recipe).format)]
        has_hope = False
        for choice, found in zip(choices, _scores(docket, bench, choices), strict=True):
            if found is None:
                break
            errors[choice] = found
            has_hope = has_hope or not _is_past(docket, found, HOPELESS)
            if _is_past(docket, found, 1):
                break
            yield None
        if not has_hope:
            break
    # Its finer levels are not read, so it looks as the largest that was tried in its format.
    fullest = fullest_choice(recipe)
    alike = (found for choice, found in errors.items() if choice.format == fullest.format)
    if fullest not in errors:
        known = next(alike, None)
        errors[fullest] = bench.errors(docket.exported_texels(texture, fullest)) if known is None else known
    yield _menu(docket, texture, samples, errors)


def _is_harmless(docket: Docket, errors: Array) -> bool:
    """On worst tiles."""
    settings, (flip, _, worst) = docket.settings, errors.max(axis=0)
    return bool(flip <= HARMLESS * TILE_GUARD * settings.look_limit and worst <= HARMLESS * settings.tile_limit)


def with_samples(docket: Docket, texture: Texture, menu: Menu, samples: Sequence[Sample]) -> Menu:
    """The menu with its errors on some worst tiles."""
    bench = _Bench(docket, texture, samples)
    errors: dict[Choice, Array] = {}
    harmless: dict[tuple[Format, float], Array] = {}  # a larger size does no worse, and takes far longer to try
    by_area = sorted(menu.choices, key=lambda choice: (math.prod(choice.size), choice.size))
    for _, group in groupby(by_area, key=lambda choice: choice.size):
        known = {choice: harmless.get((choice.format, choice.rate)) for choice in group}
        errors |= {choice: found for choice, found in known.items() if found is not None}
        choices = [choice for choice in known if choice not in errors]
        for choice, found in zip(choices, _scores(docket, bench, choices), strict=True):
            errors[choice] = np.ones((len(samples), 3)) if found is None else found
            if found is not None and _is_harmless(docket, found):
                harmless[choice.format, choice.rate] = found
    return replace(menu, errors={**menu.errors, **_menu(docket, texture, samples, errors).errors})


def with_choices(docket: Docket, texture: Texture, menu: Menu, choices: Sequence[Choice]) -> Iterator[Menu | None]:
    """The menu with some more choices. Yields as `try_texture` does."""
    samples = list(menu.errors)
    table = np.stack(list(menu.errors.values()), axis=1)
    errors = dict(zip(menu.choices, table, strict=True))
    for choice, found in zip(choices, _scores(docket, _Bench(docket, texture, samples), choices), strict=True):
        errors[choice] = np.ones((len(samples), 3)) if found is None else found
        yield None
    yield _menu(docket, texture, samples, errors)
