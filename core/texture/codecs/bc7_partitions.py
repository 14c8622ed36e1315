"""Guesses which of BC7's 64 partitions suit a block, without fitting any. Each lane holds one block.

A line through a subset's colors explains their variance along it; the rest is error. The best line runs along the
main axis of their covariance, and explains its largest eigenvalue. So a partition scores

    the sum over both subsets of (total variance − variance along the main axis)

and the lowest scores win. A covariance needs only sums over the texels, their moments. Those of the first subset
are the block's less the second's. Variances here are sums of squares: they are not divided by the count.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from .bc7_tables import PARTITION_COUNT, SECOND_SUBSETS
from .line_fit import ALL_TEXELS, TEXELS, as_words, stage_blocks

# Where each moment's vector starts: the three channels, and their six products.
R, G, B, RR, GG, BB, RG, GB, BR, MOMENTS_SIZE = range(0, 10 * LANES, LANES)
# Rounding evenly spread colors to a line of n steps loses 1/n² of their variance. Fitted endpoints lose less: this
# share of it, as a rule of thumb.
ROUNDING_LOSS = 0.8
# A score's lowest bits hold its partition's number, so that sorting the scores sorts the numbers too.
NUMBER_MASK = PARTITION_COUNT - 1


@inline
def _channel(words: Vector, channel: int) -> Vector:
    return (words >> (8 * channel)) & 255


@inline
def _find_moments(staged: Array, scales: Array, moments: Array) -> None:
    """Colors are measured from the block's first texel, which keeps their products small."""
    origin = simd.load(staged, 0, LANES)
    for texel in range(TEXELS):
        word = simd.load(staged, texel * LANES, LANES)
        r = simd.to_float32(_channel(word, 0) - _channel(origin, 0)) * scales[0]
        g = simd.to_float32(_channel(word, 1) - _channel(origin, 1)) * scales[1]
        b = simd.to_float32(_channel(word, 2) - _channel(origin, 2)) * scales[2]
        for index, moment in enumerate((r, g, b, r * r, g * g, b * b, r * g, g * b, b * r)):
            simd.store(moments, texel * MOMENTS_SIZE + index * LANES, moment)


@inline
def _sum_moments(moments: Array, mask: int, sums: Array) -> int:
    """Sum the moments of the texels in `mask`, and return their number. A vector's length is a power of two, so
    the nine moments go as eight and one."""
    first_eight, last, count = simd.repeat(np.float32(0), BR), simd.splat(0), 0
    for texel in range(TEXELS):
        if (mask >> texel) & 1:
            first_eight += simd.load(moments, texel * MOMENTS_SIZE, BR)
            last += simd.load(moments, texel * MOMENTS_SIZE + BR, LANES)
            count += 1
    simd.store(sums, 0, first_eight)
    simd.store(sums, BR, last)
    return count


@inline
def _variances(sums: Array, count: int) -> tuple[Vector, Vector]:
    """Return a subset's total variance, and about that along its main axis.

    The latter is the covariance's Frobenius norm, √(λ₁² + λ₂² + λ₃²), which is near λ₁ where a line fits well.
    """
    r, g, b = simd.load(sums, R, LANES), simd.load(sums, G, LANES), simd.load(sums, B, LANES)
    share = np.float32(1) / np.float32(count)
    rr = simd.load(sums, RR, LANES) - r * r * share
    gg = simd.load(sums, GG, LANES) - g * g * share
    bb = simd.load(sums, BB, LANES) - b * b * share
    rg = simd.load(sums, RG, LANES) - r * g * share
    gb = simd.load(sums, GB, LANES) - g * b * share
    br = simd.load(sums, BR, LANES) - b * r * share
    return rr + gg + bb, simd.sqrt(rr * rr + gg * gg + bb * bb + 2 * (rg * rg + gb * gb + br * br))


@inline
def _insert(ranking: Array, score: Vector) -> None:
    """Keep the lowest scores of each lane, in order."""
    for at in range(0, len(ranking) * LANES, LANES):
        held = simd.load(ranking, at, LANES)
        simd.store(ranking, at, simd.minimum(score, held))
        score = simd.maximum(score, held)


@kernel
def _rank(
    words: Array, scales: Array, kept_shares: Array, staged: Array, moments: Array, sums: Array, rankings: Array
) -> None:
    """`rankings` is (groups of blocks, modes, ranks, LANES) scores."""
    of_block, of_second, of_first = sums[0], sums[1], sums[2]
    for group in range(len(rankings)):
        stage_blocks(words, group * LANES, staged)
        _find_moments(staged, scales, moments)
        _sum_moments(moments, ALL_TEXELS, of_block)
        for number in range(PARTITION_COUNT):
            count = _sum_moments(moments, SECOND_SUBSETS[number], of_second)
            for at in range(0, MOMENTS_SIZE, LANES):
                simd.store(of_first, at, simd.load(of_block, at, LANES) - simd.load(of_second, at, LANES))
            second_total, second_along = _variances(of_second, count)
            first_total, first_along = _variances(of_first, TEXELS - count)
            for mode in range(len(kept_shares)):
                error = second_total + first_total - (second_along + first_along) * kept_shares[mode]
                sortable = simd.reinterpret(simd.maximum(error, 0))  # positive floats sort as their bits do
                _insert(rankings[group, mode], (sortable & ~NUMBER_MASK) | number)


def best_partitions(rgba: Array, channels: Sequence[float], steps: Sequence[int], ranks: int) -> Array:
    """Return (len(steps), ranks, blocks): the most promising partitions for lines of so many steps, and these
    weights of the channels' squares."""
    count = rgba.size // (4 * TEXELS)
    rankings = np.full((math.ceil(count / LANES), len(steps), ranks, LANES), np.iinfo(np.int32).max, np.int32)
    kept_shares = np.array([1 - ROUNDING_LOSS / each**2 for each in steps], np.float32)
    staged = simd.aligned((TEXELS, LANES), np.int32)
    moments = simd.aligned((TEXELS, MOMENTS_SIZE), np.float32)
    sums = simd.aligned((3, MOMENTS_SIZE), np.float32)
    _rank(as_words(rgba), np.sqrt(channels, dtype=np.float32), kept_shares, staged, moments, sums, rankings)
    by_block = rankings.transpose(1, 2, 0, 3).reshape(len(steps), ranks, -1)[..., :count]
    return np.asarray(by_block & NUMBER_MASK)
