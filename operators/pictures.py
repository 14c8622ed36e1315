"""Puts results into Blender images."""

from typing import Any

import bpy
import numpy as np

from ..core.base.arrays import Array
from ..core.texture.mips.transfer import as_rgba, full_scale

OURS = "mipscope_result"  # marks the images that we may overwrite


def result_image(name: str, pixels: Array, is_data: bool = False, replaces: bool = True) -> Any:
    """Make an image from rows that run from the top, or renew the one that we made under this name."""
    height, width = pixels.shape[:2]
    is_float = pixels.dtype.kind == "f"
    image = bpy.data.images.new(name, width, height, alpha=True, float_buffer=is_float, is_data=is_data)
    image.pixels.foreach_set((as_rgba(pixels[::-1]) / np.float32(full_scale(pixels.dtype))).ravel())
    for older in [each for each in bpy.data.images if replaces and each.get(OURS) == name]:
        older.user_remap(image)
        bpy.data.images.remove(older)
        image.name = name
    if replaces:
        image[OURS] = name
    return image
