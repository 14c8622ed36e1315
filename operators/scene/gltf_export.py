"""Takes a scene through Blender's own glTF exporter, with its images as they are."""

from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any

import bpy

from ...core.base.errors import InputError
from ...core.export.rules import Rule
from ...core.export.settings import ImageChoices
from ..settings import meters_per_unit
from .contents import materials_of, scene_objects
from .files import missing_libraries, silenced
from .images import HOLDER
from .reader import SceneReader
from .sources import image_choices, image_files

IMPORTERS_FPS = 24  # glTF counts in seconds


def export_scene(path: Path, with_cameras: bool) -> None:
    """Write what a render of the current scene shows, as a GLB."""
    try:
        with silenced():
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                export_format="GLB",
                use_active_scene=True,
                use_renderable=True,
                export_apply=True,
                export_cameras=with_cameras,
            )
    except (RuntimeError, AttributeError) as error:  # the latter if the exporter's add-on is off
        reason = (str(error).strip().splitlines() or ["no reason given"])[-1]
        raise InputError(f"Blender's glTF exporter failed ({reason}). Try File > Export > glTF 2.0") from None


def lacking_files(scene: Any) -> list[str]:
    """A message for each image and library that cannot be read. The exporter leaves those out without a word."""
    rendered = materials_of(each for each in scene_objects(scene) if not each.hide_render)
    textures = (use.texture for material in map(SceneReader().material, rendered) for use in material.uses)
    lost = dict.fromkeys(f'"{each.title}" is left out: {each.fault}' for each in textures if each.fault)
    return [*lost, *missing_libraries()]


def own_files() -> list[Path]:
    """Those that the open scene was read from, as far as Blender knows."""
    imported = (image.get(HOLDER) for image in bpy.data.images)
    return [Path(each) for each in (bpy.data.filepath, *image_files(), *imported) if each]


def active_camera(scene: Any) -> str:
    """Its name, if the exporter writes it."""
    return str(scene.camera.name) if scene.camera and not scene.camera.hide_render else ""


def gltf_frame(scene: Any, frame: int) -> int:
    """The frame on which the exported file shows this one, once it is imported."""
    seconds: float = frame * scene.render.fps_base / scene.render.fps
    return round(seconds * IMPORTERS_FPS)


def gltf_meters(scene: Any, meters: float) -> float:
    """The exporter takes a unit for a meter, whatever the scene says."""
    return meters / meters_per_unit(scene.unit_settings)


def saved_choices() -> list[Rule]:
    """The open file's locks and least sizes, for the images that the exporter makes: "a", or "a-b" of two."""
    rules, defaults = [], asdict(ImageChoices())
    for image in bpy.data.images:
        own: dict[str, Any] = asdict(image_choices(image))
        if choices := {name: own[name] for name in ("lock", "min_size") if own[name] != defaults[name]}:
            for stem in {PurePath(image.name).stem, PurePath(bpy.path.basename(image.filepath) or image.name).stem}:
                rules += [Rule(pattern, choices) for pattern in (stem, f"{stem}-*", f"*-{stem}")]
    return rules
