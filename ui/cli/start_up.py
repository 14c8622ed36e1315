"""Readies what a command borrows from Blender. Starting Blender takes half a second, so only those do that need it."""

import importlib.util
import os
import sys
from argparse import Namespace
from pathlib import Path

from ...core.base.errors import InputError
from ...core.base.native.cache import set_cache_root
from .interrupts import stop_if_interrupted


def _start_blender() -> None:
    from ...operators.host import prepare
    from ..registration import register

    prepare()
    register()  # so that the choices saved in a .blend can be read
    stop_if_interrupted()  # while Blender started, which then goes on without some of its add-ons


def _bpy_package() -> Path:
    spec = importlib.util.find_spec("bpy")
    if not (spec and spec.origin):
        raise InputError(
            "Commands need Blender's module bpy, which is built for Python 3.11 and 3.13 only. "
            "Install Mipscope with one of those, or run it as `blender -b -c mipscope`"
        )
    return Path(spec.origin).parent


def _borrow_from(package: Path) -> None:
    """Take OpenImageIO, the color spaces and the fonts from the bpy module's folder, without importing it."""
    from ...core.present.text import set_font_folder
    from ...core.texture.color_spaces import set_color_config

    (data,) = package.glob("*/datafiles")
    libraries = data.with_name("python") / "lib"
    if sys.platform == "win32":
        os.add_dll_directory(str(data.parents[1]))
    else:
        libraries /= f"python{sys.version_info.major}.{sys.version_info.minor}"
    sys.path.insert(0, str(libraries / "site-packages"))  # as bpy.utils.expose_bundled_modules does
    chosen_config = os.environ.get("BLENDER_OCIO") or os.environ.get("OCIO")
    os.environ["OCIO"] = chosen_config or str(data / "colormanagement/config.ocio")  # OpenImageIO reads it too
    set_color_config(os.environ["OCIO"])
    set_font_folder(data / "fonts")


def start_up(arguments: Namespace) -> None:
    package = None if "bpy" in sys.modules else _bpy_package()
    if package is None or arguments.needs_blender(arguments):
        _start_blender()
    else:
        _borrow_from(package)
    if arguments.cache_dir:
        set_cache_root(arguments.cache_dir)
