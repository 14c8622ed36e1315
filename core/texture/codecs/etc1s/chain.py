"""Encodes the levels of one image together, by entropy-constrained vector quantization (Chou, Lookabaugh and Gray).

Every pass lets some rows of blocks choose their entries, moves each entry to suit the blocks that chose it, and counts
the choices to learn their bits. An entry that few blocks choose grows dear and dies out, and blocks that are served
badly seed new ones. So the rate alone settles how large the codebooks get. Nothing is random, and one thread does it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.tasks import Job, Progress, nth, spans
from ...containers.basis_lz.alphabets import DELTA, HISTORY_SLOTS, MAX_CODEBOOK
from ...containers.basis_lz.blocks import pack_blocks
from ...containers.basis_lz.tokens import source_symbols
from ...formats import Format
from ...importance import Importance
from .books import endpoint_book, selector_bits, selector_shelves, source_bits
from .choosing import NEW_SELECTOR_BITS, Books
from .fit import Choices, fit_blocks
from .palette import single
from .planes import ALPHA, COLOR, Plane, gather
from .search import FIRST_SHELVES, WIDTH, Shortlist, describe
from .training import better_endpoints, better_selectors
from .walk import LEAST_WEIGHT, Rows, Walk, choose_rows


class Effort(NamedTuple):
    shares: tuple[float, ...]  # of the blocks, for each pass that trains; one more pass then takes them all
    shelves: int  # that a block looks at, beyond the first ones


EFFORTS = {
    "fast": Effort((1 / 8, 1 / 8), 2),
    "balanced": Effort((1 / 5, 1 / 2), 5),
    "best": Effort((1 / 8, 1 / 4, 1 / 2, 1, 1, 1, 1, 1), 16),
}
FEWEST_TRAINING_BLOCKS, MOST_TRAINING_BLOCKS = 1 << 12, 1 << 19
BAND_ROWS = 8  # training skips whole bands, within which blocks have their neighbors
STEP_BLOCKS = 1 << 14  # about 15 ms of work
SEED_BITS = 600  # one block becomes a seed each time that the blocks' avoidable error is worth so many bits
FINEST_RATE = 3  # for a rate of 0: below this, files grow and get little better
MOST_SEEDS = 0.25  # of a codebook, after one pass
SPARE_SHARE = 0.03  # of a codebook, kept for blocks in the last pass that no entry serves
FLAT_SELECTORS = np.array([0x00000000, 0x55555555, 0xAAAAAAAA, 0xFFFFFFFF], np.uint32).view(np.int32)


def _bands(grids: Sequence[tuple[int, int]], share: float, turn: int) -> list[Rows]:
    """About `share` of the bands of all levels, evenly spread, and others at each turn."""
    bands, origin, credit = [], 0, 1 - turn * 0.382 % 1
    for across, down in grids:
        for rows in spans(down, BAND_ROWS):
            credit += share
            if credit >= 1:
                bands.append(Rows(origin, across, rows.start, rows.stop))
                credit -= 1
        origin += across * down
    return bands


class _PlaneEncoder:
    def __init__(self, plane: Plane, grids: Sequence[tuple[int, int]], rate: float, effort: Effort, limit: int) -> None:
        self.plane, self.grids, self.rate, self.effort, self.limit = plane, grids, rate, effort, limit
        self.count = count = len(plane.weights)
        self.fits, self.chosen = Choices.empty(count), Choices.empty(count)
        history, biases = np.zeros(HISTORY_SLOTS + 1, np.int32), np.zeros((grids[0][0], 3), np.float32)
        self.walk = Walk(history, biases, np.full(count, DELTA, np.uint8), np.empty(count, np.uint8), self.chosen)
        shelves = FIRST_SHELVES + effort.shelves
        self.shortlist = Shortlist(
            np.empty(16, np.float32),
            np.empty(shelves, np.int64),
            np.empty((shelves, WIDTH), np.float32),
            np.empty((3, 16), np.float32),
        )

    def _seeds(self, blocks: Array, errors: Array, bits: float) -> Array:
        """Pick among `blocks` at even steps of their summed error."""
        worth = np.cumsum(np.maximum(errors, 0) * self.plane.weights[blocks], dtype=np.float64)
        count = min(int(worth[-1] / (self.rate * bits)) + 1, int(self.limit * MOST_SEEDS))
        return blocks[np.searchsorted(worth, (np.arange(count) + 0.5) / count * worth[-1])]

    def _books(self, blocks: Array, seeds: Array, groups: Array) -> Books:
        """From what `blocks` chose, and the fits of `seeds`."""
        share, kept = len(blocks) / self.count, int(self.limit * (1 - SPARE_SHARE))
        chosen, fits, walk = self.chosen, self.fits, self.walk
        endpoints = endpoint_book(chosen.endpoints[blocks], walk.sources[blocks], fits.endpoints[seeds], share, kept)
        new_selectors = np.concatenate([fits.selectors[seeds], FLAT_SELECTORS])
        shelves = selector_shelves(chosen.selectors[blocks], walk.slots[blocks], new_selectors, share, kept)
        describe(shelves, endpoints, self.plane.metric)
        room = self.limit - np.array([len(endpoints.values), len(shelves.selectors)], np.int64)
        kept_bits = np.full(self.count, np.inf, np.float32)
        kept_bits[blocks] = selector_bits(shelves, chosen.selectors[blocks])
        return Books(endpoints, shelves, source_bits(groups), kept_bits, room, self._new_selector_bits(blocks, room[1]))

    def _new_selector_bits(self, blocks: Array, room: int) -> float:
        """Dear enough that the room goes to the blocks that gain most, and not to those that come first."""
        if not len(blocks):
            return single(np.inf)
        gains = self._avoidable(blocks) * self.plane.weights[blocks]
        threshold = np.quantile(gains, max(1 - room / self.count, 0)) / self.rate
        return single(max(NEW_SELECTOR_BITS, threshold))

    def _avoidable(self, blocks: Array) -> Array:
        return np.asarray(self.chosen.errors[blocks] - self.fits.errors[blocks])

    def _choose(self, books: Books, bands: list[Rows], done: float, share: float) -> Job[None]:
        waiting = 0
        for number, band in enumerate(bands):
            choose_rows(self.plane, self.fits, books, self.rate, band, self.shortlist, self.walk)
            waiting += band.across * BAND_ROWS
            if waiting >= STEP_BLOCKS:
                waiting = 0
                yield Progress("", done + share * number / len(bands))

    def _learn(self, bands: list[Rows], is_growing: bool) -> Books:
        plane, chosen = self.plane, self.chosen
        blocks = np.concatenate([np.arange(band.blocks.start, band.blocks.stop) for band in bands])
        groups = [source_symbols(self.walk.sources[band.blocks].reshape(-1, band.across)) for band in bands]
        seeds = blocks[:0]
        if is_growing:
            seeds = self._seeds(blocks, self._avoidable(blocks), SEED_BITS * len(blocks) / self.count)
        seen = blocks[plane.weights[blocks] >= LEAST_WEIGHT]
        if not len(seen):
            seeds = blocks[:1]
        chosen.selectors[seen] = better_selectors(plane, chosen, seen)
        chosen.endpoints[seen] = better_endpoints(plane, chosen, seen)
        return self._books(seen, seeds, np.concatenate(groups))

    def run(self) -> Job[tuple[Array, Array]]:
        """Return each block's endpoint and selector."""
        for some in spans(self.count, 4 * STEP_BLOCKS):
            fit_blocks(self.plane, some, self.fits)
            yield Progress("", 0)
        self.chosen.endpoints[:], self.chosen.selectors[:] = self.fits.endpoints, self.fits.selectors
        everything = np.arange(self.count)
        seeds = self._seeds(everything, self.fits.errors, SEED_BITS)
        books = self._books(everything[:0], seeds, everything[:0])
        shares = np.array(self.effort.shares) * min(1, MOST_TRAINING_BLOCKS / self.count)
        seen_count = max(1, int((self.plane.weights >= LEAST_WEIGHT).sum()))
        shares = np.clip(shares, FEWEST_TRAINING_BLOCKS / seen_count, 1)
        parts = np.append(shares, 1) / (shares.sum() + 1)
        for turn, share in enumerate(shares):
            bands = _bands(self.grids, share, turn)
            yield from self._choose(books, bands, parts[:turn].sum(), parts[turn])
            books = self._learn(bands, is_growing=turn < len(shares) - 1)
        yield from self._choose(books, _bands(self.grids, 1, 0), parts[:-1].sum(), parts[-1])
        selectors = better_selectors(self.plane, self.chosen, everything)  # which leaves their indices as cheap
        return self.chosen.endpoints, selectors


def _planes(format: Format) -> list[tuple[int, int, int]]:
    return [COLOR, ALPHA] if format.channels == 4 else [COLOR]


def encode_etc1s_chain(
    levels: Sequence[Array], importances: Sequence[Importance], format: Format, quality: str, rate: float
) -> Job[list[Array]]:
    """Return each level's (blocks, bytes). `rate` is the weighted squared error that one bit is worth."""
    grids = [format.block_counts(*level.shape[1::-1]) for level in levels]
    planes, limit = _planes(format), MAX_CODEBOOK
    halves: list[Array] = []
    for number, channels in enumerate(reversed(planes)):  # color gets all the entries that alpha leaves
        plane, own_limit = gather(levels, importances, channels), limit // (len(planes) - number)
        encoder = _PlaneEncoder(plane, grids, float(rate or FINEST_RATE), EFFORTS[quality], own_limit)
        endpoints, selectors = yield from nth(encoder.run(), number, len(planes))
        halves.insert(0, pack_blocks(endpoints, selectors.view(np.uint32)))
        if channels == ALPHA:
            limit -= max(len(np.unique(endpoints)), len(np.unique(selectors)))
    return np.split(np.hstack(halves), np.cumsum([across * down for across, down in grids])[:-1])


def fit_etc1s(rgba: Array, format: Format, importance: Importance) -> Array:
    """Return (blocks, bytes), each block at its best. That is a bound on what a file can hold, and not a file."""
    halves = []
    for channels in _planes(format):
        plane = gather([rgba], [importance], channels)
        fits = Choices.empty(len(plane.weights))
        fit_blocks(plane, slice(0, len(plane.weights)), fits)
        halves.append(pack_blocks(fits.endpoints, fits.selectors.view(np.uint32)))
    return np.hstack(halves)
