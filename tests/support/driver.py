"""The OpenGL driver as an independent decoder and sampler, and container parsers that share nothing with ours."""

import ctypes
import struct
import sys
from functools import cache
from typing import NamedTuple

import moderngl
import numpy as np
from opengl_render import new_context

TEXTURE_2D, MAX_LEVEL = 0x0DE1, 0x813D
FULLSCREEN = """#version 330
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"""
FETCH = """#version 330
uniform sampler2D image; uniform int level; out vec4 color;
void main() { color = texelFetch(image, ivec2(gl_FragCoord.xy), level); }"""
# The OpenGL format of each Vulkan one, less sRGB, since stored values are compared.
COMPRESSED = {131: 0x83F0, 133: 0x83F1, 135: 0x83F2, 137: 0x83F3, 139: 0x8DBB, 141: 0x8DBD, 143: 0x8E8F, 145: 0x8E8C}
COMPRESSED |= {147: 0x9274, 151: 0x9278, 153: 0x9270, 155: 0x9272} | {157 + 2 * i: 0x93B0 + i for i in range(14)}
PLAIN = {9: (0x8229, 0x1903, 0x1401), 37: (0x8058, 0x1908, 0x1401), 97: (0x881A, 0x1908, 0x140B)}
PLAIN |= {70: (0x822A, 0x1903, 0x1403), 91: (0x805B, 0x1908, 0x1403)}
PLAIN |= {100: (0x822E, 0x1903, 0x1406), 109: (0x8814, 0x1908, 0x1406)}
# By DXGI code: the Vulkan format, block side and block bytes.
DXGI = {71: (133, 4, 8), 74: (135, 4, 16), 77: (137, 4, 16), 80: (139, 4, 8), 83: (141, 4, 16), 95: (143, 4, 16)}
DXGI |= {98: (145, 4, 16), 61: (9, 1, 1), 28: (37, 1, 4), 10: (97, 1, 8)}
DXGI |= {56: (70, 1, 2), 11: (91, 1, 8), 41: (100, 1, 4), 2: (109, 1, 16)}


class Parsed(NamedTuple):
    vulkan: int
    srgb: bool
    sizes: list
    levels: list


def parse(path):
    data = path.read_bytes()
    if path.suffix == ".ktx2":
        code, _, width, height, _, _, _, count = struct.unpack_from("<8I", data, 12)
        places = [struct.unpack_from("<2Q", data, 80 + 24 * k) for k in range(count)]
        srgb = code == 43 or (code > 130 and code % 2 == 0)
        code = 37 if code == 43 else code - srgb
        sizes = [(max(1, width >> k), max(1, height >> k)) for k in range(count)]
        return Parsed(code, srgb, sizes, [data[at : at + length] for at, length in places])
    height, width, _, _, count = struct.unpack_from("<5I", data, 12)
    (code,), offset, levels = struct.unpack_from("<I", data, 128), 148, []
    vulkan, side, size = DXGI.get(code) or DXGI[code - 1]
    sizes = [(max(1, width >> k), max(1, height >> k)) for k in range(count)]
    for columns, rows in sizes:
        levels.append(data[offset : (offset := offset + -(-columns // side) * -(-rows // side) * size)])
    assert offset == len(data)
    return Parsed(vulkan, code not in DXGI, sizes, levels)


@cache
def context():
    return new_context()


@cache
def _library():
    if sys.platform != "win32":
        return ctypes.CDLL("libGL.so.1")
    library = ctypes.CDLL("opengl32")  # it holds OpenGL 1.1, and tells where the rest is
    library.wglGetProcAddress.restype = ctypes.CFUNCTYPE(None, *[ctypes.c_int] * 7, ctypes.c_char_p)
    library.glCompressedTexImage2D = library.wglGetProcAddress(b"glCompressedTexImage2D")
    return library


def upload(parsed):
    """Return a texture with the file's bytes, level by level."""
    texture, gl = context().texture((1, 1), 4), _library()
    texture.use(0)
    gl.glPixelStorei(0x0CF5, 1)
    for level, (size, data) in enumerate(zip(parsed.sizes, parsed.levels, strict=True)):
        if parsed.vulkan in PLAIN:
            internal, layout, kind = PLAIN[parsed.vulkan]
            gl.glTexImage2D(TEXTURE_2D, level, internal, *size, 0, layout, kind, data)
        else:
            gl.glCompressedTexImage2D(TEXTURE_2D, level, COMPRESSED[parsed.vulkan], *size, 0, len(data), data)
    gl.glTexParameteri(TEXTURE_2D, MAX_LEVEL, len(parsed.levels) - 1)
    assert gl.glGetError() == 0
    texture.filter = moderngl.NEAREST_MIPMAP_LINEAR, moderngl.NEAREST
    return texture


def draw(program, size):
    gl = context()
    target = gl.framebuffer(gl.texture(size, 4, dtype="f4"))
    target.use()
    gl.vertex_array(program, []).render(vertices=3)
    return np.frombuffer(target.read(components=4, dtype="f4"), np.float32).reshape(size[1], size[0], 4)


@cache
def _fetcher():
    return context().program(vertex_shader=FULLSCREEN, fragment_shader=FETCH)


def decode(path):
    """Return every level as RGBA from 0 to 255, in the order of the file's rows."""
    parsed, levels = parse(path), []
    upload(parsed).use(0)
    for level, size in enumerate(parsed.sizes):
        _fetcher()["level"] = level
        levels.append(draw(_fetcher(), size) * 255)
    return levels
