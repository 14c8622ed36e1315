"""Finds endpoints for a block in one layout, line by line.

The turns are those of `line_fit.py`: order the texels along their main axis, then find the best endpoints for
these shares by least squares, round them, and give each texel its nearest share again. Here texels and channels have
weights, endpoints are rounded through ASTC's tables, and the lanes are one block's texels, since what a block costs
depends on the blocks before it.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector
from .decode import mix, shares_of
from .lanes import (
    NEVER,
    TEXELS,
    TINY,
    alpha,
    channel_mask,
    color_sum,
    each_channel,
    each_texel,
    least_of,
    over_channels,
    over_texels,
    sum_of,
    texel_mask,
)
from .lattices import ANY, EVEN, NEAREST_VALUE, ODD, SURVIVING
from .layouts import ALPHA, Layout
from .modes import RGB
from .target import Target, error_of, ideal_indices

POWER_STEPS = 2
COLOR_CHANNELS = 0b0111
STIFFNESS = 1e-3  # keeps an endpoint near its place where no texel depends on it
_swap_pairs, _swap_halves = simd.shuffler([1, 0, 3, 2]), simd.shuffler([2, 3, 0, 1])


@inline
def _first_shares(offsets: Vector, weights: Vector, channels: Vector) -> Vector:
    """Spread the texels from 0 to 1 along their main axis. Power iteration starts at the channel that varies most."""
    weighted = offsets * each_channel(weights)
    variances = over_texels(weighted * offsets) * channels
    largest = simd.maximum(variances, _swap_pairs(variances))
    is_largest = variances >= simd.maximum(largest, _swap_halves(largest))
    along = over_channels(offsets * each_texel(channel_mask(1 << simd.first_set(is_largest))))
    for _ in range(POWER_STEPS):
        axis = over_texels(weighted * each_channel(along))
        along = over_channels(offsets * each_texel(axis * channels * (1 / (color_sum(variances) + TINY))))
    along = simd.where(weights > 0, along, 0)
    low, high = least_of(along), -least_of(0 - along)
    return (along - low) * (1 / (high - low + TINY))


@inline
def _snap(color: Vector, mode: int, lattice: int) -> Vector:
    """Alpha takes any value, or it could not be both 0 and 255."""
    tables = simd.to_int32(channel_mask(COLOR_CHANNELS)) * lattice + NEAREST_VALUE.shape[1] * mode
    values = simd.to_int32(simd.rint(simd.clamp(color, 0, 255)))
    return simd.to_float32(simd.to_int32(simd.look_up(NEAREST_VALUE, values + 256 * tables)))


@inline
def _rounded_ends(
    layout: Layout, start: Vector, end: Vector, costs: tuple[float, float, float], lattices: tuple[int, int]
) -> tuple[Vector, Vector, Vector]:
    """Return both endpoints, and the error that rounding adds in each channel.

    Moving the start by a and the end by b adds aa·a² + 2·ab·a·b + bb·b² to the error, so for each of three roundings
    of the start, the end makes up by −a · ab / bb.
    """
    aa, ab, bb = costs
    spacing = 255 / ((layout.radix << layout.endpoint_bits) - 1) * (1 if lattices[0] == ANY else 2)
    best_start, best_end, least = start, end, simd.repeat(np.float32(NEVER), 4)
    for nudge in (0, -1, 1):
        new_start = _snap(start + spacing * nudge, layout.mode, lattices[0])
        a = new_start - start
        new_end = _snap(end - a * (ab / bb), layout.mode, lattices[1])
        b = new_end - end
        cost = a * (a * aa + b * (2 * ab)) + b * b * bb
        best_start = simd.where(cost < least, new_start, best_start)
        best_end = simd.where(cost < least, new_end, best_end)
        least = simd.minimum(cost, least)
    return best_start, best_end, least


@inline
def _best_ends(
    target: Target, layout: Layout, lattice: int, mean: Vector, offsets: Vector, weights: Vector, shares: Vector
) -> tuple[Vector, Vector]:
    """Regress color on share, and round both endpoints together. Filtering makes a shift of the mean count more."""
    count = sum_of(weights) + TINY
    mean_share = sum_of(weights * shares) / count
    centered = weights * (shares - mean_share)
    variance = sum_of(centered * (shares - mean_share)) + STIFFNESS
    slope = over_texels(offsets * each_channel(centered)) * (1 / variance)
    start = mean - slope * mean_share
    end = start + slope

    mass = count * (1 + target.filtering)
    aa = mass * (1 - mean_share) * (1 - mean_share) + variance
    ab = mass * mean_share * (1 - mean_share) - variance + STIFFNESS
    bb = mass * mean_share * mean_share + variance
    best_start, best_end, least = start, end, NEVER
    last = ODD if lattice == EVEN else lattice
    for of_start in range(lattice, last + 1):
        for of_end in range(lattice, last + 1):
            new_start, new_end, costs = _rounded_ends(layout, start, end, (aa, ab, bb), (of_start, of_end))
            cost = color_sum(costs * target.channels)
            if cost < least:
                best_start, best_end, least = new_start, new_end, cost
    return best_start, best_end


@inline
def _pin_alpha(target: Target, layout: Layout, inside: Vector, start: Vector, end: Vector) -> tuple[Vector, Vector]:
    """Let the line reach alpha 255 and 0, if any of its texels must."""
    is_alpha = channel_mask(1 << ALPHA) > 0
    if layout.channels == RGB:
        return simd.where(is_alpha, 255, start), simd.where(is_alpha, 255, end)
    pinned, alphas = alpha(target.pinned) * inside > 0, alpha(target.colors)
    low, high = simd.minimum(start, end), simd.maximum(start, end)
    if simd.any_lane(pinned & (alphas > 0)):
        high = simd.where(is_alpha, 255, high)
    if simd.any_lane(pinned & (alphas <= 0)):
        low = simd.where(is_alpha, 0, low)
    return simd.where(start <= end, low, high), simd.where(start <= end, high, low)


@inline
def fit_layout(target: Target, layout: Layout, rounds: int, ends: Array) -> float:
    """Write the endpoints, each line turned so that its anchor lies in its first half. Return the error."""
    bits = int(layout.index_bits)
    steps, decoded = (1 << bits) - 1, target.colors
    for line in range(layout.lines):
        inside, own_channels = texel_mask(layout.line_texels[line]), channel_mask(layout.line_channels[line])
        weights, channels = target.weights * inside, target.channels * own_channels
        mean = over_texels(target.aims * each_channel(weights)) * (1 / (sum_of(weights) + TINY * TINY))
        offsets = target.aims - each_texel(mean)
        indices = simd.rint(_first_shares(offsets, weights, channels) * steps)
        start = end = mean
        lattice = SURVIVING[layout.mode] if target.filtering > 0 and line < layout.subsets else ANY
        for _ in range(rounds):
            start, end = _best_ends(target, layout, lattice, mean, offsets, weights, shares_of(indices, bits))
            start, end = _pin_alpha(target, layout, inside, start, end)
            ideal, _stiffness = ideal_indices(target, each_texel(start), each_texel(end), channels, bits)
            indices = simd.rint(simd.clamp(ideal, 0, steps))

        colors = mix(each_texel(start), each_texel(end), each_channel(shares_of(indices, bits)), target.rounding)
        decoded = simd.where(each_channel(inside) * each_texel(own_channels) > 0, colors, decoded)
        if 2 * simd.lane(indices, layout.anchors[line] % TEXELS) > steps:
            start, end = end, start
        at = 8 * line if layout.planes == 1 else 0
        simd.store(ends, at, simd.where(own_channels > 0, start, simd.load(ends, at, 4)))
        simd.store(ends, at + 4, simd.where(own_channels > 0, end, simd.load(ends, at + 4, 4)))
    return error_of(target, decoded)
