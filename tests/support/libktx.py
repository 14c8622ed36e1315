"""Khronos' libktx, which bpy 5.3 carries: a peer of our Basis Universal encoders, and the reference transcoder.

Levels are (H, W, 3 or 4) uint8, largest first, with the top row first.
"""

import ctypes
import struct
import sys
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_void_p
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import pytest
import texture2ddecoder

needs_libktx = pytest.mark.only_if(
    bpy.app.version >= (5, 3) and sys.platform == "linux", reason="Blender carries libktx from 5.3, whole only on Linux"
)

VK_FORMATS = {3: (23, 29), 4: (37, 43)}  # by channels: linear, then sRGB
ALLOCATE = LOAD = 1
# Each target's ktx_transcode_fmt_e, and an independent decoder of its blocks, which returns BGRA.
TARGETS = {
    "rgba": (13, None),
    "astc": (10, lambda data, width, height: texture2ddecoder.decode_astc(data, width, height, 4, 4)),
    "bc7": (6, texture2ddecoder.decode_bc7),
    "etc1": (0, texture2ddecoder.decode_etc1),
    "etc2": (1, texture2ddecoder.decode_etc2a8),
    "bc1": (2, texture2ddecoder.decode_bc1),
    "bc3": (3, texture2ddecoder.decode_bc3),
}
# Of ktxBasisParams: its size, UASTC, threads, ETC1S's effort and quality, then UASTC's level, RDO and its strength.
BASIS_PARAMETERS = "<I?3x3I28xI?3xf16x"


@cache
def _library():
    (path,) = (Path(bpy.utils.resource_path("LOCAL")).parent / "lib").glob("libktx.so*")
    library = ctypes.CDLL(str(path))
    library.ktxTexture_GetData.restype = c_void_p
    library.ktxTexture2_GetImageSize.restype = c_size_t
    library.ktxErrorString.restype = ctypes.c_char_p
    return library


def _call(name, *arguments):
    if code := getattr(_library(), f"ktxTexture2_{name}")(*arguments):
        raise RuntimeError(f"{name}: {_library().ktxErrorString(code).decode()}")


@contextmanager
def _texture(constructor, *arguments):
    texture = c_void_p()
    _call(constructor, *arguments, byref(texture))
    try:
        yield texture
    finally:
        _library().ktxTexture2_Destroy(texture)


def _address(texture, level):
    offset = c_size_t()
    _call("GetImageOffset", texture, level, 0, 0, byref(offset))
    return _library().ktxTexture_GetData(texture) + offset.value


def _encode(levels, srgb, zstd, *settings):
    height, width, channels = levels[0].shape
    shape = struct.pack("<2IQ7I2?2x", 0, VK_FORMATS[channels][srgb], 0, width, height, 1, 2, len(levels), 1, 1, 0, 0)
    with _texture("Create", shape, ALLOCATE) as texture:
        for index, level in enumerate(levels):
            ctypes.memmove(_address(texture, index), level.tobytes(), level.nbytes)
        if not srgb:
            _call("SetPrimaries", texture, 0)
        parameters = struct.pack(BASIS_PARAMETERS, struct.calcsize(BASIS_PARAMETERS), *settings)
        _call("CompressBasisEx", texture, ctypes.create_string_buffer(parameters))
        if zstd:
            _call("DeflateZstd", texture, zstd)
        data, length = c_void_p(), c_size_t()
        _call("WriteToMemory", texture, byref(data), byref(length))
        file = ctypes.string_at(data, length.value)
        ctypes.CDLL(None).free(data)
        return file


def encode_etc1s(levels, srgb, quality=128, effort=2):
    """Return a KTX2 file, made on one thread. `quality` runs from 1 to 255; the defaults are the library's."""
    return _encode(levels, srgb, 0, False, 1, effort, quality, 0, False, 0)


def encode_uastc(levels, srgb, level=2, rdo=0.0, zstd=18):
    """Return a KTX2 file, made on one thread. `level` runs from 0 to 4; `rdo` and `zstd` are off at 0."""
    return _encode(levels, srgb, zstd, True, 1, 0, 0, level, rdo > 0, rdo)


def transcode(file, target):
    """Return each level's bytes in one of the TARGETS."""
    (count,) = struct.unpack_from("<I", file, 40)
    with _texture("CreateFromMemory", file, c_size_t(len(file)), LOAD) as texture:
        _call("TranscodeBasis", texture, TARGETS[target][0], 0)
        sizes = [_library().ktxTexture2_GetImageSize(texture, level) for level in range(count)]
        return [ctypes.string_at(_address(texture, level), size) for level, size in enumerate(sizes)]


def decode(file, target="rgba"):
    """Return the RGBA levels that a GPU would read after transcoding to `target`."""
    full_width, full_height = struct.unpack_from("<2I", file, 20)
    decoder, levels = TARGETS[target][1], []
    for index, data in enumerate(transcode(file, target)):
        width, height = max(1, full_width >> index), max(1, full_height >> index)
        texels = np.frombuffer(decoder(data, width, height) if decoder else data, np.uint8).reshape(height, width, 4)
        levels.append(texels[..., [2, 1, 0, 3]] if decoder else texels)
    return levels
