"""Khronos' KTX2 container."""

import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import zstandard

from ...base.version import VERSION
from ..encoded_chain import EncodedChain
from ..formats import FORMATS
from ..mips.sizes import level_size
from .basis_lz.reading import Decompressor
from .basis_lz.writing import compress
from .descriptor import BT709, UNSPECIFIED, descriptor, read_descriptor
from .headers import FileBytes, as_level

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
HEADER, INDEX_ENTRY = "<12s13I2Q", "<3Q"
NO_SCHEME, BASIS_LZ, ZSTD, ZLIB = range(4)
ZSTD_LEVEL = 12
GLOBAL_ALIGNMENT = 8
TRANSFER_KEY = "MipscopeTransfer"  # the true transfer function of a file whose vkFormat states the other
MAX_KEY_BYTES = 1 << 20
_BY_CODE = {code: each for each in FORMATS.values() for code in each.vulkan if code}


def _key_values(**pairs: str) -> bytes:
    entries = (f"{key}\0{value}\0".encode() for key, value in sorted(pairs.items()))
    return b"".join(struct.pack("<I", len(entry)) + entry + bytes(-len(entry) % 4) for entry in entries)


def _supercompressed(stored: EncodedChain, zstd: bool) -> tuple[int, bytes, Sequence[Any]]:
    """Return the scheme, the data that all levels share, and each level's own."""
    if stored.format.is_etc1s:
        return BASIS_LZ, *compress(stored)
    if zstd:
        return ZSTD, b"", [zstandard.compress(level.data, ZSTD_LEVEL) for level in stored.levels]
    return NO_SCHEME, b"", [level.data.cast("B") for level in stored.levels]


def ktx2_pieces(stored: EncodedChain, zstd: bool = False, srgb_code: bool | None = None) -> list[Any]:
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
    scheme, global_data, payloads = _supercompressed(stored, zstd)
    offset = start + len(described) + len(keys)
    data: list[Any] = []
    global_place = 0, 0
    if global_data:
        data += [bytes(-offset % GLOBAL_ALIGNMENT), global_data]
        global_place = offset + len(data[0]), len(global_data)
        offset = sum(global_place)
    alignment = math.lcm(format.block_bytes, 4) if scheme == NO_SCHEME else 1
    index: list[bytes] = []
    for level, payload in zip(stored.levels[::-1], payloads[::-1], strict=True):
        data += [bytes(-offset % alignment), payload]
        offset += -offset % alignment
        index.insert(0, struct.pack(INDEX_ENTRY, offset, len(payload), 0 if scheme == BASIS_LZ else level.nbytes))
        offset += len(payload)
    shape = stored.width, stored.height, 0, 0, 1, count  # no depth, no layers, one face
    places = start, len(described), start + len(described), len(keys), *global_place
    header = struct.pack(HEADER, MAGIC, code, format.word_bytes, *shape, scheme, *places)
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


def read_ktx2(file: FileBytes) -> EncodedChain:
    _, code, _, width, height, depth, layers, faces, count, scheme, *places = file.fields(HEADER, 0)
    described_at, _, keys_at, key_bytes, global_at, global_bytes = places
    described = read_descriptor(file, described_at)
    format = _BY_CODE.get(code) if code else described.basis_format
    features = {
        "is an array": layers > 1,
        "is a cube map": faces > 1,
        "is a volume": depth > 1,
        f"has supercompression scheme {scheme}": scheme > ZLIB,
    }
    for feature in filter(features.get, features):
        raise file.unsupported(feature)
    if not format:
        raise file.unsupported(f"has vkFormat {code}")
    if format.is_etc1s != (scheme == BASIS_LZ):
        raise file.damaged(f"it holds {format.label} under supercompression scheme {scheme}")
    height, levels, decompressor = max(height, 1), [], None
    lengths = file.level_lengths(format, width, height, count)
    if scheme == BASIS_LZ:
        decompressor = Decompressor(file, file.take(global_at, global_bytes, "its codebooks"), len(lengths))
    for level, length in enumerate(lengths):
        offset, stored_length, stated = file.fields(
            INDEX_ENTRY, struct.calcsize(HEADER) + level * struct.calcsize(INDEX_ENTRY)
        )
        payload = file.take(offset, stored_length, f"level {level}")
        if decompressor:
            levels.append(decompressor.level(level, payload, format, level_size(width, height, level)))
        elif stated == length:
            levels.append(as_level(_inflated(file, payload, scheme, length, level), format))
        else:
            raise file.damaged(f"level {level} claims {stated} bytes and should have {length}")
    keys = file.take(keys_at, min(key_bytes, MAX_KEY_BYTES), "its key-value data")
    is_top_first, srgb = b"KTXorientation\0ru" not in keys, code != format.vulkan[0] if code else described.srgb
    if format.has_srgb and TRANSFER_KEY.encode() in keys:
        srgb = f"{TRANSFER_KEY}\0sRGB".encode() in keys
    return EncodedChain(
        format, srgb, width, height, tuple(levels), is_top_first, described.is_premultiplied, described.is_opaque
    )
