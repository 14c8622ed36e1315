"""BC1 to BC5, which share BC1's color block and BC4's single channel."""

import ispc_texcomp
import numpy as np

from ...base.arrays import Array
from .blocks import as_blocks, as_rows, ispc_surface
from .line_fit import fit_lines, grid

ROUNDS = {"fast": 1, "balanced": 2, "best": 6}
_FOUR_COLORS, _THREE_COLORS = grid(3, (5, 6, 5)), grid(2, (5, 6, 5))
NIBBLES = np.uint64(0x1111111111111111)


def _two_bits_each(indices: Array) -> Array:
    for shift, mask in (2, 0x0F0F0F0F0F0F0F0F), (4, 0x00FF00FF00FF00FF), (8, 0x0000FFFF0000FFFF), (16, 0xFFFFFFFF):
        indices = (indices | indices >> np.uint64(shift)) & np.uint64(mask)
    return indices


def _color_blocks(rgba: Array, quality: str, clear: Array | None = None) -> Array:
    """Return (blocks, 8) bytes: of four colors, or of three where `clear` has a 3 for each transparent texel."""
    if quality == "fast" and clear is None:
        blocks = ispc_texcomp.compress_blocks_bc1(ispc_surface(rgba))  # twice the bytes that it fills
        words = as_rows(blocks, 8)[: rgba.size // 64].view("<u2").copy()
        words[words[:, 0] == words[:, 1], 2:] = 0  # equal endpoints turn index 3 into transparent black
        return words.view(np.uint8)
    if clear is None:
        fit = fit_lines(rgba, _FOUR_COLORS, ROUNDS[quality])
    else:
        solid = np.packbits(as_blocks(rgba[..., 3:] >= 128).reshape(-1, 16), axis=1, bitorder="little")
        fit = fit_lines(rgba, _THREE_COLORS, ROUNDS[quality], solid.view("<u2")[:, 0])
    red, green, blue = (fit.endpoints[..., channel].astype(np.uint64) for channel in range(3))
    first, second = (red >> 3 << 11 | green >> 2 << 5 | blue >> 3).T
    # The order of the endpoints is what tells a decoder the number of colors.
    steps, swaps = (3, first < second) if clear is None else (2, first > second)
    along = np.where(
        first == second, np.uint64(0), np.where(swaps, NIBBLES * np.uint64(steps) - fit.indices, fit.indices)
    )
    low, high = along & NIBBLES, along >> np.uint64(1) & NIBBLES
    codes = high | (low ^ high) << np.uint64(1) if clear is None else high | low << np.uint64(1) | clear
    words = np.where(swaps, second | first << np.uint64(16), first | second << np.uint64(16))
    return np.asarray((words | _two_bits_each(codes) << np.uint64(32)).astype("<u8").view(np.uint8).reshape(-1, 8))


def _nibbles(values: Array) -> Array:
    """Pack (H, W, 1) values below 16 into (blocks, 8) bytes."""
    texels = as_blocks(values).reshape(-1, 16)
    return np.ascontiguousarray(texels[:, ::2] | texels[:, 1::2] << 4)


def encode_bc1(rgba: Array, quality: str) -> Array:
    return _color_blocks(rgba, quality)


def encode_bc1a(rgba: Array, quality: str) -> Array:
    clear = _nibbles((rgba[..., 3:] < 128) * np.uint8(3)).view("<u8")
    return np.where(clear > 0, _color_blocks(rgba, quality, clear[:, 0]), _color_blocks(rgba, quality))


def encode_bc2(rgba: Array, quality: str) -> Array:
    alpha = ((rgba[..., 3:].astype(np.uint16) + 8) // 17).astype(np.uint8)
    return np.hstack([_nibbles(alpha), _color_blocks(rgba, quality)])


def encode_bc3(rgba: Array, quality: str) -> Array:
    return np.hstack([encode_bc4(rgba[..., 3:], quality), _color_blocks(rgba, quality)])


def encode_bc4(rgba: Array, quality: str) -> Array:
    return as_rows(ispc_texcomp.compress_blocks_bc4(ispc_surface(rgba[..., :1])), 8)


def encode_bc5(rgba: Array, quality: str) -> Array:
    return np.hstack([encode_bc4(rgba, quality), encode_bc4(rgba[..., 1:], quality)])
