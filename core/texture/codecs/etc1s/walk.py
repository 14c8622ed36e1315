"""Lets blocks choose in the order that a file has them, since what a choice costs depends on those before it."""

from typing import NamedTuple

from ....base.arrays import Array
from ....base.native.jit import inline, kernel
from ...containers.basis_lz.alphabets import (
    ABOVE,
    DELTA,
    HISTORY_SLOTS,
    LEFT,
    MIN_RUN,
    add_to_history,
    clear_history,
    promote,
)
from ...containers.basis_lz.tokens import history_slot
from .choosing import NOWHERE, Block, Books, choose, source_of
from .fit import CODE_STEP, Choices
from .palette import Colors, block_error, colors_of, gaps_of, means_of, single, steps_of, wide
from .planes import Plane
from .search import BITS, Shelves, Shortlist, shelve

RUN_BITS = 0.25  # for a block that carries a run on
IN_RUN = HISTORY_SLOTS + 1  # in place of a slot
LEAST_WEIGHT = 1e-9
# Of the mean error of the block above, and of the one to the left, where filtering is all that counts. At a half no
# error would be lost, but the pattern that this makes shows from close up.
CARRIED_SHARE = 0.4


class Rows(NamedTuple):
    origin: int  # the number of the level's first block
    across: int
    first: int
    end: int

    @property
    def blocks(self) -> slice:
        return slice(self.origin + self.first * self.across, self.origin + self.end * self.across)


class Walk(NamedTuple):
    """What the walk through a slice remembers, and what it records for each block."""

    history: Array
    biases: Array  # (across, 3) float32: by how much the last block of each column missed its aim, on average
    sources: Array  # uint8
    slots: Array  # uint8: where the history had the selector; HISTORY_SLOTS if it had not; or IN_RUN
    chosen: Choices


@inline
def _source_bits(
    books: Books, sources: Array, number: int, x: int, y: int, across: int
) -> tuple[float, float, float, float]:
    """The bits of each source, given those of the earlier blocks in its 2×2."""
    place, corner, symbol = x % 2 + 2 * (y % 2), number - x % 2 - y % 2 * across, 0
    for earlier in range(place):
        if x + 1 < across or earlier % 2 <= x % 2:
            symbol |= wide(sources[corner + earlier % 2 + earlier // 2 * across]) << 2 * earlier
    bits, step = books.source_bits[place], 1 << 2 * place
    return bits[symbol], bits[symbol + step], bits[symbol + 2 * step], bits[symbol + 3 * step]


@inline
def _aim(plane: Plane, biases: Array, number: int, x: int, y: int, across: int) -> Colors:
    """Error diffusion between blocks: aim to the other side of what the neighbors missed by, so that a filter sees
    the right mean. A neighbor of less weight, which was free to miss by more, counts less."""
    colors, filtering = colors_of(plane.texels, number), plane.metric.filtering
    share, weight = CARRIED_SHARE * filtering / (1 + filtering), max(plane.weights[number], LEAST_WEIGHT)
    above = single(share * min(plane.weights[number - across] / weight, 1) if y else 0)
    left = single(share * min(plane.weights[number - 1] / weight, 1) if x else 0)
    return (
        colors[0] - (above * biases[x, 0] + left * biases[x - 1, 0]),
        colors[1] - (above * biases[x, 1] + left * biases[x - 1, 1]),
        colors[2] - (above * biases[x, 2] + left * biases[x - 1, 2]),
    )


@inline
def _remember(selector: int, history: Array, shelves: Shelves) -> int:
    """Update the history and its shelves. Return the slot that held the selector."""
    slot = history_slot(history, selector)
    if slot == HISTORY_SLOTS:
        shelve(shelves, add_to_history(history, selector), selector)
    elif slot:
        promote(history, slot)
        for changed in slot, slot // 2:
            shelve(shelves, changed, history[changed])
    return slot


@kernel
def choose_rows(
    plane: Plane, fits: Choices, books: Books, rate: float, rows: Rows, shortlist: Shortlist, walk: Walk
) -> None:
    """Each block chooses, knowing its neighbors' endpoints and the history as the file's writer will have them.

    A block without weight repeats the endpoint above it and the first selector of the history, which makes runs.
    """
    metric, shelves, chosen, across = plane.metric, books.shelves, walk.chosen, rows.across
    first_slot_bits, previous, run = shelves.rows[0, BITS, 0], 0, 0
    if rows.first == 0:
        clear_history(walk.history)
    for slot in range(HISTORY_SLOTS):
        shelve(shelves, slot, walk.history[slot])
    for y in range(rows.first, rows.end):
        for x in range(across):
            number = rows.origin + y * across + x
            neighbors = (
                wide(chosen.endpoints[number - 1]) if x else NOWHERE,
                wide(chosen.endpoints[number - across]) if y else NOWHERE,
                wide(chosen.endpoints[number - across - 1]) if x and y else NOWHERE,
            )
            colors, weight = _aim(plane, walk.biases, number, x, y, across), plane.weights[number]
            if weight < LEAST_WEIGHT and (x or y):
                endpoint, selector = neighbors[ABOVE if y else LEFT], wide(walk.history[0])
            else:
                shelves.rows[0, BITS, 0] = RUN_BITS if run >= MIN_RUN - 1 else first_slot_bits
                price = single(rate / max(weight, LEAST_WEIGHT))
                source_bits = _source_bits(books, walk.sources, number, x, y, across)
                own = fits.errors[number], wide(fits.endpoints[number]), wide(fits.selectors[number])
                kept = books.kept_bits[number], wide(chosen.endpoints[number]), wide(chosen.selectors[number])
                block = Block(colors, price, neighbors, source_bits, previous, own, kept)
                _, endpoint, selector = choose(block, books, shortlist, metric)

            source, slot = source_of(endpoint, neighbors), _remember(selector, walk.history, shelves)
            run = run + 1 if slot == 0 else 0
            if books.endpoints.index_of[endpoint] >= 0:
                previous = books.endpoints.index_of[endpoint]
            elif source == DELTA:
                books.room[0] -= 1
            biases = means_of(gaps_of(colors, endpoint, steps_of(selector)))
            for channel in range(3):  # a larger miss is no matter of rounding, and neighbors cannot mend it
                walk.biases[x, channel] = min(max(biases[channel], -CODE_STEP), CODE_STEP)
            walk.sources[number], walk.slots[number] = source, IN_RUN if run >= MIN_RUN else slot
            chosen.endpoints[number], chosen.selectors[number] = endpoint, selector
            chosen.errors[number] = block_error(colors, endpoint, steps_of(selector), metric)
    shelves.rows[0, BITS, 0] = first_slot_bits
