"""The pictures of a live view: one for each side of its split, the reference in ever finer passes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..base.tasks import Job, nth, portion
from ..present.catalog import OVERLAYS
from ..present.picture import Drawn
from ..render.raster.frame import Frame
from ..render.settings import RAYS, Side
from ..render.shading.visibility import see
from ..scene.camera import Camera
from ..scene.snapshot import Snapshot
from .overlay import draw_overlays

# Rays per side of each draft, and the covered pixels from which it is worth the wait that it adds.
DRAFTS = {2: 50_000, 5: 400_000}


def draw_sides(
    snapshot: Snapshot, camera: Camera, sides: Sequence[Side], show_draft: Callable[[list[Drawn]], None] | None = None
) -> Job[list[Drawn]]:
    source = snapshot
    frames: list[Frame] = []
    for side in sides:
        snapshot = source.with_textures(dict(side.previews))
        # Only an alpha test makes what is visible depend on the sampler.
        if frames and not any(material.opacity.uses for material in snapshot.materials):
            frames.append(replace(frames[0], snapshot=snapshot))
        else:
            frames.append((yield from portion(see(snapshot, camera, side.shading), 0, 0.1)))
    casts_rays = [OVERLAYS[side.overlay].needs == RAYS for side in sides]
    covered = sum(patch.count for patch in frames[0].patches) if any(casts_rays) and show_draft else 0
    passes = [rays for rays, least in DRAFTS.items() if covered > least]
    drawn: dict[int, Drawn] = {}
    for rays in (*passes, None):  # the last pass takes as many as the side asks for
        for index, (side, frame) in enumerate(zip(sides, frames, strict=True)):
            if casts_rays[index] or index not in drawn:
                shading = replace(side.shading, rays_per_side=rays or side.shading.rays_per_side)
                job = nth(draw_overlays(frame, [side.overlay], shading), index, len(sides))
                (picture,) = yield from portion(job, 0.1, 0.1 if rays else 1)
                drawn[index] = Drawn(side, frame, picture)
        if rays and show_draft:
            show_draft(list(drawn.values()))
    return list(drawn.values())
