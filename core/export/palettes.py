"""Finds palettes by their UVs: a face whose corners lie on one texel shows that texel, however large it is drawn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..scene.texture import Texture
from .usage import Usage

TINY_SIDE = 32  # on so small an image, a face within one texel counts as a point
SMALL_SIDE = 64  # keeping such an image whole costs 22 kB at most
POINT_TEXELS = 1e-3
SOME_FACES, MOST_FACES = 0.05, 0.5
MOST_SWATCHES = 4096


def with_swatches(usage: Usage, texture: Texture, layouts: Sequence[Array]) -> Usage:
    size, side = np.array([texture.width, texture.height]), max(texture.width, texture.height)
    triangles = np.concatenate([np.empty((0, 3, 2)), *layouts]) * size
    if not len(triangles):
        return usage
    is_point = np.ptp(triangles, axis=1).max(axis=1) < (1 if side <= TINY_SIDE else POINT_TEXELS)
    if is_point.mean() < (SOME_FACES if side <= SMALL_SIDE else MOST_FACES):
        return usage
    if side <= SMALL_SIDE or (size % 4).any():  # resizing to whole blocks would smear its swatches
        return replace(usage, is_palette=True)
    texels = np.unique((triangles[is_point, 0] % size).astype(np.int64).clip(0, size - 1), axis=0)
    return replace(usage, swatches=tuple(map(tuple, texels[:: len(texels) // MOST_SWATCHES + 1].tolist())))
