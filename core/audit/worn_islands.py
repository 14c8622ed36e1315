"""What the views make of a texture's UV islands: how much of them is seen, and whether they bleed."""

from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..render.islands import FREE, find_islands
from .case import Case
from .faults import visible_bleed
from .measure import TextureStats, ViewStats
from .reads import GRID, NEVER


def _seen_share(case: Case, stats: TextureStats | None, labels: Array) -> float | None:
    rows, columns = (np.arange(GRID * 2) * side // (GRID * 2) for side in labels.shape)
    used = labels[rows][:, columns] != FREE if case.layouts else np.ones((GRID * 2, GRID * 2), bool)
    if stats is None or not used.any():
        return 0.0 if stats is None else None
    return float((stats.reads.finest != NEVER).repeat(2, axis=0).repeat(2, axis=1)[used].mean())


def with_islands(measured: ViewStats, case: Case) -> Case:
    if case.recipe is None:
        return case
    texture, has_views = case.texture, bool(measured.showings)
    stats, islands = measured.textures.get(texture), find_islands(case.layouts, (texture.width, texture.height))
    bleed = visible_bleed(case.recipe, islands, stats) if stats or not has_views else None
    return replace(case, bleed=bleed, seen_share=_seen_share(case, stats, islands.labels) if has_views else None)
