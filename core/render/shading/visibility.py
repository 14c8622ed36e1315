"""Rasterizing with materials: cut-outs are tested on their filtered alpha, as a GPU would."""

from collections.abc import Sequence
from dataclasses import replace

from ...base.tasks import Job, portion
from ...scene.camera import Camera
from ...scene.snapshot import Snapshot
from ..raster.frame import Frame, rasterize
from ..settings import Shading
from .alpha_test import AlphaTest, Version
from .loading import load_textures


def see(snapshot: Snapshot, camera: Camera, shading: Shading, layered: bool = False) -> Job[Frame]:
    """If `layered`, patches overlap where a surface lets light through."""
    masks = [use.texture for material in snapshot.materials for use in material.opacity.uses]
    snapshot = snapshot.with_textures((yield from portion(load_textures(masks), 0, 0.1)))
    test = AlphaTest(replace(shading, diverge=False), is_layered=layered)
    return (yield from portion(rasterize(snapshot, camera, test.draw), 0.1, 1))


def see_versions(
    snapshot: Snapshot, camera: Camera, shading: Shading, versions: Sequence[Version], slack: float = 0.0
) -> Job[Frame]:
    """A layered frame with every fragment that shows under one or two versions, or is within `slack` of a cutoff."""
    return rasterize(snapshot, camera, AlphaTest(shading, versions, True, slack).draw)
