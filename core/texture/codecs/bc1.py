"""BC1 to BC5, which share BC1's color block and BC4's single channel.

A color block is two endpoints in RGB 5:6:5, then a 2-bit code for each of 16 texels. The order of the endpoints, as
16-bit numbers, tells a decoder what the codes mean:

                       code 0   code 1   code 2          code 3
    first > second     first    second   ⅓ of the way    ⅔ of the way
    otherwise          first    second   halfway         transparent black

`line_fit.py` finds the endpoints, and each texel's step along the line. Here a block's 16 steps or codes are worked
on together, as the nibbles of one 64-bit word.
"""

import ispc_texcomp
import numpy as np

from ...base.arrays import Array
from .blocks import as_blocks, as_rows, ispc_surface
from .line_fit import Fit, fit_lines, grid

ROUNDS = {"fast": 1, "balanced": 2, "best": 6}
_FOUR_COLORS, _THREE_COLORS = grid(3, (5, 6, 5)), grid(2, (5, 6, 5))
ONES = np.uint64(0x1111111111111111)  # 1 in every nibble
TRANSPARENT_CODE = 3
LEAST_SOLID_ALPHA = 128


def _two_bits_each(nibbles: Array) -> Array:
    """Close the gaps: between neighbors, then between pairs, and so on."""
    for shift, mask in (2, 0x0F0F0F0F0F0F0F0F), (4, 0x00FF00FF00FF00FF), (8, 0x0000FFFF0000FFFF), (16, 0xFFFFFFFF):
        nibbles = (nibbles | (nibbles >> np.uint64(shift))) & np.uint64(mask)
    return nibbles


def _endpoints_565(fit: Fit) -> Array:
    """Return (2, blocks)."""
    red, green, blue = (fit.endpoints[..., channel].astype(np.uint64) for channel in range(3))
    return np.asarray(((red >> 3) << 11) | ((green >> 2) << 5) | (blue >> 3)).T


def _step_bits(fit: Fit, last_step: int, swaps: Array, is_flat: Array) -> tuple[Array, Array]:
    """Return the low and the high bit of each texel's step. Where the endpoints swap, steps count backward."""
    steps = np.where(swaps, ONES * np.uint64(last_step) - fit.indices, fit.indices)
    steps[is_flat] = 0
    return steps & ONES, (steps >> np.uint64(1)) & ONES


def _as_bytes(first: Array, second: Array, codes: Array) -> Array:
    words = first | (second << np.uint64(16)) | (_two_bits_each(codes) << np.uint64(32))
    return np.asarray(words.astype("<u8").view(np.uint8).reshape(-1, 8))


def _library_color_blocks(rgba: Array) -> Array:
    blocks = ispc_texcomp.compress_blocks_bc1(ispc_surface(rgba))  # twice the bytes that it fills
    words = as_rows(blocks, 8)[: rgba.size // 64].view("<u2").copy()
    words[words[:, 0] == words[:, 1], 2:] = 0  # equal endpoints turn code 3 into transparent black
    return words.view(np.uint8)


def _color_blocks(rgba: Array, quality: str) -> Array:
    """Return (blocks, 8) bytes, of four colors."""
    if quality == "fast":
        return _library_color_blocks(rgba)
    fit = fit_lines(rgba, _FOUR_COLORS, ROUNDS[quality])
    start, end = _endpoints_565(fit)
    low, high = _step_bits(fit, 3, swaps=start < end, is_flat=start == end)
    codes = high | ((low ^ high) << np.uint64(1))  # steps 0, 1, 2, 3 have codes 0, 2, 3, 1
    return _as_bytes(np.maximum(start, end), np.minimum(start, end), codes)


def _cutout_blocks(rgba: Array, quality: str, clear: Array) -> Array:
    """Return (blocks, 8) bytes, of three colors. `clear` has the transparent texels' codes."""
    is_solid = as_blocks(rgba[..., 3:] >= LEAST_SOLID_ALPHA).reshape(-1, 16)
    masks = np.packbits(is_solid, axis=1, bitorder="little").view("<u2")[:, 0]
    fit = fit_lines(rgba, _THREE_COLORS, ROUNDS[quality], masks)
    start, end = _endpoints_565(fit)
    low, high = _step_bits(fit, 2, swaps=start > end, is_flat=start == end)
    codes = high | (low << np.uint64(1))  # steps 0, 1, 2 have codes 0, 2, 1
    return _as_bytes(np.minimum(start, end), np.maximum(start, end), codes | clear)


def _nibbles(values: Array) -> Array:
    """Pack (H, W, 1) values below 16 into (blocks, 8) bytes."""
    texels = as_blocks(values).reshape(-1, 16)
    return np.ascontiguousarray(texels[:, ::2] | (texels[:, 1::2] << 4))


def encode_bc1(rgba: Array, quality: str) -> Array:
    return _color_blocks(rgba, quality)


def encode_bc1a(rgba: Array, quality: str) -> Array:
    is_clear = rgba[..., 3:] < LEAST_SOLID_ALPHA
    clear = _nibbles(is_clear * np.uint8(TRANSPARENT_CODE)).view("<u8")
    return np.where(clear > 0, _cutout_blocks(rgba, quality, clear[:, 0]), _color_blocks(rgba, quality))


def encode_bc2(rgba: Array, quality: str) -> Array:
    alpha = ((rgba[..., 3:].astype(np.uint16) + 8) // 17).astype(np.uint8)  # the nearest of 0, 17, … 255
    return np.hstack([_nibbles(alpha), _color_blocks(rgba, quality)])


def encode_bc3(rgba: Array, quality: str) -> Array:
    return np.hstack([encode_bc4(rgba[..., 3:], quality), _color_blocks(rgba, quality)])


def encode_bc4(rgba: Array, quality: str) -> Array:
    return as_rows(ispc_texcomp.compress_blocks_bc4(ispc_surface(rgba[..., :1])), 8)


def encode_bc5(rgba: Array, quality: str) -> Array:
    return np.hstack([encode_bc4(rgba, quality), encode_bc4(rgba[..., 1:], quality)])
