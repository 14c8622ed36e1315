"""Brings colors from any of Blender's color spaces to sRGB's primaries, by Blender's own OpenColorIO configuration."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.tasks import spans
from .mips.transfer import as_rgba, from_linear, to_linear

SRGB, LINEAR, DATA = "sRGB", "Linear Rec.709", "Non-Color"
AS_STORED = SRGB, LINEAR, DATA  # what a GPU reads without help
TARGET = "lin_rec709"  # LINEAR by the alias that the ACES configurations know too
STRIP_TEXELS = 1 << 22  # large, since the library reads the configuration again for each strip
WHITE_TOLERANCE = 1.5  # the white of a space with another white point is a little beyond 1 in some channel
HDR_VIDEO_SCALE = 100 / 203  # Blender puts white at the 203 nits of ITU-R BT.2408, and its configuration at 100

_config_path = ""


def set_color_config(path: str) -> None:
    global _config_path
    _config_path = path


@cache
def _config(path: str) -> Any:
    return import_module("OpenImageIO").ColorConfig(path)


def space_called(alias: str) -> str:
    """The configuration's name for a color space that a file declares; empty if it has no such space."""
    config = _config(_config_path)
    name = str(config.resolve(alias))
    return name if name in config.getColorSpaceNames() else ""


def _to_rec709(colors: Array, space: str) -> Array:
    """From (height, width, 3) float32 in `space` to linear light."""
    oiio = import_module("OpenImageIO")
    source = oiio.ImageBuf(np.ascontiguousarray(colors))
    result = oiio.ImageBufAlgo.colorconvert(source, space, TARGET, unpremult=False, colorconfig=_config_path)
    if result.has_error:
        reason = result.geterror().strip().partition("\n")[0]
        raise InputError(f'The color space "{space}" cannot be converted ({reason}). Give the image another')
    linear: Array = result.get_pixels(oiio.FLOAT)
    return linear * np.float32(HDR_VIDEO_SCALE) if space.startswith("Rec.2100") else linear


@cache
def _ends_at_white(space: str) -> bool:
    """False for log and HDR spaces, whose highest code is far brighter than white."""
    return bool(_to_rec709(np.ones((1, 1, 3), np.float32), space).max() < WHITE_TOLERANCE)


def becomes_srgb(space: str, dtype: Any) -> bool:
    """True if `convert` gives sRGB-encoded values, and false if linear ones."""
    if space in AS_STORED:
        return space == SRGB
    return np.dtype(dtype).kind != "f" and _ends_at_white(space)


def convert(pixels: Array, space: str) -> Array:
    """Return straight pixels with sRGB's primaries.

    Integers that end at white keep their type, as sRGB clipped to its gamut. All else becomes linear float32.
    """
    if space in AS_STORED:
        return pixels
    srgb, (height, width, channels) = becomes_srgb(space, pixels.dtype), pixels.shape
    converted = np.empty((height, width, 3 if channels % 2 else 4), pixels.dtype if srgb else np.float32)
    for rows in spans(height, max(1, STRIP_TEXELS // width)):
        rgba = to_linear(as_rgba(pixels[rows]), srgb=False)
        rgba[..., :3] = _to_rec709(rgba[..., :3], space)
        converted[rows] = from_linear(rgba, converted.dtype, srgb)[..., : converted.shape[2]]
    return converted
