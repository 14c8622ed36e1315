"""Rasterizing with materials: cut-outs are tested on their filtered alpha, as a GPU would."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...base.tasks import Job, portion
from ...scene.camera import Camera
from ...scene.material import CUTOUT, Use
from ...scene.snapshot import Snapshot
from ..raster.frame import Frame, rasterize
from ..raster.runs import Patch
from ..settings import Shading
from .loading import load_textures
from .surface import Surface, tile_masks

Filter = Callable[[Surface], Array]  # gives the (n, 4) colors of some version of the surface's texture


def own_colors(surface: Surface) -> Array:
    return surface.filtered


def _alpha_range(
    shading: Shading, versions: Sequence[Filter], slack: float, frame: Frame, patch: Patch
) -> tuple[Array, Array]:
    opacity = frame.snapshot.materials[patch.material].opacity
    uses = opacity.uses
    alphas = np.ones((len(versions), patch.count), np.float32)
    parts: Iterable[tuple[Use, Patch, Array | slice]] = [(use, patch, slice(None)) for use in uses]
    if uses and uses[0].texture.tile:
        parts = ((use, patch.keep(mask), mask) for use, mask in tile_masks(frame, patch, uses))
    for use, part, places in parts:
        surface = Surface(frame, part, use, shading)
        for row, colors_of in zip(alphas, versions, strict=True):
            row[places] = colors_of(surface)[:, opacity.channel]
    if (opacity.scale, opacity.offset) != (1, 0):
        alphas = alphas * opacity.scale + opacity.offset
    if len(versions) == 1 and not slack:
        return alphas[0], alphas[0]
    return alphas.min(axis=0), alphas.max(axis=0) + (slack if opacity.kind == CUTOUT else 0)


def see(snapshot: Snapshot, camera: Camera, shading: Shading, layered: bool = False) -> Job[Frame]:
    masks = [use.texture for material in snapshot.materials for use in material.opacity.uses]
    snapshot = snapshot.with_textures((yield from portion(load_textures(masks), 0, 0.1)))
    alpha = partial(_alpha_range, replace(shading, diverge=False), [own_colors], 0.0)
    return (yield from portion(rasterize(snapshot, camera, alpha, layered), 0.1, 1))


def see_versions(
    snapshot: Snapshot, camera: Camera, shading: Shading, versions: Sequence[Filter], slack: float = 0.0
) -> Job[Frame]:
    """A layered frame with every fragment that shows under any of the versions, or is within `slack` of a cutoff."""
    return rasterize(snapshot, camera, partial(_alpha_range, shading, versions, slack), layered=True)
