"""Opens a scene file in place of the current one, for the command line. Its scripts never run."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy

from ...core.base.errors import InputError
from ...core.scene.scene_files import SCENE_SUFFIXES
from .gltf_import import importable, wire_glossiness
from .images import HOLDER

SIDE_FILES = {".gltf": ".bin", ".obj": ".mtl"}  # as they are nearly always named
OBJ_HEAD = 2**16  # characters, within which it names its materials' file


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Importers log every step, and print a traceback beside the error that they raise."""
    sys.stderr.flush()
    saved = os.dup(2)
    with (
        open(os.devnull, "wb") as nowhere,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def reason_for(error: Exception) -> str:
    """Of an operator's failure, whose text may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
    return lines[-1].removeprefix("Error: ").strip() if lines else "no reason given"


def start_empty() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)


def _load(path: str, suffix: str) -> None:
    if suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False)
        return
    start_empty()
    if suffix == ".obj":
        bpy.ops.wm.obj_import(filepath=path)
    elif suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=path)
    else:
        with importable(Path(path)) as file:
            bpy.ops.import_scene.gltf(filepath=str(file), import_pack_images=False)
        wire_glossiness()
    for imported in bpy.context.scene, *bpy.data.images:
        imported[HOLDER] = path


def _missing_material_file(path: Path) -> list[str]:
    """The OBJ importer only logs it. Like the importer, we also take the file that is named as the scene is."""
    if path.suffix.lower() != ".obj" or path.with_suffix(".mtl").is_file():
        return []
    with path.open(encoding="utf-8", errors="replace") as file:
        names = [name.strip('" ') for name in re.findall(r"^mtllib (.+)", file.read(OBJ_HEAD), re.MULTILINE)]
    return [
        f'"{path}" has its materials in "{name}", which is missing. Restore it'
        for name in names
        if not (path.parent / name.replace("\\", "/")).is_file()
    ]


def missing_libraries() -> list[str]:
    """A message for each linked file that is gone, and its images with it."""
    return _missing_material_file(Path(bpy.context.scene.get(HOLDER, ""))) + [
        f'"{bpy.data.filepath}" links to "{each.filepath}", which is missing. Restore it or relocate the library'
        for each in bpy.data.libraries
        if each.is_missing
    ]


def files_read(path: Path) -> list[Path]:
    """What the open scene was read from, apart from its images."""
    libraries = sorted(bpy.data.libraries, key=lambda each: each.name)
    beside = [path.with_suffix(SIDE_FILES[path.suffix.lower()])] if path.suffix.lower() in SIDE_FILES else []
    return [path, *beside, *(Path(bpy.path.abspath(each.filepath)) for each in libraries)]


def _relocate(moved: Callable[[str], str]) -> None:
    """Point the open file's absolute paths to where this machine has them."""

    def point(holder: Any, name: str) -> bool:
        old = getattr(holder, name)
        if old.startswith("//") or moved(old) == old:
            return False
        setattr(holder, name, moved(old))
        return True

    seen: set[str] = set()
    while library := next((each for each in bpy.data.libraries if each.name not in seen), None):  # it may link more
        seen.add(library.name)
        if point(library, "filepath") and Path(library.filepath).is_file():
            library.reload()
    for image in bpy.data.images:
        point(image, "filepath_raw")
    for cache in bpy.data.cache_files:
        point(cache, "filepath")
    point(bpy.context.scene.mipscope, "rules")


def open_scene(path: Path | None, moved: Callable[[str], str] | None = None) -> Any:
    """Return the file's scene, or the open one for no path. `moved` maps the absolute paths in it."""
    if path is None:
        if not bpy.app.binary_path:
            raise InputError("Name a scene: a .blend, .gltf, .glb, .fbx or .obj file")
        return bpy.context.scene
    if not path.is_file():
        raise InputError(f'There is no file "{path}". Check the path')
    if path.suffix.lower() not in SCENE_SUFFIXES:
        raise InputError(f'"{path}" is not a scene. Use a {", ".join(SCENE_SUFFIXES)} file')
    try:
        with silenced():
            _load(str(path.absolute()), path.suffix.lower())
            if moved:
                _relocate(moved)
    except (RuntimeError, AttributeError) as error:  # the latter if the importer's add-on is off
        reason = reason_for(error)
        if reason == "KeyboardInterrupt":  # Ctrl-C within an importer, which Blender reports like any error
            raise KeyboardInterrupt from None
        raise InputError(f'Blender cannot open "{path}" ({reason}). Export or save it again') from None
    return bpy.context.scene
