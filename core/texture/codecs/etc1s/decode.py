"""ETC1S blocks are ETC1, which a library decodes."""

import numpy as np
import texture2ddecoder

from ....base.arrays import Array


def _bgra(blocks: Array, width: int, height: int) -> Array:
    texels = texture2ddecoder.decode_etc1(blocks.tobytes(), width, height)
    return np.frombuffer(texels, np.uint8).reshape(height, width, 4)


def decode_etc1s(blocks: Array, width: int, height: int) -> Array:
    """Return RGBA. In blocks of 16 bytes, the green of the second half is alpha."""
    rgba = _bgra(blocks[:, :8], width, height)[..., [2, 1, 0, 3]]
    if blocks.shape[1] > 8:
        rgba[..., 3] = _bgra(blocks[:, 8:], width, height)[..., 1]
    return rgba
