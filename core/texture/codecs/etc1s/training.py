"""Improves codebook entries for the blocks that chose them, as Lloyd's algorithm does."""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import kernel
from ....base.native.simd import load, minimum, store, where
from .fit import Choices
from .palette import TEXELS, colors_of, selector_of, step_errors, steps_of
from .planes import Plane
from .solving import SUMS_SHAPE, add_sums, best_for_sums


@kernel
def _vote(plane: Plane, chosen: Choices, blocks: Array, entries: Array, votes: Array, book: Array) -> None:
    """Sum, for each selector, the error that each of its texels would have with each step, and take the least."""
    for index in range(len(blocks)):
        block = blocks[index]
        colors = colors_of(plane.texels, block)
        for step in range(4):
            place = (4 * entries[index] + step) * TEXELS
            errors = step_errors(colors, chosen.endpoints[block], step, plane.metric)
            store(votes, place, load(votes, place, TEXELS) + errors * plane.weights[block])
    for entry in range(len(book)):
        steps, least = steps_of(0), load(votes, 4 * entry * TEXELS, TEXELS)
        for step in range(1, 4):
            errors = load(votes, (4 * entry + step) * TEXELS, TEXELS)
            steps, least = where(errors < least, step, steps), minimum(errors, least)
        book[entry] = selector_of(steps)


def better_selectors(plane: Plane, chosen: Choices, blocks: Array) -> Array:
    """Return a selector for each of `blocks`. Those that shared one still do."""
    book, entries = np.unique(chosen.selectors[blocks], return_inverse=True)
    _vote(plane, chosen, blocks, entries, np.zeros((len(book), 4, TEXELS), np.float32), book)
    return book[entries]


@kernel
def _solve(plane: Plane, chosen: Choices, blocks: Array, entries: Array, sums: Array, book: Array) -> None:
    """Sum what each endpoint's blocks ask of it, and try every table."""
    for index in range(len(blocks)):
        block = blocks[index]
        colors, steps = colors_of(plane.texels, block), steps_of(chosen.selectors[block])
        add_sums(sums[entries[index]], colors, steps, plane.weights[block], plane.metric)
    for entry in range(len(book)):
        book[entry] = best_for_sums(sums[entry], 0, 8, plane.metric)


def better_endpoints(plane: Plane, chosen: Choices, blocks: Array) -> Array:
    """Return an endpoint for each of `blocks`. Those that shared one still do."""
    book, entries = np.unique(chosen.endpoints[blocks], return_inverse=True)
    _solve(plane, chosen, blocks, entries, np.zeros((len(book), *SUMS_SHAPE)), book)
    return book[entries]
