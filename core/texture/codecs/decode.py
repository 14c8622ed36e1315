"""Decodes blocks as a GPU would: channels that a format lacks read 0, and alpha 1."""

import numpy as np
import texture2ddecoder
from PIL import Image

from ...base.arrays import Array
from ...base.tasks import parallel, spans
from ..encoded_chain import EncodedChain
from ..formats import Format
from ..mips.chain import MipChain
from ..mips.normals import rebuilt_z
from ..mips.transfer import full_scale, unpremultiply
from .astc import decode_astc
from .bc1_decode import decode_bc
from .bc6h import decode_bc6h
from .etc1s.decode import decode_etc1s
from .uastc.decode import decode_uastc

STRIP_TEXELS = 1 << 20
_ETC = {"etc2-rgb": "etc2", "etc2-a1": "etc2a1", "etc2-rgba": "etc2a8", "eac-r": "eacr", "eac-rg": "eacrg"}
_FROM_BGRA = [2, 1, 0, 3]


def _channels(blocks: Array, format: Format, srgb: bool, width: int, height: int) -> Array:
    name = format.name.removesuffix("-signed")
    if name == "bc6h":
        return decode_bc6h(blocks, format, width, height)
    if format.is_etc1s:
        return decode_etc1s(blocks, width, height)
    if name == "uastc":
        return decode_uastc(blocks, width // 4)
    if format.is_signed:  # with their sign bits flipped, the endpoints keep their order and span 0 to 255
        blocks = blocks ^ np.resize(np.array([128, 128, 0, 0, 0, 0, 0, 0], np.uint8), format.block_bytes)
    if format.family == "bc" and name != "bc7":
        return decode_bc(blocks, name, width, height)
    data = blocks.tobytes()
    if name == "bc7":
        return np.asarray(Image.frombytes("RGBA", (width, height), data, "bcn", 7))
    if format.family == "astc":
        return decode_astc(data, width, height, format.block, srgb)
    if name in _ETC:
        data = getattr(texture2ddecoder, f"decode_{_ETC[name]}")(data, width, height)
    texels = np.frombuffer(data, format.word_dtype).reshape(height, width, -1)
    return texels[..., _FROM_BGRA] if name in _ETC or name == "bgra8" else texels


def decode_blocks(blocks: Array, format: Format, srgb: bool, across: int) -> Array:
    """Return RGBA in whole blocks, of the format's `dtype`, for rows of `across` blocks."""
    width, height = across * format.block[0], len(blocks) // across * format.block[1]
    channels = _channels(blocks, format, srgb, width, height)
    if format.channels == 4 and not format.is_float:
        return channels
    rgba = np.zeros((height, width, 4), format.dtype)
    rgba[..., 3] = full_scale(rgba.dtype)
    for channel in range(format.channels):
        rgba[..., channel] = channels[..., channel]
    return rgba


def decode_level(stored: EncodedChain, level: int) -> Array:
    """Return straight RGBA with the top row first."""
    (width, height), format = stored.size_of(level), stored.format
    across, down = format.block_counts(width, height)
    rgba = np.empty((height, width, 4), format.dtype)

    def fill(rows: slice) -> None:
        decoded = decode_blocks(
            stored.levels[level][rows.start * across : rows.stop * across], format, bool(stored.srgb), across
        )
        target = rgba[rows.start * format.block[1] : rows.stop * format.block[1]]
        target[...] = decoded[: len(target), :width]
        if stored.is_opaque:
            target[..., 3] = full_scale(rgba.dtype)
        elif stored.is_premultiplied:
            unpremultiply(target)

    parallel(fill, spans(down, max(1, STRIP_TEXELS // (width * format.block[1]))))
    return rgba if stored.is_top_first else rgba[::-1]


def as_shaders_read(rgba: Array, format: Format, is_normal: bool) -> Array:
    """Shaders take one channel as gray, and rebuild a normal's z from x and y. DXT5nm keeps x in alpha."""
    is_swizzled = is_normal and format.name == "bc3" and not np.ptp(rgba[..., 0]) and rgba[0, 0, 0] in (0, 255)
    if is_swizzled:
        rgba[..., 0], rgba[..., 3] = rgba[..., 3], 255
    if format.channels == 1:
        rgba[..., 1] = rgba[..., 2] = rgba[..., 0]
    elif is_swizzled or (format.channels == 2 and is_normal):
        rgba[..., 2] = rebuilt_z(rgba)
    return rgba


def decode_chain(stored: EncodedChain, is_normal: bool, srgb_if_unsaid: bool) -> MipChain:
    levels = [
        as_shaders_read(decode_level(stored, k), stored.format, is_normal)[::-1] for k in range(len(stored.levels))
    ]
    return MipChain.from_levels(
        levels, srgb_if_unsaid and stored.format.has_srgb if stored.srgb is None else stored.srgb
    )
