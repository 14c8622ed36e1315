"""The best endpoint for texels whose steps are given, clamping included.

A channel's error is pᵀ M p − 2 gᵀ p plus a constant, where p is its four decoded values. If n texels of a block take
each step and their values add up to s, the texels give M = diag(n) and g = s, and the block's mean adds filtering times
M = n nᵀ / 16 and g = n · mean. These sums add up over blocks.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline
from ....base.native.simd import Vector, first_set, load, where
from ...containers.basis_lz.blocks import CHANNEL_SHIFTS
from .palette import PALETTES, TEXELS, Colors, Metric, filled, lowest, single, total

SUMS_SHAPE = 4, 4 + 3  # for each step: its row of M, then g for each channel


@inline
def add_sums(sums: Array, colors: Colors, steps: Vector, weight: float, metric: Metric) -> None:
    masks = where(steps != 0, 0, 1), where(steps != 1, 0, 1), where(steps != 2, 0, 1), where(steps != 3, 0, 1)
    counts = total(masks[0]), total(masks[1]), total(masks[2]), total(masks[3])
    for step in range(4):
        share = counts[step] * metric.filtering * single(1 / TEXELS)
        sums[step, step] += weight * counts[step]
        for other in range(4):
            sums[step, other] += weight * share * counts[other]
        for channel in range(3):
            sums[step, 4 + channel] += weight * total((masks[step] + share) * colors[channel])


@inline
def _values(table: int, step: int, first_code: int) -> Vector:
    return load(PALETTES, (4 * table + step) * 32 + first_code, TEXELS)


@inline
def _squares(sums: Array, table: int, first_code: int) -> Vector:
    """pᵀ M p"""
    squares = filled(0)
    for step in range(4):
        row = filled(0)
        for other in range(4):
            row += _values(table, other, first_code) * sums[step, other]
        squares += row * _values(table, step, first_code)
    return squares


@inline
def _best_for_table(sums: Array, table: int, metric: Metric) -> tuple[float, int]:
    """The error less its constant, and the endpoint. Each channel is chosen by itself; lanes are 16 of its codes."""
    squares_low, squares_high = _squares(sums, table, 0), _squares(sums, table, TEXELS)
    error, endpoint = single(0), table
    for channel in range(3):
        low, high = squares_low, squares_high
        for step in range(4):
            factor = -2 * sums[step, 4 + channel]
            low += _values(table, step, 0) * factor
            high += _values(table, step, TEXELS) * factor
        least = lowest(where(low < high, low, high))
        code = first_set(low <= least)
        if code == TEXELS:
            code += first_set(high <= least) % TEXELS
        error += least * metric.weights[channel]
        endpoint |= code << CHANNEL_SHIFTS[channel]
    return error, endpoint


@inline
def best_for_sums(sums: Array, first_table: int, end_table: int, metric: Metric) -> int:
    least, best = single(np.inf), 0
    for table in range(first_table, end_table):
        error, endpoint = _best_for_table(sums, table, metric)
        if error < least:
            least, best = error, endpoint
    return best
