"""What is known of each texture, apart from what the views read of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..export.encoding import read_looks, recipe_for
from ..export.recipe import Recipe
from ..export.settings import ExportSettings
from ..export.source import Source, merged_sources
from ..render.bleed import Bleed
from ..scene.texture import Texture
from .survey import Listing

WITHOUT_CAMERA = "Add one, or state how close players get (--distance)"


@dataclass(frozen=True, eq=False)
class Case:
    source: Source
    users: tuple[tuple[str, str, str], ...]  # scene, object, material
    obstacles: tuple[str, ...]  # why it must keep its size
    layouts: tuple[Array, ...]  # where triangles lie on it
    recipe: Recipe | None = None  # how it would be exported without advice; None if it cannot be read
    fault: str = ""
    # These two are found once the views are measured.
    bleed: Bleed | None = None
    seen_share: float | None = None  # of its islands

    @property
    def texture(self) -> Texture:
        return self.source.texture


def list_cases(listings: Sequence[Listing]) -> list[Case]:
    users: dict[Texture, dict[tuple[str, str, str], None]] = defaultdict(dict)
    obstacles: dict[Texture, dict[str, None]] = defaultdict(dict)
    layouts: dict[Texture, list[Array]] = defaultdict(list)
    has_views = any(listing.view_count for listing in listings)
    for listing in listings:
        for texture, wearer, material in listing.users:
            users[texture][listing.name, wearer, material] = None
        for texture, why in listing.obstacles:
            obstacles[texture][why] = None
        if has_views and not listing.view_count:
            for source in listing.sources:
                obstacles[source.texture][f'"{listing.name}" uses it, and has no camera. {WITHOUT_CAMERA}'] = None
        for texture, found in listing.layouts.items():
            layouts[texture] += found
    sources = merged_sources(source for listing in listings for source in listing.sources)
    return [
        Case(each, tuple(users[each.texture]), tuple(obstacles[each.texture]), tuple(layouts[each.texture]))
        for each in sources
    ]


def with_recipe(export: ExportSettings, case: Case) -> Case:
    """Read the image. A damaged file becomes the case's fault."""
    if case.texture.fault:
        return replace(case, fault=case.texture.fault)
    try:
        looks = read_looks(case.source, case.texture.chain())
    except InputError as error:
        return replace(case, fault=str(error))
    recipe = recipe_for(case.source, export, looks)
    try:
        export.container_for(recipe.format.name)
    except InputError as error:
        raise InputError(f'"{case.texture.title}" has a format of its own. {error}') from None
    return replace(case, recipe=recipe)
