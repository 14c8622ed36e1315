"""Builds the blocks among which the encoder chooses: a new head, a solid color, and indices for any head."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector
from .decode import mix, wide_ends, wide_shares
from .efforts import END, Effort
from .fields import BLOCK_ROOM, INVALID, SOLID_COLOR_AT, put_bits, read_indices, write_ends, write_indices
from .fit import fit_layout
from .hints import choose_eac, write_etc_hints, write_solid_hints
from .lanes import NEVER, TEXELS, WIDE, channel_mask, each_texel, over_channels
from .layouts import ALPHA, ETC_BITS, FIRST_LAYOUT, LAYOUTS, MOST_LINES, Layout
from .literals import IDEAL, LEVERAGE, STIFFNESS, cheapen_indices
from .modes import MODES, SOLID, TWO_PLANES, WHOLE
from .ranking import MOST_LAYOUTS, best_selector, score_layouts
from .target import HAS_ALPHA, Target, ideal_indices

SOLID_CODE = MODES[SOLID].code
INDEX_SHARE = 0.8  # about what is left of the indices' bits after zstd
REUSED_HEAD_SHARE = 0.72  # found by trial
ENDS_SIZE = 32  # room for MOST_LINES · 2 · 4 values, as one vector


class Scratch(NamedTuple):
    block: Array  # the candidate
    ends: Array  # and its endpoints
    fitted: Array  # the endpoints of the last fit
    indices: Array
    wishes: Array
    offsets: Array
    scores: Array
    untried: Array  # the scores of the layouts that are not fitted yet


def new_scratch() -> Scratch:
    ends = (MOST_LINES + 1, 2, 4)
    shapes = ends, ends, (2, TEXELS), (3, 2, TEXELS), WIDE + TEXELS, MOST_LAYOUTS, MOST_LAYOUTS
    return Scratch(np.zeros(BLOCK_ROOM, np.uint8), *(np.zeros(shape, np.float32) for shape in shapes))


@inline
def head_share(layout: Layout) -> float:
    """A block pays only part of a new head that later blocks can take up."""
    return REUSED_HEAD_SHARE if layout.subsets == 1 else 1.0


@inline
def best_new_layout(target: Target, effort: Effort, least: float, scratch: Scratch) -> int:
    """Fit the effort's modes. Return the layout that promises the least cost, with its endpoints in `scratch.ends`,
    or INVALID if none promises less than `least`."""
    best, ranked_split = INVALID, WHOLE
    for mode in effort.modes[target.kind]:
        if mode == END or (least <= effort.good_enough and target.rate == 0):
            break
        first = FIRST_LAYOUT[mode]
        layout, count = LAYOUTS[first], FIRST_LAYOUT[mode + 1] - first
        price = target.rate * (
            layout.indices_at * head_share(layout) + (layout.end_at - layout.indices_at) * INDEX_SHARE
        )
        if price >= least:
            continue
        if count > 1 and layout.split != ranked_split:
            score_layouts(target, mode, scratch.offsets, scratch.scores)
            ranked_split = layout.split
        simd.store(scratch.untried, 0, simd.load(scratch.scores, 0, MOST_LAYOUTS))
        # Only a plane of its own is sure to keep alpha 0 and 255 exact.
        needs_alpha_plane = layout.split == TWO_PLANES and target.kind & HAS_ALPHA
        for attempt in range(min(count, effort.layouts + (1 if needs_alpha_plane else 0))):
            selector = 0
            if count > 1:
                selector = ALPHA if needs_alpha_plane and attempt == 0 else best_selector(scratch.untried)
                scratch.untried[selector] = NEVER
            cost = price + fit_layout(target, LAYOUTS[first + selector], effort.rounds, scratch.fitted)
            if cost < least:
                best, least = first + selector, cost
                simd.store(scratch.ends, 0, simd.load(scratch.fitted, 0, ENDS_SIZE))
    return best


@inline
def write_head(target: Target, layout: Layout, etc_hints: int, bias: int, scratch: Scratch) -> None:
    block = scratch.block
    simd.store(block, 0, simd.repeat(np.uint8(0), BLOCK_ROOM))
    block[0] = layout.code
    write_etc_hints(block, layout, etc_hints, bias)
    if layout.eac_bits:
        put_bits(block, layout.etc_at + ETC_BITS + layout.bias_bits, choose_eac(target))
    put_bits(block, int(layout.selector_at), int(layout.selector))
    write_ends(block, layout, scratch.ends)


@inline
def write_solid(color: Vector, block: Array) -> None:
    simd.store(block, 0, simd.repeat(np.uint8(0), BLOCK_ROOM))
    block[0] = SOLID_CODE
    for channel in range(4):
        put_bits(block, SOLID_COLOR_AT + 8 * channel, int(simd.lane(color, channel)))
    write_solid_hints(block, color)


@inline
def add_indices(target: Target, layout: Layout, code_lengths: Array, scratch: Scratch) -> Vector:
    """Complete the head in `scratch`, and return the block's colors."""
    start, end = wide_ends(layout, scratch.ends)
    bits = int(layout.index_bits)
    steps = (1 << bits) - 1
    for plane in range(layout.planes):
        channels = target.channels * channel_mask(layout.line_channels[plane])
        ideal, stiffness = ideal_indices(target, start, end, channels, bits)
        length = simd.sqrt(over_channels((end - start) * (end - start) * each_texel(channels)))
        simd.store(scratch.wishes, (2 * IDEAL + plane) * TEXELS, ideal)
        simd.store(scratch.wishes, (2 * STIFFNESS + plane) * TEXELS, stiffness)
        simd.store(scratch.wishes, (2 * LEVERAGE + plane) * TEXELS, length * target.weights * (1 / steps))
        simd.store(scratch.indices, plane * TEXELS, simd.rint(simd.clamp(ideal, 0, steps)))
    write_indices(scratch.block, layout, scratch.indices)
    if target.rate > 0 or target.filtering > 0:
        cheapen_indices(target, layout, scratch.wishes, code_lengths, scratch.block)
        read_indices(scratch.block, layout, scratch.indices)
    return mix(start, end, wide_shares(layout, scratch.indices), target.rounding)
