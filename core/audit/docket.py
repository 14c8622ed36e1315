"""All that planning and verifying go by: the textures, what the views read of them, and the limits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..export.gltf.images import image_file
from ..export.recipe import Recipe
from ..export.settings import AUTO
from ..render.settings import Shading
from ..scene.texture import Texture
from ..texture.sampling.texels import Texels
from ..texture.wear import Wear
from .candidates import Choice, fullest_choice
from .case import Case
from .dissolve import find_dissolve
from .measure import ViewStats
from .settings import AuditSettings
from .texels import exported_texels, source_texels

Plan = Mapping[Texture, Choice]
MEMORY_SHARE = 16.0  # a byte of memory is that much harder to save than one of the download, which a rate can shrink
HEADER_BYTES = 800  # of a KTX2 file, at most


@dataclass(frozen=True, eq=False)
class Docket:
    cases: Mapping[Texture, Case]
    stats: ViewStats
    settings: AuditSettings
    shading: Shading

    @cached_property
    def recipes(self) -> dict[Texture, Recipe]:
        return {texture: self._faithful(case, case.recipe) for texture, case in self.cases.items() if case.recipe}

    def _faithful(self, case: Case, recipe: Recipe) -> Recipe:
        """Mips that are made for alpha or for islands look unlike the source's, so they must be due to be advised."""
        source, stats = recipe.source, self.stats.textures.get(recipe.source.texture)
        if stats is None:
            return recipe
        is_alpha_due = recipe.cures_alpha and (source.choices.role != AUTO or find_dissolve(recipe, stats.coarsest))
        has_own_mips = recipe.settings.textures != "webp"  # a browser makes plain ones for that
        is_due = has_own_mips and (is_alpha_due or (case.bleed and source.used))
        wear = source.wear or Wear.by_level(stats.reads.levels)
        return replace(recipe, source=replace(source, has_plain_mips=not is_due, wear=wear))

    @cached_property
    def deciding_views(self) -> dict[int, set[Texture]]:
        """The textures that each view shows closer than any other does."""
        decided: dict[int, set[Texture]] = {}
        for texture, stats in self.stats.textures.items():
            decided.setdefault(stats.view.number, set()).add(texture)
        return decided

    def obstacles(self, texture: Texture) -> tuple[str, ...]:
        found = self.stats.obstacles.get(texture)
        return self.cases[texture].obstacles or ((found,) if found else ())

    def is_fixed(self, texture: Texture) -> bool:
        """Something may read it that no view shows, so it keeps its size and its usual format."""
        return texture not in self.stats.textures or bool(self.obstacles(texture))

    def limits_map(self, texture: Texture) -> bool:
        stats = self.stats.textures.get(texture)
        return stats is not None and (self.settings.limits_every_map or stats.is_beyond_light)

    def refines_sizes(self, texture: Texture) -> bool:
        """Its memory counts, and `download_trials.py` will try sizes between the halvings where they are wanted."""
        recipe = self.recipes[texture]
        is_basis = recipe.settings.platform.is_downloaded and fullest_choice(recipe).format.name == "uastc"
        return is_basis and not self.settings.download_mb

    def cost(self, texture: Texture, choice: Choice) -> int:
        """The bytes that a plan saves on: memory, or for a download its file and a share of its memory."""
        recipe, settings = choice.applied_to(self.recipes[texture]), self.settings
        if not recipe.settings.platform.is_downloaded or settings.budget_mb:
            return recipe.nbytes
        if recipe.source.is_kept and recipe.format.family == "plain":  # its file passes through
            return 0
        # Without a rate the file is not made, and counts as if nothing compressed it.
        download = image_file(recipe).nbytes if choice.rate else recipe.nbytes + HEADER_BYTES
        if settings.download_mb or recipe.settings.textures == "webp":
            return download
        return download + round(MEMORY_SHARE * recipe.nbytes)

    def finest(self, texture: Texture) -> int:
        return self.stats.textures[texture].finest if texture in self.stats.textures else 0

    def source_texels(self, texture: Texture) -> Texels:
        return source_texels(self.recipes[texture], self.finest(texture))

    def uncured_texels(self, texture: Texture) -> Texels | None:
        """With the plain mips that show its fault. None if the source's texels are those."""
        recipe = self.recipes[texture]
        if recipe.source.has_plain_mips:
            return None
        return source_texels(replace(recipe, source=replace(recipe.source, has_plain_mips=True)), self.finest(texture))

    def exported_texels(self, texture: Texture, choice: Choice) -> Texels:
        return exported_texels(choice.applied_to(self.recipes[texture]), self.finest(texture))
