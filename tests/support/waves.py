"""A picture for codecs to try."""

import numpy as np


def picture(width, height, channels):
    """Its mips, with colored waves and some noise above, and one flat color below."""
    y, x = np.mgrid[:height, :width]
    waves = np.stack([128 + 100 * np.sin(x / (17 + 3 * k) + y / (29 - 4 * k)) for k in range(channels)], -1)
    texels = (waves + np.random.default_rng(0).normal(0, 6, (height, width, 1))).clip(0, 255).astype(np.uint8)
    texels[-(-height // 8) * 4 :] = 90
    count = max(width, height).bit_length()
    return [texels[:: 2**k, :: 2**k][: max(1, height >> k), : max(1, width >> k)].copy() for k in range(count)]
