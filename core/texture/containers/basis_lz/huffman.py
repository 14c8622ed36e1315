"""Canonical Huffman codes as in Deflate, and the way a file states them. Bits fill each byte from its lowest up."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import kernel

MAX_BITS, MAX_LENGTH_CODE_BITS = 16, 7
SYMBOL_COUNT_BITS, LENGTH_COUNT_BITS, LENGTH_BITS = 14, 5, 3
# A table is its symbols' code lengths, which are Huffman coded in turn. Their own code is stated in this order.
LENGTH_ORDER = np.array([17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16])
# Beyond the lengths 0 to 16 come symbols for runs: short and long ones of zeros, then of the length before.
ZEROS, REPEATS = 17, 19
RUN_MINIMUMS, RUN_EXTRA_BITS = np.array([3, 11, 3, 7]), np.array([3, 7, 2, 7])


class Fields(NamedTuple):
    """Numbers on their way into a stream of bits."""

    values: Array
    widths: Array


def field(value: int, width: int) -> Fields:
    return Fields(np.array([value]), np.array([width]))


def code_lengths(counts: Array, limit: int = MAX_BITS) -> Array:
    """The best lengths up to `limit`, by Larmore and Hirschberg's package-merge; 0 for a symbol that never occurs.

    Each round pairs the cheapest items off into packages, and merges those with the symbols again. The cheapest
    2n − 2 items of the last round are bought, and a symbol's length is the number of rounds in which it is.
    """
    lengths = np.zeros(len(counts), np.int64)
    used = np.flatnonzero(counts)
    if len(used) < 2:  # transcoders refuse a table without symbols
        lengths[counts.argmax()] = 1
        return lengths
    used = used[np.argsort(counts[used], kind="stable")]
    items, rounds = counts[:0], []
    for _ in range(limit):
        merged = np.concatenate([counts[used], items[:-1:2] + items[1::2]])
        order = np.argsort(merged, kind="stable")
        items = merged[order]
        rounds.append(order < len(used))
    bought = 2 * len(used) - 2
    for is_symbol in reversed(rounds):
        symbols = int(is_symbol[:bought].sum())
        lengths[used[:symbols]] += 1
        bought = 2 * (bought - symbols)
    return lengths


def canonical_codes(lengths: Array) -> Array:
    """Codes count up by length and then by symbol. They are returned mirrored, as they are sent from the top bit."""
    order = np.argsort(lengths, kind="stable")
    shares = np.where(lengths[order] > 0, 1 << MAX_BITS >> lengths[order], 0)
    starts = np.empty(len(lengths), np.int64)
    starts[order] = np.cumsum(shares) - shares
    bits = np.unpackbits(starts.astype(">u2").view(np.uint8))
    return np.packbits(bits, bitorder="little").view("<u2").astype(np.int64)


@kernel
def _length_symbols(lengths: Array, symbols: Array, extras: Array) -> int:
    """Replace each run of three or more zeros, or repeats of the length before, by a symbol and a count."""
    count = place = 0
    while place < len(lengths):
        length, run = lengths[place], 1
        kind = ZEROS if length == 0 else REPEATS
        longest = RUN_MINIMUMS[kind + 1 - ZEROS] + (1 << RUN_EXTRA_BITS[kind + 1 - ZEROS]) - 1
        if length == 0 or (place > 0 and lengths[place - 1] == length):
            while run < longest and place + run < len(lengths) and lengths[place + run] == length:
                run += 1
        if run >= RUN_MINIMUMS[kind + 1 - ZEROS]:
            kind += 1
        if run >= RUN_MINIMUMS[kind - ZEROS]:
            symbols[count], extras[count] = kind, run - RUN_MINIMUMS[kind - ZEROS]
            place += run
        else:
            symbols[count], extras[count] = length, 0
            place += 1
        count += 1
    return count


class Code:
    """The best code for symbols that occur so many times each."""

    def __init__(self, counts: Array, limit: int = MAX_BITS) -> None:
        self.lengths = code_lengths(counts, limit)
        self.codes = canonical_codes(self.lengths)

    def of(self, symbols: Array) -> Fields:
        return Fields(self.codes[symbols], self.lengths[symbols])

    def table(self) -> list[Fields]:
        lengths = self.lengths[: np.flatnonzero(self.lengths)[-1] + 1]
        symbols, extras = np.empty((2, len(lengths)), np.int64)
        count = _length_symbols(lengths, symbols, extras)
        symbols, extras = symbols[:count], extras[:count]
        inner = Code(np.bincount(symbols, minlength=len(LENGTH_ORDER)), MAX_LENGTH_CODE_BITS)
        stated = np.trim_zeros(inner.lengths[LENGTH_ORDER], "b")
        values, widths = inner.of(symbols)
        extra_widths = np.concatenate([np.zeros(ZEROS, np.int64), RUN_EXTRA_BITS])[symbols]
        return [
            field(len(lengths), SYMBOL_COUNT_BITS),
            field(len(stated), LENGTH_COUNT_BITS),
            Fields(stated, np.full(len(stated), LENGTH_BITS)),
            Fields(values | extras << widths, widths + extra_widths),
        ]


@kernel
def _pack(values: Array, widths: Array, packed: Array) -> None:
    """Add each value above the bits that wait, and move whole bytes out."""
    waiting = count = place = 0
    for index in range(len(values)):
        waiting |= values[index] << count
        count += widths[index]
        while count >= 8:
            packed[place] = waiting & 0xFF
            waiting, count, place = waiting >> 8, count - 8, place + 1
    if count:
        packed[place] = waiting


def as_bytes(*parts: Fields) -> bytes:
    values = np.concatenate([part.values for part in parts], dtype=np.int32, casting="unsafe")
    widths = np.concatenate([part.widths for part in parts], dtype=np.uint8, casting="unsafe")
    packed = np.empty((int(widths.sum()) + 7) // 8, np.uint8)
    _pack(values, widths, packed)
    return packed.tobytes()
