"""Between an image and its blocks. Blocks are counted in rows from the top, as files store them."""

import ispc_texcomp
import numpy as np

from ...base.arrays import Array


def whole_blocks(rows: Array, block: tuple[int, int]) -> Array:
    """Return contiguous rows in whole blocks. A partial block is filled with its own texels, mirrored, so that
    none outweighs the others and no foreign color bends the fit."""
    for axis, side in (0, block[1]), (1, block[0]):
        whole, rest = divmod(rows.shape[axis], side)
        if rest:
            mirrored = np.pad(np.arange(rest), (0, side - rest), "symmetric")[rest:]
            filler = rows.take(whole * side + mirrored, axis)
            rows = np.concatenate([rows, filler], axis)
    return np.require(rows, requirements=["C", "W"])


def as_blocks(image: Array, block: tuple[int, int] = (4, 4)) -> Array:
    """View whole blocks as (down, across, block height, block width, channels)."""
    height, width, channels = image.shape
    return image.reshape(height // block[1], block[1], width // block[0], block[0], channels).swapaxes(1, 2)


def pick_blocks(image: Array, chosen: Array, block: tuple[int, int] = (4, 4)) -> Array:
    """Lay the chosen blocks side by side, as an image one block high."""
    rows = image.reshape(len(image) // block[1], block[1], image.shape[1] // block[0], -1)
    down, across = np.divmod(chosen, rows.shape[2])
    # A block's row as one opaque item, which numpy copies at once.
    texels = rows.view(f"V{rows.shape[3] * rows.itemsize}")[down, np.arange(block[1])[:, None], across]
    return np.asarray(texels.view(image.dtype).reshape(block[1], -1, image.shape[2]))


def as_rows(blocks: bytes, size: int) -> Array:
    return np.frombuffer(blocks, np.uint8).reshape(-1, size)


def ispc_surface(texels: Array) -> ispc_texcomp.RGBASurface:
    """The library takes size and stride on trust, and reads one byte a texel for BC4, eight for BC6H."""
    height, width = texels.shape[:2]
    assert height and width and not height % 4 and not width % 4
    return ispc_texcomp.RGBASurface(texels.tobytes(), width, height, texels[0].nbytes)
