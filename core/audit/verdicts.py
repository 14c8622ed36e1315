"""Turns what was measured and planned into a finding for each texture."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..export.recipe import Recipe
from ..scene.texture import Texture
from . import faults
from .baseline import baseline_of
from .case import Case
from .docket import Docket
from .faults import Fault
from .findings import Finding
from .losses import Failure, Loss
from .measure import TextureStats
from .search import Result
from .settings import LOOK_LEVELS
from .trials import FLIP
from .waste import flat_color

THUMBNAIL_SIDE = 128
MAGNIFIED = -1.0  # λ at which a texel spans two pixels
MIXED_SPREAD = 4  # between the densities of a texture's sparsest and densest tenth


def _shrinkage(advised: Recipe) -> float:
    """Per side."""
    texture = advised.source.texture
    return float(np.sqrt(texture.width * texture.height / np.prod(advised.size)))


@dataclass(frozen=True, eq=False)
class Judge:
    docket: Docket
    result: Result
    explained: Mapping[Texture, Mapping[str, float]]
    originals: Mapping[Texture, Texture]  # of duplicates

    @cached_property
    def _gravest_failures(self) -> dict[Texture, Failure]:
        return {texture: failure for failure in reversed(self.result.failures) for texture in failure.blamed}

    @cached_property
    def _map_losses(self) -> dict[Texture, Loss]:
        return self.result.losses.worst_of_maps()

    def _has_fine_detail(self, texture: Texture) -> bool:
        """True if halving it would show, or if that cannot be told. Only then could enlarging it help."""
        menu, half = self.result.menus[texture], texture.width * texture.height / 4
        smaller = [index for index, choice in enumerate(menu.choices) if np.prod(choice.size) <= half]
        if not smaller or self.docket.limits_map(texture):
            return True
        return bool(np.max(list(menu.errors.values()), axis=0)[smaller, FLIP].min() > LOOK_LEVELS["strict"])

    def _verdict(self, advised: Recipe, stats: TextureStats | None) -> tuple[str, str]:
        """It follows the advice, so that the two never disagree."""
        source = advised.source
        if self.docket.obstacles(source.texture):
            return "not-measurable", "Not measurable"
        if stats is None:
            return ("never-seen", "Never seen") if self.docket.stats.showings else ("no-view", "Not judged")
        if _shrinkage(advised) > 1:
            return "too-large", f"{_shrinkage(advised):.{2 if _shrinkage(advised) < 10 else 5}g}× too large"
        if source.is_kept or stats.lod == np.inf:
            return "right", "Locked" if source.choices.lock else "Palette or pixel art"
        if not self._has_fine_detail(source.texture):
            return "right", "Right"
        sparse, dense = stats.density_at(10), stats.density_at(90)
        if sparse and dense and dense >= MIXED_SPREAD * sparse:
            return "mixed", "Mixed densities"
        return ("too-small", "Too small") if stats.lod < MAGNIFIED else ("right", "Right")

    def _size_faults(self, texture: Texture, verdict: str, stats: TextureStats | None) -> list[Fault]:
        found = [Fault("unmeasurable", f"{why[0].upper()}{why[1:]}", {}) for why in self.docket.obstacles(texture)]
        if failure := self._gravest_failures.get(texture):
            view_name = self.result.losses.views[failure.view].camera.name
            found.append(faults.over_limit(failure, view_name, bool(self.docket.settings.budget_bytes)))
        if color := flat_color(texture):
            found.append(faults.flat(color))
        elif stats and verdict in ("too-small", "mixed") and stats.lod < MAGNIFIED:
            found.append(faults.too_small(self.docket.cases[texture].source, stats.lod))
        if texture in self.originals and not color:
            found.append(faults.duplicate(self.originals[texture]))
        return found

    def finding(self, case: Case) -> Finding:
        texture, recipe = case.texture, case.recipe
        if recipe is None:
            return Finding(case, "not-measurable", "Not measurable", [Fault("missing", case.fault, {})])
        stats, has_views = self.docket.stats.textures.get(texture), bool(self.docket.stats.showings)
        advised = self.result.plan[texture].applied_to(self.docket.recipes[texture])
        verdict, words = self._verdict(advised, stats)
        errors = dict(self.explained.get(texture, {}))
        if loss := self._map_losses.get(texture):
            errors |= {"mean": loss.mean, "worst_tile": loss.worst_tile}
        may_show = stats is not None or not has_views
        others = (
            faults.wrong_tag(recipe),
            faults.bleeding(texture, case.bleed, stats) if case.bleed else None,
            faults.dissolving(recipe, stats) if may_show else None,
            faults.shimmering(recipe, errors.get("shimmer", 0.0)),
        )
        found = [*self._size_faults(texture, verdict, stats), *filter(None, others)]
        thumbnail = next(level for level in texture.chain().levels if max(level.shape[:2]) <= THUMBNAIL_SIDE)
        return Finding(case, verdict, words, found, baseline_of(recipe), advised, stats, errors, thumbnail)
