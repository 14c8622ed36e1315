"""Where a map's error comes from in its closest view: the sampler, the smaller size, or the format."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, fan_out, portion
from ..render.lighting.fragments import Fetch
from ..render.measures import shimmer
from ..render.raster.runs import Patch, joined_patch
from ..render.shading.surface import Surface
from ..render.shading.visibility import see
from ..render.shading.visit import all_pieces
from ..scene.material import Use
from ..scene.snapshot import Snapshot
from ..scene.texture import Texture
from .docket import Docket, Plan
from .map_errors import pixel_errors
from .subject import View
from .texels import uncompressed_texels

EXPLAINED_PIXELS = 3000  # enough for a mean; each takes 256 rays


def _explain(docket: Docket, plan: Plan, surfaces: Sequence[Surface]) -> dict[str, float]:
    texture, sampler = surfaces[0].use.texture, docket.shading.sampler
    recipe, choice = docket.recipes[texture], plan[texture]
    every = sum(surface.patch.count for surface in surfaces) // EXPLAINED_PIXELS + 1
    some = [replace(surface, patch=surface.patch.thinned(every)) for surface in surfaces]

    def mean_error(first: Array, second: Array) -> float:
        errors, shows = pixel_errors(recipe.meaning, first, second)
        return float(errors.sum()) / max(len(errors) if shows is None else int(shows.sum()), 1)

    small = uncompressed_texels(choice.applied_to(recipe), docket.finest(texture))
    versions = docket.source_texels(texture), small, docket.exported_texels(texture, choice)
    source, shrunk, exported = (
        np.concatenate([Fetch(each.use, each.lookups).read(texels, sampler) for each in some]) for texels in versions
    )
    filtered = np.concatenate([each.filtered for each in some])
    return {
        "downsizing": mean_error(source, shrunk),
        "compression": mean_error(shrunk, exported),
        "filtering": mean_error(np.concatenate([each.reference for each in some]), filtered),
        "shimmer": float(np.concatenate([shimmer(each) for each in some]).mean()) * 255,
    }


def explain(
    docket: Docket, plan: Plan, textures: Collection[Texture], view: View, snapshot: Snapshot
) -> Job[dict[Texture, dict[str, float]]]:
    """Return mean errors by name, in 1/255."""
    frame = yield from portion(see(snapshot, view.camera, docket.shading, layered=True), 0, 0.3)
    patches: dict[Texture, dict[tuple[Use, int], list[Patch]]] = {}
    for use, patch in all_pieces(frame):
        if use.texture in textures:
            patches.setdefault(use.texture, {}).setdefault((use, patch.material), []).append(patch)
    surfaces = [
        [Surface(frame, joined_patch(own), use, docket.shading) for (use, _), own in by_use.items()]
        for by_use in patches.values()
    ]
    found = yield from portion(fan_out("Explaining", lambda own: _explain(docket, plan, own), surfaces), 0.3, 1)
    return dict(zip(patches, found, strict=True))
