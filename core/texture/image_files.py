"""Image files, through the OpenImageIO that Blender ships. Alpha is left as it is stored."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.limits import check_image_size
from ..base.output import whole_file
from ..base.tasks import spans
from .mips.transfer import unpremultiply

IMAGE_SUFFIXES = ".bmp", ".exr", ".hdr", ".jp2", ".jpeg", ".jpg", ".png", ".psd", ".tga", ".tif", ".tiff", ".webp"
FLIP_ROWS = 64
SOFTWARE = "Written by Mipscope"
PNG_END = b"IEND\xaeB`\x82"


class Header(NamedTuple):
    width: int
    height: int
    channels: int  # 2 and 4 include alpha
    dtype: type


def _library() -> Any:
    """Imported on use: it comes with Blender, and the rest of the core works without."""
    return import_module("OpenImageIO")


@contextmanager
def _opened(source: Path | bytes, name: str) -> Iterator[tuple[Any, Header]]:
    if isinstance(source, bytes):
        # The library's Python side reads from paths only; the suffix names formats without a signature.
        with tempfile.TemporaryDirectory() as folder:
            suffix = Path(name).suffix.lower()
            path = Path(folder, "packed" + (suffix if suffix in (*IMAGE_SUFFIXES, ".dds") else ""))
            path.write_bytes(source)
            with _opened(path, name) as opened:
                yield opened
        return
    if not source.is_file():
        raise InputError(f'"{source}" is missing. Restore the file or correct its path')
    oiio = _library()
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(str(source), config)
    if file is None:
        oiio.geterror()
        raise InputError(f'"{name}" is damaged or not an image. Save it again as PNG, JPEG, TGA, TIFF, WebP or EXR')
    try:
        spec = file.spec()
        check_image_size(f'"{name}"', spec.width, spec.height)
        channels = spec.nchannels if spec.nchannels <= 4 else 3 + (spec.alpha_channel == 3)
        dtype = {oiio.UINT8: np.uint8, oiio.UINT16: np.uint16}.get(spec.format.basetype, np.float32)
        yield file, Header(spec.width, spec.height, channels, dtype)
    finally:
        file.close()


def read_header(source: Path | bytes, name: str) -> Header:
    with _opened(source, name) as (_, header):
        return header


def read_pixels(source: Path | bytes, name: str) -> Array:
    """Return (height, width, channels) stored values with row 0 at the bottom."""
    with _opened(source, name) as (file, header):
        pixels: Array | None = file.read_image(0, 0, 0, header.channels, np.dtype(header.dtype).name.replace("32", ""))
        if pixels is None or file.has_error:
            reason = file.geterror().strip().partition("\n")[0]
            raise InputError(f'"{name}" is damaged ({reason}). Save it again')
    # In place, since a large image should not be held twice.
    mirror = pixels[::-1]
    for rows in spans(len(pixels) // 2, FLIP_ROWS):
        pixels[rows], mirror[rows] = mirror[rows], pixels[rows].copy()
    return pixels


def read_straight(source: Path | bytes, name: str, alpha_mode: str) -> Array:
    """Like `read_pixels`, for a file whose alpha is STRAIGHT, PREMUL or to be ignored (NONE)."""
    pixels = read_pixels(source, name)
    if pixels.shape[2] % 2 or alpha_mode == "STRAIGHT":
        return pixels
    return unpremultiply(pixels) if alpha_mode == "PREMUL" else pixels[..., :-1]


def is_written_by_us(path: Path) -> bool:
    with path.open("rb") as file:
        return SOFTWARE.encode() in file.read(1024)


def _ends_with(path: Path, tail: bytes) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(tail), 0))
        return file.read() == tail


def _write(path: Path, kind: str, pixels: Array, attributes: dict[str, Any]) -> None:
    oiio, (height, width, channels) = _library(), pixels.shape
    spec = oiio.ImageSpec(width, height, channels, pixels.dtype.name.replace("32", ""))
    for name, value in (attributes | {"Software": SOFTWARE}).items():
        spec.attribute(name, value)
    with whole_file(path) as draft:
        draft.touch()  # Python's error says more than the library's
        file = oiio.ImageOutput.create(kind)
        written = file.open(str(draft), spec) and file.write_image(np.ascontiguousarray(pixels))
        if not (file.close() and written):
            raise OSError(errno.EIO, file.geterror().strip().partition("\n")[0])
        if kind == "png" and not _ends_with(draft, PNG_END):  # the library does not notice a failed write
            raise OSError(errno.ENOSPC, "the disk is full")


def write_exr(path: Path, values: Array) -> None:
    """Write float32 rows, top first. A scalar goes in every color channel."""
    pixels = np.repeat(values[..., None], 3, axis=2) if values.ndim == 2 else values
    _write(path, "openexr", pixels, {"compression": "zip:1", "DateTime": "2000:01:01 00:00:00"})


def write_png(path: Path, pixels: Array) -> None:
    """Write uint8 or uint16 rows, top first."""
    _write(path, "png", pixels, {"oiio:UnassociatedAlpha": 1, "png:compressionLevel": 2, "DateTime": ""})
