"""Weighs the kinds of block against each other. Each step takes the best choice so far and returns it or a better."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native import simd
from ....base.native.jit import inline
from ....base.native.simd import Vector
from .candidates import Scratch, add_indices, best_new_layout, head_share, write_head, write_solid
from .copies import LastCopy, Written, best_copy, colors_at, copy_bits, note_block, retire
from .efforts import Effort
from .fields import BLOCK_BYTES, INVALID, SOLID_BYTES, layout_number, read_ends
from .heads import NO_SLOT, Heads, add_head, guess_heads, next_head, note_use
from .hints import choose_etc, etc_error, write_etc_hints
from .lanes import each_texel
from .layouts import LAYOUTS
from .literals import literal_bits
from .modes import SOLID
from .target import Target, error_of

# These three were found by trial. A solid block takes about 65 bits, but later blocks will copy it.
SOLID_BITS = 42
BREAK_BITS = 4  # what a new head costs by ending a copy
ETC_SHARE = 0.05  # how much an error counts that only a GPU without ASTC and BC7 shows


class Past(NamedTuple):
    """The blocks written so far, and what is known of them."""

    blocks: Array
    written: Written
    heads: Heads
    slots: Array  # of each block's head
    counts: Array  # of each value of a byte that was spelled out
    code_lengths: Array


class Choice(NamedTuple):
    """Its bytes are already in their place."""

    cost: float
    colors: Vector
    distance: int  # of the block that it copies from, or 0
    first_literal: int  # the bytes from here to the stop are spelled out
    stop_literal: int


@inline
def _copy_block(source: Array, source_place: int, destination: Array, place: int) -> None:
    simd.store(destination, place * BLOCK_BYTES, simd.load(source, source_place * BLOCK_BYTES, BLOCK_BYTES))


@inline
def choose_copy(target: Target, effort: Effort, past: Past, place: int, last: LastCopy) -> Choice:
    """A block that nobody sees repeats the one before it."""
    distance, cost = 1, 0.0
    if target.is_seen:
        cost = error_of(target, colors_at(past.written, place - last.distance))
        cost += target.rate * copy_bits(last.distance, last)
        distance, cost = best_copy(past.written, target, place, last, cost, effort.window, effort.copy_tries)
    _copy_block(past.blocks, place - distance, past.blocks, place)
    return Choice(cost, colors_at(past.written, place - distance), distance, 0, 0)


@inline
def try_heads(
    best: Choice, target: Target, effort: Effort, past: Past, place: int, last: LastCopy, scratch: Scratch
) -> Choice:
    """Give indices to the head at the last copy's distance, to the most promising earlier ones, and to a new one."""
    etc_hints, bias, least_etc_error = choose_etc(target, target.colors, False)
    block, reuses = scratch.block, 0
    if target.rate > 0 and place > 0:
        guess_heads(past.heads, target, place)
        reuses = 1 + effort.head_tries
    for attempt in range(reuses + 1):
        if attempt < reuses:
            distance = last.distance if attempt == 0 else place - next_head(past.heads, place)
            if distance == 0 or past.slots[place - distance] == NO_SLOT or (attempt and distance == last.distance):
                continue
            _copy_block(past.blocks, place - distance, block, 0)
            layout = LAYOUTS[layout_number(block)]
            read_ends(block, layout, scratch.ends)
            cost = target.rate * copy_bits(distance, last)
            cost += ETC_SHARE * max(etc_error(target, block, layout) - least_etc_error, 0)
        else:
            distance, number = 0, best_new_layout(target, effort, best.cost, scratch)
            if number == INVALID:
                break
            layout = LAYOUTS[number]
            write_head(target, layout, etc_hints, bias, scratch)
            head_bits = BREAK_BITS + literal_bits(block, 0, layout.indices_at >> 3, past.code_lengths)
            cost = target.rate * head_bits * head_share(layout)
        if cost >= best.cost:
            continue
        colors = add_indices(target, layout, past.code_lengths, scratch)
        first, stop = layout.indices_at >> 3, (layout.end_at + 7) >> 3
        cost += error_of(target, colors) + target.rate * literal_bits(block, first, stop, past.code_lengths)
        if cost < best.cost:
            if effort.tries_biases and layout.bias_bits:  # which hang on how the decoded means are rounded
                etc_hints, bias, _ = choose_etc(target, colors, effort.tries_biases)
                write_etc_hints(block, layout, etc_hints, bias)
            best = Choice(cost, colors, distance, first if distance else 0, stop)
            _copy_block(block, 0, past.blocks, place)
    return best


@inline
def try_solid(best: Choice, target: Target, past: Past, place: int, scratch: Scratch) -> Choice:
    color = simd.rint(target.mean) if target.is_seen else simd.repeat(np.float32(255), 4)
    cost = error_of(target, each_texel(color)) + target.rate * SOLID_BITS if target.is_seen else 0.0
    if cost >= best.cost:
        return best
    write_solid(color, scratch.block)
    _copy_block(scratch.block, 0, past.blocks, place)
    return Choice(cost, each_texel(color), 0, 0, SOLID_BYTES)


@inline
def remember(best: Choice, target: Target, past: Past, place: int, scratch: Scratch) -> None:
    """A new head is the last that was tried, so its endpoints are still in `scratch`."""
    source, slot = place - best.distance, NO_SLOT
    _copy_block(past.blocks, place, scratch.block, 0)
    if best.distance == 0:
        layout = LAYOUTS[layout_number(scratch.block)]
        if layout.mode != SOLID and layout.subsets == 1:
            slot = add_head(past.heads, target, layout, scratch.ends, place)
    elif past.slots[source] != NO_SLOT:
        slot = note_use(past.heads, past.slots[source], source, place)
    if best.stop_literal == 0:
        retire(past.written, source)
    for byte in range(best.first_literal, best.stop_literal):
        past.counts[scratch.block[byte]] += 1
    past.slots[place] = slot
    note_block(past.written, place, best.colors, target.channels)
