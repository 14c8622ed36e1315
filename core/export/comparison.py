"""How well one format holds one image."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..texture.formats import Format
from ..texture.mips.transfer import full_scale


class FormatTrial(NamedTuple):
    format: Format
    bytes: int  # with mips
    psnr: float  # in dB, over the channels that the image needs; infinite if nothing is lost
    is_chosen: bool


def _comparable(texels: Array) -> Array:
    """Floats go through x / (1 + x), so that the brightest texels do not decide alone."""
    return texels / (1 + np.abs(texels)) if texels.dtype.kind == "f" else texels / full_scale(texels.dtype)


def psnr(first: Array, second: Array) -> float:
    error = float(np.mean((_comparable(first) - _comparable(second)) ** 2))
    return float(-10 * np.log10(error)) if error else np.inf
