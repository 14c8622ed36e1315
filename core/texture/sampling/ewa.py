"""Heckbert's elliptically weighted average: a Gaussian over every texel in the footprint's ellipse.

As in pbrt, the footprint's sides are the ellipse's radii, and a texel's width is added in quadrature.
"""

import math

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from .footprint import measure_footprints
from .rows import Lookups, U, V
from .state import BORDER, MIRROR, REPEAT, State
from .taps import note_tap
from .texels import Texels

GAUSSIAN_STEPS = 1024
_GAUSSIAN = (np.exp(-2 * (np.arange(GAUSSIAN_STEPS) + 0.5) / GAUSSIAN_STEPS) - math.exp(-2)).astype(np.float32)
MAX_RADIUS = 32.0  # only a level clamp or a bias asks for more


@inline
def _wrap_index(index: int, size: int, wrap: int) -> int:
    """Return the texel's index, or -1 on the border."""
    if 0 <= index < size:
        return index
    if wrap == REPEAT:
        return index % size
    if wrap == MIRROR:
        return min(index % (2 * size), 2 * size - 1 - index % (2 * size))
    return -1 if wrap == BORDER else min(max(index, 0), size - 1)


@inline
def _ellipse(
    footprint: tuple[float, float, float, float], scale_u: float, scale_v: float, limit: float
) -> tuple[float, float, float]:
    """Return the ellipse's covariance (uu, uv, vv) in a level's texels."""
    major, minor, along_u, along_v = footprint
    long2 = min(major * major * (along_u**2 * scale_u**2 + along_v**2 * scale_v**2), limit**2)
    long2 /= along_u**2 * scale_u**2 + along_v**2 * scale_v**2
    short2 = min(minor * minor, long2)
    uu = (long2 * along_u**2 + short2 * along_v**2) * scale_u**2
    vv = (long2 * along_v**2 + short2 * along_u**2) * scale_v**2
    uv = (long2 - short2) * along_u * along_v * scale_u * scale_v
    shrink = min(1.0, limit**2 / max(uu, vv, 1.0))
    return uu * shrink + 1, uv * shrink, vv * shrink + 1


@kernel
def _filter(
    data: Array, starts: Array, unit: float, samples: Array, state: State, color: Array, reads: Array, taps: Array
) -> None:
    for sample in range(len(samples)):
        u, v, level = samples[sample, 0], samples[sample, 1], samples[sample, 2]
        footprint = samples[sample, 3], samples[sample, 4], samples[sample, 5], samples[sample, 6]
        finer = int(level)
        blended, read_count = simd.repeat(np.float32(0), 4), 0
        for index in range(finer, finer + (2 if level > finer else 1)):
            width, height = max(state.width >> index, 1), max(state.height >> index, 1)
            limit = MAX_RADIUS if width * height > 1 else 0.0
            uu, uv, vv = _ellipse(footprint, width / state.width, height / state.height, limit)
            x, y = float(u) * width - 0.5, float(v) * height - 0.5
            # Along a row, r² = dy²/vv + (dx - dy·uv/vv)²/row_variance.
            row_variance = uu - uv * uv / vv
            total, weight_sum = simd.repeat(np.float32(0), 4), np.float32(0)
            first_tap = int(taps[0, 0]) + 1 if len(taps) else 0
            for row in range(math.ceil(y - math.sqrt(vv)), math.floor(y + math.sqrt(vv)) + 1):
                row_r2 = min((row - y) ** 2 / vv, 1.0)
                center, reach = x + (row - y) * uv / vv, math.sqrt((1 - row_r2) * row_variance)
                wrapped_row = _wrap_index(row, height, state.wrap_v)
                row_start = starts[index] + (wrapped_row + 1) * (width + 2) + 1
                for column in range(math.floor(center - reach) + 1, math.ceil(center + reach)):
                    r2 = row_r2 + (column - center) ** 2 * (1 / row_variance)
                    weight = _GAUSSIAN[min(int(r2 * GAUSSIAN_STEPS), GAUSSIAN_STEPS - 1)]
                    wrapped = _wrap_index(column, width, state.wrap_u)
                    if wrapped >= 0 and wrapped_row >= 0:
                        total += simd.to_float32(simd.load(data, 4 * (row_start + wrapped), 4)) * weight
                    weight_sum += weight
                    read_count += 1
                    if len(taps):
                        note_tap(taps, (column + 0.5) / width, (row + 0.5) / height, index, weight)
            share = (1 - abs(level - index)) / weight_sum
            blended += total * share
            for tap in range(first_tap, int(taps[0, 0]) + 1 if len(taps) else 0):
                taps[tap, 3] *= share
        simd.store(color, 4 * sample, blended * unit)
        reads[sample] = read_count


def filter_ewa(texels: Texels, lookups: Lookups, state: State, taps: Array) -> tuple[Array, Array]:
    """Return (n, 4) linear RGBA and (n,) texels read."""
    footprints = measure_footprints(lookups, state._replace(hardware=True))
    level = measure_footprints(lookups, state).level
    u, v = (np.clip(np.nan_to_num(lookups[row]), -1e9, 1e9) for row in (U, V))
    minor = footprints.major / footprints.ratio
    samples = np.stack([u, v, level, footprints.major, minor, footprints.along_u, footprints.along_v], axis=1)
    color, reads = np.empty((lookups.count, 4), np.float32), np.empty(lookups.count, np.float32)
    _filter(texels.data, texels.starts, texels.unit, samples.astype(np.float64), state, color, reads, taps)
    return color, reads
