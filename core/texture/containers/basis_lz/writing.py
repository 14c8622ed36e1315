"""From levels of ETC1S blocks to a KTX2 file's global data and its levels' bytes."""

import struct

import numpy as np

from ...encoded_chain import EncodedChain
from .alphabets import HISTORY_SIZE_BITS, HISTORY_SLOTS, MAX_CODEBOOK, SELECTOR_RUN_BITS, SOURCE_RUN_BITS
from .blocks import ENDPOINT_VALUES, unpack_blocks
from .codebooks import endpoint_bytes, endpoint_order, selector_bytes, selector_order
from .huffman import Code, Fields, as_bytes, field
from .reading import GLOBAL_HEADER, IMAGE_ENTRY
from .tokens import ALPHABET, SOURCE_CHUNKS, slice_tokens


def compress(stored: EncodedChain) -> tuple[bytes, list[bytes]]:
    """The blocks must have few enough distinct parts, as those of a chain that was encoded as a whole do."""
    slices_a_level = stored.format.block_bytes // 8
    slices = [part for level in stored.levels for part in np.hsplit(level, slices_a_level)]
    endpoints, selectors = unpack_blocks(np.concatenate(slices))
    endpoint_book = np.flatnonzero(np.bincount(endpoints)).astype(np.int32)
    endpoint_book = endpoint_book[endpoint_order(endpoint_book)]
    index_of = np.zeros(ENDPOINT_VALUES, np.int32)
    index_of[endpoint_book] = np.arange(len(endpoint_book))
    selector_book, selector_indices = np.unique(selectors, return_inverse=True)
    order = selector_order(selector_book)
    selector_book, selector_indices = selector_book[order], np.argsort(order)[selector_indices]
    sizes = len(endpoint_book), len(selector_book)
    if max(sizes) > MAX_CODEBOOK:
        raise ValueError(f"BasisLZ cannot hold {sizes[0]} endpoints and {sizes[1]} selectors")

    indices = np.stack([index_of[endpoints], selector_indices.astype(np.int32)])
    tokens = []
    for number, part in enumerate(np.hsplit(indices, np.cumsum([len(each) for each in slices])[:-1])):
        across, _ = stored.format.block_counts(*stored.size_of(number // slices_a_level))
        tokens.append(slice_tokens(part[0].reshape(-1, across), part[1].reshape(-1, across), *sizes))

    counts = np.bincount(np.concatenate(tokens), minlength=SOURCE_CHUNKS)[:SOURCE_CHUNKS]
    codes = [Code(np.trim_zeros(each, "b") if each.any() else each[:1]) for each in counts.reshape(-1, ALPHABET)]
    values, widths = np.zeros((2, len(codes) + 2, ALPHABET), np.int32)
    for alphabet, code in enumerate(codes):
        values[alphabet, : len(code.codes)], widths[alphabet, : len(code.codes)] = code.codes, code.lengths
    values[-2:] = np.arange(ALPHABET)
    widths[-2], widths[-1] = SOURCE_RUN_BITS + 1, SELECTOR_RUN_BITS + 1
    coded = [as_bytes(Fields(values.take(each), widths.take(each))) for each in tokens]

    tables = as_bytes(*(part for code in codes for part in code.table()), field(HISTORY_SLOTS, HISTORY_SIZE_BITS))
    shared = endpoint_bytes(endpoint_book), selector_bytes(selector_book), tables
    entries, levels = [], []
    for first in range(0, len(coded), slices_a_level):
        color, alpha = coded[first], b"".join(coded[first + 1 : first + slices_a_level])
        entries.append(struct.pack(IMAGE_ENTRY, 0, 0, len(color), len(color) if alpha else 0, len(alpha)))
        levels.append(color + alpha)
    return b"".join([struct.pack(GLOBAL_HEADER, *sizes, *map(len, shared), 0), *entries, *shared]), levels
