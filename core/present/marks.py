"""Sparse ellipses over the footprint overlay, stretched as the footprint is and turned to its long side."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from ..base.arrays import Array
from ..render.shading.surface import Surface
from ..texture.sampling.rows import DU_DX, DV_DY

MARKS_DOWN = 22
THINNEST = 1 / 8
OUTLINE_POINTS = 24


def _spacing(height: int) -> int:
    return max(height // MARKS_DOWN, 16)


def outlines(surface: Surface) -> Array:
    """Return (marks, points, 2) pixel positions for the grid points that fall on this surface."""
    spacing, texture = _spacing(surface.frame.camera.height), surface.use.texture
    x, y = surface.patch.pixels()
    chosen = np.flatnonzero((x % spacing == spacing // 2) & (y % spacing == spacing // 2) & surface.has_area)
    steps = surface.lookups[DU_DX : DV_DY + 1][:, chosen].T.reshape(-1, 2, 2) * (texture.width, texture.height)
    directions, lengths, _ = np.linalg.svd(np.nan_to_num(steps))
    radii = np.maximum(lengths / np.maximum(lengths[:, :1], 1e-30), THINNEST) * spacing * 0.3
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS)
    around = (directions * radii[:, None, :]) @ np.stack([np.cos(angles), np.sin(angles)])
    return np.asarray(around.transpose(0, 2, 1) + np.stack([x[chosen], y[chosen]], axis=1)[:, None])


def draw_outlines(rgba: Array, groups: Iterable[Array]) -> None:
    image = Image.fromarray(rgba)
    pen, width = ImageDraw.Draw(image), max(1, _spacing(len(rgba)) // 32)
    for group in groups:
        for outline in group.reshape(len(group), 2 * OUTLINE_POINTS).tolist():
            pen.line(outline, (20, 20, 20, 255), width + 2)
            pen.line(outline, (255, 255, 255, 255), width)
    rgba[...] = image
