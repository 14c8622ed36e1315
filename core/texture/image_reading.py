"""Reads an image file's stored values, and what Blender takes them for. Alpha is left as it is stored.

The OpenImageIO that Blender ships reads all but WebP and AVIF. Some of its builds lack AVIF, and the older ones
multiply a WebP's color by its alpha, so Pillow reads those two. KTX2 is read by our own code.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.limits import check_image_size
from ..base.tasks import spans
from .codecs.decode import decode_level
from .color_spaces import LINEAR, SRGB, space_called
from .containers.headers import FileBytes
from .containers.ktx2 import MAGIC as KTX2_MAGIC
from .containers.ktx2 import read_ktx2
from .exr_passes import Pass, PassChoice, choose_pass

FLIP_ROWS = 64
ACES_CHROMATICITIES = 0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767  # of red, green, blue and white


class Header(NamedTuple):
    width: int
    height: int
    channels: int  # 2 and 4 include alpha
    dtype: type
    space: str = SRGB  # the color space that Blender gives the file
    alpha_mode: str = "STRAIGHT"  # likewise; or PREMUL
    pass_name: str = ""  # of an EXR
    says_straight: bool = False  # a TIFF's own tag, which Blender overlooks


Opened = tuple[Header, Callable[[], Array]]  # the function reads the pixels, top row first


def _not_an_image(name: str) -> InputError:
    return InputError(f'"{name}" is damaged or not an image. Save it again as PNG, JPEG, TGA, TIFF, WebP or EXR')


def _damaged(name: str, error: str) -> InputError:
    reason = error.strip().partition("\n")[0]
    return InputError(f'"{name}" is damaged ({reason}). Save it again')


def _default_space(kind: str, spec: Any, dtype: type) -> str:
    chromaticities = spec.getattribute("chromaticities")
    if chromaticities and np.allclose(chromaticities, ACES_CHROMATICITIES, atol=1e-3):
        return "ACES2065-1"
    # Only Blender 5 heeds these two tags, and only its library reports them.
    is_tagged = spec.getattribute("colorInteropID") or spec.getattribute("CICP")
    if is_tagged and (declared := space_called(spec.get_string_attribute("oiio:ColorSpace"))):
        return declared
    is_linear = kind in ("openexr", "hdr", "dpx") or (kind in ("psd", "dds") and dtype is not np.uint8)
    return LINEAR if is_linear else SRGB


def _default_alpha_mode(kind: str, channels: int, dtype: type) -> str:
    """Blender goes by a TIFF's depth and not by its tag: it writes 16 bits associated, and the others straight."""
    is_associated = kind in ("openexr", "dpx") or (kind == "tiff" and channels == 4 and dtype is np.uint16)
    return "PREMUL" if is_associated else "STRAIGHT"


def _find_pass(file: Any, choice: PassChoice) -> Pass:
    if file.format_name() != "openexr":
        return Pass("", 0, tuple(range(min(file.spec().nchannels, 4))))
    parts: list[tuple[str, list[str]]] = []
    while file.seek_subimage(len(parts), 0):
        parts.append((file.spec().get_string_attribute("name"), list(file.spec().channelnames)))
    return choose_pass(parts, choice)


def _read_pass(file: Any, chosen: Pass, dtype: type, name: str) -> Array:
    stored = [channel for channel in chosen.channels if channel is not None]
    first, end = min(stored), max(stored) + 1
    pixels: Array | None = file.read_image(chosen.part, 0, first, end, np.dtype(dtype).name.replace("32", ""))
    if pixels is None or file.has_error:
        raise _damaged(name, file.geterror())
    if chosen.channels == tuple(range(first, end)):
        return pixels
    arranged: Array = np.zeros((*pixels.shape[:2], len(chosen.channels)), dtype)
    for place, channel in enumerate(chosen.channels):
        if channel is not None:
            arranged[..., place] = pixels[..., channel - first]
    return arranged


@contextmanager
def _with_openimageio(path: Path, name: str, choice: PassChoice) -> Iterator[Opened]:
    oiio = import_module("OpenImageIO")  # on use: it comes with Blender, and the rest of the core works without
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(str(path), config)
    if file is None:
        oiio.geterror()
        raise _not_an_image(name)
    try:
        kind, chosen = file.format_name(), _find_pass(file, choice)
        spec, channels = file.spec(chosen.part), len(chosen.channels)
        dtype = {oiio.UINT8: np.uint8, oiio.UINT16: np.uint16}.get(spec.format.basetype, np.float32)
        defaults = _default_space(kind, file.spec(0), dtype), _default_alpha_mode(kind, channels, dtype)
        says_straight = kind == "tiff" and bool(spec.getattribute("oiio:UnassociatedAlpha"))
        header = Header(spec.width, spec.height, channels, dtype, *defaults, chosen.name, says_straight)
        yield header, lambda: _read_pass(file, chosen, dtype, name)
    finally:
        file.close()


@contextmanager
def _with_pillow(path: Path, name: str, reader: Callable[[Path], Any]) -> Iterator[Opened]:
    try:
        with reader(path) as image:
            yield (
                Header(image.width, image.height, len(image.getbands()), np.uint8),
                lambda: np.atleast_3d(np.array(image)),
            )
    except (OSError, SyntaxError, RuntimeError, EOFError) as error:  # its decoders raise all of these
        raise _damaged(name, str(error)) from None


@contextmanager
def _with_ktx2(path: Path, name: str) -> Iterator[Opened]:
    """The first level, as a glTF file's textures may be. Blender has no default for these, so the file's word holds."""
    stored = read_ktx2(FileBytes(path.read_bytes(), name))
    channels = 4 if stored.format.channels == 4 and not stored.is_opaque else 1 if stored.format.channels == 1 else 3
    dtype, space = np.dtype(stored.format.dtype).type, SRGB if stored.srgb else LINEAR
    yield (
        Header(stored.width, stored.height, channels, dtype, space),
        lambda: decode_level(stored, 0)[..., :channels].copy(),
    )


def _opener(path: Path, name: str, choice: PassChoice) -> AbstractContextManager[Opened]:
    """Go by the file's first bytes, as Blender does. Pillow's own `open` would refuse a 16K image as too large."""
    try:
        with path.open("rb") as file:
            start = file.read(12)
    except OSError as error:
        raise InputError(f'"{name}" cannot be read ({error.strerror}). Check its permissions') from None
    if start == KTX2_MAGIC:
        return _with_ktx2(path, name)
    if start[8:] == b"WEBP":
        return _with_pillow(path, name, import_module("PIL.WebPImagePlugin").WebPImageFile)
    if start[4:] in (b"ftypavif", b"ftypavis"):
        return _with_pillow(path, name, import_module("PIL.AvifImagePlugin").AvifImageFile)
    return _with_openimageio(path, name, choice)


@contextmanager
def _as_file(source: Path | bytes, name: str) -> Iterator[Path]:
    if isinstance(source, Path):
        if not source.is_file():
            raise InputError(f'"{source}" is missing. Restore the file or correct its path')
        yield source
        return
    # OpenImageIO's Python side reads from paths only; the suffix names formats without a signature.
    suffix = Path(name).suffix
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "packed" + (suffix if suffix[1:].isalnum() else ""))
        path.write_bytes(source)
        yield path


@contextmanager
def _opened(source: Path | bytes, name: str, choice: PassChoice) -> Iterator[Opened]:
    with _as_file(source, name) as path, _opener(path, name, choice) as (header, read):
        check_image_size(f'"{name}"', header.width, header.height)
        yield header, read


def read_header(source: Path | bytes, name: str, choice: PassChoice = PassChoice()) -> Header:
    with _opened(source, name, choice) as (header, _):
        return header


def read_pixels(source: Path | bytes, name: str, choice: PassChoice = PassChoice()) -> Array:
    """Return (height, width, channels) stored values with row 0 at the bottom."""
    with _opened(source, name, choice) as (_, read):
        pixels = read()
    # In place, since a large image should not be held twice.
    mirror = pixels[::-1]
    for rows in spans(len(pixels) // 2, FLIP_ROWS):
        pixels[rows], mirror[rows] = mirror[rows], pixels[rows].copy()
    return pixels
