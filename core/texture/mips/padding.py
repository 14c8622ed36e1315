"""Pads UV islands: a flood from the used texels, in which each texel that is reached copies the one it came from."""

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel


@kernel
def _flood(texels: Array, is_filled: Array, steps: int, repeats: tuple[bool, bool], queue: Array) -> None:
    """`texels` is (H, W, bytes). The queue holds flat indices, and each step works through one ring of them."""
    height, width = is_filled.shape
    first = end = 0
    for index in range(height * width):
        if is_filled[index // width, index % width]:
            queue[end] = index
            end += 1
    for _ in range(steps):
        ring, first = queue[first:end], end
        for is_diagonal in False, True:  # straight neighbors first, so that edges grow squarely
            for index in ring:
                y, x = index // width, index % width
                for down, across in (
                    ((1, 1), (1, -1), (-1, 1), (-1, -1)) if is_diagonal else ((0, 1), (0, -1), (1, 0), (-1, 0))
                ):
                    row = (y + down) % height if repeats[1] else y + down
                    column = (x + across) % width if repeats[0] else x + across
                    if 0 <= row < height and 0 <= column < width and not is_filled[row, column]:
                        for byte in range(texels.shape[2]):
                            texels[row, column, byte] = texels[y, x, byte]
                        is_filled[row, column] = True
                        queue[end] = row * width + column
                        end += 1


def padded(pixels: Array, is_used: Array, texels: int, wraps: tuple[str, str]) -> Array:
    """Return a copy in which every island has grown by this many texels, or until it meets another."""
    copy, repeats = pixels.copy(order="C"), (wraps[0] == "repeat", wraps[1] == "repeat")
    _flood(copy.view(np.uint8), is_used.copy(), texels, repeats, np.empty(is_used.size, np.int32))
    return copy
