"""Fits a 4×4 block with two quantized endpoints and evenly spaced colors between them, eight blocks at once.

A texel at share t of the way decodes to (1 − t) · start + t · end. The best endpoints depend on the texels' shares
and the best shares on the endpoints, so the fit takes turns, as k-means does:

1. Guess the endpoints: the two ends of the colors' main axis (`principal_line`).
2. Round them to values that the format can store (`quantize`).
3. Give each texel the nearest color on that line, and measure the error (`_assign`).
4. With those shares fixed, find the best endpoints by least squares (`refit`), and go back to 2.

The round with the least error wins. This is all of BC1's color block and of a BC7 subset. The libraries' versions
let opaque alpha slip to 254, lack BC1's transparent texels, and do not say how well they did, which decides where
more effort goes.

Each lane holds one block. A color is a wide vector: the reds of eight blocks, then their greens, blues and alphas,
from 0 to 255. A texel's weight is 1 if it is to be fitted, and 0 if not. `filtered_fit.py` builds on these steps.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector

TEXELS = 16  # of a block
ALL_TEXELS = 0xFFFF  # as a mask
INDEX_BITS = 4  # of each texel in a Fit, whatever the format stores
ONES = np.uint64(0x1111111111111111)  # 1 in every index
POWER_STEPS = 3  # the axis is only a first guess, which the rounds improve
# The means of t² and of t(1 − t), guessed before any texel has a share. Shares spread evenly over the whole line
# give 1/3 and 1/6, and over four colors 0.39 and 0.11. These lie between.
GUESSED_SQUARE, GUESSED_PRODUCT = 0.35, 0.15
# Keeps an endpoint near its place where no texel depends on it.
STIFFNESS = 1e-3
# Each keeps a divisor from being 0, in a subset without texels or of one color.
TINY_COUNT, TINY_AXIS, TINY_SUM, TINY_VARIANCE = 1e-9, 1e-12, 1e-6, 1e-3
NO_FIT_YET = 1e30  # an error that any fit beats

# A p-bit is one more low bit, common to an endpoint's channels. An endpoint has none; or the one that makes its
# alpha exact; or the one that suits its color; or one for both endpoints. Only with P_BIT_OF_ALPHA is alpha fitted.
NO_P_BIT, P_BIT_OF_ALPHA, OWN_P_BIT, SHARED_P_BIT = range(4)

WIDE = 4 * LANES
_red, _green, _blue, _alpha = (simd.shuffler(range(first, first + LANES)) for first in range(0, WIDE, LANES))
each_channel = simd.shuffler(list(range(LANES)) * 4)  # widens one number a block
_CHANNEL_SHIFTS = np.repeat(np.array([0, 8, 16, 24], np.int32), LANES)

# Σ(1 − t)², Σt(1 − t) and Σt² over a block's texels: the matrix of the least-squares fit.
ShareSums = tuple[Vector, Vector, Vector]


class Grid(NamedTuple):
    """What a format can store."""

    steps: float  # between the endpoints
    spacing: Array  # (WIDE,) float32: between the values of an endpoint's channel
    p_bit_worth: Array  # (WIDE,) float32: what a set p-bit adds to them
    stretch: Array  # (WIDE,) float32: see `_snap`
    p_bit: int


def grid(steps: int, color_bits: tuple[int, ...], p_bit: int = NO_P_BIT) -> Grid:
    """`color_bits` are of red, green and blue, without the p-bit."""
    bits = np.array([*color_bits, 7])  # alpha is fitted only in BC7's mode 6, which gives it 7
    if p_bit == NO_P_BIT:
        spacing, worth = 255 / (2**bits - 1), np.zeros(4)
    else:
        worth = 255 / (2 ** (bits + 1) - 1)
        spacing = 2 * worth
    if p_bit != P_BIT_OF_ALPHA:
        worth[3] = 0
    stretch = 256 / 255 * (1 - 0.25 ** (bits if p_bit == NO_P_BIT else bits + 1))
    wide = np.array([spacing, worth, stretch], np.float32).repeat(LANES, axis=1)
    return Grid(float(steps), wide[0], wide[1], wide[2], p_bit)


class Fit(NamedTuple):
    endpoints: Array  # (blocks, 2, 4) uint8, as they decode
    indices: Array  # (blocks,) uint64: INDEX_BITS a texel, from 0 at the first endpoint
    errors: Array  # (blocks,) float32 sums of squares

    @classmethod
    def empty(cls, count: int) -> "Fit":
        return cls(np.empty((count, 2, 4), np.uint8), np.empty(count, np.uint64), np.empty(count, np.float32))


class Lines(NamedTuple):
    """A fit in the making, of one block in each lane."""

    start: Vector
    end: Vector
    low_indices: Vector  # of the first eight texels
    high_indices: Vector
    error: Vector


@inline
def dot(first: Vector, second: Vector) -> Vector:
    return total_of(first * second)


@inline
def total_of(channels: Vector) -> Vector:
    return (_red(channels) + _green(channels)) + (_blue(channels) + _alpha(channels))


@inline
def color_of(texels: Array, texel: int) -> Vector:
    return simd.load(texels, texel * WIDE, WIDE)


@inline
def weight_of(weights: Array, texel: int) -> Vector:
    return simd.load(weights, texel * LANES, LANES)


@inline
def stage_blocks(words: Array, first: int, staged: Array) -> None:
    """Fill (TEXELS, LANES) with the RGBA words of the blocks from `first` on; the last block fills up."""
    across = words.shape[1] // 4
    down, block = divmod(first, across)
    for lane in range(LANES):
        for texel in range(TEXELS):
            row, column = divmod(texel, 4)
            staged[texel, lane] = words[np.uint64(4 * down + row), np.uint64(4 * block + column)]
        if block + 1 < across:
            block += 1
        elif 4 * down + 4 < len(words):
            down, block = down + 1, 0


@inline
def unpack(staged: Array, masks: Vector, grid: Grid, texels: Array, weights: Array) -> None:
    """Turn words into colors, and masks into weights. An alpha that is not fitted becomes 0."""
    shifts = simd.load(_CHANNEL_SHIFTS, 0, WIDE)
    channel_count = 4 if grid.p_bit == P_BIT_OF_ALPHA else 3
    kept_bits = simd.where(shifts < 8 * channel_count, simd.repeat(np.int32(255), WIDE), 0)
    for texel in range(TEXELS):
        words = each_channel(simd.load(staged, texel * LANES, LANES))
        simd.store(weights, texel * LANES, simd.to_float32((masks >> texel) & 1))
        simd.store(texels, texel * WIDE, simd.to_float32((words >> shifts) & kept_bits))


@inline
def principal_line(texels: Array, weights: Array, channels: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """Return the texels' count and mean, and the two ends of their main axis.

    The axis comes from power iteration: multiplying a direction by the covariance turns it toward the main axis.
    It starts at the texel that is farthest from the mean. `channels` weighs each channel's squares.
    """
    black = simd.repeat(np.float32(0), WIDE)
    count, total = simd.splat(TINY_COUNT), black
    for texel in range(TEXELS):
        count += weight_of(weights, texel)
        total += color_of(texels, texel) * each_channel(weight_of(weights, texel))
    mean = total * each_channel(1 / count)

    axis, farthest = black, simd.splat(0)
    for texel in range(TEXELS):
        offset = color_of(texels, texel) - mean
        distance = dot(offset, offset * channels) * weight_of(weights, texel)
        axis = simd.where(each_channel(distance > farthest), offset, axis)
        farthest = simd.maximum(distance, farthest)

    for _ in range(POWER_STEPS):
        direction = axis * each_channel(1 / simd.sqrt(dot(axis, axis * channels) + TINY_AXIS))
        axis, low, high = black, simd.splat(0), simd.splat(0)
        for texel in range(TEXELS):
            offset = color_of(texels, texel) - mean
            along = dot(offset, direction * channels) * weight_of(weights, texel)
            axis += offset * each_channel(along)
            low, high = simd.minimum(along, low), simd.maximum(along, high)
    return count, mean, mean + direction * each_channel(low), mean + direction * each_channel(high)


@inline
def _snap(color: Vector, added: Vector, grid: Grid) -> Vector:
    """The nearest color that can be stored, as it decodes. `added` is what its p-bit adds.

    A decoder widens n bits to 8 by repeating the top ones. That is not always the nearest of 0 to 255, but the exact
    value times 256 / 255 · (1 − 4⁻ⁿ), rounded down.
    """
    spacing = simd.load(grid.spacing, 0, WIDE)
    highest = simd.floor(255.5 / spacing)
    stored = simd.rint(simd.clamp((color - added) / spacing, 0, highest))
    return simd.floor((stored * spacing + added) * simd.load(grid.stretch, 0, WIDE) + 1e-3)


@inline
def _gain_of_p_bit(endpoint: Vector, worth: Vector, grid: Grid) -> Vector:
    """How much less an endpoint is rounded with its p-bit set, in squared error."""
    if_clear = _snap(endpoint, worth * 0, grid) - endpoint
    if_set = _snap(endpoint, worth, grid) - endpoint
    return total_of(if_clear * if_clear - if_set * if_set)


@inline
def _alpha_low_bit(endpoint: Vector) -> Vector:
    return simd.to_float32(simd.to_int32(simd.rint(simd.clamp(_alpha(endpoint), 0, 255))) & 1)


@inline
def _choose_p_bits(start: Vector, end: Vector, grid: Grid) -> tuple[Vector, Vector]:
    """Return what its p-bit adds to each endpoint. Where alpha picks it, 0 and 255 stay exact."""
    worth = simd.load(grid.p_bit_worth, 0, WIDE)
    if grid.p_bit == NO_P_BIT:
        return worth, worth  # which is 0
    if grid.p_bit == P_BIT_OF_ALPHA:
        start_gain, end_gain = _alpha_low_bit(start), _alpha_low_bit(end)
    else:
        start_gain, end_gain = _gain_of_p_bit(start, worth, grid), _gain_of_p_bit(end, worth, grid)
    if grid.p_bit == SHARED_P_BIT:
        start_gain = end_gain = start_gain + end_gain
    return simd.where(each_channel(start_gain > 0), worth, 0), simd.where(each_channel(end_gain > 0), worth, 0)


@inline
def quantize(start: Vector, end: Vector, sums: ShareSums, grid: Grid) -> tuple[Vector, Vector]:
    """Round the best endpoints together, each channel on its own.

    Moving the start by a and the end by b adds Σ((1 − t)·a + t·b)² = aa·a² + 2·ab·a·b + bb·b² to the error. That is
    least at b = −a · ab / bb: the end makes up for the start. Three roundings of the start are tried.
    """
    aa, ab, bb = each_channel(sums[0]), each_channel(sums[1]), each_channel(sums[2])
    spacing, make_up = simd.load(grid.spacing, 0, WIDE), ab / (bb + TINY_SUM)
    start_added, end_added = _choose_p_bits(start, end, grid)
    best_start, best_end, least = start, end, simd.repeat(np.float32(NO_FIT_YET), WIDE)
    for nudge in (0, -1, 1):
        new_start = _snap(start + spacing * nudge, start_added, grid)
        a = new_start - start
        new_end = _snap(end - a * make_up, end_added, grid)
        b = new_end - end
        cost = (aa + STIFFNESS) * a * a + 2 * ab * a * b + (bb + STIFFNESS) * b * b
        best_start = simd.where(cost < least, new_start, best_start)
        best_end = simd.where(cost < least, new_end, best_end)
        least = simd.minimum(cost, least)
    return best_start, best_end


@inline
def _assign(
    texels: Array, weights: Array, start: Vector, end: Vector, grid: Grid, indices: Array
) -> tuple[Vector, Vector, Vector, Vector]:
    """Write each texel's nearest step. Return the error, and for `refit` Σt, Σt² and Σt · (color − start)."""
    span = end - start
    to_steps = span * each_channel(grid.steps / (dot(span, span) + TINY_SUM))
    error = sum_t_offset = simd.repeat(np.float32(0), WIDE)
    sum_t = sum_tt = simd.splat(0)
    for texel in range(TEXELS):
        offset = (color_of(texels, texel) - start) * each_channel(weight_of(weights, texel))
        index = simd.rint(simd.clamp(dot(offset, to_steps), 0, grid.steps))
        simd.store(indices, texel * LANES, simd.to_int32(index))
        share = index * (1 / grid.steps)
        miss = simd.rint(offset - span * each_channel(share))  # a decoder rounds to whole values too
        error += miss * miss
        sum_t_offset += offset * each_channel(share)
        sum_t += share
        sum_tt += share * share
    return total_of(error), sum_t, sum_tt, sum_t_offset


@inline
def refit(
    count: Vector, mean: Vector, start: Vector, sum_t: Vector, sum_tt: Vector, sum_t_offset: Vector
) -> tuple[Vector, Vector, ShareSums]:
    """Linear regression of color on t. Its slope is their covariance over t's variance, and it meets both means."""
    variance, mean_share = sum_tt - sum_t * sum_t / count, sum_t / count
    covariance = sum_t_offset - (mean - start) * each_channel(sum_t)
    slope = covariance * each_channel(1 / simd.maximum(variance, TINY_VARIANCE))
    new_start = mean - slope * each_channel(mean_share)
    return new_start, new_start + slope, (count - 2 * sum_t + sum_tt, sum_t - sum_tt, sum_tt)


@inline
def _packed_indices(indices: Array, first_texel: int) -> Vector:
    """Half a block's indices fill a 32-bit lane."""
    packed = simd.repeat(np.int32(0), LANES)
    for texel in range(TEXELS // 2):
        packed |= simd.load(indices, (first_texel + texel) * LANES, LANES) << (INDEX_BITS * texel)
    return packed


@inline
def lines_of(start: Vector, end: Vector, indices: Array, error: Vector) -> Lines:
    return Lines(start, end, _packed_indices(indices, 0), _packed_indices(indices, TEXELS // 2), error)


@inline
def no_lines() -> Lines:
    black, zeros = simd.repeat(np.float32(0), WIDE), simd.repeat(np.int32(0), LANES)
    return Lines(black, black, zeros, zeros, simd.splat(NO_FIT_YET))


@inline
def better_lines(old: Lines, new: Lines) -> Lines:
    wins = new.error < old.error
    return Lines(
        simd.where(each_channel(wins), new.start, old.start),
        simd.where(each_channel(wins), new.end, old.end),
        simd.where(wins, new.low_indices, old.low_indices),
        simd.where(wins, new.high_indices, old.high_indices),
        simd.minimum(new.error, old.error),
    )


@inline
def write_lane(out: Fit, block: int, lines: Lines, lane: int, scratch: Array) -> None:
    """Turn a lane back into a block."""
    simd.store(scratch, 0, simd.to_int32(lines.start))
    simd.store(scratch, WIDE, simd.to_int32(lines.end))
    for channel in range(4):
        out.endpoints[block, 0, channel] = scratch[channel, lane]
        out.endpoints[block, 1, channel] = scratch[4 + channel, lane]
    low, high = np.uint32(simd.lane(lines.low_indices, lane)), np.uint32(simd.lane(lines.high_indices, lane))
    out.indices[block] = np.uint64(low) | (np.uint64(high) << np.uint64(32))
    out.errors[block] = simd.lane(lines.error, lane)


@inline
def write_lanes(out: Fit, first: int, lines: Lines, scratch: Array) -> None:
    for lane in range(min(LANES, len(out.errors) - first)):
        write_lane(out, first + lane, lines, lane, scratch)


@kernel
def _fit(
    words: Array, masks: Array, grid: Grid, rounds: int, scratch: Array, texels: Array, weights: Array, out: Fit
) -> None:
    # Without a p-bit, endpoints are too coarse for a flat block. So one more attempt puts all texels on the first
    # inner step, and `quantize` finds two endpoints that mix to their mean.
    attempts = rounds + 1 if grid.p_bit == NO_P_BIT else rounds
    for first in range(0, len(out.errors), LANES):
        stage_blocks(words, first, scratch)
        unpack(scratch, simd.load(masks, first, LANES), grid, texels, weights)
        count, mean, start, end = principal_line(texels, weights, simd.repeat(np.float32(1), WIDE))
        sums = count * GUESSED_SQUARE, count * GUESSED_PRODUCT, count * GUESSED_SQUARE
        best = no_lines()
        for attempt in range(attempts):
            if attempt == rounds:
                t = 1 / grid.steps
                start = end = mean
                sums = count * (1 - t) ** 2, count * t * (1 - t), count * t**2
            start, end = quantize(start, end, sums, grid)
            error, sum_t, sum_tt, sum_t_offset = _assign(texels, weights, start, end, grid, scratch)
            best = better_lines(best, lines_of(start, end, scratch, error))
            start, end, sums = refit(count, mean, start, sum_t, sum_tt, sum_t_offset)
        write_lanes(out, first, best, scratch)


def as_words(rgba: Array) -> Array:
    return rgba.view(np.int32).reshape(rgba.shape[:2])


def padded_masks(masks: Any, count: int) -> Array:
    padded = np.zeros(simd.padded(count), np.int32)
    padded[:count] = masks
    return padded


def fit_lines(rgba: Array, grid: Grid, rounds: int, masks: Any = ALL_TEXELS) -> Fit:
    """`rgba` is contiguous uint8 in whole blocks. A block's mask has a bit for each texel to fit; the rest get 0."""
    count = rgba.size // (4 * TEXELS)
    fit = Fit.empty(count)
    scratch = simd.aligned((TEXELS, LANES), np.int32)
    texels = simd.aligned((TEXELS, WIDE), np.float32)
    weights = simd.aligned((TEXELS, LANES), np.float32)
    _fit(as_words(rgba), padded_masks(masks, count), grid, rounds, scratch, texels, weights, fit)
    return fit
