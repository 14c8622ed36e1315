"""Khronos' KTX2 container."""

import math
import struct
import zlib
from typing import Any

import zstandard

from ...base.version import VERSION
from ..formats import FORMATS, Format
from ..stored import Stored
from .headers import FileBytes, as_level

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
HEADER, INDEX_ENTRY = "<12s13I2Q", "<3Q"
BASIS_LZ, ZSTD, ZLIB = 1, 2, 3
ZSTD_LEVEL = 12
ALPHA, LINEAR, SIGNED, FLOAT = 15, 0x10, 0x40, 0x80
UNSPECIFIED, BT709 = 0, 1  # primaries
LINEAR_TRANSFER, SRGB_TRANSFER = 1, 2
PREMULTIPLIED = 0x1
TRANSFER_KEY = "MipscopeTransfer"  # the true transfer function of a file whose vkFormat states the other
MAX_KEY_BYTES = 1 << 20
# Each format's color model, and the channels of its equal samples from the lowest bits up.
DESCRIPTORS = {
    "bc1": (128, [0]),
    "bc1a": (128, [1]),
    "bc2": (129, [ALPHA, 0]),
    "bc3": (130, [ALPHA, 0]),
    "bc4": (131, [0]),
    "bc5": (132, [0, 1]),
    "bc6h": (133, [0]),
    "bc7": (134, [0]),
    "etc2-rgb": (161, [2]),
    "etc2-rgba": (161, [ALPHA, 2]),
    "eac-r": (161, [0]),
    "eac-rg": (161, [0, 1]),
    "astc": (162, [0]),
    **dict.fromkeys(("r8", "r16", "r32f"), (1, [0])),
    **dict.fromkeys(("rgba8", "rgba16", "rgba16f", "rgba32f"), (1, [0, 1, 2, ALPHA])),
}
_BY_CODE = {code: each for each in FORMATS.values() for code in each.vulkan}


def _sample(format: Format, srgb: bool, channel: int, offset: int, bits: int) -> bytes:
    """Where one channel lies in a block, and which stored values mean its two ends."""
    if not format.is_float:
        flags = LINEAR if srgb and channel == ALPHA else 0
        bounds = struct.pack("<2I", 0, 2 ** min(bits, 32) - 1)
    elif format.family == "plain":
        flags, bounds = FLOAT | SIGNED, struct.pack("<2f", -1, 1)
    else:
        flags, bounds = FLOAT, struct.pack("<2f", 0, 1)
    return struct.pack("<HBB4x", offset, bits - 1, channel | flags) + bounds


def descriptor(format: Format, srgb: bool, primaries: int = BT709) -> bytes:
    model, channels = DESCRIPTORS.get(format.name) or DESCRIPTORS[format.family]
    bits = 8 * format.block_bytes // len(channels)
    samples = b"".join(_sample(format, srgb, channel, index * bits, bits) for index, channel in enumerate(channels))
    sizes = struct.pack("<2I2H", 28 + len(samples), 0, 2, 24 + len(samples))
    color = struct.pack("<4B", model, primaries, SRGB_TRANSFER if srgb else LINEAR_TRANSFER, 0)
    block = struct.pack("<2B2xB7x", format.block[0] - 1, format.block[1] - 1, format.block_bytes)
    return sizes + color + block + samples


def _key_values(**pairs: str) -> bytes:
    entries = (f"{key}\0{value}\0".encode() for key, value in sorted(pairs.items()))
    return b"".join(struct.pack("<I", len(entry)) + entry + bytes(-len(entry) % 4) for entry in entries)


def ktx2_pieces(stored: Stored, zstd: bool = False, srgb_code: bool | None = None) -> list[Any]:
    """`srgb_code` picks the sRGB or the UNORM vkFormat, for an engine that loads only one of a format's two.

    The descriptor must agree with the code, or Godot refuses the file, so a key of ours keeps the truth. Data under
    the sRGB code also gets no primaries, which three.js takes to mean that it must not be decoded.
    """
    format, count, srgb = stored.format, len(stored.levels), bool(stored.srgb)
    if srgb_code is None or not format.has_srgb:
        srgb_code = srgb
    code = format.vulkan[srgb_code]
    described = descriptor(format, srgb_code, UNSPECIFIED if srgb_code and not srgb else BT709)
    truth = {} if srgb_code == srgb else {TRANSFER_KEY: "sRGB" if srgb else "linear"}
    keys = _key_values(KTXorientation="rd", KTXwriter=f"Mipscope {VERSION}", **truth)
    start = struct.calcsize(HEADER) + count * struct.calcsize(INDEX_ENTRY)
    offset, alignment = start + len(described) + len(keys), 1 if zstd else math.lcm(format.block_bytes, 4)
    index: list[bytes] = []
    data: list[Any] = []
    for level in reversed(stored.levels):
        payload = memoryview(zstandard.compress(level.data, ZSTD_LEVEL)) if zstd else level.data
        data += [bytes(-offset % alignment), payload]
        offset += -offset % alignment
        index.insert(0, struct.pack(INDEX_ENTRY, offset, payload.nbytes, level.nbytes))
        offset += payload.nbytes
    shape = stored.width, stored.height, 0, 0, 1, count  # no depth, no layers, one face
    places = start, len(described), start + len(described), len(keys), 0, 0
    header = struct.pack(HEADER, MAGIC, code, format.word_bytes, *shape, ZSTD if zstd else 0, *places)
    return [header, *index, described, keys, *data]


def _inflated(file: FileBytes, payload: bytes, scheme: int, length: int, level: int) -> bytes:
    """Never inflates more than one byte past the stated length."""
    try:
        if scheme == ZSTD:
            payload = zstandard.ZstdDecompressor().stream_reader(payload).read(length + 1)
        elif scheme == ZLIB:
            payload = zlib.decompressobj().decompress(payload, length + 1)
    except (zstandard.ZstdError, zlib.error) as error:
        raise file.damaged(f"level {level} does not inflate ({error})") from None
    if len(payload) != length:
        raise file.damaged(
            f"level {level} holds {'more' if len(payload) > length else 'fewer'} than its stated {length} bytes"
        )
    return payload


def read_ktx2(file: FileBytes) -> Stored:
    _, code, _, width, height, depth, layers, faces, count, scheme, described, _, keys_at, key_bytes, _, _ = (
        file.fields(HEADER, 0)
    )
    features = {
        "holds Basis Universal data": scheme == BASIS_LZ or code == 0,
        "is an array": layers > 1,
        "is a cube map": faces > 1,
        "is a volume": depth > 1,
        f"has supercompression scheme {scheme}": scheme > ZLIB,
        f"has vkFormat {code}": code not in _BY_CODE,
    }
    for feature in filter(features.get, features):
        raise file.unsupported(feature)
    format, height, levels = _BY_CODE[code], max(height, 1), []
    for level, length in enumerate(file.level_lengths(format, width, height, count)):
        offset, stored_length, stated = file.fields(
            INDEX_ENTRY, struct.calcsize(HEADER) + level * struct.calcsize(INDEX_ENTRY)
        )
        if stated != length:
            raise file.damaged(f"level {level} claims {stated} bytes and should have {length}")
        levels.append(
            as_level(_inflated(file, file.take(offset, stored_length, f"level {level}"), scheme, length, level), format)
        )
    keys = file.take(keys_at, min(key_bytes, MAX_KEY_BYTES), "its key-value data")
    is_top_first, srgb = b"KTXorientation\0ru" not in keys, code != format.vulkan[0]
    if format.has_srgb and TRANSFER_KEY.encode() in keys:
        srgb = f"{TRANSFER_KEY}\0sRGB".encode() in keys
    (flags,) = file.fields("<15xB", described)
    return Stored(format, srgb, width, height, tuple(levels), is_top_first, bool(flags & PREMULTIPLIED))
