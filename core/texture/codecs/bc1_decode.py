"""Decodes BC1 to BC5, whose layout `bc1.py` describes.

Direct3D defines the colors between two endpoints as exact fractions, and GPUs come close to those. Software decoders
round them down, which darkens a texture by about a third of a step in 255: more than our encoders' own mean error.
Here they are rounded to the nearest.
"""

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import inline, kernel
from .blocks import as_blocks

ALPHA = 3


@inline
def _number(block: Array, first: int, count: int) -> int:
    number = 0
    for place in range(count):
        number |= int(block[first + place]) << (8 * place)
    return number


@inline
def _widened(endpoint: int, channel: int) -> int:
    """Five or six bits become eight by repeating their top ones."""
    bits = 6 if channel == 1 else 5
    value = (endpoint >> (11, 5, 0)[channel]) & ((1 << bits) - 1)
    return value << (8 - bits) | value >> (2 * bits - 8)


@inline
def _mix(first: int, second: int, step: int, steps: int) -> int:
    return (first * (steps - step) + second * step + steps // 2) // steps


@kernel
def _decode_colors(blocks: Array, offset: int, may_be_clear: bool, palette: Array, words: Array) -> None:
    """`palette` is (4,) and `words` (H, W), both of RGBA words."""
    across = words.shape[1] // 4
    for index, block in enumerate(blocks):
        first, second, codes = _number(block, offset, 2), _number(block, offset + 2, 2), _number(block, offset + 4, 4)
        has_clear = may_be_clear and first <= second
        for code, step in enumerate((0, 2, 1, 0) if has_clear else (0, 3, 1, 2)):
            word = 255 << 24
            for channel in range(3):
                one, other = _widened(first, channel), _widened(second, channel)
                word |= (_mix(one, other, step, 2) if has_clear else _mix(one, other, step, 3)) << (8 * channel)
            palette[code] = word
        if has_clear:
            palette[3] = 0
        top, left = index // across * 4, index % across * 4
        for texel in range(16):
            words[top + texel // 4, left + texel % 4] = palette[(codes >> (2 * texel)) & 3]


@kernel
def _decode_channel(blocks: Array, offset: int, channel: int, palette: Array, rgba: Array) -> None:
    """With the lesser endpoint first, a block has four steps between them, then 0 and 255."""
    across = rgba.shape[1] // 4
    for index, block in enumerate(blocks):
        first, second, codes = int(block[offset]), int(block[offset + 1]), _number(block, offset + 2, 6)
        palette[0], palette[1], palette[6], palette[7] = first, second, 0, 255
        for step in range(1, 7 if first > second else 5):
            palette[1 + step] = _mix(first, second, step, 7) if first > second else _mix(first, second, step, 5)
        top, left = index // across * 4, index % across * 4
        for texel in range(16):
            rgba[top + texel // 4, left + texel % 4, channel] = palette[(codes >> (3 * texel)) & 7]


def decode_bc(blocks: Array, name: str, width: int, height: int) -> Array:
    """Return uint8 RGBA for `bc1` to `bc5`, in whole blocks. Channels that the format lacks hold 0."""
    blocks = np.require(blocks, requirements=["C", "W"])
    rgba, palette = np.zeros((height, width, 4), np.uint8), np.empty(8, np.uint32)
    words = rgba.view(np.uint32).reshape(height, width)
    if name in ("bc1", "bc1a"):
        _decode_colors(blocks, 0, True, palette, words)
    elif name == "bc2":
        _decode_colors(blocks, 8, False, palette, words)
        nibbles = np.stack([blocks[:, :8] & 15, blocks[:, :8] >> 4], axis=2)
        as_blocks(rgba)[..., ALPHA] = nibbles.reshape(height // 4, width // 4, 4, 4) * 17
    elif name == "bc3":
        _decode_colors(blocks, 8, False, palette, words)
        _decode_channel(blocks, 0, ALPHA, palette, rgba)
    else:
        for channel in range(blocks.shape[1] // 8):
            _decode_channel(blocks, 8 * channel, channel, palette, rgba)
    return rgba
