"""Image files of many kinds, each of which a reader can get wrong. All are 8 by 4 texels."""

import struct

import numpy as np
import OpenImageIO as oiio
from PIL import Image

HEIGHT, WIDTH = 4, 8
PLANES = np.random.default_rng(0).uniform(0.1, 0.9, (12, HEIGHT, WIDTH)).astype(np.float32)
RGBA = np.dstack([*PLANES[:3], 0.3 + 0.7 * PLANES[3]])
ASSOCIATED = np.dstack([RGBA[..., :3] * RGBA[..., 3:], RGBA[..., 3]])
BYTES = np.rint(RGBA * 255).astype(np.uint8)
AP0 = 0.7347, 0.2653, 0.0, 1.0, 0.0001, -0.077, 0.32168, 0.33767
CLEAR = BYTES * np.uint8([1, 1, 1, 0])


def _spec(channels, kind, attributes):
    spec = oiio.ImageSpec(WIDTH, HEIGHT, channels, kind)
    for name, value in attributes.items():
        types = [f"{type(value[0]).__name__}[{len(value)}]"] if isinstance(value, tuple) else []
        spec.attribute(name.replace("__", ":"), *types, value)
    return spec


def _write(path, specs, pictures):
    file = oiio.ImageOutput.create(str(path))
    for index, (spec, pixels) in enumerate(zip(specs, pictures, strict=True)):
        assert file.open(str(path), spec, "AppendSubimage") if index else file.open(str(path), specs), file.geterror()
        assert file.write_image(np.ascontiguousarray(pixels)), file.geterror()
    file.close()


def library_file(pixels, kind, straight=True, **attributes):
    spec = _spec(pixels.shape[2], kind, attributes | {"oiio:UnassociatedAlpha": int(straight)})
    return lambda path: _write(path, (spec,), [pixels])


def exr(*parts, origin=(0, 0), frame=None):
    """Each part is its channels' names, with its own name before a colon. No two channels are alike."""
    specs, pictures, first = [], [], 0
    for part in parts:
        title, _, names = part.rpartition(":")
        spec = _spec(len(names.split()), "float", {"oiio:subimagename": title} if title else {})
        spec.channelnames, spec.alpha_channel, (spec.x, spec.y) = names.split(), -1, origin
        spec.full_width, spec.full_height = frame or (WIDTH, HEIGHT)
        specs.append(spec)
        pictures.append(np.dstack(PLANES[first : first + spec.nchannels]))
        first += spec.nchannels
    return lambda path: _write(path, tuple(specs), pictures)


def pillow_file(pixels, mode=None, **options):
    return lambda path: Image.fromarray(pixels).convert(mode).save(path, **options)


def psd(pixels, kind, mode=3):
    """A flattened Photoshop file: its header, three empty sections, then each channel's plane uncompressed."""
    planes = pixels.transpose(2, 0, 1)
    data = (planes if kind == ">f4" else np.rint(planes * np.iinfo(kind).max)).astype(kind)
    header = struct.pack(">4sH6xH2I2H", b"8BPS", 1, len(planes), HEIGHT, WIDTH, 8 * data.itemsize, mode)
    return lambda path: path.write_bytes(header + bytes(14) + data.tobytes())


def bmp_with_masks(pixels):
    """With the V4 header, which says that the fourth byte is alpha."""
    info = struct.pack("<I2i2H6I", 108, WIDTH, HEIGHT, 1, 32, 3, pixels.size, 0, 0, 0, 0)
    masks = struct.pack("<4I52x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    start = struct.pack("<2sI4xI", b"BM", 122 + pixels.size, 122)
    return lambda path: path.write_bytes(start + info + masks + pixels[::-1, :, [2, 1, 0, 3]].tobytes())


def tga_without_alpha_bits(pixels):
    header = struct.pack("<2xB9x2H2B", 2, WIDTH, HEIGHT, 32, 0)
    return lambda path: path.write_bytes(header + pixels[::-1, :, [2, 1, 0, 3]].tobytes())


FILES = {
    "plain.png": pillow_file(BYTES),
    "UPPER.PNG": pillow_file(BYTES),
    "gray-alpha.png": pillow_file(BYTES, "LA"),
    "palette.png": pillow_file(BYTES, "P"),
    "16.png": library_file(RGBA, "uint16"),
    "16-gray.png": library_file(RGBA[..., :1], "uint16"),
    "16-linear.png": library_file(RGBA[..., :3], "uint16", oiio__ColorSpace="lin_rec709"),
    "p3.png": library_file(RGBA[..., :3], "uint8", CICP=(12, 13, 0, 1)),
    "pq.png": library_file(RGBA[..., :3], "uint16", CICP=(9, 16, 0, 1)),
    "clear.png": pillow_file(CLEAR),
    "plain.jpg": pillow_file(BYTES, "RGB"),
    "cmyk.jpg": lambda path: Image.frombytes("CMYK", (WIDTH, HEIGHT), (BYTES // 2).tobytes()).save(path),
    "cmyk.tif": lambda path: Image.frombytes("CMYK", (WIDTH, HEIGHT), (BYTES // 2).tobytes()).save(path),
    "one-bit.tif": pillow_file(BYTES, "1"),
    "palette.tif": pillow_file(BYTES[..., :3], "P"),
    "straight-8.tif": library_file(RGBA, "uint8"),
    "straight-16.tif": library_file(RGBA, "uint16"),
    "straight-float.tif": library_file(RGBA, "float"),
    "associated-8.tif": library_file(ASSOCIATED, "uint8", straight=False),
    "associated-16.tif": library_file(ASSOCIATED, "uint16", straight=False),
    "associated-float.tif": library_file(ASSOCIATED, "float", straight=False),
    "associated-gray.tif": library_file(ASSOCIATED[..., 2:], "uint16", straight=False),
    "half.tif": library_file(RGBA[..., :3], "half", tiff__half=1),
    "signed.tif": library_file(RGBA[..., :1], "int16"),
    "12.tif": library_file(RGBA[..., :3], "uint16", oiio__BitsPerSample=12),
    "five.tif": library_file(np.dstack([RGBA, PLANES[4]]), "uint8"),
    "8.psd": psd(RGBA[..., :3], ">u1"),
    "8-alpha.psd": psd(RGBA, ">u1"),
    "16.psd": psd(RGBA[..., :3], ">u2"),
    "16-alpha.psd": psd(RGBA, ">u2"),
    "16-gray.psd": psd(RGBA[..., :1], ">u2", mode=1),
    "float.psd": psd(RGBA[..., :3], ">f4"),
    "alpha.webp": pillow_file(BYTES, lossless=True),
    "clear.webp": pillow_file(CLEAR, lossless=True, exact=True),
    "lossy.webp": pillow_file(BYTES, "RGB"),
    "alpha.avif": pillow_file(BYTES, quality=100, subsampling="4:4:4"),
    "opaque.avif": pillow_file(BYTES, "RGB", quality=100, subsampling="4:4:4"),
    "alpha.tga": pillow_file(BYTES),
    "clear.tga": pillow_file(CLEAR),
    "no-alpha-bits.tga": tga_without_alpha_bits(CLEAR),
    "alpha.bmp": bmp_with_masks(BYTES),
    "clear.bmp": bmp_with_masks(CLEAR),
    "unmasked.bmp": pillow_file(BYTES),
    "unmasked-clear.bmp": pillow_file(CLEAR),
    "sky.hdr": library_file(RGBA[..., :3] * 4, "float"),
    "rgba.exr": exr("R G B A"),
    "UPPER.EXR": exr("R G B A"),
    "acescg.exr": library_file(RGBA[..., :3], "half", oiio__ColorSpace="ACEScg"),
    "aces.exr": library_file(RGBA[..., :3], "half", oiio__ColorSpace="lin_ap0_scene"),
    "aces-primaries.exr": library_file(RGBA[..., :3], "half", chromaticities=AP0),
    "unknown-space.exr": library_file(RGBA[..., :3], "half", colorInteropID="mine"),
    "depth.exr": exr("R G B Z"),
    "alpha-depth.exr": exr("R G B A Z"),
    "red-green.exr": exr("R G"),
    "red.exr": exr("R"),
    "luminance.exr": exr("Y"),
    "luminance-alpha.exr": exr("Y A"),
    "only-depth.exr": exr("Z"),
    "vector.exr": exr("X Y Z"),
    "lower-case.exr": exr("r g b"),
    "passes.exr": exr("View.AO.R View.AO.G View.AO.B View.Combined.R View.Combined.G View.Combined.B View.Combined.A"),
    "color-and-pass.exr": exr("R G B A AO.R AO.G AO.B"),
    "bare-passes.exr": exr("AO.R AO.G AO.B Combined.R Combined.G Combined.B Combined.A"),
    "layers.exr": exr(
        "Back.Combined.R Back.Combined.G Back.Combined.B Front.Combined.R Front.Combined.G Front.Combined.B"
    ),
    "parts.exr": exr("V.AO:V.AO.R V.AO.G V.AO.B", "V.Combined:V.Combined.R V.Combined.G V.Combined.B V.Combined.A"),
    "named-parts.exr": exr("AO:R G B", "Combined:R G B A"),
    "cropped.exr": exr("R G B", origin=(3, 2), frame=(16, 16)),
    "overscan.exr": exr("R G B", origin=(-2, -1), frame=(4, 2)),
}
