"""What an endpoint and a selector decode to, and how far that is from a block. A vector's lanes are 16 texels."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline
from ....base.native.simd import Vector, lane, load, minimum, repeat, shuffler, to_float32, where
from ...containers.basis_lz.blocks import CHANNEL_SHIFTS

TEXELS = 16
# ETC1's tables: the small and the large step that a texel can take from the block's color, up or down.
SMALL_STEPS, LARGE_STEPS = np.array([2, 5, 9, 13, 18, 24, 33, 47]), np.array([8, 17, 29, 42, 60, 80, 106, 183])
_STEPS = np.stack([-LARGE_STEPS, -SMALL_STEPS, SMALL_STEPS, LARGE_STEPS], 1)
_EXPANDED = np.arange(32) << 3 | np.arange(32) >> 2
PALETTES = np.ascontiguousarray(np.clip(_STEPS[:, :, None] + _EXPANDED, 0, 255), np.float32)  # by table, step, color
TEXEL_SHIFTS = np.arange(0, 32, 2, dtype=np.int32)

Colors = tuple[Vector, Vector, Vector]
# A kernel's plain numbers are doubles, and would widen all that they touch; its tuples need items of one type.
single, wide = cast(Callable[[float], float], np.float32), cast(Callable[[int], int], np.int64)


class Metric(NamedTuple):
    """How errors add up, after `Importance`."""

    weights: Array  # (3,) float32
    filtering: float
    axes: Array  # (3, 3) float32: takes a color to brightness and two of hue, in which squared distance is the error


_swap_8, _swap_4, _swap_2, _swap_1 = (shuffler(index ^ gap for index in range(TEXELS)) for gap in (8, 4, 2, 1))


@inline
def total(values: Vector) -> float:
    values = values + _swap_8(values)
    values = values + _swap_4(values)
    values = values + _swap_2(values)
    return single(lane(values + _swap_1(values), 0))


@inline
def lowest(values: Vector) -> float:
    values = minimum(values, _swap_8(values))
    values = minimum(values, _swap_4(values))
    values = minimum(values, _swap_2(values))
    return single(lane(minimum(values, _swap_1(values)), 0))


@inline
def filled(value: float) -> Vector:
    return repeat(single(value), TEXELS)


@inline
def colors_of(texels: Array, block: int) -> Colors:
    """`texels` is (blocks, 3, 16) uint8."""
    first = 3 * TEXELS * block
    return (
        to_float32(load(texels, first, TEXELS)),
        to_float32(load(texels, first + TEXELS, TEXELS)),
        to_float32(load(texels, first + 2 * TEXELS, TEXELS)),
    )


@inline
def means_of(colors: Colors) -> tuple[float, float, float]:
    share = single(1 / TEXELS)
    return total(colors[0]) * share, total(colors[1]) * share, total(colors[2]) * share


@inline
def steps_of(selector: int) -> Vector:
    return repeat(np.int32(selector), TEXELS) >> load(TEXEL_SHIFTS, 0, TEXELS) & 3


@inline
def selector_of(steps: Vector) -> int:
    shifted, selector = steps << load(TEXEL_SHIFTS, 0, TEXELS), 0
    for texel in range(TEXELS):
        selector |= lane(shifted, texel)
    return selector


@inline
def by_step(steps: Vector, first: float, second: float, third: float, fourth: float) -> Vector:
    return where(steps < 2, where(steps < 1, filled(first), second), where(steps < 3, filled(third), fourth))


@inline
def channel_code(endpoint: int, channel: int) -> int:
    return endpoint >> CHANNEL_SHIFTS[channel] & 31


@inline
def _decoded(endpoint: int, channel: int, steps: Vector) -> Vector:
    table, code = endpoint & 7, channel_code(endpoint, channel)
    return by_step(
        steps, PALETTES[table, 0, code], PALETTES[table, 1, code], PALETTES[table, 2, code], PALETTES[table, 3, code]
    )


@inline
def gaps_of(colors: Colors, endpoint: int, steps: Vector) -> Colors:
    """Decoded less wanted."""
    return (
        _decoded(endpoint, 0, steps) - colors[0],
        _decoded(endpoint, 1, steps) - colors[1],
        _decoded(endpoint, 2, steps) - colors[2],
    )


@inline
def block_error(colors: Colors, endpoint: int, steps: Vector, metric: Metric) -> float:
    """Σ gap² + filtering · 16 · mean², which is Σ gap · (gap + filtering · mean)."""
    gaps, errors = gaps_of(colors, endpoint, steps), filled(0)
    for channel in range(3):
        bias = total(gaps[channel]) * metric.filtering * single(1 / TEXELS)
        errors += gaps[channel] * (gaps[channel] + bias) * metric.weights[channel]
    return total(errors)


@inline
def step_errors(colors: Colors, endpoint: int, step: int, metric: Metric) -> Vector:
    """Each texel's error if it takes this step."""
    errors = filled(0)
    for channel in range(3):
        gaps = colors[channel] - PALETTES[endpoint & 7, step, channel_code(endpoint, channel)]
        errors += gaps * gaps * metric.weights[channel]
    return errors
