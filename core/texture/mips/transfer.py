"""Between stored texels and linear float32. Alpha, the last of 2 or 4 channels, is never sRGB."""

from functools import cache
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans

SRGB_KNEE = 0.0031308
STRIP_TEXELS = 1 << 18
STEPS = 65535  # linear light is looked up at 16 bits, a twentieth of the darkest 8-bit sRGB step


def srgb_to_linear(encoded: Array) -> Array:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((np.maximum(encoded, 0) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: Array) -> Array:
    return np.where(linear <= SRGB_KNEE, linear * 12.92, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055)


def color_channels(channels: int) -> int:
    return 1 if channels < 3 else 3


def _per_channel(color: Array, plain: Array, channels: int) -> Array:
    return np.stack([color if index < color_channels(channels) else plain for index in range(channels)])


@cache
def decode_table(dtype: Any, channels: int, srgb: bool) -> Array:
    """Return (channels, codes) float32: the linear value of every stored integer."""
    plain = np.linspace(0, 1, np.iinfo(dtype).max + 1)
    return _per_channel(srgb_to_linear(plain) if srgb else plain, plain, channels).astype(np.float32)


@cache
def encode_table(dtype: Any, channels: int, srgb: bool) -> Array:
    """Return (channels, STEPS + 1): the stored integer for every step of linear light."""
    plain = np.linspace(0, 1, STEPS + 1)
    stored = _per_channel(linear_to_srgb(plain) if srgb else plain, plain, channels)
    return np.asarray(np.rint(stored * np.iinfo(dtype).max), dtype)


@kernel
def _decode(stored: Array, table: Array, linear: Array) -> None:
    for channel in range(stored.shape[1]):
        for texel in range(stored.shape[0]):
            linear[texel, channel] = table[channel, stored[texel, channel]]


@kernel
def _encode(linear: Array, table: Array, stored: Array) -> None:
    for channel in range(linear.shape[1]):
        for texel in range(linear.shape[0]):
            value = linear[texel, channel]
            step = (
                np.uint32(min(value, np.float32(1)) * np.float32(STEPS) + np.float32(0.5))
                if value > 0
                else np.uint32(0)
            )
            stored[texel, channel] = table[channel, step]


def to_linear(stored: Array, srgb: bool) -> Array:
    """Return a new float32 array. NaN becomes 0 and infinity large, so that neither spreads."""
    channels = stored.shape[-1]
    if stored.dtype.kind == "f":
        linear = np.nan_to_num(stored.astype(np.float32), copy=False, posinf=1e30, neginf=-1e30)
        if srgb:
            colors = linear[..., : color_channels(channels)]
            colors[...] = srgb_to_linear(np.minimum(colors, 1e12))
        return linear
    linear = np.empty(stored.shape, np.float32)
    texels = np.require(stored, requirements=["C", "W"]).reshape(-1, channels)
    _decode(texels, decode_table(stored.dtype, channels, srgb), linear.reshape(-1, channels))
    return linear


def from_linear(linear: Array, dtype: Any, srgb: bool) -> Array:
    channels = linear.shape[-1]
    stored = np.empty(linear.shape, dtype)
    if stored.dtype.kind == "f":
        stored[...] = linear
        if srgb:
            stored[..., : color_channels(channels)] = linear_to_srgb(linear[..., : color_channels(channels)])
    else:
        texels = np.ascontiguousarray(linear, np.float32).reshape(-1, channels)
        _encode(texels, encode_table(stored.dtype, channels, srgb), stored.reshape(-1, channels))
    return stored


def converted(level: Array, srgb: bool, dtype: Any, to_srgb: bool) -> Array:
    """Return the level in another type or encoding, or itself if it has those."""
    if level.dtype == dtype and srgb == to_srgb:
        return level
    target: Array = np.empty(level.shape, dtype)

    def fill(rows: slice) -> None:
        target[rows] = from_linear(to_linear(level[rows], srgb), dtype, to_srgb)

    parallel(fill, spans(len(level), max(1, STRIP_TEXELS // level.shape[1])))
    return target


def as_rgba(pixels: Array) -> Array:
    """Spread gray over RGB and add opaque alpha, where they are missing."""
    channels = pixels.shape[-1]
    if channels == 4:
        return pixels
    rgba = np.empty((*pixels.shape[:-1], 4), pixels.dtype)
    if channels == 3 and pixels.dtype == np.uint8 and pixels.size and pixels.flags.c_contiguous:
        # Read each texel as one word, whose fourth byte is the next texel's. The last has no next.
        words = np.ndarray(pixels.size // 3 - 1, "<u4", pixels, strides=3)
        np.bitwise_or(words, np.uint32(0xFF000000), out=rgba.reshape(-1).view("<u4")[:-1])
        rgba.reshape(-1)[-4:] = *pixels.reshape(-1)[-3:], 255
        return rgba
    if channels == 3 and pixels.ndim == 3:  # as one item a texel, which numpy copies much faster
        item = f"V{3 * pixels.itemsize}"
        rgba[..., :3].view(item)[...] = (pixels if pixels.strides[2] == pixels.itemsize else pixels.copy()).view(item)
    else:
        rgba[..., :3] = pixels[..., : color_channels(channels)]
    rgba[..., 3] = pixels[..., 1] if channels == 2 else full_scale(pixels.dtype)
    return rgba


def full_scale(dtype: Any) -> int:
    """The stored value that means 1."""
    return 1 if np.dtype(dtype).kind == "f" else int(np.iinfo(dtype).max)


def unpremultiply(pixels: Array) -> Array:
    """Divide color by alpha, in place."""
    full = full_scale(pixels.dtype)
    alpha = pixels[..., -1:] / np.float32(full)
    color = pixels[..., :-1] / np.where(alpha > 0, alpha, 1)
    pixels[..., :-1] = color if full == 1 else np.minimum(color + 0.5, full)
    return pixels
