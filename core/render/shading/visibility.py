"""Rasterizing with materials: cut-outs are tested on their filtered alpha, as a GPU would."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...base.tasks import Job, portion
from ...scene.camera import Camera
from ...scene.snapshot import Snapshot
from ..raster.frame import Frame, rasterize
from ..raster.runs import Patch
from ..settings import Shading
from .loading import load_textures
from .surface import Surface, tile_masks


def _alpha(shading: Shading, frame: Frame, patch: Patch) -> Array:
    opacity = frame.snapshot.materials[patch.material].opacity
    uses = opacity.uses
    if uses and not uses[0].texture.tile:
        alpha = Surface(frame, patch, uses[0], shading).filtered[:, opacity.channel]
    else:
        alpha = np.ones(patch.count, np.float32)
        if uses:
            for use, mask in tile_masks(frame, patch, uses):
                alpha[mask] = Surface(frame, patch.keep(mask), use, shading).filtered[:, opacity.channel]
    return alpha if (opacity.scale, opacity.offset) == (1, 0) else alpha * opacity.scale + opacity.offset


def see(snapshot: Snapshot, camera: Camera, shading: Shading, layered: bool = False) -> Job[Frame]:
    masks = [use.texture for material in snapshot.materials for use in material.opacity.uses]
    snapshot = snapshot.with_textures((yield from portion(load_textures(masks), 0, 0.1)))
    alpha = partial(_alpha, replace(shading, diverge=False))
    return (yield from portion(rasterize(snapshot, camera, alpha, layered), 0.1, 1))
