"""Hands the core what it borrows from Blender. Call `prepare` before importing anything that computes."""

import atexit
import os
import sys
from functools import cache
from pathlib import Path

import bpy

from ..core.base.native.cache import set_cache_root

PACKAGE = __name__.removesuffix(".operators.host")
IS_EXTENSION = PACKAGE.startswith("bl_ext.")


def choose_cache() -> None:
    if IS_EXTENSION:
        set_cache_root(Path(bpy.utils.extension_path_user(PACKAGE)) / "kernels")


def preferred_cache_mb() -> int:
    addon = bpy.context.preferences.addons.get(PACKAGE)
    return int(addon.preferences.cache_mb) if addon else 0


def _color_config() -> str:
    """The OpenColorIO configuration that this Blender uses. Only the newest versions tell."""
    told = getattr(getattr(bpy.data, "colorspace", None), "ocio_config_path", "")
    own = Path(bpy.utils.system_resource("DATAFILES", path="colormanagement"), "config.ocio")
    return told or os.environ.get("OCIO") or str(own)


@cache
def let_bpy_exit() -> None:
    """The bpy 4 module shuts Blender down when it is freed, and hangs at exit if anything still refers to it.

    numpy and numba never free their functions. Those lead, as through `typing`'s caches, to the globals of modules
    that import bpy: ours, the glTF add-on's or a script's. At exit Python clears the globals of only those modules
    that something still holds, so we hold them all, on the module that it clears last.
    """

    def hold_modules() -> None:
        vars(sys)["_mipscope_held_modules"] = list(sys.modules.values())

    if not bpy.app.binary_path and bpy.app.version < (5,):
        atexit.register(hold_modules)


def prepare() -> None:
    from ..core.present.text import set_font_folder
    from ..core.texture.color_spaces import set_color_config

    choose_cache()
    if not bpy.app.binary_path:  # the bpy module keeps Blender's libraries to itself until asked
        bpy.utils.expose_bundled_modules()
    let_bpy_exit()
    set_color_config(_color_config())
    set_font_folder(Path(bpy.utils.system_resource("DATAFILES", path="fonts")))
