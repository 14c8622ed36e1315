"""Reads bits and Huffman codes from bytes that nobody vouches for.

A stream is its bytes and a cursor, an array of one position in bits. Past the end it reads zeros, and a code that
no symbol has moves the cursor far past the end. So a kernel needs no checks of its own to stay in bounds, and one look
at the cursor afterwards tells whether all was well.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline, kernel
from .huffman import (
    LENGTH_BITS,
    LENGTH_COUNT_BITS,
    LENGTH_ORDER,
    MAX_BITS,
    REPEATS,
    RUN_EXTRA_BITS,
    RUN_MINIMUMS,
    SYMBOL_COUNT_BITS,
    ZEROS,
    canonical_codes,
)

Stream = tuple[Array, Array]
FAILED = 1 << 60
WIDTH_BITS = 5  # an entry of a decoding table is a symbol above the length of its code
MAX_NUMBER_BITS = 32


class StreamError(Exception):
    """The bits make no sense."""


@inline
def fail(stream: Stream) -> None:
    stream[1][0] = FAILED


@inline
def has_failed(stream: Stream) -> bool:
    data, cursor = stream
    return bool(cursor[0] > 8 * len(data))


@inline
def _peek(stream: Stream) -> int:
    """The next 16 bits."""
    data, cursor = stream
    first, window = cursor[0] >> 3, 0
    for byte in range(3):
        if first + byte < len(data):
            window |= data[first + byte] << 8 * byte
    return int(window >> (cursor[0] & 7) & 0xFFFF)


@inline
def read_bits(stream: Stream, width: int) -> int:
    value = _peek(stream) & (1 << width) - 1
    stream[1][0] += width
    return value


@inline
def read_symbol(stream: Stream, table: Array) -> int:
    entry = table[_peek(stream)]
    if entry == 0:
        fail(stream)
    stream[1][0] += entry & (1 << WIDTH_BITS) - 1
    return int(entry >> WIDTH_BITS)


@inline
def read_number(stream: Stream, chunk_bits: int) -> int:
    """A number in chunks, lowest first, each with one more bit that says whether another follows."""
    number = 0
    for shift in range(0, MAX_NUMBER_BITS, chunk_bits):
        number |= read_bits(stream, chunk_bits) << shift
        if not read_bits(stream, 1):
            return number
    fail(stream)
    return 0


@kernel
def _read_fields(stream: Stream, width: int, values: Array) -> None:
    """Read numbers of one width."""
    for index in range(len(values)):
        values[index] = read_bits(stream, width)


@kernel
def _read_symbols(stream: Stream, table: Array, symbols: Array) -> None:
    """Read symbols of one code."""
    for index in range(len(symbols)):
        symbols[index] = read_symbol(stream, table)


@kernel
def _read_lengths(stream: Stream, table: Array, lengths: Array) -> None:
    """Read code lengths, and expand the runs among them."""
    place = 0
    while place < len(lengths):
        symbol = read_symbol(stream, table)
        length, run = symbol, 1
        if symbol >= ZEROS:
            length, run = 0, RUN_MINIMUMS[symbol - ZEROS] + read_bits(stream, RUN_EXTRA_BITS[symbol - ZEROS])
        if symbol >= REPEATS and place > 0:
            length = lengths[place - 1]
        if place + run > len(lengths) or (symbol >= REPEATS and length == 0):
            fail(stream)
            return
        for _ in range(run):
            lengths[place] = length
            place += 1


@kernel
def _fill_table(codes: Array, lengths: Array, table: Array) -> None:
    """Enter each symbol at every 16 bits that start with its code."""
    for symbol in range(len(lengths)):
        if lengths[symbol]:
            for window in range(codes[symbol], len(table), 1 << lengths[symbol]):
                table[window] = symbol << WIDTH_BITS | lengths[symbol]


def _decoding_table(lengths: Array) -> Array:
    if (1 << MAX_BITS >> lengths[lengths > 0]).sum() > 1 << MAX_BITS:  # more codes than there is room for
        raise StreamError
    table = np.zeros(1 << MAX_BITS, np.int32)
    _fill_table(canonical_codes(lengths), lengths, table)
    return table


class BitReader:
    def __init__(self, data: bytes) -> None:
        self.stream = np.frombuffer(data, np.uint8), np.zeros(1, np.int64)

    def check(self) -> None:
        if has_failed(self.stream):
            raise StreamError

    def fields(self, width: int, count: int) -> Array:
        values = np.empty(count, np.int64)
        _read_fields(self.stream, width, values)
        self.check()
        return values

    def field(self, width: int) -> int:
        return int(self.fields(width, 1)[0])

    def symbols(self, table: Array, count: int) -> Array:
        symbols = np.empty(count, np.int64)
        _read_symbols(self.stream, table, symbols)
        self.check()
        return symbols

    def table(self) -> Array:
        """Read the statement of a Huffman code, and return its decoding table."""
        lengths = np.zeros(self.field(SYMBOL_COUNT_BITS), np.int64)
        if len(lengths):
            stated = self.field(LENGTH_COUNT_BITS)
            if stated > len(LENGTH_ORDER):
                raise StreamError
            inner = np.zeros(len(LENGTH_ORDER), np.int64)
            inner[LENGTH_ORDER[:stated]] = self.fields(LENGTH_BITS, stated)
            _read_lengths(self.stream, _decoding_table(inner), lengths)
            self.check()
        return _decoding_table(lengths)
