"""Rate-distortion: makes blocks repeat earlier bytes, which zstd stores as a short reference to them.

A block of one line is a head, its endpoints, and a tail, its indices. In the file's order, each block tries the
blocks just before it and above it as donors, eight at once, and takes whichever has the least error + rate · bits:

- its own fit;
- a donor's head, with indices chosen anew for it;
- a donor's tail, with endpoints fitted anew to it;
- a whole donor, which is nearly free if it only lengthens the copy that the block before has made.

The idea is that of Geldreich's bc7enc_rdo, which pastes bytes and keeps the rest of the block. Refitting the rest
gives back much of what the paste loses. Here each lane holds the same block, and another donor.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from .filtered_fit import Blocks, carried_to, count_and_mean, coupled_sums, diffuse, set_index
from .goal import Goal, Metric
from .line_fit import (
    ALL_TEXELS,
    INDEX_BITS,
    NO_FIT_YET,
    ONES,
    TEXELS,
    WIDE,
    Fit,
    Grid,
    Lines,
    as_words,
    dot,
    quantize,
    refit,
    unpack,
    write_lane,
)

# Each group of donors starts so many rows up and blocks to the left.
DONOR_GROUPS = np.array([(0, 8), (0, 16), (1, 4), (2, 4)])
LONGER_COPY_BITS = 2.0
NO_FAMILY = -1
_COLOR_ORDER = np.array([1 << 16, 1 << 8, 1, 0], np.float32).repeat(LANES)  # red decides, then green, then blue


class Layout(NamedTuple):
    """About how many bits are left of a block after zstd, by what it borrows; and which way round it is stored.

    A line and its reverse give the same colors. BC7 stores the one whose first index is in the lower half, BC1 and
    BC4 the one that starts at the greater endpoint. Borrowed bytes repeat only if the line needs no turning.
    """

    own_bits: float
    head_bits: float
    tail_bits: float
    copy_bits: float
    goes_by_index: bool


class Rivals(NamedTuple):
    """For each block."""

    families: Array  # int32: only blocks of one family can share bytes. It becomes NO_FAMILY where the rival wins
    errors: Array  # float32: of the best block of another kind
    bits: float  # that such a block takes


@inline
def _color_number(fit: Fit, block: int, end: int) -> int:
    red, green, blue = fit.endpoints[block, end, 0], fit.endpoints[block, end, 1], fit.endpoints[block, end, 2]
    return int(red) << 16 | int(green) << 8 | int(blue)


@inline
def _turn_as_stored(fit: Fit, block: int, grid: Grid, layout: Layout) -> None:
    if layout.goes_by_index:
        is_backward = fit.indices[block] & np.uint64(15) > grid.steps / 2
    else:
        is_backward = _color_number(fit, block, 0) < _color_number(fit, block, 1)
    if is_backward:
        fit.indices[block] = ONES * np.uint64(grid.steps) - fit.indices[block]
        for channel in range(4):
            start, end = fit.endpoints[block, 0, channel], fit.endpoints[block, 1, channel]
            fit.endpoints[block, 0, channel], fit.endpoints[block, 1, channel] = end, start


@inline
def _stage_block(words: Array, roots: Array, block: int, grid: Grid, blocks: Blocks) -> None:
    down, across = divmod(block, words.shape[1] // 4)
    for texel in range(TEXELS):
        word = words[4 * down + texel // 4, 4 * across + texel % 4]
        simd.store(blocks.indices, texel * LANES, simd.repeat(word, LANES))
    unpack(blocks.indices, simd.repeat(np.int32(ALL_TEXELS), LANES), grid, blocks.texels, blocks.weights)
    for texel in range(TEXELS):
        simd.store(blocks.weights, texel * LANES, simd.splat(roots[texel, block]))


@inline
def _read_donors(fit: Fit, families: Array, first: int, block: int, scratch: Array) -> Lines:
    """The blocks from `first` on. The error is 0 for those that can lend to this block, and huge for the rest."""
    for lane in range(LANES):
        donor = min(max(first + lane, 0), block)
        for channel in range(4):
            scratch[channel, lane] = fit.endpoints[donor, 0, channel]
            scratch[4 + channel, lane] = fit.endpoints[donor, 1, channel]
        scratch[8, lane], scratch[9, lane] = fit.indices[donor], fit.indices[donor] >> np.uint64(32)
        scratch[10, lane] = 0 <= first + lane < block and families[donor] == families[block]
    start, end = simd.to_float32(simd.load(scratch, 0, WIDE)), simd.to_float32(simd.load(scratch, WIDE, WIDE))
    low, high = simd.load(scratch, 8 * LANES, LANES), simd.load(scratch, 9 * LANES, LANES)
    can_lend = simd.load(scratch, 10 * LANES, LANES) > 0
    return Lines(start, end, low, high, simd.where(can_lend, 0, NO_FIT_YET))


@inline
def _with_tail(blocks: Blocks, donors: Lines, start: Vector, end: Vector, grid: Grid, metric: Metric) -> Lines:
    """Measure the donors' indices between these endpoints."""
    error = simd.repeat(np.float32(0), WIDE)
    for texel in range(TEXELS):
        half = donors.low_indices if texel < 8 else donors.high_indices
        index = simd.to_float32((half >> (INDEX_BITS * (texel % 8))) & 15)
        miss = set_index(blocks, texel, index, start, end - start, grid)
        seen = carried_to(blocks, texel, metric) + miss * metric.diffusion[texel, texel]
        error += seen * seen
    return Lines(start, end, donors.low_indices, donors.high_indices, dot(error, simd.load(metric.channels, 0, WIDE)))


@inline
def _take_if_cheaper(
    fit: Fit, block: int, lines: Lines, costs: Vector, least: float, scratch: Array
) -> tuple[float, int]:
    """Return the least cost now, and the lane that has it, or −1 if none is cheaper."""
    best = -1
    for lane in range(LANES):
        if simd.lane(costs, lane) < least:
            least, best = simd.lane(costs, lane), lane
    if best >= 0:
        write_lane(fit, block, lines, best, scratch)
    return least, best


@inline
def _borrow(
    fit: Fit, families: Array, block: int, donor_starts: Array, copied_from: int, least: float,
    blocks: Blocks, grid: Grid, metric: Metric, layout: Layout, rate: float,
) -> tuple[float, int]:  # fmt: skip
    """Give the block whatever costs less than `least`. Return its cost, and how far back a whole copy reaches."""
    count, mean = count_and_mean(blocks, metric)
    scratch, reach = blocks.indices, 0
    first_limit = grid.steps // 2 if layout.goes_by_index else grid.steps
    for offset in donor_starts:
        donors = _read_donors(fit, families, block - offset, block, scratch)

        whole = _with_tail(blocks, donors, donors.start, donors.end, grid, metric)
        bits = simd.where(offset - simd.lane_numbers() != copied_from, layout.copy_bits, LONGER_COPY_BITS)
        least, lane = _take_if_cheaper(fit, block, whole, donors.error + whole.error + rate * bits, least, scratch)
        if lane >= 0:
            reach = offset - lane

        if rate * layout.tail_bits < least:
            shares, squares, pull = coupled_sums(blocks, blocks.shares, donors.start, metric)
            start, end, sums = refit(count, mean, donors.start, shares, squares, pull)
            start, end = quantize(start, end, sums, grid)
            tail = _with_tail(blocks, donors, start, end, grid, metric)
            costs = donors.error + tail.error + rate * layout.tail_bits
            if not layout.goes_by_index:
                costs = simd.where(dot(start - end, simd.load(_COLOR_ORDER, 0, WIDE)) > 0, costs, NO_FIT_YET)
            least, lane = _take_if_cheaper(fit, block, tail, costs, least, scratch)
            if lane >= 0:
                reach = 0

        if rate * layout.head_bits < least:
            head = diffuse(blocks, donors.start, donors.end, grid, metric, first_limit)
            costs = donors.error + head.error + rate * layout.head_bits
            least, lane = _take_if_cheaper(fit, block, head, costs, least, scratch)
            if lane >= 0:
                reach = 0
    return least, reach


@kernel
def _reuse(
    words: Array, roots: Array, donor_starts: Array, grid: Grid, metric: Metric, layout: Layout, rate: float,
    rivals: Rivals, blocks: Blocks, fit: Fit,
) -> None:  # fmt: skip
    reach = 0
    for block in range(len(fit.errors)):
        if rivals.families[block] == NO_FAMILY:
            reach = 0
            continue
        _turn_as_stored(fit, block, grid, layout)
        _stage_block(words, roots, block, grid, blocks)
        rival_cost = rivals.errors[block] + rate * rivals.bits
        to_beat = min(fit.errors[block] + rate * layout.own_bits, rival_cost)
        least, reach = _borrow(
            fit, rivals.families, block, donor_starts, reach, to_beat, blocks, grid, metric, layout, rate
        )
        if least >= rival_cost:
            rivals.families[block] = NO_FAMILY


def reuse_bytes(goal: Goal, fit: Fit, grid: Grid, layout: Layout, rivals: Rivals | None = None) -> None:
    """Change the fit of the goal's blocks in place."""
    if rivals is None:
        rivals = Rivals(np.zeros(goal.count, np.int32), np.full(goal.count, np.inf, np.float32), 0.0)
    donor_starts = DONOR_GROUPS @ (goal.rgba.shape[1] // 4, 1)
    words, rate = as_words(goal.rgba), float(goal.rate)
    _reuse(words, goal.roots, donor_starts, grid, goal.metric, layout, rate, rivals, Blocks.empty(), fit)
