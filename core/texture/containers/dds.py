"""Microsoft's DDS container, with the legacy or the DX10 header."""

import struct
from typing import Any

from ..encoded_chain import EncodedChain
from ..formats import FORMATS, Format
from .headers import FileBytes, as_level

MAGIC = b"DDS "
HEADER = "<4s7I44x2I4s5I2I12x"
EXTENSION = "<5I"
BASIC_FLAGS, HAS_PITCH, HAS_LINEAR_SIZE = 0x21007, 0x8, 0x80000
TEXTURE, HAS_MIPS = 0x1000, 0x400008
ALPHA, FOUR_CC, RGB, LUMINANCE = 0x1, 0x4, 0x40, 0x20000
CUBE, VOLUME, DX10_CUBE, TEXTURE_2D = 0x200, 0x200000, 0x4, 3
UNKNOWN, PREMULTIPLIED, OPAQUE = 0, 2, 3  # alpha modes
# The legacy header's flags, bits per texel and channel masks.
MASKS = {
    "rgba8": (RGB | ALPHA, 32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000),
    "bgra8": (RGB | ALPHA, 32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000),
    "r8": (LUMINANCE, 8, 0xFF, 0, 0, 0),
    "r16": (LUMINANCE, 16, 0xFFFF, 0, 0, 0),
}
# A file does not say whether its BC1 has transparent texels, so the later entry, which keeps them, wins.
_BY_DXGI = {code: (each, index > 0) for each in FORMATS.values() for index, code in enumerate(each.dxgi)}
_BY_FOUR_CC = {code: each for each in FORMATS.values() for code in each.four_cc}


def dds_pieces(stored: EncodedChain, legacy: bool = False) -> list[Any]:
    format, count = stored.format, len(stored.levels)
    is_plain = format.family == "plain"
    flags = BASIC_FLAGS | (HAS_PITCH if is_plain else HAS_LINEAR_SIZE)
    size = format.level_bytes(stored.width, 1 if is_plain else stored.height)
    kind, *masks = MASKS.get(format.name if legacy else "", (FOUR_CC, 0, 0, 0, 0, 0))
    code = b"" if kind != FOUR_CC else format.four_cc[0] if legacy else b"DX10"
    caps = TEXTURE | HAS_MIPS if count > 1 else TEXTURE
    header = struct.pack(
        HEADER, MAGIC, 124, flags, stored.height, stored.width, size, 1, count, 32, kind, code, *masks, caps, 0
    )
    extension = b"" if legacy else struct.pack(EXTENSION, format.dxgi[bool(stored.srgb)], TEXTURE_2D, 0, 1, 0)
    return [header, extension, *stored.levels]


def _legacy_format(file: FileBytes, kind: int, code: bytes, masks: list[int]) -> Format:
    if kind & FOUR_CC:
        if code not in _BY_FOUR_CC:
            raise file.unsupported(f"has the format code {code!r}".replace("b'", "'"))
        return _BY_FOUR_CC[code]
    for name, (_, *known) in MASKS.items():
        if masks[: 4 if known[0] == 32 else 2] == known[: 4 if known[0] == 32 else 2]:
            return FORMATS[name]
    raise file.unsupported(f"has uncompressed {masks[0]}-bit texels")


def read_dds(file: FileBytes) -> EncodedChain:
    _, _, _, height, width, _, _, count, _, kind, code, *masks, _, shape = file.fields(HEADER, 0)
    offset, srgb, dimensions, flags, layers = struct.calcsize(HEADER), None, TEXTURE_2D, 0, 1
    if kind & FOUR_CC and code == b"DX10":
        number, dimensions, flags, layers, alpha = file.fields(EXTENSION, offset)
        if number not in _BY_DXGI:
            raise file.unsupported(f"has DXGI format {number}")
        (format, srgb), offset, alpha = _BY_DXGI[number], offset + struct.calcsize(EXTENSION), alpha & 7
    else:
        format = _legacy_format(file, kind, code, masks)
        alpha = PREMULTIPLIED if code in (b"DXT2", b"DXT4") else UNKNOWN if kind & (FOUR_CC | ALPHA) else OPAQUE
    features = {
        "a cube map": shape & CUBE or flags & DX10_CUBE,
        "a volume": shape & VOLUME or dimensions > TEXTURE_2D,
        "an array": layers > 1,
    }
    for feature in filter(features.get, features):
        raise file.unsupported(f"is {feature}")
    levels = []
    for level, length in enumerate(file.level_lengths(format, width, height, count)):
        levels.append(as_level(file.take(offset, length, f"level {level}"), format))
        offset += length
    return EncodedChain(format, srgb, width, height, tuple(levels), True, alpha == PREMULTIPLIED, alpha == OPAQUE)
