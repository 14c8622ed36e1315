"""BC7's 64 ways to split a block in two, and which of them suit a block."""

from functools import cache

import numpy as np
from PIL import Image

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from .line_fit import stage_blocks

COUNT = 64


@cache
def partition_table() -> tuple[Array, Array]:
    """Return each split's 16-bit mask of its second subset, and that subset's anchor texel.

    A decoder knows them: with the second subset running from black to white and every index bit set, its
    texels come out white, but for the anchor, whose top bit is not stored.
    """
    white = sum(63 << 8 + 24 * channel + 18 for channel in range(3))
    blocks = b"".join((2 | number << 2 | white | (1 << 46) - 1 << 82).to_bytes(16, "little") for number in range(COUNT))
    reds = np.asarray(Image.frombytes("RGBA", (4, 4 * COUNT), blocks, "bcn", 7))[..., 0].reshape(COUNT, 16)
    return ((reds > 0) @ (1 << np.arange(16))).astype(np.int32), np.argmax((reds > 0) & (reds < 200), axis=1)


@inline
def _spreads(sums: Array, count: int) -> tuple[Vector, Vector]:
    """Return a subset's total variance, and about that along its main axis: the covariance's Frobenius norm."""
    red, green, blue = simd.load(sums, 0, LANES), simd.load(sums, LANES, LANES), simd.load(sums, 2 * LANES, LANES)
    share = np.float32(1) / np.float32(count)
    rr, gg = (
        simd.load(sums, 3 * LANES, LANES) - red * red * share,
        simd.load(sums, 4 * LANES, LANES) - green * green * share,
    )
    bb, rg = (
        simd.load(sums, 5 * LANES, LANES) - blue * blue * share,
        simd.load(sums, 6 * LANES, LANES) - red * green * share,
    )
    gb, br = (
        simd.load(sums, 7 * LANES, LANES) - green * blue * share,
        simd.load(sums, 8 * LANES, LANES) - blue * red * share,
    )
    return rr + gg + bb, simd.sqrt(rr * rr + gg * gg + bb * bb + 2 * (rg * rg + gb * gb + br * br))


@inline
def _moment_sums(moments: Array, mask: int, sums: Array) -> int:
    """The nine moments of a subset, as eight vectors and one. Returns its number of texels."""
    most, last, count = simd.repeat(np.float32(0), 64), simd.splat(0), 0
    for texel in range(16):
        if mask >> texel & 1:
            most += simd.load(moments, texel * 9 * LANES, 64)
            last += simd.load(moments, (texel * 9 + 8) * LANES, LANES)
            count += 1
    simd.store(sums, 0, most)
    simd.store(sums, 8 * LANES, last)
    return count


@kernel
def _rank(
    words: Array, masks: Array, kept_shares: Array, staged: Array, moments: Array, sums: Array, best: Array
) -> None:
    """`best` is (groups, modes, ranks, LANES) scores, with the split's number in their lowest bits."""
    for group in range(len(best)):
        stage_blocks(words, group * LANES, staged)
        origin = simd.load(staged, 0, LANES)
        for texel in range(16):
            word = simd.load(staged, texel * LANES, LANES)
            red = simd.to_float32((word & 255) - (origin & 255))
            green = simd.to_float32((word >> 8 & 255) - (origin >> 8 & 255))
            blue = simd.to_float32((word >> 16 & 255) - (origin >> 16 & 255))
            products = red, green, blue, red * red, green * green, blue * blue, red * green, green * blue, blue * red
            for index, product in enumerate(products):
                simd.store(moments, (texel * 9 + index) * LANES, product)
        _moment_sums(moments, 0xFFFF, sums[0])
        for number in range(COUNT):
            count = _moment_sums(moments, masks[number], sums[1])
            for at in range(0, 9 * LANES, LANES):
                simd.store(sums[2], at, simd.load(sums[0], at, LANES) - simd.load(sums[1], at, LANES))
            (total, along), (other_total, other_along) = _spreads(sums[1], count), _spreads(sums[2], 16 - count)
            for mode in range(best.shape[1]):
                score = simd.maximum(total + other_total - (along + other_along) * kept_shares[mode], 0)
                score = simd.reinterpret(score) & -COUNT | number
                for at in range(0, best.shape[2] * LANES, LANES):
                    held = simd.load(best[group, mode], at, LANES)
                    simd.store(best[group, mode], at, simd.minimum(score, held))
                    score = simd.maximum(score, held)


def best_partitions(rgba: Array, steps: tuple[int, ...], ranks: int) -> Array:
    """Return (len(steps), ranks, blocks): the most promising splits for lines of so many steps."""
    count = rgba.size // 64
    best = np.full((-(-count // LANES), len(steps), ranks, LANES), np.iinfo(np.int32).max, np.int32)
    kept_shares = np.array([1 - 0.8 / each**2 for each in steps], np.float32)  # the rest is lost between steps
    scratch = (
        simd.aligned((16, LANES), np.int32),
        simd.aligned((16, 9 * LANES), np.float32),
        simd.aligned((3, 9 * LANES), np.float32),
    )
    _rank(rgba.view(np.int32).reshape(rgba.shape[:2]), partition_table()[0], kept_shares, *scratch, best)
    return np.asarray(best.transpose(1, 2, 0, 3).reshape(len(steps), ranks, -1)[..., :count] & COUNT - 1)
