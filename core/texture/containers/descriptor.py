"""The data format descriptor of a KTX2 file: what a block's bits mean, after Khronos' Data Format Specification."""

import struct
from typing import NamedTuple

from ..formats import FORMATS, Format
from .headers import FileBytes

ALPHA, LINEAR, SIGNED, FLOAT = 15, 0x10, 0x40, 0x80
UNSPECIFIED, BT709 = 0, 1  # primaries
LINEAR_TRANSFER, SRGB_TRANSFER = 1, 2
PREMULTIPLIED = 0x1
ETC1S, UASTC = 163, 166  # color models
UASTC_RGB, UASTC_RGBA, UASTC_RRRG = 0, 3, 5  # what its one sample holds
HEAD_BYTES, SAMPLE_BYTES = 24, 16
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
    "etc1s": (ETC1S, [0]),
    "etc1s-alpha": (ETC1S, [0, ALPHA]),
    "uastc": (UASTC, [UASTC_RGBA]),
    **dict.fromkeys(("r8", "r16", "r32f"), (1, [0])),
    **dict.fromkeys(("rgba8", "rgba16", "rgba16f", "rgba32f"), (1, [0, 1, 2, ALPHA])),
}


def _sample(format: Format, srgb: bool, channel: int, offset: int, bits: int) -> bytes:
    """Where one channel lies in a block, and which stored values mean its two ends."""
    if not format.is_float:
        flags = LINEAR if srgb and channel == ALPHA and not format.is_etc1s else 0  # as Khronos' tools write it
        bounds = struct.pack("<2I", 0, 2 ** min(bits, 32) - 1)
    elif format.family == "plain":
        flags, bounds = FLOAT | SIGNED, struct.pack("<2f", -1, 1)
    else:
        flags, bounds = FLOAT, struct.pack("<2f", 0, 1)
    return struct.pack("<HBB4x", offset, bits - 1, channel | flags) + bounds


def descriptor(format: Format, srgb: bool, primaries: int = BT709, is_opaque: bool = False) -> bytes:
    model, channels = DESCRIPTORS.get(format.name) or DESCRIPTORS[format.family]
    if model == UASTC and is_opaque:  # which lets an engine transcode it to a format of half the size
        channels = [UASTC_RGB]
    planes = [format.block_bytes]
    if model == ETC1S:  # color and alpha are separate slices
        planes = [8] * len(channels)
    bits = 8 * format.block_bytes // len(channels)
    samples = b"".join(_sample(format, srgb, channel, index * bits, bits) for index, channel in enumerate(channels))
    sizes = struct.pack("<2I2H", 4 + HEAD_BYTES + len(samples), 0, 2, HEAD_BYTES + len(samples))
    color = struct.pack("<4B", model, primaries, SRGB_TRANSFER if srgb else LINEAR_TRANSFER, 0)
    block = struct.pack("<2B2x8s", format.block[0] - 1, format.block[1] - 1, bytes(planes))
    return sizes + color + block + samples


class Described(NamedTuple):
    basis_format: Format | None  # only the descriptor tells the formats of Basis Universal apart
    srgb: bool
    is_premultiplied: bool
    is_opaque: bool


def read_descriptor(file: FileBytes, offset: int) -> Described:
    length, model, transfer, flags, first_channel = file.fields("<10xHBx2B15xB", offset)
    format, is_opaque = None, False
    if model == UASTC:
        format, is_opaque = FORMATS["uastc"], first_channel & 0xF not in (UASTC_RGBA, UASTC_RRRG)
    elif model == ETC1S:
        format = FORMATS["etc1s-alpha" if length > HEAD_BYTES + SAMPLE_BYTES else "etc1s"]
    return Described(format, transfer == SRGB_TRANSFER, bool(flags & PREMULTIPLIED), is_opaque)
