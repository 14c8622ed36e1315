"""The two codebooks as bytes. Each entry is coded against the one before, so similar ones should be neighbors."""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import kernel
from .alphabets import CHANNEL_START, LAST_LOW, LAST_MIDDLE
from .bit_reader import BitReader, Stream, StreamError, read_symbol
from .blocks import join_endpoints, split_endpoints
from .huffman import Code, Fields, as_bytes, field

RAW_SELECTORS = 0b100  # the two lower flags stood for global codebooks, which no transcoder has any longer
SELECTOR_FLAG_BITS = 3
TABLE_CODE = 3  # of the endpoints' four codes; the others are for channels


def endpoint_order(endpoints: Array) -> Array:
    """Return the indices that sort endpoints by hue, then by brightness, then by table.

    Neighboring blocks mostly share their hue, so the index steps between them are then small. Each key runs up and
    down by turns, like a plow, so that there is no jump where the key before it changes.
    """
    colors, tables = split_endpoints(endpoints)
    red, green, blue = colors.T
    rank = np.zeros(len(endpoints), np.int64)
    for key, size in (blue - green + 31, 63), (red - green + 31, 63), (green, 32), (tables, 8):
        rank = rank * size + np.where(rank & 1, size - 1 - key, key)
    return np.argsort(rank)


def endpoint_bytes(endpoints: Array) -> bytes:
    colors, tables = split_endpoints(endpoints)
    is_gray = bool((colors == colors[:, :1]).all())
    if is_gray:
        colors = colors[:, :1]
    before = np.vstack([np.full_like(colors[:1], CHANNEL_START), colors[:-1]])
    symbols = np.column_stack([np.diff(tables, prepend=0) & 7, (colors - before) & 31]).ravel()
    kinds = np.column_stack(
        [np.full(len(tables), TABLE_CODE), np.searchsorted([LAST_LOW, LAST_MIDDLE], before)]
    ).ravel()
    codes = [Code(np.bincount(symbols[kinds == kind], minlength=32)) for kind in range(4)]
    values = np.stack([code.codes for code in codes])[kinds, symbols]
    widths = np.stack([code.lengths for code in codes])[kinds, symbols]
    return as_bytes(*(part for code in codes for part in code.table()), field(is_gray, 1), Fields(values, widths))


@kernel
def _read_endpoints(stream: Stream, codes: Array, colors: Array, tables: Array) -> None:
    """Add each entry's steps to the entry before. A channel's code depends on the value that it steps from."""
    table = 0
    for entry in range(len(tables)):
        table = (table + read_symbol(stream, codes[TABLE_CODE])) & 7
        tables[entry] = table
        for channel in range(colors.shape[1]):
            before = colors[entry - 1, channel] if entry else CHANNEL_START
            kind = 0 if before <= LAST_LOW else 1 if before <= LAST_MIDDLE else 2
            colors[entry, channel] = (before + read_symbol(stream, codes[kind])) & 31


def read_endpoints(data: bytes, count: int) -> Array:
    reader = BitReader(data)
    codes = np.stack([reader.table() for _ in range(4)])
    is_gray = reader.field(1)
    colors, tables = np.empty((count, 1 if is_gray else 3), np.int32), np.empty(count, np.int32)
    _read_endpoints(reader.stream, codes, colors, tables)
    reader.check()
    return join_endpoints(np.broadcast_to(colors, (count, 3)), tables)


def selector_order(selectors: Array) -> Array:
    """Return the indices that sort selectors by which texels are bright, and only then by the steps' low bits.

    Neighbors then differ in low bits alone, in every row alike, which suits the one code that all rows share.
    """
    return np.lexsort((selectors & 0x55555555, selectors & 0xAAAAAAAA))


def selector_bytes(selectors: Array) -> bytes:
    """Each row of a selector is a byte, sent as it is or as its XOR with the entry before, whichever is shorter."""
    rows = selectors.astype("<u4").view(np.uint8)
    changes = rows[4:] ^ rows[:-4]
    code = Code(np.bincount(changes, minlength=256))
    coded = as_bytes(field(0, SELECTOR_FLAG_BITS), *code.table(), Fields(rows[:4], np.full(4, 8)), code.of(changes))
    raw = as_bytes(field(RAW_SELECTORS, SELECTOR_FLAG_BITS), Fields(rows, np.full(len(rows), 8)))
    return min(coded, raw, key=len)


def read_selectors(data: bytes, count: int) -> Array:
    reader = BitReader(data)
    flags = reader.field(SELECTOR_FLAG_BITS)
    if flags == RAW_SELECTORS:
        return reader.fields(8, 4 * count).astype(np.uint8).view("<u4")
    if flags:
        raise StreamError
    table = reader.table()
    changes = np.concatenate([reader.fields(8, 4), reader.symbols(table, 4 * (count - 1))])
    return np.bitwise_xor.accumulate(changes.astype(np.uint8).view("<u4"))
