"""An image file as a texture with the colors that Blender shows for it, whether it is loose or in a scene."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..base.arrays import Array
from ..base.errors import InputError
from ..texture.color_spaces import AS_STORED, DATA, becomes_srgb, convert
from ..texture.exr_passes import PassChoice
from ..texture.image_reading import read_header, read_pixels
from ..texture.mips.transfer import unpremultiply
from .texture import Texture, file_key


class ImageSettings(NamedTuple):
    """How a scene has Blender read a file. What is left empty takes Blender's default for that file."""

    space: str = ""
    alpha_mode: str = ""
    exr_pass: PassChoice = PassChoice()


def _nothing() -> Array:
    raise InputError("The image has no pixels")


def unread_texture(name: str, file: str, is_color: bool) -> Texture:
    """What is known of an image before its file is opened."""
    return Texture(f"unread:{file or name}", name, file, 0, 0, is_color, is_color, False, _nothing)


@dataclass(frozen=True)
class FileReader:
    """A record and not a closure, so that a farm can hand it to another process."""

    source: Path | bytes
    name: str
    settings: ImageSettings

    def __call__(self) -> Array:
        pixels = read_pixels(self.source, self.name, self.settings.exr_pass)
        if self.settings.alpha_mode == "PREMUL":
            unpremultiply(pixels)
        elif self.settings.alpha_mode == "NONE":
            pixels = pixels[..., :-1]
        return convert(pixels, self.settings.space)


def _identity(source: Path | bytes, name: str) -> str:
    return file_key(source) if isinstance(source, Path) else f"{Path(name).name}|{hashlib.sha256(source).hexdigest()}"


def with_file(unread: Texture, source: Path | bytes, settings: ImageSettings = ImageSettings()) -> Texture:
    """Give a texture the pixels of a file, or of a packed file's bytes. A fault is kept in the texture."""
    name = unread.file or unread.name
    try:
        header = read_header(source, name, settings.exr_pass)
        space = (settings.space or header.space) if unread.is_color else DATA
        srgb = becomes_srgb(space, header.dtype)
    except InputError as error:
        return replace(unread, fault=str(error))
    has_alpha, alpha_mode = header.channels % 2 == 0, settings.alpha_mode or header.alpha_mode
    is_mistaken = alpha_mode == "PREMUL" and header.says_straight  # dividing by alpha would burn its colors out
    if not has_alpha or not unread.is_color or alpha_mode == "CHANNEL_PACKED" or is_mistaken:
        alpha_mode = "STRAIGHT"
    key = f"{_identity(source, name)}|{alpha_mode}"
    if space not in AS_STORED:
        key += f"|{space}"
    if settings.exr_pass.layer or settings.exr_pass.place:
        key += f"|{header.pass_name}"
        unread = replace(unread, part=", ".join(filter(None, (unread.part, header.pass_name))))
    return replace(
        unread,
        key=key,
        width=header.width,
        height=header.height,
        srgb=srgb,
        has_alpha=has_alpha and alpha_mode != "NONE",
        read=FileReader(source, name, ImageSettings(space, alpha_mode, settings.exr_pass)),
    )


def loose_texture(path: Path, is_color: bool) -> Texture:
    """A file as Blender loads it by default, or as Non-Color. A fault is kept in the texture, to stop no batch."""
    return with_file(unread_texture(path.name, str(path.absolute()), is_color), path.absolute())
