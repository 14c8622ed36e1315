"""BC1 to BC5, which share BC1's color block and BC4's single channel.

A color block is two endpoints in RGB 5:6:5, then a 2-bit code for each of 16 texels. The order of the endpoints, as
16-bit numbers, tells a decoder what the codes mean:

                       code 0   code 1   code 2          code 3
    first > second     first    second   ⅓ of the way    ⅔ of the way
    otherwise          first    second   halfway         transparent black

A single channel has two 8-bit endpoints and 3-bit codes. With the greater first, codes 2 to 7 are the six steps
between them.

`line_fit.py` or `filtered_fit.py` finds the endpoints, and each texel's step along the line. Here a block's 16 steps
or codes are worked on together, as the nibbles of one 64-bit word.
"""

import ispc_texcomp
import numpy as np

from ...base.arrays import Array
from .blocks import as_blocks, as_rows, ispc_surface
from .filtered_fit import fit_goal
from .goal import Goal
from .line_fit import ONES, Fit, grid
from .reuse import Layout, reuse_bytes

ROUNDS = {"fast": 1, "balanced": 2, "best": 6}
GUESSES = {"fast": 2, "balanced": 5, "best": 8}
_FOUR_COLORS, _THREE_COLORS = grid(3, (5, 6, 5)), grid(2, (5, 6, 5))
_EIGHT_VALUES = grid(7, (8, 8, 8))
# A reference costs zstd about 20 bits, so two bytes of endpoints are not worth one.
_COLOR_LAYOUT = Layout(own_bits=58.0, head_bits=48.0, tail_bits=48.0, copy_bits=20.0, goes_by_index=False)
_CHANNEL_LAYOUT = Layout(own_bits=60.0, head_bits=np.inf, tail_bits=34.0, copy_bits=20.0, goes_by_index=False)
RED, GREEN, ALPHA = 0, 1, 3
TRANSPARENT_CODE = 3
LEAST_SOLID_ALPHA = 128


def _closed_up(nibbles: Array, bits: int) -> Array:
    """Keep so many bits of each nibble, and close the gaps: between neighbors, then between pairs, and so on."""
    for count, lower in (1, 0x0F0F0F0F0F0F0F0F), (2, 0x00FF00FF00FF00FF), (4, 0x0000FFFF0000FFFF), (8, 0xFFFFFFFF):
        kept = nibbles & np.uint64(lower)
        nibbles = kept | ((nibbles ^ kept) >> np.uint64(count * (4 - bits)))
    return nibbles


def _endpoints_565(fit: Fit) -> Array:
    """Return (2, blocks)."""
    red, green, blue = (fit.endpoints[..., channel].astype(np.uint64) for channel in range(3))
    return np.asarray(((red >> 3) << 11) | ((green >> 2) << 5) | (blue >> 3)).T


def _steps(fit: Fit, last_step: int, swaps: Array, is_flat: Array) -> Array:
    """Where the endpoints swap, steps count backward."""
    steps = np.where(swaps, ONES * np.uint64(last_step) - fit.indices, fit.indices)
    steps[is_flat] = 0
    return steps


def _step_bits(fit: Fit, last_step: int, swaps: Array, is_flat: Array) -> tuple[Array, Array]:
    """Return the low and the high bit of each texel's step."""
    steps = _steps(fit, last_step, swaps, is_flat)
    return steps & ONES, (steps >> np.uint64(1)) & ONES


def _as_bytes(first: Array, second: Array, codes: Array) -> Array:
    words = first | (second << np.uint64(16)) | (_closed_up(codes, 2) << np.uint64(32))
    return np.asarray(words.astype("<u8").view(np.uint8).reshape(-1, 8))


def _library_color_blocks(rgba: Array) -> Array:
    blocks = ispc_texcomp.compress_blocks_bc1(ispc_surface(rgba))  # twice the bytes that it fills
    words = as_rows(blocks, 8)[: rgba.size // 64].view("<u2").copy()
    words[words[:, 0] == words[:, 1], 2:] = 0  # equal endpoints turn code 3 into transparent black
    return words.view(np.uint8)


def _color_blocks(goal: Goal, quality: str) -> Array:
    """Return (blocks, 8) bytes, of four colors."""
    if quality == "fast" and not goal.rate:
        return _library_color_blocks(goal.rgba)
    fit = fit_goal(goal, _FOUR_COLORS, ROUNDS[quality], GUESSES[quality])
    if goal.rate:
        reuse_bytes(goal, fit, _FOUR_COLORS, _COLOR_LAYOUT)
    start, end = _endpoints_565(fit)
    low, high = _step_bits(fit, 3, swaps=start < end, is_flat=start == end)
    codes = high | ((low ^ high) << np.uint64(1))  # steps 0, 1, 2, 3 have codes 0, 2, 3, 1
    return _as_bytes(np.maximum(start, end), np.minimum(start, end), codes)


def _cutout_blocks(goal: Goal, quality: str, clear: Array) -> Array:
    """Return (blocks, 8) bytes, of three colors. `clear` has the transparent texels' codes."""
    is_solid = as_blocks(goal.rgba[..., 3:] >= LEAST_SOLID_ALPHA).reshape(-1, 16)
    masks = np.packbits(is_solid, axis=1, bitorder="little").view("<u2")[:, 0]
    fit = fit_goal(goal, _THREE_COLORS, ROUNDS[quality], GUESSES[quality], masks)
    start, end = _endpoints_565(fit)
    low, high = _step_bits(fit, 2, swaps=start > end, is_flat=start == end)
    codes = high | (low << np.uint64(1))  # steps 0, 1, 2 have codes 0, 2, 1
    return _as_bytes(np.minimum(start, end), np.maximum(start, end), codes | clear)


def _library_channel_blocks(rgba: Array, channel: int) -> Array:
    return as_rows(ispc_texcomp.compress_blocks_bc4(ispc_surface(rgba[..., channel : channel + 1])), 8)


def _channel_blocks(goal: Goal, channel: int, quality: str) -> Array:
    """Return (blocks, 8) bytes, of eight values."""
    if not goal.rate and (quality == "fast" or not goal.filtering):
        return _library_channel_blocks(goal.rgba, channel)
    alone = goal.of_channel(channel)
    fit = fit_goal(alone, _EIGHT_VALUES, ROUNDS[quality])
    if goal.rate:
        reuse_bytes(alone, fit, _EIGHT_VALUES, _CHANNEL_LAYOUT)
    start, end = fit.endpoints[..., RED].astype(np.uint64).T
    steps = _steps(fit, 7, swaps=start < end, is_flat=start == end)
    codes = (steps + ONES) & (ONES * np.uint64(7))  # steps 1 to 6 have codes 2 to 7,
    is_inner = ((codes >> np.uint64(1)) | (codes >> np.uint64(2))) & ONES
    codes ^= is_inner ^ ONES  # and steps 0 and 7, which that made 1 and 0, have codes 0 and 1
    words = np.maximum(start, end) | (np.minimum(start, end) << np.uint64(8)) | (_closed_up(codes, 3) << np.uint64(16))
    return np.asarray(words.astype("<u8").view(np.uint8).reshape(-1, 8))


def _nibbles(values: Array) -> Array:
    """Pack (H, W, 1) values below 16 into (blocks, 8) bytes."""
    texels = as_blocks(values).reshape(-1, 16)
    return np.ascontiguousarray(texels[:, ::2] | (texels[:, 1::2] << 4))


def encode_bc1(goal: Goal, quality: str) -> Array:
    return _color_blocks(goal, quality)


def encode_bc1a(goal: Goal, quality: str) -> Array:
    is_clear = goal.rgba[..., 3:] < LEAST_SOLID_ALPHA
    clear = _nibbles(is_clear * np.uint8(TRANSPARENT_CODE)).view("<u8")
    return np.where(clear > 0, _cutout_blocks(goal, quality, clear[:, 0]), _color_blocks(goal, quality))


def encode_bc2(goal: Goal, quality: str) -> Array:
    alpha = ((goal.rgba[..., 3:].astype(np.uint16) + 8) // 17).astype(np.uint8)  # the nearest of 0, 17, … 255
    return np.hstack([_nibbles(alpha), _color_blocks(goal, quality)])


def encode_bc3(goal: Goal, quality: str) -> Array:
    """Diffusing alpha's error would make clear texels show, and move a cut-out's edge."""
    return np.hstack([_library_channel_blocks(goal.rgba, ALPHA), _color_blocks(goal, quality)])


def encode_bc4(goal: Goal, quality: str) -> Array:
    return _channel_blocks(goal, RED, quality)


def encode_bc5(goal: Goal, quality: str) -> Array:
    return np.hstack([_channel_blocks(goal, RED, quality), _channel_blocks(goal, GREEN, quality)])
