"""Khronos' KTX2 container."""

import math
import struct
import zlib
from typing import Any

import zstandard

from ...base.version import VERSION
from ..formats import FORMATS
from ..stored import Stored
from .descriptor import BT709, UNSPECIFIED, descriptor, read_descriptor
from .headers import FileBytes, as_level

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
HEADER, INDEX_ENTRY = "<12s13I2Q", "<3Q"
BASIS_LZ, ZSTD, ZLIB = 1, 2, 3
ZSTD_LEVEL = 12
TRANSFER_KEY = "MipscopeTransfer"  # the true transfer function of a file whose vkFormat states the other
MAX_KEY_BYTES = 1 << 20
_BY_CODE = {code: each for each in FORMATS.values() for code in each.vulkan if code}


def _key_values(**pairs: str) -> bytes:
    entries = (f"{key}\0{value}\0".encode() for key, value in sorted(pairs.items()))
    return b"".join(struct.pack("<I", len(entry)) + entry + bytes(-len(entry) % 4) for entry in entries)


def ktx2_pieces(stored: Stored, zstd: bool = False, srgb_code: bool | None = None) -> list[Any]:
    """`srgb_code` picks the sRGB or the UNORM vkFormat, for an engine that loads only one of a format's two.

    The descriptor must agree with the code, or Godot refuses the file, so a key of ours keeps the truth. Data under
    the sRGB code also gets no primaries, which three.js takes to mean that it must not be decoded. So does data
    in Basis Universal, as KHR_texture_basisu asks.
    """
    format, count, srgb = stored.format, len(stored.levels), bool(stored.srgb)
    if srgb_code is None or not format.has_srgb:
        srgb_code = srgb
    code = format.vulkan[srgb_code]
    has_primaries = srgb or not (srgb_code or format.family == "basis")
    described = descriptor(format, srgb_code, BT709 if has_primaries else UNSPECIFIED, stored.is_opaque)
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
    _, code, _, width, height, depth, layers, faces, count, scheme, described_at, _, keys_at, key_bytes, _, _ = (
        file.fields(HEADER, 0)
    )
    described = read_descriptor(file, described_at)
    format = _BY_CODE.get(code) if code else described.basis_format
    features = {
        "holds BasisLZ data": scheme == BASIS_LZ,
        "is an array": layers > 1,
        "is a cube map": faces > 1,
        "is a volume": depth > 1,
        f"has supercompression scheme {scheme}": scheme > ZLIB,
    }
    for feature in filter(features.get, features):
        raise file.unsupported(feature)
    if not format:
        raise file.unsupported(f"has vkFormat {code}")
    height, levels = max(height, 1), []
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
    is_top_first, srgb = b"KTXorientation\0ru" not in keys, code != format.vulkan[0] if code else described.srgb
    if format.has_srgb and TRANSFER_KEY.encode() in keys:
        srgb = f"{TRANSFER_KEY}\0sRGB".encode() in keys
    return Stored(
        format, srgb, width, height, tuple(levels), is_top_first, described.is_premultiplied, described.is_opaque
    )
