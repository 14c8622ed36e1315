"""What a plan loses in some views, and where that is more than the limits allow. These records merge in any order."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from ..base.arrays import Array
from ..scene.texture import Texture
from .docket import Docket
from .samples import MaterialId, Sample
from .settings import MATERIAL_GUARD, TILE_GUARD
from .subject import View

FEWEST_PIXELS = 256  # a material with fewer is judged as if it had these, the rest without error
MAP_SLACK = 1e-3  # so that a limit of 0 allows rounding
Key = TypeVar("Key")


class Loss(NamedTuple):
    """Of a material, in FLIP; or of one map, in 1/255."""

    pixels: int
    mean: float
    worst_tile: float

    @property
    def guarded_mean(self) -> float:
        return self.mean * min(self.pixels / FEWEST_PIXELS, 1)


class Pictures(NamedTuple):
    """Part of a view with the sources and with the advice, as packed sRGB."""

    error: float
    view: View
    before: Array
    after: Array
    middle: tuple[int, int] = (0, 0)  # x and y of the worst place, in the view

    @property
    def rank(self) -> tuple[float, int]:
        return self.error, -self.view.number


def crop_error(worst_tile: float, view: View) -> float:
    """What crops are ranked by. One from below counts for little, since nobody would know the place."""
    looks_up = view.camera.to_world[2, 2] < -0.1
    return worst_tile * (0.1 if looks_up else 1)


class WorstTile(NamedTuple):
    """The worst tile of a material or of a map, kept so that the next plan can be tried on it."""

    error: float
    sample: Sample

    @property
    def rank(self) -> tuple[float, int]:
        return self.error, -self.sample.view


class Place(NamedTuple):
    """Where the cure of a texture's mips shows most, or else its advice."""

    error: float
    view: View
    middle: tuple[int, int]  # x and y

    @property
    def rank(self) -> tuple[float, int]:
        return self.error, -self.view.number


Ranked = TypeVar("Ranked", Pictures, WorstTile, Place)


def _worse(ours: Mapping[Key, Ranked], theirs: Mapping[Key, Ranked]) -> dict[Key, Ranked]:
    return {**ours, **{key: each for key, each in theirs.items() if key not in ours or each.rank > ours[key].rank}}


@dataclass(frozen=True, eq=False)
class Losses:
    views: Mapping[int, View] = field(default_factory=dict)
    materials: Mapping[int, Mapping[MaterialId, Loss]] = field(default_factory=dict)  # by view
    maps: Mapping[int, Mapping[Texture, Loss]] = field(default_factory=dict)
    worst_tiles: Mapping[MaterialId | Texture, WorstTile] = field(default_factory=dict)  # only those near their limit
    crops: Mapping[MaterialId, Pictures] = field(default_factory=dict)  # around each material's worst tile
    worst: Pictures | None = None  # the whole of the worst view
    first: Pictures | None = None  # and of the first, which shows an asset best
    places: Mapping[Texture, Place] = field(default_factory=dict)

    def joined(self, other: "Losses") -> "Losses":
        return Losses(
            {**self.views, **other.views},
            {**self.materials, **other.materials},
            {**self.maps, **other.maps},
            _worse(self.worst_tiles, other.worst_tiles),
            _worse(self.crops, other.crops),
            max(filter(None, (self.worst, other.worst)), key=lambda each: each.rank, default=None),
            min(filter(None, (self.first, other.first)), key=lambda each: each.view.number, default=None),
            _worse(self.places, other.places),
        )

    def within(self, views: Set[int]) -> "Losses":
        """In these views only, and without pictures."""
        return Losses(
            {view: each for view, each in self.views.items() if view in views},
            {view: each for view, each in self.materials.items() if view in views},
            {view: each for view, each in self.maps.items() if view in views},
            {owner: tile for owner, tile in self.worst_tiles.items() if tile.sample.view in views},
        )

    def tiles_with(self, textures: Set[Texture]) -> "Losses":
        """Only the worst tiles that show any of these."""
        tiles = self.worst_tiles.items()
        return Losses(worst_tiles={owner: it for owner, it in tiles if textures & it.sample.material.textures})

    def unaffected_by(self, changed: Set[Texture]) -> "Losses":
        """What still holds for a plan in which these textures differ.

        Only the worst view's pictures were kept. If that view goes, the next worst has to be verified again too.
        """
        views = {view for view, maps in self.maps.items() if changed.isdisjoint(maps)}
        crops = {material: crop for material, crop in self.crops.items() if crop.view.number in views}
        worst, first = (each if each and each.view.number in views else None for each in (self.worst, self.first))
        next_worst: dict[MaterialId, tuple[float, int]] = {}
        for view in views:
            for material in (each for each in self.materials[view] if each not in crops):
                rank = crop_error(self.materials[view][material].worst_tile, self.views[view]), -view
                next_worst[material] = max(next_worst.get(material, rank), rank)
        again = {-view for _, view in next_worst.values()}
        flips = [(view_flip(self.materials[view]), -view) for view in views if self.materials[view]]
        if flips and (worst is None or max(flips) > worst.rank):
            again.add(-max(flips)[1])
        rest = self.within(views - again)
        places = {texture: place for texture, place in self.places.items() if texture not in changed}
        return replace(rest, crops=crops, worst=worst, first=first, places=places)

    @property
    def flip(self) -> float | None:
        return self.worst.error if self.worst else None

    def worst_of_materials(self) -> dict[MaterialId, Loss]:
        return _worst(self.materials)

    def worst_of_maps(self) -> dict[Texture, Loss]:
        return _worst(self.maps)


def _worst(by_view: Mapping[int, Mapping[Key, Loss]]) -> dict[Key, Loss]:
    worst: dict[Key, Loss] = {}
    for losses in by_view.values():
        for key, loss in losses.items():
            known = worst.get(key, loss)
            worse = max(known, loss, key=lambda each: each.guarded_mean)
            worst[key] = worse._replace(worst_tile=max(known.worst_tile, loss.worst_tile))
    return worst


def view_flip(losses: Mapping[MaterialId, Loss]) -> float:
    return sum(loss.mean * loss.pixels for loss in losses.values()) / max(
        sum(loss.pixels for loss in losses.values()), 1
    )


class Failure(NamedTuple):
    view: int
    excess: float  # the error over its limit, which is above 1
    words: str
    blamed: frozenset[Texture]
    involved: frozenset[Texture]  # a better choice for any of these may mend it


def _look_failures(docket: Docket, view: int, losses: Mapping[MaterialId, Loss]) -> Iterator[Failure]:
    limit, flip = docket.settings.look_limit, view_flip(losses)
    if flip > limit:
        involved = frozenset().union(*(material.textures for material in losses))
        blamed = frozenset().union(*(material.textures for material, loss in losses.items() if loss.mean > limit))
        yield Failure(view, flip / limit, f"the picture differs by FLIP {flip:.3f} (limit {limit:g})", blamed, involved)
    for material, loss in losses.items():
        for what, error, guard in ("", loss.guarded_mean, MATERIAL_GUARD), ("a tile of ", loss.worst_tile, TILE_GUARD):
            if error > limit * guard:
                words = f'{what}"{material.name}" differs by FLIP {error:.3f} (limit {limit * guard:g})'
                yield Failure(view, error / limit / guard, words, material.textures, material.textures)


def _map_failures(docket: Docket, view: int, texture: Texture, loss: Loss) -> Iterator[Failure]:
    settings, only = docket.settings, frozenset([texture])
    unit = "°" if docket.recipes[texture].meaning.role == "normal" else "/255"
    for what, error, limit in (
        ("mean", loss.mean, settings.mean_limit),
        ("worst tile's", loss.worst_tile, settings.tile_limit),
    ):
        if error > limit + MAP_SLACK:
            words = f"its {what} error as a map is {error:.2f}{unit} (limit {limit:g}{unit})"
            yield Failure(view, error / (limit + MAP_SLACK), words, only, only)


def failures_in(docket: Docket, losses: Losses) -> list[Failure]:
    """The gravest first."""
    found: list[Failure] = []
    for view in sorted(losses.materials):
        found += _look_failures(docket, view, losses.materials[view])
        for texture, loss in losses.maps[view].items():
            if docket.limits_map(texture):
                found += _map_failures(docket, view, texture, loss)
    return sorted(found, key=lambda failure: -failure.excess)
