"""From a KTX2 file's global data and its levels' bytes to ETC1S blocks."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import kernel
from ...formats import Format
from ..headers import FileBytes
from .alphabets import (
    ABOVE,
    DELTA,
    HISTORY_SIZE_BITS,
    LEFT,
    LONG_RUN,
    MIN_RUN,
    REPEAT_SOURCES,
    SELECTOR_RUN_BITS,
    SOURCE_RUN_BITS,
    add_to_history,
    clear_history,
    promote,
)
from .bit_reader import BitReader, Stream, StreamError, fail, has_failed, read_number, read_symbol
from .blocks import pack_blocks
from .codebooks import read_endpoints, read_selectors

GLOBAL_HEADER = "<2H4I"  # the codebooks' entries; the bytes of endpoints, selectors, tables and extensions
IMAGE_ENTRY = "<5I"  # flags, then the offset and length of the color slice and of the alpha slice
IS_VIDEO_FRAME = 0x2
SOURCE_CODE, DELTA_CODE, SELECTOR_CODE, RUN_CODE = range(4)


@kernel
def _read_slice(
    stream: Stream, codes: Array, sizes: tuple[int, int], history: Array, groups: Array, indices: Array
) -> None:
    """Fill (down, across, 2) with each block's endpoint and selector index, in reading order.

    The first block of each 2×2 reads where all four take their endpoints from: a neighbor, or a step from the last
    block's index. A selector is an index, a slot of the history, or part of a run of its first slot.
    """
    endpoint_count, selector_count = sizes
    run_symbol = selector_count + len(history) - 1
    endpoint = group = group_run = selector_run = 0
    clear_history(history)
    for y in range(indices.shape[0]):
        for x in range(indices.shape[1]):
            if x % 2 == 0 and y % 2 == 0:
                if group_run == 0:
                    symbol = read_symbol(stream, codes[SOURCE_CODE])
                    if symbol == REPEAT_SOURCES:
                        group_run = read_number(stream, SOURCE_RUN_BITS) + MIN_RUN
                    else:
                        group, group_run = symbol, 1
                groups[x // 2] = group
                group_run -= 1
            source = groups[x // 2] >> (2 * (x % 2) + 4 * (y % 2)) & 3
            if source == DELTA:
                endpoint = (endpoint + read_symbol(stream, codes[DELTA_CODE])) % endpoint_count
            else:
                from_y = y if source == LEFT else y - 1
                from_x = x if source == ABOVE else x - 1
                if from_x < 0 or from_y < 0:
                    return fail(stream)
                endpoint = indices[from_y, from_x, 0]

            symbol = selector_count if selector_run else read_symbol(stream, codes[SELECTOR_CODE])
            if symbol > run_symbol or has_failed(stream):
                return fail(stream)
            if symbol == run_symbol:
                length = read_symbol(stream, codes[RUN_CODE])
                if length == LONG_RUN:
                    length = read_number(stream, SELECTOR_RUN_BITS)
                symbol, selector_run = selector_count, length + MIN_RUN
            selector_run = max(selector_run - 1, 0)
            if symbol < selector_count:
                selector = symbol
                add_to_history(history, selector)
            else:
                selector = history[symbol - selector_count]
                promote(history, symbol - selector_count)
            indices[y, x, 0], indices[y, x, 1] = endpoint, selector
    return None


class Decompressor:
    """Holds what the levels of one file share."""

    def __init__(self, file: FileBytes, global_data: bytes, level_count: int) -> None:
        self.file, self.shared = file, FileBytes(global_data, file.name)
        endpoint_count, selector_count, *lengths, _ = self.shared.fields(GLOBAL_HEADER, 0)
        if not endpoint_count or not selector_count:
            raise file.damaged("one of its codebooks is empty")
        offset, parts = self._entry_offset(level_count), []
        for length in lengths:
            parts.append(self.shared.take(offset, length, "its codebooks"))
            offset += length
        with self._decoding("its codebooks"):
            self.endpoints = read_endpoints(parts[0], endpoint_count)
            self.selectors = read_selectors(parts[1], selector_count)
            reader = BitReader(parts[2])
            self.codes = np.stack([reader.table() for _ in range(4)])
            self.history_slots = reader.field(HISTORY_SIZE_BITS)
            if not self.history_slots:
                raise StreamError

    @staticmethod
    def _entry_offset(level: int) -> int:
        return struct.calcsize(GLOBAL_HEADER) + level * struct.calcsize(IMAGE_ENTRY)

    @contextmanager
    def _decoding(self, what: str) -> Iterator[None]:
        try:
            yield
        except StreamError:
            raise self.file.damaged(f"{what} cannot be decoded") from None

    def _slice(self, data: bytes, across: int, down: int) -> Array:
        reader, indices = BitReader(data), np.empty((down, across, 2), np.uint16)
        history, groups = np.empty(self.history_slots + 1, np.int32), np.empty(across, np.int32)
        _read_slice(reader.stream, self.codes, (len(self.endpoints), len(self.selectors)), history, groups, indices)
        reader.check()
        return pack_blocks(self.endpoints[indices[..., 0].ravel()], self.selectors[indices[..., 1].ravel()])

    def level(self, level: int, payload: bytes, format: Format, size: tuple[int, int]) -> Array:
        """Return (blocks, bytes): a block's color, and then its alpha as a gray block."""
        flags, *places = self.shared.fields(IMAGE_ENTRY, self._entry_offset(level))
        if flags & IS_VIDEO_FRAME:
            raise self.file.unsupported("is a video")
        slices, what = [], f"level {level}"
        for offset, length in (places[:2], places[2:])[: format.block_bytes // 8]:
            with self._decoding(what):
                data = FileBytes(payload, self.file.name).take(offset, length, what)
                slices.append(self._slice(data, *format.block_counts(*size)))
        return np.hstack(slices)
