"""The block under one texel, taken apart for the probe."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..encoded_chain import EncodedChain
from ..formats import Format
from .decode import decode_blocks


class Block(NamedTuple):
    format: Format
    level: int
    data: bytes
    texels: Array  # decoded RGBA, top row first
    texel: tuple[int, int]  # the probed one's column and row
    palette: Array | None  # (4, 4) RGBA of a BC1 color block: its two endpoints, then the colors between
    indices: Array | None  # (4, 4) into the palette


def block_at(stored: EncodedChain, level: int, u: float, v: float) -> Block:
    """`u` and `v` lie within 0 to 1."""
    format, (width, height) = stored.format, stored.size_of(level)
    x, y = min(int(u * width), width - 1), min(int(v * height), height - 1)
    (across, column), (down, row) = (
        divmod(x, format.block[0]),
        divmod(height - 1 - y if stored.is_top_first else y, format.block[1]),
    )
    data = stored.levels[level][down * format.block_counts(width, height)[0] + across]
    texels, palette, indices = decode_blocks(data[None], format, bool(stored.srgb), 1), None, None
    if format.name in ("bc1", "bc1a", "bc2", "bc3"):
        indices = data[-4:, None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3
        in_order = np.concatenate([data[:-4], np.full(4, 0b11100100, np.uint8)])
        palette = decode_blocks(in_order[None], format, False, 1)[0]
    return Block(format, level, data.tobytes(), texels, (column, row), palette, indices)
