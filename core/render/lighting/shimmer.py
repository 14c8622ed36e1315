"""Flicker of the lit material: how much a pixel changes under a half-pixel move, beyond the change of its true color.

As for one texture, the samples slide over their own triangles. The true color is the mean of many small shadings of
the sources, since the shading of mean normals is not the mean of their shadings.
"""

from itertools import product

import numpy as np

from ...base.arrays import Array
from ...texture.mips.transfer import to_linear
from ...texture.sampling.rows import DU_DX, DU_DY, DV_DX, DV_DY, U, V
from ..settings import Shading
from ..shading.difference import color_difference
from .fragments import Fetch, Fragments

Offset = tuple[float, float]  # in pixels


def _moved(fetch: Fetch, offset: Offset, width: float) -> Fetch:
    lookups = fetch.lookups.copy()
    rows = lookups[:]
    rows[U] += rows[DU_DX] * offset[0] + rows[DU_DY] * offset[1]
    rows[V] += rows[DV_DX] * offset[0] + rows[DV_DY] * offset[1]
    rows[DU_DX : DV_DY + 1] *= width
    return fetch._replace(lookups=lookups)


def _color(fragments: Fragments, shading: Shading, offset: Offset, width: float = 1.0) -> Array:
    """Return (n, 4) linear RGBA. What is narrower than a pixel is part of the true color, and reads the sources."""
    samples = []
    for fetch in fragments.fetches:
        texture = fetch.use.texture.original if width < 1 else fetch.use.texture
        sampler = Shading().sampler if width < 1 else shading.sampler
        samples.append(_moved(fetch, offset, width).read(texture.texels(), sampler) if fetch.use.is_shown else None)
    return to_linear(fragments.shaded(samples).view(np.uint8).reshape(-1, 4), srgb=True)


def _true_quarter(fragments: Fragments, shading: Shading, corner: Offset) -> Array:
    """The mean color of a square that is half a pixel wide."""
    count = max(shading.rays_per_side // 4, 1)
    steps = (np.arange(count) + 0.5) / (2 * count)
    colors = (
        _color(fragments, shading, (corner[0] + x, corner[1] + y), 0.5 / count) for x, y in product(steps, repeat=2)
    )
    return np.asarray(sum(colors)) / np.float32(count**2)


def lit_shimmer(fragments: Fragments, shading: Shading) -> Array:
    """Return (n,) float32. A moved pixel shares two of its quarters with the still one."""
    corners = [(x, y) for x, y in product((-0.5, 0.0, 0.5), repeat=2) if (x, y) != (0.5, 0.5)]
    quarters = {corner: _true_quarter(fragments, shading, corner) for corner in corners}

    def true_color(x: float, y: float) -> Array:
        return np.asarray(np.mean([quarters[each] for each in product((x - 0.5, x), (y - 0.5, y))], axis=0))

    still, truly_still = _color(fragments, shading, (0, 0)), true_color(0, 0)
    excesses = []
    for shift in (0.5, 0.0), (0.0, 0.5):
        seen = color_difference(_color(fragments, shading, shift), still, is_color=True)
        excesses.append(np.maximum(seen - color_difference(true_color(*shift), truly_still, is_color=True), 0))
    return np.asarray(np.mean(excesses, axis=0))
