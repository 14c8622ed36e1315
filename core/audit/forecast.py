"""Foretells what any plan would lose, from each texture's errors on the samples.

A sample's error under several changed textures is the POWER-norm of their errors alone: independent errors would add
as squares, and FLIP grows a little slower than its cause. A view's error is the mean of its materials', by pixels.
Wherever an earlier plan was verified, the forecast is scaled to what was really measured.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..scene.texture import Texture
from .docket import Docket, Plan
from .losses import FEWEST_PIXELS, MAP_SLACK, Losses
from .samples import MaterialId, Sample
from .settings import MATERIAL_GUARD, TILE_GUARD
from .trials import FLIP, MAP_MEAN, MAP_WORST, Menu

POWER = 2.4
LARGEST_SCALE = 1.5  # what a sample's forecast misses beyond this has another cause than its textures
FLIP_NOISE, MAP_NOISE = 0.002, 0.05  # errors too small to scale a forecast by


class Outcome(NamedTuple):
    plan: Plan
    losses: Losses


class Item(NamedTuple):
    """One texture's part in a forecast."""

    costs: Array  # (choices,)
    samples: Array  # (n,) indices of those that show it
    powers: Array  # (choices, n) its errors there, to the POWER
    views: Array  # (m,) indices of those that show it
    weights: Array  # (n, m) what each of those samples' errors adds to each of those views'
    own_strains: Array  # (choices,) against the limits of one map


@dataclass(frozen=True, eq=False)
class Forecast:
    """A strain is an error over its limit, so a plan passes while none is above 1."""

    items: Mapping[Texture, Item]
    view_numbers: list[int]
    weights: Array  # (samples, views)
    guards: Array  # (samples,) the strain of an error of 1 against the material's or the tile's guard
    offsets: Array  # (samples,) to the POWER: error that is not their own textures', such as a neighbor's
    look_limit: float


def _scale(measured: float, foretold: float, noise: float) -> float:
    return (measured + noise) / (foretold + noise)


def _foretold(menus: Mapping[Texture, Menu], plan: Plan, sample: Sample) -> float:
    known = (texture for texture in sample.material.textures if texture in menus and sample in menus[texture].errors)
    errors = [menus[texture].errors[sample][menus[texture].choices.index(plan[texture]), FLIP] for texture in known]
    return float(np.linalg.norm(sorted(errors), POWER)) if errors else 0.0


def _likest_sample(docket: Docket, view: int, material: MaterialId) -> Sample:
    """The view's own, or else the one that is seen from the most similar distance."""
    showings = docket.stats.showings
    lod = showings[view][material].lod
    return min(
        docket.stats.samples[material], key=lambda s: (s.view != view, abs(showings[s.view][material].lod - lod))
    )


def _own_strains(docket: Docket, texture: Texture, menu: Menu, outcomes: Sequence[Outcome]) -> Array:
    if not docket.limits_map(texture):
        return np.zeros(len(menu.choices))
    kept = [errors for sample, errors in menu.errors.items() if sample in docket.stats.samples.get(sample.material, ())]
    means = np.max(kept, axis=0)[:, MAP_MEAN]
    tiles = np.max(list(menu.errors.values()), axis=0)[:, MAP_WORST]
    scale = 1.0
    for plan, losses in outcomes:
        if measured := [maps[texture].mean for maps in losses.maps.values() if texture in maps]:
            scale = _scale(max(measured), means[menu.choices.index(plan[texture])], MAP_NOISE)
    settings = docket.settings
    return np.maximum(means * scale / (settings.mean_limit + MAP_SLACK), tiles / (settings.tile_limit + MAP_SLACK))


def _offsets(docket: Docket, menus: Mapping[Texture, Menu], outcomes: Sequence[Outcome]) -> dict[Sample, float]:
    offsets: dict[Sample, float] = defaultdict(float)
    for plan, losses in outcomes:
        for sample in (sample for own in docket.stats.samples.values() for sample in own):
            if loss := losses.materials.get(sample.view, {}).get(sample.material):
                offsets[sample] = max((loss.mean / LARGEST_SCALE) ** POWER - _foretold(menus, plan, sample) ** POWER, 0)
    return offsets


def forecast(docket: Docket, menus: Mapping[Texture, Menu], outcomes: Sequence[Outcome]) -> Forecast:
    showings, limit, offsets = docket.stats.showings, docket.settings.look_limit, _offsets(docket, menus, outcomes)
    samples = dict.fromkeys(sample for menu in menus.values() for sample in menu.errors)
    numbers, view_numbers = {sample: index for index, sample in enumerate(samples)}, sorted(showings)
    weights, guards = np.zeros((len(samples), len(view_numbers)), np.float32), np.zeros(len(samples))

    def scale_of(measured: float, plan: Plan, sample: Sample) -> float:
        return _scale(measured, (_foretold(menus, plan, sample) ** POWER + offsets[sample]) ** (1 / POWER), FLIP_NOISE)

    scales: dict[MaterialId, dict[int, float]] = defaultdict(dict)
    pixels = {view: {material: each.pixels for material, each in shown.items()} for view, shown in showings.items()}
    for plan, losses in outcomes:
        for view, shown in losses.materials.items():
            for material in shown.keys() & showings[view].keys():
                scales[material][view] = scale_of(shown[material].mean, plan, _likest_sample(docket, view, material))
                pixels[view][material] = shown[material].pixels
        for owner, (error, sample) in losses.worst_tiles.items():
            if isinstance(owner, MaterialId) and sample in numbers:
                guards[numbers[sample]] = scale_of(error, plan, sample) / (TILE_GUARD * limit)
    usual_scales = {material: float(np.mean(list(own.values()))) for material, own in scales.items()}
    for column, view in enumerate(view_numbers):
        all_pixels = sum(pixels[view].values())
        for material, count in pixels[view].items():
            row = numbers[_likest_sample(docket, view, material)]
            scale = scales[material].get(view, usual_scales.get(material, 1.0))
            weights[row, column] = scale * count / all_pixels
            guards[row] = max(guards[row], scale * min(count / FEWEST_PIXELS, 1) / (MATERIAL_GUARD * limit))

    items = {}
    for texture, menu in menus.items():
        rows = np.array([numbers[sample] for sample in menu.errors], np.intp)
        errors = np.array([each[:, FLIP] for each in menu.errors.values()]).reshape(len(rows), len(menu.choices))
        columns = np.flatnonzero(weights[rows].any(axis=0))
        strains = _own_strains(docket, texture, menu, outcomes)
        items[texture] = Item(menu.costs, rows, errors.T**POWER, columns, weights[np.ix_(rows, columns)], strains)
    return Forecast(items, view_numbers, weights, guards, np.array([offsets[each] for each in samples], float), limit)
