"""One channel of a texture, in the form that an alpha test reads.

Foliage tests several fragments for each that it shows, and needs no color for that. So each texel's one value is kept
with that of the texel above it, and a whole bilinear tap is a single load: lower left, upper left, lower right, upper
right. Places are those of `texels.py`.
"""

import numpy as np

from ...base.arrays import Array
from ...base.memo import remember
from .texels import RING, Texels


def _pair_rows(texels: Texels, channel: int) -> Array:
    values = texels.data[channel::4]
    pairs = np.empty((len(values), 2), values.dtype)
    pairs[:, 0] = values
    ends = [*texels.starts[1:].tolist(), len(values)]
    for level in range(texels.first_level, len(texels.starts)):
        own, row_length = pairs[texels.starts[level] : ends[level]], max(texels.width >> level, 1) + RING
        own[:-row_length, 1], own[-row_length:, 1] = own[row_length:, 0], 0
    return pairs.ravel()


def mask_of(texels: Texels, channel: int) -> Array:
    return remember(("mask", texels.serial, channel), lambda: _pair_rows(texels, channel))
