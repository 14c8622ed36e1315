"""Reads an image as textures, one for each UDIM tile. Files are left for the core to decode when it needs them."""

import hashlib
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Array
from ...core.base.errors import InputError
from ...core.base.limits import check_image_size
from ...core.scene.texture import Texture, file_key
from ...core.texture.image_files import read_header, read_straight
from ...core.texture.mips.transfer import full_scale, unpremultiply

PLAIN_SPACES = "sRGB", "Linear Rec.709"
HOLDER = "mipscope_holder"  # marks an image with the file that it was imported from


def _holder(image: Any) -> str:
    if image.library:
        return os.path.abspath(bpy.path.abspath(image.library.filepath))
    return str(image.get(HOLDER) or bpy.data.filepath)


def image_path(image: Any, tile: int = 0) -> str:
    if not image.filepath_raw:
        return ""
    path = os.path.abspath(bpy.path.abspath(bpy.path.native_pathsep(image.filepath_raw), library=image.library))
    v, u = divmod(tile - 1001, 10)
    return path.replace("<UDIM>", str(tile)).replace("<UVTILE>", f"u{u + 1}_v{v + 1}") if tile else path


def read_image(image: Any) -> list[Texture]:
    tiles = [tile.number for tile in image.tiles] if image.source == "TILED" else [0]
    return [_read_tile(image, tile, is_first=tile == tiles[0]) for tile in tiles]


def _read_tile(image: Any, tile: int, is_first: bool) -> Texture:
    space, path = image.colorspace_settings, image_path(image, tile)
    srgb = not space.is_data and not any(word in space.name.lower() for word in ("linear", "aces", "raw"))
    unread = Texture(
        f"unread:{path or image.name_full}", image.name_full, path, 0, 0, srgb, not space.is_data, False, _nothing, tile
    )
    unread = replace(unread, holder=_holder(image))
    packed = [each for each in image.packed_files if not tile or each.tile_number == tile]
    try:
        # Blender hands out the first tile only, so paint on the others is not seen until it is saved.
        is_unsaved = image.is_dirty or image.source not in ("FILE", "SEQUENCE", "TILED") or not (path or packed)
        has_other_primaries = not (space.is_data or tile or space.name in PLAIN_SPACES)
        if (is_first and is_unsaved) or (has_other_primaries and image.is_float):  # Blender converts float images
            return _from_memory(image, unread)
        return _from_file(image, unread, packed[0].packed_file.data if packed else Path(path))
    except InputError as error:
        return replace(unread, fault=str(error))


def _nothing() -> Array:
    raise InputError("The image has no pixels")


def _from_file(image: Any, texture: Texture, source: Path | bytes) -> Texture:
    name = texture.file or texture.name
    header = read_header(source, name)
    if isinstance(source, Path):
        identity = file_key(source)
    else:
        identity = f"{Path(name).name}|{hashlib.sha256(source).hexdigest()}"
    alpha_mode = image.alpha_mode if header.channels % 2 == 0 and texture.is_color else "STRAIGHT"
    alpha_mode = alpha_mode if alpha_mode in ("NONE", "PREMUL") else "STRAIGHT"
    return replace(
        texture,
        key=f"{identity}|{alpha_mode}",
        width=header.width,
        height=header.height,
        has_alpha=header.channels % 2 == 0 and alpha_mode != "NONE",
        read=partial(read_straight, source, name, alpha_mode),
    )


def _from_memory(image: Any, texture: Texture) -> Texture:
    """Blender holds bytes as they are stored, but floats linear and premultiplied."""
    width, height = image.size
    if not width or not height:
        raise InputError("it has no pixels. Reload or replace it")
    check_image_size("it", width, height)
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if not image.is_float:
        pixels *= 255
        pixels = np.rint(pixels, out=pixels).astype(np.uint8)
    elif image.channels == 4 and texture.is_color and image.alpha_mode in ("STRAIGHT", "PREMUL"):
        unpremultiply(pixels)
    return replace(
        texture,
        key=f"{texture.name}|{hashlib.sha256(pixels.data).hexdigest()}",
        width=width,
        height=height,
        srgb=texture.srgb and not image.is_float,
        has_alpha=image.channels == 4 and bool(pixels[..., 3].min() < full_scale(pixels.dtype)),
        read=lambda: pixels,
    )
