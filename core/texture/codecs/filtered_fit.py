"""Fits a block with one line, as `line_fit.py` does, but for the least error after filtering (`goal.py`).

The rounds are the same, with two steps changed:

- A texel does not take the nearest color, but the one that best makes up for the texels before it (`diffuse`).
- The least-squares fit couples each texel with its neighbors (`coupled_sums`), and so keeps the block's mean.

Few lines between two storable endpoints pass near a block's mean, and the rounds find only one that is close to
their first guess. So they start from several: longer lines too, on which the mean lies elsewhere.

Here a texel's weight is the root of its importance, as it scales an error that is then squared.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from .goal import Goal, Metric
from .line_fit import (
    ALL_TEXELS,
    TEXELS,
    TINY_COUNT,
    TINY_SUM,
    WIDE,
    Fit,
    Grid,
    Lines,
    as_words,
    better_lines,
    color_of,
    dot,
    each_channel,
    fit_lines,
    lines_of,
    no_lines,
    padded_masks,
    principal_line,
    quantize,
    refit,
    stage_blocks,
    unpack,
    weight_of,
    write_lanes,
)

SHARE_UNITS = 64  # BC7 rounds a share to 64ths, and so does AMD's BC1
# The first guesses, the most useful first. Each lies along the texels' main axis.
# fmt: off
GUESSES = np.array([
    # its length, in     where the mean lies   the variance of the
    # the texels' range  on it, from 0 to 1    texels' shares
    (1.0,                0.5,                  0.1),
    (0.0,                1 / 3,                0.0),  # for a flat block
    (1.5,                0.5,                  0.05),
    (2.0,                1 / 3,                0.02),
    (1.0,                1 / 3,                0.02),
    (1.0,                2 / 3,                0.02),
    (1.5,                0.2,                  0.03),
    (1.5,                0.8,                  0.03),
], np.float32)
# fmt: on


class Blocks(NamedTuple):
    """The blocks in the lanes. Each array has a row for each texel."""

    texels: Array  # wide float32 colors
    weights: Array  # float32
    indices: Array  # int32
    shares: Array  # float32: how far along the line, times the weight
    misses: Array  # wide float32: decoded less wanted, times the weight

    @classmethod
    def empty(cls) -> "Blocks":
        texels, misses = (simd.aligned((TEXELS, WIDE), np.float32) for _ in range(2))
        weights, shares = (simd.aligned((TEXELS, LANES), np.float32) for _ in range(2))
        return cls(texels, weights, simd.aligned((TEXELS, LANES), np.int32), shares, misses)


@inline
def carried_to(blocks: Blocks, texel: int, metric: Metric) -> Vector:
    """The error that earlier texels hand on to this one."""
    carried = simd.repeat(np.float32(0), WIDE)
    for earlier in range(texel):
        carried += color_of(blocks.misses, earlier) * metric.diffusion[texel, earlier]
    return carried


@inline
def set_index(blocks: Blocks, texel: int, index: Vector, start: Vector, span: Vector, grid: Grid) -> Vector:
    """Give a texel its step along the line, and return its miss."""
    weight = weight_of(blocks.weights, texel)
    share = simd.rint(index * (SHARE_UNITS / grid.steps)) * (1 / SHARE_UNITS)
    decoded = simd.floor(start + span * each_channel(share) + 0.5)
    miss = (decoded - color_of(blocks.texels, texel)) * each_channel(weight)
    simd.store(blocks.indices, texel * LANES, simd.to_int32(index))
    simd.store(blocks.shares, texel * LANES, share * weight)
    simd.store(blocks.misses, texel * WIDE, miss)
    return miss


@inline
def diffuse(blocks: Blocks, start: Vector, end: Vector, grid: Grid, metric: Metric, first_limit: float) -> Lines:
    """Choose the texels' steps in turn, each to make its own row of L e as small as it can be. The first texel's
    step is at most `first_limit`."""
    channels, span = simd.load(metric.channels, 0, WIDE), end - start
    to_steps = span * channels * each_channel(grid.steps / (dot(span, span * channels) + TINY_SUM))
    error = simd.repeat(np.float32(0), WIDE)
    for texel in range(TEXELS):
        weight, own = weight_of(blocks.weights, texel), metric.diffusion[texel, texel]
        carried = carried_to(blocks, texel, metric)
        wanted = color_of(blocks.texels, texel) - carried * each_channel(1 / (weight * own + TINY_SUM))
        index = simd.rint(simd.clamp(dot(wanted - start, to_steps), 0, grid.steps if texel else first_limit))
        miss = set_index(blocks, texel, simd.where(weight > 0, index, 0), start, span, grid)
        seen = carried + miss * own
        error += seen * seen
    return lines_of(start, end, blocks.indices, dot(error, channels))


@inline
def coupled_sums(blocks: Blocks, shares: Array, origin: Vector, metric: Metric) -> tuple[Vector, Vector, Vector]:
    """Σt, Σt² and Σt · (color − origin) for `refit`, where each product Σ a·b has become aᵀ Q b."""
    total = squares = simd.splat(0)
    pull = simd.repeat(np.float32(0), WIDE)
    for texel in range(TEXELS):
        coupled = simd.splat(0)
        for other in range(TEXELS):
            coupled += weight_of(shares, other) * metric.coupling[texel, other]
        squares += coupled * weight_of(shares, texel)
        coupled *= weight_of(blocks.weights, texel)
        total += coupled
        pull += (color_of(blocks.texels, texel) - origin) * each_channel(coupled)
    return total, squares, pull


@inline
def count_and_mean(blocks: Blocks, metric: Metric) -> tuple[Vector, Vector]:
    """The same sums with every t at 1. Colors are measured from the first texel, so a flat channel stays exact."""
    origin = color_of(blocks.texels, 0)
    count, _, total = coupled_sums(blocks, blocks.weights, origin, metric)
    count += TINY_COUNT
    return count, origin + total * each_channel(1 / count)


@inline
def _best_lines(blocks: Blocks, grid: Grid, metric: Metric, guesses: Array, rounds: int) -> Lines:
    _, _, low, high = principal_line(blocks.texels, blocks.weights, simd.load(metric.channels, 0, WIDE))
    count, mean = count_and_mean(blocks, metric)
    best = no_lines()
    for guess in range(len(guesses)):
        length, t, variance = guesses[guess, 0], guesses[guess, 1], guesses[guess, 2]
        center = (low + high) * 0.5 if guess == 0 else mean  # the first line runs from end to end
        start = center - (high - low) * (length * t)
        end = start + (high - low) * length
        sums = count * ((1 - t) ** 2 + variance), count * (t * (1 - t) - variance), count * (t**2 + variance)
        for done in range(1, rounds + 1):
            start, end = quantize(start, end, sums, grid)
            best = better_lines(best, diffuse(blocks, start, end, grid, metric, grid.steps))
            if done < rounds:
                shares, squares, pull = coupled_sums(blocks, blocks.shares, start, metric)
                start, end, sums = refit(count, mean, start, shares, squares, pull)
    return best


@kernel
def _fit(
    words: Array,
    masks: Array,
    roots: Array,
    grid: Grid,
    metric: Metric,
    guesses: Array,
    rounds: int,
    blocks: Blocks,
    out: Fit,
) -> None:
    for first in range(0, len(out.errors), LANES):
        stage_blocks(words, first, blocks.indices)
        unpack(blocks.indices, simd.load(masks, first, LANES), grid, blocks.texels, blocks.weights)
        for texel in range(TEXELS):
            root = simd.load(roots, texel * roots.shape[1] + first, LANES)
            simd.store(blocks.weights, texel * LANES, weight_of(blocks.weights, texel) * root)
        write_lanes(out, first, _best_lines(blocks, grid, metric, guesses, rounds), blocks.indices)


def fit_goal(goal: Goal, grid: Grid, rounds: int, guesses: int = 1, masks: Any = ALL_TEXELS) -> Fit:
    """A block's mask has a bit for each texel to fit; the rest get index 0."""
    if goal.is_plain:
        return fit_lines(goal.rgba, grid, rounds, masks)
    fit, words, masks = Fit.empty(goal.count), as_words(goal.rgba), padded_masks(masks, goal.count)
    _fit(words, masks, goal.roots, grid, goal.metric, GUESSES[:guesses], rounds, Blocks.empty(), fit)
    return fit
