"""Chooses the hints from which a loader makes ETC blocks without searching.

ETC1 cuts a block in two halves, side by side or, flipped, one above the other. A half has a base color, and each
texel adds to all channels one of four modifiers, ±small or ±large, from one of eight tables. The transcoder takes the
half's mean as its base, moves it by the bias, and picks modifiers by luma. The hints give it the flip, whether the
bases have 5 bits and lie close together (differential) or 4 bits each, the tables and the bias. EAC, for alpha, has 16
tables of eight modifiers and a multiplier.

The two BC1 hints only let a transcoder skip work at a loss, so they stay 0.
"""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector
from .fields import SOLID_HINTS_AT, get_bits, put_bits, replace_bits
from .lanes import (
    NEVER,
    TEXELS,
    WIDE,
    alpha,
    blue,
    channel_mask,
    color_sum,
    each_channel,
    each_texel,
    green,
    least_lane,
    least_of,
    over_channels,
    over_texels,
    red,
    sum_of,
    texel_mask,
)
from .layouts import ETC_BITS, Layout
from .target import Target

MODIFIERS = np.array([(2, 8), (5, 17), (9, 29), (13, 42), (18, 60), (24, 80), (33, 106), (47, 183)], np.float32)
SECOND_HALVES = np.array([0xCCCC, 0xFF00])  # by the flip, a bit for each texel
LUMA = np.array([54, 183, 19, 0], np.float32) / 256
COLOR = 0b0111
DARKER_BIAS, NEUTRAL_BIAS, LIGHTER_BIAS, NO_BIAS = 0, 13, 26, -1
GRAY_SHARE = 0.8  # of a base's error along gray, this much is made up by the modifiers

# A bias is three digits in base 3, red's the lowest, for −1, 0 or +1 on both bases. These are the exceptions:
_ONE_CHANNEL = {(0, -1): (2, 5, 6), (0, 1): (7, 11, 15), (1, -1): (18, 19, 20), (1, 1): (21, 24, 8)}  # half, step
_ALL_CHANNELS = {10: (-2, -2), 27: (-1, 0), 28: (1, -1), 29: (0, 1), 30: (0, -1), 31: (1, 0)}  # each half's step
BIAS_STEPS = np.zeros((32, 2, 4), np.float32)
BIAS_STEPS[..., :3] = (np.arange(32)[:, None] // [1, 3, 9] % 3 - 1)[:, None]
for (_half, _step), _biases in _ONE_CHANNEL.items():
    BIAS_STEPS[_biases, :] = 0
    BIAS_STEPS[_biases, _half, range(3)] = _step
for _bias, _steps in _ALL_CHANNELS.items():
    BIAS_STEPS[_bias, :, :3] = np.array(_steps)[:, None]
# Sixteen that are worth trying, and their steps as (halves, channels, biases).
_TRIED = np.array([NEUTRAL_BIAS, 22, 16, 14, 12, 4, 17, 25, 23, 9, 3, 1, 5, 19, 11, 24])
_TRIED_STEPS = np.ascontiguousarray(BIAS_STEPS[_TRIED].transpose(1, 2, 0))

# A solid block's selector and table, as (selectors, tables).
_SOLID_MODIFIERS = np.concatenate([-MODIFIERS.T[::-1], MODIFIERS.T]).copy()

# EAC's negative modifiers, as (4, tables). The positive ones are −1 − these.
_EAC_NEGATIVES = -np.array(
    [
        (3, 3, 2, 2, 3, 3, 4, 3, 2, 2, 2, 2, 3, 1, 4, 3),
        (6, 7, 5, 4, 6, 7, 7, 5, 6, 5, 4, 5, 4, 2, 6, 5),
        (9, 10, 8, 6, 8, 9, 8, 8, 8, 8, 8, 7, 7, 3, 8, 7),
        (15, 13, 13, 13, 12, 11, 11, 11, 10, 10, 10, 10, 10, 10, 9, 9),
    ],
    np.float32,
)
_EAC_MODIFIERS = np.concatenate([_EAC_NEGATIVES[::-1], -1 - _EAC_NEGATIVES])
EAC_OF_ONE_ALPHA = 13 | 1 << 4


class Offsets(NamedTuple):
    """Of the texels from their bases, counted in the direction in which each one's luma lies."""

    lumas: Vector
    sums: Vector  # weighted, over the channels
    room: Vector  # up to white, or down to black
    squares: float  # weighted, over the whole block


@inline
def _widen(base: Vector, limit: int) -> Vector:
    return simd.floor(base * (8.25 if limit == 31 else 17.0))


@inline
def _half_means(colors: Vector, flip: int) -> tuple[Vector, Vector]:
    second = over_texels(colors * each_channel(texel_mask(SECOND_HALVES[flip])))
    return (over_texels(colors) - second) * (1 / 8), second * (1 / 8)


@inline
def _offsets(target: Target, decoded: Vector, flip: int, is_differential: int, bias: int) -> Offsets:
    limit = 31 if is_differential else 15
    first, second = _half_means(decoded, flip)
    first, second = simd.rint(first * (limit / 255)), simd.rint(second * (limit / 255))
    if bias != NO_BIAS:  # the transcoder first makes room for a step either way
        first = simd.clamp(first, 1, limit - 1) + simd.load(BIAS_STEPS, 8 * bias, 4)
        second = simd.clamp(second, 1, limit - 1) + simd.load(BIAS_STEPS, 8 * bias + 4, 4)
    if is_differential:
        second = simd.clamp(second, first - 4, first + 3)
    in_second = each_channel(texel_mask(SECOND_HALVES[flip])) > 0
    bases = simd.where(in_second, each_texel(_widen(second, limit)), each_texel(_widen(first, limit)))
    offsets = target.colors - bases
    weighted = offsets * each_texel(target.channels * channel_mask(COLOR))
    squares = sum_of(over_channels(weighted * offsets) * target.weights)
    lumas = over_channels((decoded - bases) * each_texel(simd.load(LUMA, 0, 4)))
    room = simd.where(each_channel(lumas) < 0, bases, 255 - bases)
    most_room = simd.maximum(simd.maximum(red(room), green(room)), blue(room))
    sums = over_channels(weighted)
    return Offsets(simd.absolute(lumas), simd.where(lumas < 0, 0 - sums, sums), most_room, squares)


@inline
def _change(target: Target, offsets: Offsets, table: int) -> Vector:
    """What each texel's modifier m from this table adds to its error: Σ (offset − m)² − Σ offset²."""
    small, large = simd.minimum(offsets.room, MODIFIERS[table, 0]), simd.minimum(offsets.room, MODIFIERS[table, 1])
    size = simd.where(2 * offsets.lumas > small + large, large, small)
    return size * (size * color_sum(target.channels * channel_mask(COLOR)) - 2 * offsets.sums) * target.weights


@inline
def _best_bias(target: Target, first: Vector, second: Vector, limit: int) -> int:
    """Each lane tries one. The best leaves the bases least off the gray lines through their halves' means."""
    channels = target.channels * channel_mask(COLOR)
    errors = simd.repeat(np.float32(0), TEXELS)
    for half, mean in enumerate((first, second)):
        base = each_texel(simd.clamp(simd.rint(mean * (limit / 255)), 1, limit - 1))
        miss = _widen(base + simd.load(_TRIED_STEPS, half * WIDE, WIDE), limit) - each_texel(mean)
        gray = over_channels(miss * each_texel(channels))
        errors += over_channels(miss * miss * each_texel(channels)) - gray * gray * (GRAY_SHARE / color_sum(channels))
    return int(_TRIED[least_lane(errors) % TEXELS])


@inline
def choose_etc(target: Target, decoded: Vector, tries_biases: bool) -> tuple[int, int, float]:
    """Return the hints' first byte, the bias, and the error of the ETC block that is made from `decoded`."""
    best_hints, best_bias, least = 0, NEUTRAL_BIAS, NEVER
    for trial in range(4 if tries_biases else 2):  # both flips; then both again, with bases of 4 bits
        flip = trial % 2
        first, second = _half_means(decoded, flip)
        gap = (simd.rint(second * (31 / 255)) - simd.rint(first * (31 / 255))) * channel_mask(COLOR)
        are_close = simd.all_lanes((gap >= -4) & (gap <= 3))
        is_differential = int(trial < 2 and (are_close or tries_biases))
        in_second = texel_mask(SECOND_HALVES[flip])
        other_bias = _best_bias(target, first, second, 31 if is_differential else 15) if tries_biases else NEUTRAL_BIAS
        for attempt in range(4 if tries_biases else 1):
            bias = (NEUTRAL_BIAS, other_bias, DARKER_BIAS, LIGHTER_BIAS)[attempt]
            offsets = _offsets(target, decoded, flip, is_differential, bias)
            first_table, second_table, first_least, second_least = 0, 0, NEVER, NEVER
            for table in range(len(MODIFIERS)):
                change = _change(target, offsets, table)
                of_first, of_second = sum_of(change - change * in_second), sum_of(change * in_second)
                if of_first > first_least and of_second > second_least:
                    break
                if of_first < first_least:
                    first_table, first_least = table, of_first
                if of_second < second_least:
                    second_table, second_least = table, of_second
            if offsets.squares + first_least + second_least < least:
                best_hints = flip | is_differential << 1 | first_table << 2 | second_table << 5
                best_bias, least = bias, offsets.squares + first_least + second_least
    return best_hints, best_bias, least


@inline
def write_etc_hints(block: Array, layout: Layout, hints: int, bias: int) -> None:
    replace_bits(block, int(layout.etc_at), ETC_BITS, hints)
    if layout.bias_bits:
        replace_bits(block, layout.etc_at + ETC_BITS, int(layout.bias_bits), bias)


@inline
def etc_error(target: Target, block: Array, layout: Layout) -> float:
    """With the hints that this block has."""
    hints = get_bits(block, int(layout.etc_at), ETC_BITS)
    bias = get_bits(block, layout.etc_at + ETC_BITS, int(layout.bias_bits)) if layout.bias_bits else NO_BIAS
    offsets = _offsets(target, target.colors, hints & 1, hints >> 1 & 1, bias)
    first, second = _change(target, offsets, hints >> 2 & 7), _change(target, offsets, hints >> 5)
    return float(offsets.squares + sum_of(simd.where(texel_mask(SECOND_HALVES[hints & 1]) > 0, second, first)))


@inline
def choose_eac(target: Target) -> int:
    """Each lane tries one table, with the two multipliers that come nearest to spanning the block's alphas."""
    alphas = alpha(target.colors)
    low, high = least_of(alphas), -least_of(0 - alphas)
    if low == high:
        return EAC_OF_ONE_ALPHA
    lowest = simd.load(_EAC_MODIFIERS, 0, TEXELS)
    spans = simd.load(_EAC_MODIFIERS, 7 * TEXELS, TEXELS) - lowest
    bases = simd.rint(low - lowest / spans * (high - low))
    best, least = EAC_OF_ONE_ALPHA, NEVER
    for extra in range(2):
        multipliers = simd.clamp(simd.floor((high - low) / spans) + extra, 1, 15)
        errors = simd.repeat(np.float32(0), TEXELS)
        for texel in range(TEXELS):
            nearest = simd.repeat(np.float32(255), TEXELS)
            for row in range(len(_EAC_MODIFIERS)):
                value = simd.clamp(bases + multipliers * simd.load(_EAC_MODIFIERS, row * TEXELS, TEXELS), 0, 255)
                nearest = simd.minimum(simd.absolute(value - simd.lane(alphas, texel)), nearest)
            errors += nearest * nearest
        table = least_lane(errors)
        if simd.lane(errors, table) < least:
            best, least = table | int(simd.lane(multipliers, table)) << 4, simd.lane(errors, table)
    return best


@inline
def write_solid_hints(block: Array, color: Vector) -> None:
    """A solid block spells out its ETC block. Each lane tries one selector and table, with the base that suits it."""
    best, least = 0, NEVER
    for attempt in range(4):
        is_differential, first = attempt >> 1, TEXELS * (attempt & 1)
        limit, modifiers = 31 if is_differential else 15, each_channel(simd.load(_SOLID_MODIFIERS, first, TEXELS))
        bases = simd.rint(simd.clamp((each_texel(color) - modifiers) * (limit / 255), 0, limit))
        miss = simd.clamp(_widen(bases, limit) + modifiers, 0, 255) - each_texel(color)
        errors = over_channels(miss * miss * each_texel(channel_mask(COLOR)))
        lane = least_lane(errors)
        if simd.lane(errors, lane) < least:
            best, least = is_differential | (first + lane) << 1, simd.lane(errors, lane)
            for channel in range(3):
                best |= int(simd.lane(bases, channel * TEXELS + lane)) << (6 + 5 * channel)
    for byte in range(3):
        put_bits(block, SOLID_HINTS_AT + 8 * byte, best >> (8 * byte) & 255)
