"""Hands the core what it borrows from Blender. Call `prepare` before importing anything that computes."""

import atexit
import os
from pathlib import Path

import bpy

from ..core.base.memo import forget_all
from ..core.base.native.cache import set_cache_root

PACKAGE = __name__.removesuffix(".operators.host")
IS_EXTENSION = PACKAGE.startswith("bl_ext.")


def choose_cache(folder: Path | None = None) -> None:
    if folder is None and IS_EXTENSION:
        folder = Path(bpy.utils.extension_path_user(PACKAGE)) / "kernels"
    if folder is not None:
        set_cache_root(folder)


def _color_config() -> str:
    """The OpenColorIO configuration that this Blender uses. Only the newest versions tell."""
    told = getattr(getattr(bpy.data, "colorspace", None), "ocio_config_path", "")
    own = Path(bpy.utils.system_resource("DATAFILES", path="colormanagement"), "config.ocio")
    return told or os.environ.get("OCIO") or str(own)


def prepare(cache_folder: Path | None = None) -> None:
    from ..core.present.text import set_font_folder
    from ..core.texture.color_spaces import set_color_config

    choose_cache(cache_folder)
    if not bpy.app.binary_path:  # the bpy module keeps Blender's libraries to itself until asked
        bpy.utils.expose_bundled_modules()
        atexit.register(forget_all)  # cached textures would keep the module alive, and then 4.5 never exits
    set_color_config(_color_config())
    set_font_folder(Path(bpy.utils.system_resource("DATAFILES", path="fonts")))
