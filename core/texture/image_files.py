"""Writes image files through the OpenImageIO that Blender ships, and knows them again."""

import errno
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.output import refuse_foreign, whole_file

IMAGE_SUFFIXES = (
    *(".avif", ".bmp", ".exr", ".hdr", ".jp2", ".jpeg", ".jpg"),
    *(".png", ".psb", ".psd", ".tga", ".tif", ".tiff", ".webp"),
)
SOFTWARE = "Written by Mipscope"
PNG_END = b"IEND\xaeB`\x82"


def is_written_by_us(path: Path) -> bool:
    with path.open("rb") as file:
        return SOFTWARE.encode() in file.read(1024)


def _ends_with(path: Path, tail: bytes) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(tail), 0))
        return file.read() == tail


def _write(path: Path, kind: str, pixels: Array, attributes: dict[str, Any], replaces_any: bool) -> None:
    if not replaces_any:
        refuse_foreign(path, SOFTWARE)
    oiio, (height, width, channels) = import_module("OpenImageIO"), pixels.shape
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


def write_exr(path: Path, values: Array, replaces_any: bool = False) -> None:
    """Write float32 rows, top first. A scalar goes in every color channel."""
    pixels = np.repeat(values[..., None], 3, axis=2) if values.ndim == 2 else values
    _write(path, "openexr", pixels, {"compression": "zip:1", "DateTime": "2000:01:01 00:00:00"}, replaces_any)


def write_png(path: Path, pixels: Array, replaces_any: bool = False) -> None:
    """Write uint8 or uint16 rows, top first."""
    _write(path, "png", pixels, {"oiio:UnassociatedAlpha": 1, "png:compressionLevel": 2, "DateTime": ""}, replaces_any)
