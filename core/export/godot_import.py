"""The `.import` file that Godot keeps beside each image, and the texture that Godot 4.6 makes by it.

The file is lines of `key=value` under headings. We read and change five lines of `[params]`, and leave the rest alone.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from ..base.errors import InputError
from ..base.output import write_bytes
from ..texture.formats import FORMATS, Format
from ..texture.mips.sizes import Size


class Mode(IntEnum):
    LOSSLESS = 0
    LOSSY = 1  # WebP on disk; like the first, it is not compressed on the GPU
    VRAM_COMPRESSED = 2
    VRAM_UNCOMPRESSED = 3
    BASIS_UNIVERSAL = 4


class NormalMap(IntEnum):
    DETECT = 0  # the editor turns this to ENABLED once a material uses the image as one
    ENABLED = 1
    DISABLED = 2


@dataclass(frozen=True)
class GodotImport:
    """The defaults are Godot's."""

    mode: Mode = Mode.LOSSLESS
    high_quality: bool = False
    normal_map: NormalMap = NormalMap.DETECT
    has_mips: bool = False
    size_limit: int = 0  # of the longer side; 0 is none


class Held(NamedTuple):
    format: Format
    size: Size
    has_mips: bool


def _boolean(text: str) -> bool:
    return bool(("false", "true").index(text))


# For each field, Godot's key and how its value is read.
KEYS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "mode": ("compress/mode", lambda text: Mode(int(text))),
    "high_quality": ("compress/high_quality", _boolean),
    "normal_map": ("compress/normal_map", lambda text: NormalMap(int(text))),
    "has_mips": ("mipmaps/generate", _boolean),
    "size_limit": ("process/size_limit", lambda text: max(0, int(text))),
}
# For each kind of content, the format on a desktop and on a phone. HDR ASTC takes as much room as the plain kind.
COMPRESSED = {
    "opaque": ("bc1", "etc2-rgb"),
    "alpha": ("bc3", "etc2-rgba"),
    "normal": ("bc5", "eac-rg"),
    "high-quality": ("bc7", "astc-4x4"),
    "hdr": ("bc6h", "astc-4x4"),
}


def is_in_project(file: Path) -> bool:
    return any((folder / "project.godot").is_file() for folder in file.resolve().parents)


def import_path(image_path: Path) -> Path:
    return image_path.with_name(image_path.name + ".import")


def _line(key: str) -> re.Pattern[str]:
    return re.compile(rf"^{key}[ \t]*=[ \t]*([^\r\n]*)", re.MULTILINE)


def _text_of(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def read_import(image_path: Path) -> GodotImport | None:
    """None if Godot does not import this file as a plain texture."""
    path = import_path(image_path)
    if not path.is_file():
        return None
    text = _text_of(path)
    importer = _line("importer").search(text)
    if not importer or importer[1].strip() != '"texture"':
        return None
    values = {}
    for name, (key, parse) in KEYS.items():
        if line := _line(key).search(text):
            try:
                values[name] = parse(line[1].strip())
            except ValueError:
                raise InputError(f'"{path}" has an unknown value for {key}. Reimport the image in Godot') from None
    return GodotImport(**values)


def _limited(size: Size, limit: int) -> Size:
    longer = max(size)
    if not limit or longer <= limit:
        return size
    return max(1, size[0] * limit // longer), max(1, size[1] * limit // longer)


def _content(settings: GodotImport, has_alpha: bool, is_normal: bool, is_hdr: bool) -> str:
    if is_hdr:
        return "hdr"
    if settings.mode == Mode.VRAM_COMPRESSED and settings.high_quality:
        return "high-quality"
    if settings.normal_map == NormalMap.ENABLED or (settings.normal_map == NormalMap.DETECT and is_normal):
        return "normal"
    if settings.mode == Mode.BASIS_UNIVERSAL:
        return "high-quality"
    return "alpha" if has_alpha else "opaque"


def held_by_godot(
    settings: GodotImport,
    size: Size,
    *,
    mobile: bool = False,
    has_alpha: bool = False,
    is_normal: bool = False,
    is_hdr: bool = False,
    is_gray_file: bool = False,
) -> Held:
    """What is on the GPU. `has_alpha`: some texel is not opaque. `is_gray_file`: the file has one channel."""
    width, height = _limited(size, settings.size_limit)
    if settings.mode in (Mode.VRAM_COMPRESSED, Mode.BASIS_UNIVERSAL):
        desktop, phone = COMPRESSED[_content(settings, has_alpha, is_normal, is_hdr)]
        if settings.mode == Mode.VRAM_COMPRESSED or settings.has_mips:
            width, height = width + -width % 4, height + -height % 4
        return Held(FORMATS[phone if mobile else desktop], (width, height), settings.has_mips)
    # GPUs have no texels of three channels, so Godot adds a fourth as it uploads.
    plain = "r8" if is_gray_file else "rgba8"
    return Held(FORMATS["rgba32f" if is_hdr else plain], (width, height), settings.has_mips)


def settings_for(now: GodotImport, format: Format, full: Size, size: Size, has_mips: bool) -> GodotImport:
    """The nearest that Godot comes to this format and size, without falling short of either."""
    share = max(size[0] / full[0], size[1] / full[1])  # it cannot shrink one side alone
    wanted = replace(now, has_mips=has_mips, size_limit=math.ceil(share * max(full) - 1e-6) if share < 1 else 0)
    if format.family == "plain":
        return wanted if now.mode == Mode.VRAM_UNCOMPRESSED else replace(wanted, mode=Mode.LOSSLESS)
    wanted = replace(wanted, mode=Mode.VRAM_COMPRESSED)
    if format.name in COMPRESSED["normal"]:
        return replace(wanted, high_quality=False, normal_map=NormalMap.ENABLED)
    # It has no BC4 for a gray map, and BC1 would band it.
    return replace(wanted, high_quality=format.name not in (*COMPRESSED["opaque"], *COMPRESSED["alpha"]))


def write_import(image_path: Path, settings: GodotImport) -> None:
    """Change the lines that differ. Godot imports the image again when it next looks at the project."""
    path, now = import_path(image_path), read_import(image_path)
    text = _text_of(path)
    newline = "\r\n" if "\r\n" in text else "\n"
    for name, (key, _) in KEYS.items():
        value = getattr(settings, name)
        if value == getattr(now, name):
            continue
        line = f"{key}={str(value).lower()}"
        text, count = _line(key).subn(line, text, count=1)
        if not count:
            before, _, after = text.partition("[params]")
            text = f"{before}[params]{newline}{line}{after}"
    write_bytes(path, [text.encode(errors="surrogateescape")])
