"""Scales UV islands so that all have one texel density."""

import numpy as np

from ..base.arrays import Array
from .islands import island_numbers, uv_areas


def matched_uvs(uv: Array, positions: Array, vertices: Array, texels_per_area: Array, density: float) -> Array:
    """Scale each island about its middle.

    `uv` is (triangles, 3, 2), `positions` (triangles, 3, 3) in meters, and `vertices` (triangles, 3) their numbers.
    `texels_per_area` says, for each triangle, how many texels a square unit of its UVs holds.
    """
    corners = np.column_stack([vertices.ravel().astype(np.int32), np.float32(uv.reshape(-1, 2) + 0.0).view(np.int32)])
    islands = island_numbers(np.unique(corners, axis=0, return_inverse=True)[1].reshape(-1, 3))
    sides = positions[:, 1:] - positions[:, :1]
    surface = np.bincount(islands, np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2)
    areas = uv_areas(uv)
    texels, spread = np.bincount(islands, areas * texels_per_area), np.bincount(islands, areas)
    can_scale = (texels > 0) & (surface > 0)
    scales = np.where(can_scale, density * np.sqrt(surface / np.where(can_scale, texels, 1)), 1)
    sums = np.column_stack([np.bincount(islands, areas * axis) for axis in uv.mean(axis=1).T])
    middles = (sums / np.where(can_scale, spread, 1)[:, None])[islands, None]
    return np.asarray(middles + (uv - middles) * scales[islands, None, None])
