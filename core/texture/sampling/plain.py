"""How one pixel is sampled, in plain Python. Start here: the kernels beside this file do the same for many pixels
at once, and the tests hold them to it.

A pixel comes with its coordinates (u, v), and with their change to the next pixel in x and in y. `sample_pixel`

1. measures the pixel's footprint on the texture: a long side and a short one (`footprint_of`),
2. decides how many taps are to share the long side (`ratio_of`),
3. picks the mip level whose texels are as large as one tap's share (`level_of`),
4. and filters, by a ladder of which each rung calls the one before: texel, bilinear, trilinear, anisotropic.

A level is (height, width, channels) of linear floats, with row 0 at v = 0. Texel i is centered at i + 0.5.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from .models import TIE, Model
from .settings import Sampler

SHORTEST = 1e-9  # texels; keeps a footprint without area from dividing by zero
EWA_FALLOFF = 2.0  # the Gaussian is exp(-2 r²), as in pbrt
EWA_MAX_RADIUS = 32.0  # texels; only a level clamp or a bias asks for more


def wrapped(index: int, size: int, wrap: str) -> int | None:
    """Bring a texel's index into the texture. None is the border."""
    if 0 <= index < size:
        return index
    if wrap == "repeat":
        return index % size
    if wrap == "mirror":
        copy, within = divmod(index, size)
        return size - 1 - within if copy % 2 else within
    if wrap == "clamp":
        return 0 if index < 0 else size - 1
    return None


def texel(level: Array, x: int, y: int, sampler: Sampler) -> Array:
    height, width, channels = level.shape
    column, row = wrapped(x, width, sampler.wrap_u), wrapped(y, height, sampler.wrap_v)
    if column is None or row is None:
        return np.zeros(channels)
    return level[row, column].astype(float)


def nearest(level: Array, uv: Array, sampler: Sampler) -> Array:
    """The texel that the point lies in."""
    x, y = uv * size_of(level)
    return texel(level, math.floor(x), math.floor(y), sampler)


def bilinear(level: Array, uv: Array, sampler: Sampler) -> Array:
    """Blend the four texels whose centers surround the point."""
    x, y = uv * size_of(level) - 0.5
    left, bottom = math.floor(x), math.floor(y)
    lower = lerp(texel(level, left, bottom, sampler), texel(level, left + 1, bottom, sampler), x - left)
    upper = lerp(texel(level, left, bottom + 1, sampler), texel(level, left + 1, bottom + 1, sampler), x - left)
    return lerp(lower, upper, y - bottom)


def trilinear(levels: Sequence[Array], uv: Array, level: float, sampler: Sampler) -> Array:
    """Blend bilinear samples of the two levels around a fractional one."""
    finer, coarser = levels[math.floor(level)], levels[math.ceil(level)]
    return lerp(bilinear(finer, uv, sampler), bilinear(coarser, uv, sampler), level % 1)


def anisotropic(
    levels: Sequence[Array], uv: Array, level: float, footprint: "Footprint", ratio: float, sampler: Sampler
) -> Array:
    """Average trilinear taps along the footprint's long side."""
    model = sampler.model_parameters
    if model.taps_a_texel_apart:
        ratio = min(ratio, max(footprint.major, 1))
    if model.ratio_steps:
        ratio = round(ratio * model.ratio_steps) / model.ratio_steps
    taps = paired_taps(ratio) if model.paired_taps else even_taps(round(ratio))
    long_side = footprint.direction * footprint.major / size_of(levels[0])
    colors = [weight * trilinear(levels, uv + offset * long_side, level, sampler) for offset, weight in taps]
    return np.sum(colors, axis=0)


def even_taps(count: int) -> list[tuple[float, float]]:
    """Return each tap's offset from the center, as a share of the long side, and its weight.

    The taps lie 1 / (count + 1) apart, a little nearer together than the middles of the parts.
    """
    return [(i / (count + 1) - 0.5, 1 / count) for i in range(1, count + 1)]


def paired_taps(ratio: float) -> list[tuple[float, float]]:
    """As `even_taps`, for any ratio. As that grows, no tap appears at once, so no seam shows."""
    if ratio < 2:  # one pair, which moves apart from the center
        offset = (1 - 1 / ratio) / ratio
        return [(-offset, 0.5), (offset, 0.5)]
    taps = []
    for pair in range(math.ceil(ratio / 2)):
        offset = (pair + 0.5) / ratio
        fade = min(ratio / 2 - pair, 1)  # below 1 for the outermost pair only
        taps += [(-offset, fade / ratio), (offset, fade / ratio)]
    return taps


class Footprint(NamedTuple):
    """What a pixel covers, in texels of level 0."""

    major: float  # the long side
    minor: float
    direction: Array  # of the long side, of length 1


def footprint_of(along_x: Array, along_y: Array, ellipse_axes: bool) -> Footprint:
    """`along_x` and `along_y` are the two derivatives, in texels."""
    if ellipse_axes:
        # The derivatives are the columns of a matrix that takes a circle on the screen to an ellipse on the
        # texture. That ellipse's axes are the matrix's singular values.
        directions, (major, minor), _ = np.linalg.svd(np.column_stack([along_x, along_y]))
        direction = directions[:, 0]
    else:
        shorter, longer = sorted([along_x, along_y], key=lambda step: math.hypot(*step))
        major, minor = math.hypot(*longer), math.hypot(*shorter)
        direction = longer / max(major, SHORTEST)
    return Footprint(max(major, SHORTEST), max(minor, SHORTEST), direction)


def ratio_of(footprint: Footprint, max_ratio: int, model: Model) -> float:
    """Into how many parts the long side is cut, each about as long as the short side."""
    ratio = min(footprint.major / footprint.minor, max_ratio)
    return math.ceil(ratio - TIE) if model.whole_ratio else ratio


def level_of(lod: float, level_count: int, sampler: Sampler) -> float:
    """Clamp λ to the levels that exist and are allowed."""
    level = min(max(lod, sampler.min_lod), sampler.max_lod, level_count - 1)
    nearest_level = math.ceil(level - 0.5)
    if sampler.filter == "nearest-mip" or abs(level - nearest_level) < TIE:
        return nearest_level
    return level


def sample_pixel(levels: Sequence[Array], uv: Array, ddx: Array, ddy: Array, sampler: Sampler) -> tuple[Array, float]:
    """Return the pixel's color and λ. `uv` and its derivatives are (2,), in UV units."""
    model, size = sampler.model_parameters, size_of(levels[0])
    footprint = footprint_of(ddx * size, ddy * size, model.ellipse_axes)
    ratio = ratio_of(footprint, sampler.max_ratio, model)
    lod = math.log2(footprint.major / ratio) + sampler.bias  # a texel of level k is 2^k wide
    level = level_of(lod, len(levels), sampler)
    if sampler.filter == "nearest":
        return nearest(levels[0], uv, sampler), lod
    if sampler.filter == "bilinear":
        return bilinear(levels[0], uv, sampler), lod
    if sampler.filter in ("nearest-mip", "trilinear"):
        return trilinear(levels, uv, level, sampler), lod
    if sampler.filter == "anisotropic":
        return anisotropic(levels, uv, level, footprint, ratio, sampler), lod
    return ewa(levels, uv, level, footprint_of(ddx * size, ddy * size, ellipse_axes=True), sampler), lod


def ewa(levels: Sequence[Array], uv: Array, level: float, ellipse: Footprint, sampler: Sampler) -> Array:
    """Heckbert's elliptically weighted average. No GPU does this; offline renderers do."""
    minor = max(ellipse.minor, ellipse.major / sampler.max_ratio)  # a thinner ellipse would span too many texels
    ellipse = ellipse._replace(minor=minor)
    finer, coarser = levels[math.floor(level)], levels[math.ceil(level)]
    colors = [ewa_level(each, uv, ellipse, size_of(each) / size_of(levels[0]), sampler) for each in (finer, coarser)]
    return lerp(colors[0], colors[1], level % 1)


def ewa_level(level: Array, uv: Array, ellipse: Footprint, scale: Array, sampler: Sampler) -> Array:
    """Weigh every texel in the ellipse by a Gaussian. `scale` turns level 0's texels into this level's."""
    limit = EWA_MAX_RADIUS if level.shape[:2] != (1, 1) else 0.0
    along = ellipse.direction * scale
    across = np.array([-ellipse.direction[1], ellipse.direction[0]]) * scale
    major = min(ellipse.major, limit / math.hypot(*along))
    minor = min(ellipse.minor, major)
    # The ellipse as a covariance, to which a texel's own width is added so that it never falls between texels.
    covariance = major**2 * np.outer(along, along) + minor**2 * np.outer(across, across)
    covariance = covariance * min(1, limit**2 / max(*covariance.diagonal(), 1)) + np.eye(2)
    to_circle = np.linalg.inv(covariance)
    center = uv * size_of(level) - 0.5
    reach = np.sqrt(covariance.diagonal())
    total, weights = np.zeros(level.shape[2]), 0.0
    for y in range(math.ceil(center[1] - reach[1]), math.floor(center[1] + reach[1]) + 1):
        for x in range(math.ceil(center[0] - reach[0]), math.floor(center[0] + reach[0]) + 1):
            offset = np.array([x, y]) - center
            radius_squared = offset @ to_circle @ offset  # 1 on the ellipse's rim
            if radius_squared < 1:
                weight = math.exp(-EWA_FALLOFF * radius_squared) - math.exp(-EWA_FALLOFF)
                total += weight * texel(level, x, y, sampler)
                weights += weight
    return total / weights


def size_of(level: Array) -> Array:
    """(width, height)"""
    return np.array([level.shape[1], level.shape[0]])


def lerp(start: Array, end: Array, share: float) -> Array:
    return start + (end - start) * share
