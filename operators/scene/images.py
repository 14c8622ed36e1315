"""Reads an image as textures, one for each UDIM tile. Files are left for the core to decode when it needs them."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Array
from ...core.base.errors import InputError
from ...core.base.limits import check_image_size
from ...core.scene.file_texture import ImageSettings, unread_texture, with_file
from ...core.scene.texture import Texture
from ...core.texture.color_spaces import DATA, LINEAR, SRGB, becomes_srgb, convert
from ...core.texture.exr_passes import PassChoice
from ...core.texture.mips.transfer import full_scale, unpremultiply
from .sequences import numbered_path, numbers_on_disk, shown_number
from .unsaved_tiles import tile_copies

HOLDER = "mipscope_holder"  # marks an image or a scene with the file that it was imported from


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


def read_image(image: Any, image_user: Any = None, frame: int = 0) -> list[Texture]:
    """The textures that the node with this image user shows on this scene frame."""
    if _is_sequence(image, image_user):
        return [_read_frame(image, image_user, shown_number(image_user, frame))]
    if image.source == "TILED":
        return _read_tiles(image, image_user)
    has_file = image.source in ("FILE", "SEQUENCE") and (image.filepath_raw or image.packed_files)
    is_cineon = image.filepath_raw.lower().endswith(".cin")  # Blender has a film curve of its own for these
    if has_file and not image.is_dirty and not is_cineon:
        return [_from_file(image, image_user)]
    return [_from_memory(image)]


def sequence_frames(image: Any, image_user: Any) -> list[Texture]:
    """Every frame on disk that the node can show; none unless the image is a sequence."""
    if not _is_sequence(image, image_user):
        return []
    return [_read_frame(image, image_user, number) for number in numbers_on_disk(image_path(image), image_user)]


def _is_sequence(image: Any, image_user: Any) -> bool:
    return image.source == "SEQUENCE" and image_user is not None and bool(image.filepath_raw)


def _working_space() -> str:
    """Blender 5 lets a file choose the space of its float pixels."""
    return str(bpy.data.colorspace.working_space) if bpy.app.version >= (5,) else LINEAR


def _space(image: Any) -> str:
    space = image.colorspace_settings
    if space.is_data:
        return DATA
    return _working_space() if space.name == "scene_linear" else str(space.name)


def _settings(image: Any, image_user: Any) -> ImageSettings:
    layer, place = (image_user.multilayer_layer, image_user.multilayer_pass) if image_user else (0, 0)
    return ImageSettings(_space(image), image.alpha_mode, PassChoice(layer, place, bpy.app.version[0]))


def _unread(image: Any, path: str, tile: int = 0) -> Texture:
    return replace(unread_texture(image.name_full, path, _space(image) != DATA), tile=tile, holder=_holder(image))


def _read_frame(image: Any, image_user: Any, number: int) -> Texture:
    path = numbered_path(image_path(image), number)
    return with_file(replace(_unread(image, path), part=f"frame {number}"), Path(path), _settings(image, image_user))


def _read_tiles(image: Any, image_user: Any) -> list[Texture]:
    numbers = [tile.number for tile in image.tiles]
    # Blender does not say which tile was painted.
    unsaved = {tile.number for tile in image.tiles if image.is_dirty or tile.is_generated_tile}
    copies = tile_copies(image) if unsaved - {numbers[0]} else {}
    textures = []
    for number in numbers:
        if number not in unsaved:
            textures.append(_from_file(image, image_user, number))
        elif number == numbers[0]:
            textures.append(_from_memory(image, number))
        else:
            textures.append(_from_copy(image, number, copies.get(number)))
    return textures


def _from_file(image: Any, image_user: Any, tile: int = 0) -> Texture:
    path = image_path(image, tile)
    packed = [each for each in image.packed_files if not tile or each.tile_number == tile]
    source = packed[0].packed_file.data if packed else Path(path)
    return with_file(_unread(image, path, tile), source, _settings(image, image_user))


def _from_copy(image: Any, tile: int, copy: bytes | None) -> Texture:
    unread = _unread(image, image_path(image, tile), tile)
    if copy is None:
        return replace(unread, fault="it or an earlier tile has no pixels. Restore that tile's file, or save the image")
    alpha_mode = image.alpha_mode if image.alpha_mode in ("CHANNEL_PACKED", "NONE") else ""
    return with_file(unread, copy, ImageSettings(_working_space() if image.is_float else SRGB, alpha_mode))


def _pixels_in_memory(image: Any) -> tuple[Array, bool]:
    """Return straight pixels, and whether they are sRGB.

    Blender holds bytes as they are stored, but floats premultiplied and in its working space.
    """
    width, height = image.size
    if not width or not height:
        raise InputError("it has no pixels. Reload or replace it")
    check_image_size("it", width, height)
    pixels, space = np.empty((height, width, image.channels), np.float32), _space(image)
    image.pixels.foreach_get(pixels.ravel())
    if not image.is_float:
        pixels *= 255
        pixels = np.rint(pixels, out=pixels).astype(np.uint8)
    elif space != DATA:
        space = _working_space()
        if image.channels == 4 and image.alpha_mode in ("STRAIGHT", "PREMUL"):
            unpremultiply(pixels)
    return convert(pixels, space), becomes_srgb(space, pixels.dtype)


def _from_memory(image: Any, tile: int = 0) -> Texture:
    unread = _unread(image, image_path(image, tile), tile)
    try:
        pixels, srgb = _pixels_in_memory(image)
    except InputError as error:
        return replace(unread, fault=str(error))
    height, width, channels = pixels.shape
    return replace(
        unread,
        key=f"{unread.name}|{hashlib.sha256(pixels.data).hexdigest()}",
        width=width,
        height=height,
        srgb=srgb,
        has_alpha=channels == 4 and bool(pixels[..., 3].min() < full_scale(pixels.dtype)),
        read=lambda: pixels,
    )
