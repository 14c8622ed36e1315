"""Hands the core what it borrows from Blender. Call `prepare` before importing anything that computes."""

from pathlib import Path

import bpy

from ..core.native.cache import set_cache_root

PACKAGE = __name__.removesuffix(".operators.host")
IS_EXTENSION = PACKAGE.startswith("bl_ext.")


def choose_cache(folder: Path | None = None) -> None:
    if folder is None and IS_EXTENSION:
        folder = Path(bpy.utils.extension_path_user(PACKAGE)) / "kernels"
    if folder is not None:
        set_cache_root(folder)


def prepare(cache_folder: Path | None = None) -> None:
    from ..core.figures.text import set_font_folder

    choose_cache(cache_folder)
    if not bpy.app.binary_path:  # the bpy module keeps Blender's libraries to itself until asked
        bpy.utils.expose_bundled_modules()
    set_font_folder(Path(bpy.utils.system_resource("DATAFILES", path="fonts")))
