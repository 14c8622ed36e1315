"""Fits a 4×4 block with two quantized endpoints and evenly spaced colors between them, eight blocks at once.

This is all of BC1's color block and of a BC7 subset. The libraries' versions let opaque alpha slip to 254,
lack BC1's transparent texels, and do not say how well they did, which decides where more effort goes.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector

# Vectors of 32 lanes hold the reds of eight blocks, then their greens, blues and alphas.
WIDE = 4 * LANES
_channels = [simd.shuffler(range(channel * LANES, (channel + 1) * LANES)) for channel in range(4)]
_red, _green, _blue, _alpha = _channels
_each_channel = simd.shuffler(list(range(LANES)) * 4)
_SHIFTS = np.repeat(np.array([0, 8, 16, 24], np.int32), LANES)
POWER_STEPS = 3


# Whether an endpoint's channels share their lowest bit, and what picks it. Only with BY_ALPHA is alpha fitted.
NO_PARITY, BY_ALPHA, OWN, SHARED = range(4)


class Grid(NamedTuple):
    """What a format can store."""

    steps: float  # between the endpoints
    spacing: Array  # (2, WIDE) float32: between a channel's endpoint values, and what the shared bit adds
    parity: int


def grid(steps: int, bits: tuple[int, int, int] = (7, 7, 7), parity: int = NO_PARITY) -> Grid:
    units = np.array([255 / (2 ** (each + bool(parity)) - 1) for each in (*bits, 7)])
    spacing = units * (1 + bool(parity)), units * bool(parity) * (1, 1, 1, parity == BY_ALPHA)
    return Grid(float(steps), np.repeat(np.array(spacing, np.float32), LANES, axis=1), parity)


class Fit(NamedTuple):
    endpoints: Array  # (blocks, 2, 4) uint8, as they decode
    indices: Array  # (blocks,) uint64: four bits a texel, from 0 at the first endpoint
    errors: Array  # (blocks,) float32 sums of squares


@inline
def _total(channels: Vector) -> Vector:
    return (_red(channels) + _green(channels)) + (_blue(channels) + _alpha(channels))


@inline
def stage_blocks(words: Array, first: int, staged: Array) -> None:
    """Fill (16, LANES) with the texels of the blocks from `first` on; the last block fills up."""
    across = words.shape[1] // 4
    down, block = divmod(first, across)
    for lane in range(LANES):
        for texel in range(16):
            staged[texel, lane] = words[np.uint64(4 * down + (texel >> 2)), np.uint64(4 * block + (texel & 3))]
        if block + 1 < across:
            block += 1
        elif 4 * down + 4 < len(words):
            down, block = down + 1, 0


@inline
def _spread_out(staged: Array, masks: Vector, grid: Grid, texels: Array, weights: Array) -> None:
    shifts = simd.load(_SHIFTS, 0, WIDE)
    kept = simd.where(shifts < (32 if grid.parity == BY_ALPHA else 24), shifts * 0 + 255, 0)
    for texel in range(16):
        simd.store(weights, texel * LANES, simd.to_float32(masks >> texel & 1))
        simd.store(
            texels,
            texel * WIDE,
            simd.to_float32(_each_channel(simd.load(staged, texel * LANES, LANES)) >> shifts & kept),
        )


@inline
def _principal_line(texels: Array, weights: Array) -> tuple[Vector, Vector, Vector, Vector]:
    """Return the texels' count and mean, and the two ends of their main axis."""
    count, total = simd.splat(1e-9), simd.repeat(np.float32(0), WIDE)
    for texel in range(16):
        weight = simd.load(weights, texel * LANES, LANES)
        count, total = count + weight, total + simd.load(texels, texel * WIDE, WIDE) * _each_channel(weight)
    mean = total * _each_channel(1 / count)
    axis, farthest = total * 0, simd.splat(0)
    for texel in range(16):
        offset = simd.load(texels, texel * WIDE, WIDE) - mean
        distance = _total(offset * offset) * simd.load(weights, texel * LANES, LANES)
        axis, farthest = simd.where(_each_channel(distance > farthest), offset, axis), simd.maximum(distance, farthest)
    low = high = farthest
    for _ in range(POWER_STEPS):
        unit = axis * _each_channel(1 / simd.sqrt(_total(axis * axis) + 1e-12))
        axis, low, high = axis * 0, simd.splat(0), simd.splat(0)
        for texel in range(16):
            offset = simd.load(texels, texel * WIDE, WIDE) - mean
            along = _total(offset * unit) * simd.load(weights, texel * LANES, LANES)
            axis, low, high = axis + offset * _each_channel(along), simd.minimum(along, low), simd.maximum(along, high)
    return count, mean, mean + unit * _each_channel(low), mean + unit * _each_channel(high)


@inline
def _snap(value: Vector, parity: Vector, spacing: Vector) -> Vector:
    return simd.rint(
        simd.rint(simd.clamp((value - parity) / spacing, 0, simd.floor(255.5 / spacing))) * spacing + parity
    )


@inline
def _odd_advantage(endpoint: Vector, spacing: Vector, bit: Vector) -> Vector:
    even, odd = _snap(endpoint, bit * 0, spacing) - endpoint, _snap(endpoint, bit, spacing) - endpoint
    return _total(even * even - odd * odd)


@inline
def _parities(start: Vector, end: Vector, grid: Grid) -> tuple[Vector, Vector]:
    """What the shared bit adds to each endpoint. Where alpha picks it, 0 and 255 stay exact."""
    spacing, bit = simd.load(grid.spacing, 0, WIDE), simd.load(grid.spacing, WIDE, WIDE)
    if grid.parity == NO_PARITY:
        return bit, bit
    if grid.parity == BY_ALPHA:
        first = simd.to_float32(simd.to_int32(simd.rint(simd.clamp(_alpha(start), 0, 255))) & 1)
        second = simd.to_float32(simd.to_int32(simd.rint(simd.clamp(_alpha(end), 0, 255))) & 1)
    else:
        first, second = _odd_advantage(start, spacing, bit), _odd_advantage(end, spacing, bit)
    if grid.parity == SHARED:
        first = second = first + second
    return simd.where(_each_channel(first > 0), bit, 0), simd.where(_each_channel(second > 0), bit, 0)


@inline
def _quantize(start: Vector, end: Vector, sums: tuple[Vector, Vector, Vector], grid: Grid) -> tuple[Vector, Vector]:
    """Round the best endpoints together: in each channel, the end makes up for what the start is moved by."""
    aa, ab, bb = _each_channel(sums[0]), _each_channel(sums[1]), _each_channel(sums[2])
    spacing, lean = simd.load(grid.spacing, 0, WIDE), ab / (bb + 1e-6)
    start_parity, end_parity = _parities(start, end, grid)
    best_start, best_end, least = start, end, start * 0 + 1e30
    for nudge in (0, -1, 1):
        one = _snap(start + spacing * nudge, start_parity, spacing)
        other = _snap(end - (one - start) * lean, end_parity, spacing)
        a, b = one - start, other - end
        cost = (aa + 1e-3) * a * a + 2 * ab * a * b + (bb + 1e-3) * b * b
        best_start, best_end = simd.where(cost < least, one, best_start), simd.where(cost < least, other, best_end)
        least = simd.minimum(cost, least)
    return best_start, best_end


@inline
def _assign(
    texels: Array, weights: Array, start: Vector, end: Vector, grid: Grid, indices: Array
) -> tuple[Vector, ...]:
    """Give each texel its nearest step. Return the error, and the sums of a least-squares fit to those steps."""
    span = end - start
    reach = span * _each_channel(grid.steps / (_total(span * span) + 1e-6))
    error, pull = span * 0, span * 0
    share_sum, share_squares = simd.splat(0), simd.splat(0)
    for texel in range(16):
        weight = simd.load(weights, texel * LANES, LANES)
        offset = (simd.load(texels, texel * WIDE, WIDE) - start) * _each_channel(weight)
        index = simd.rint(simd.clamp(_total(offset * reach), 0, grid.steps))
        simd.store(indices, texel * LANES, simd.to_int32(index))
        share = index * (1 / grid.steps)
        miss = simd.rint(offset - span * _each_channel(share))
        error, pull = error + miss * miss, pull + offset * _each_channel(share)
        share_sum, share_squares = share_sum + share, share_squares + share * share
    return _total(error), share_sum, share_squares, pull


@kernel
def _fit(
    words: Array, masks: Array, grid: Grid, rounds: int, staged: Array, texels: Array, weights: Array, out: Fit
) -> None:
    for first in range(0, len(out.errors), LANES):
        stage_blocks(words, first, staged)
        _spread_out(staged, simd.load(masks, first, LANES), grid, texels, weights)
        count, mean, start, end = _principal_line(texels, weights)
        sums = count * 0.35, count * 0.15, count * 0.35
        best_start, best_end, least = start, end, count * 0 + 1e30
        low_bits = high_bits = simd.lane_numbers()
        for attempt in range(rounds + (grid.parity == NO_PARITY)):
            if attempt == rounds:  # all texels on one inner step, which is finer than any endpoint
                inner = 1 / grid.steps
                start, end, sums = mean, mean, (count * (1 - inner) ** 2, count * inner * (1 - inner), count * inner**2)
            start, end = _quantize(start, end, sums, grid)
            error, shares, squares, pull = _assign(texels, weights, start, end, grid, staged)
            low = high = simd.lane_numbers() * 0
            for texel in range(8):
                low |= simd.load(staged, texel * LANES, LANES) << 4 * texel
                high |= simd.load(staged, (texel + 8) * LANES, LANES) << 4 * texel
            wins = error < least
            low_bits, high_bits = simd.where(wins, low, low_bits), simd.where(wins, high, high_bits)
            best_start = simd.where(_each_channel(wins), start, best_start)
            best_end, least = simd.where(_each_channel(wins), end, best_end), simd.minimum(error, least)
            variance, middle = squares - shares * shares / count, shares / count
            slope = (pull - (mean - start) * _each_channel(shares)) * _each_channel(1 / simd.maximum(variance, 1e-3))
            start = mean - slope * _each_channel(middle)
            end, sums = start + slope, (count - 2 * shares + squares, shares - squares, squares)
        simd.store(staged, 0, simd.to_int32(best_start))
        simd.store(staged, WIDE, simd.to_int32(best_end))
        for lane in range(min(LANES, len(out.errors) - first)):
            for value in range(8):
                out.endpoints[first + lane, value >> 2, value & 3] = staged[value, lane]
            low_word, high_word = np.uint32(simd.lane(low_bits, lane)), np.uint32(simd.lane(high_bits, lane))
            out.indices[first + lane] = np.uint64(low_word) | np.uint64(high_word) << np.uint64(32)
            out.errors[first + lane] = simd.lane(least, lane)


def fit_lines(rgba: Array, grid: Grid, rounds: int, masks: Any = -1) -> Fit:
    """`rgba` is contiguous uint8 in whole blocks. A block's mask has a bit for each texel to fit; the rest get 0."""
    count = rgba.size // 64
    padded = np.zeros(simd.padded(count), np.int32)
    padded[:count] = masks
    fit = Fit(np.empty((count, 2, 4), np.uint8), np.empty(count, np.uint64), np.empty(count, np.float32))
    scratch = (
        simd.aligned((16, LANES), np.int32),
        simd.aligned((16, WIDE), np.float32),
        simd.aligned((16, LANES), np.float32),
    )
    _fit(rgba.view(np.int32).reshape(rgba.shape[:2]), padded, grid, rounds, *scratch, fit)
    return fit
