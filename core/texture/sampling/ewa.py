"""Heckbert's elliptically weighted average: a Gaussian over every texel in the footprint's ellipse.

As in pbrt, the footprint's sides are the ellipse's radii, and a texel's width is added in quadrature. This is
`ewa` of `plain.py`, but it visits only the texels inside the ellipse. With the ellipse's covariance (uu, uv, vv),
the squared radius at (dx, dy) from its center is

    r² = dy² / vv + (dx − dy · uv / vv)² / (uu − uv² / vv)

so each row has a center and a variance of its own, from which follow its first and last texel with r² < 1.
"""

import math
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import Vector
from .footprint import measure_footprints
from .plain import EWA_FALLOFF, EWA_MAX_RADIUS
from .rows import Lookups, U, V
from .state import BORDER, MIRROR, REPEAT, State
from .taps import note_tap, noted_count, scale_weights
from .texels import RING, Texels

# The weight by r², lowered so that it reaches 0 on the ellipse's rim.
GAUSSIAN_STEPS = 1024
_RADII_SQUARED = (np.arange(GAUSSIAN_STEPS) + 0.5) / GAUSSIAN_STEPS
_GAUSSIAN = (np.exp(-EWA_FALLOFF * _RADII_SQUARED) - math.exp(-EWA_FALLOFF)).astype(np.float32)
FARTHEST = 1e9  # in UV units; texel indices still fit an integer


@inline
def _wrap_index(index: int, size: int, wrap: int) -> int:
    """Return the texel's index, or -1 on the border."""
    if 0 <= index < size:
        return index
    if wrap == REPEAT:
        return index % size
    if wrap == MIRROR:
        within = index % (2 * size)
        return min(within, 2 * size - 1 - within)
    if wrap == BORDER:
        return -1
    return min(max(index, 0), size - 1)


@inline
def _ellipse(
    footprint: tuple[float, float, float, float], scale_u: float, scale_v: float, limit: float
) -> tuple[float, float, float]:
    """Return the ellipse's covariance (uu, uv, vv) in a level's texels, with no radius above `limit`."""
    major, minor, along_u, along_v = footprint
    scale2 = along_u**2 * scale_u**2 + along_v**2 * scale_v**2  # a trailing 2 means squared
    long2 = min(major * major * scale2, limit**2) / scale2
    short2 = min(minor * minor, long2)
    uu = (long2 * along_u**2 + short2 * along_v**2) * scale_u**2
    vv = (long2 * along_v**2 + short2 * along_u**2) * scale_v**2
    uv = (long2 - short2) * along_u * along_v * scale_u * scale_v
    shrink = min(1.0, limit**2 / max(uu, vv, 1.0))
    return uu * shrink + 1, uv * shrink, vv * shrink + 1


@inline
def _sum_level(
    texels: Texels, level: int, u: float, v: float, footprint: Any, state: State, taps: Array
) -> tuple[Vector, float, int]:
    """Return the weighted sum of a level's texels in the ellipse, the sum of their weights, and their number."""
    width, height = max(state.width >> level, 1), max(state.height >> level, 1)
    limit = EWA_MAX_RADIUS if width * height > 1 else 0.0
    uu, uv, vv = _ellipse(footprint, width / state.width, height / state.height, limit)
    x, y = u * width - 0.5, v * height - 0.5
    row_variance = uu - uv * uv / vv
    total, weight_sum, count = simd.repeat(np.float32(0), 4), np.float32(0), 0
    for row in range(math.ceil(y - math.sqrt(vv)), math.floor(y + math.sqrt(vv)) + 1):
        row_r2 = min((row - y) ** 2 / vv, 1.0)
        center = x + (row - y) * uv / vv
        reach = math.sqrt((1 - row_r2) * row_variance)
        wrapped_row = _wrap_index(row, height, state.wrap_v)
        row_start = texels.starts[level] + (wrapped_row + 1) * (width + RING) + 1  # past the ring
        for column in range(math.floor(center - reach) + 1, math.ceil(center + reach)):
            r2 = row_r2 + (column - center) ** 2 * (1 / row_variance)
            weight = _GAUSSIAN[min(int(r2 * GAUSSIAN_STEPS), GAUSSIAN_STEPS - 1)]
            wrapped_column = _wrap_index(column, width, state.wrap_u)
            if wrapped_column >= 0 and wrapped_row >= 0:
                total += simd.to_float32(simd.load(texels.data, 4 * (row_start + wrapped_column), 4)) * weight
            weight_sum += weight
            count += 1
            if len(taps):
                note_tap(taps, (column + 0.5) / width, (row + 0.5) / height, level, weight)
    return total, float(weight_sum), count


@kernel
def _filter(texels: Texels, samples: Array, state: State, color: Array, reads: Array, taps: Array) -> None:
    """A row of `samples` is u, v, the level, and the footprint: its two sides and the long one's direction."""
    for sample in range(len(samples)):
        u, v, level = samples[sample, 0], samples[sample, 1], samples[sample, 2]
        footprint = samples[sample, 3], samples[sample, 4], samples[sample, 5], samples[sample, 6]
        blended, read_count = simd.repeat(np.float32(0), 4), 0
        for index in range(math.floor(level), math.ceil(level) + 1):
            earlier_taps = noted_count(taps)
            total, weight_sum, count = _sum_level(texels, index, u, v, footprint, state, taps)
            share = (1 - abs(level - index)) / weight_sum
            blended += total * share
            read_count += count
            scale_weights(taps, earlier_taps, share)
        simd.store(color, 4 * sample, blended * texels.unit)
        reads[sample] = read_count


def filter_ewa(texels: Texels, lookups: Lookups, state: State, taps: Array) -> tuple[Array, Array]:
    """Return (n, 4) linear RGBA and (n,) texels read."""
    # The model picks the level, but the shape is always the ellipse.
    footprints = measure_footprints(lookups, state._replace(model=state.model._replace(ellipse_axes=True)))
    level = measure_footprints(lookups, state).level
    u, v = (np.clip(np.nan_to_num(lookups[row]), -FARTHEST, FARTHEST) for row in (U, V))
    minor = footprints.major / footprints.ratio
    samples = np.stack([u, v, level, footprints.major, minor, footprints.along_u, footprints.along_v], axis=1)
    color, reads = np.empty((lookups.count, 4), np.float32), np.empty(lookups.count, np.float32)
    _filter(texels, samples.astype(np.float64), state, color, reads, taps)
    return color, reads
