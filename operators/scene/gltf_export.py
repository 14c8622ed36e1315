"""Takes a scene through Blender's own glTF exporter, with its images as they are."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import bpy

from ...core.base.errors import InputError
from ...core.export.gltf.mending import mend_export
from ...core.export.gltf.reading import read_gltf
from ...core.export.gltf.writing import write_gltf
from ...core.export.rules import Rule
from ...core.export.settings import ImageChoices
from ..settings import meters_per_unit
from .files import reason_for, silenced
from .gltf_losses import changed_looks, lacking_files, lost_motion
from .gltf_stage import exported_objects, has_overlooked_instances, staged
from .images import HOLDER
from .sources import image_choices, image_files

IMPORTERS_FPS = 24  # glTF counts in seconds


class Exported(NamedTuple):
    """Messages on what the file does not have of the scene."""

    lacking_files: Sequence[str] = ()
    changes: Sequence[str] = ()


def _run_exporter(path: Path, with_cameras: bool, with_instances: bool) -> None:
    try:
        with silenced():
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                export_format="GLB",
                use_active_scene=True,
                use_selection=True,
                use_renderable=True,  # for what is within instanced collections
                export_apply=True,
                export_gn_mesh=with_instances,
                export_cameras=with_cameras,
            )
    except (RuntimeError, AttributeError) as error:  # the latter if the exporter's add-on is off
        raise InputError(
            f"Blender's glTF exporter failed ({reason_for(error)}). Try File > Export > glTF 2.0"
        ) from None


def export_unmended(path: Path, with_cameras: bool) -> None:
    """The slow part of `export_scene`."""
    objects = exported_objects(bpy.context.scene)
    with staged(bpy.context.scene, objects):
        _run_exporter(path, with_cameras, has_overlooked_instances(objects))


def mend(path: Path) -> Exported:
    objects, document = exported_objects(bpy.context.scene), read_gltf(path)
    unmapped = [
        f'"{name}" loses textures, since its meshes lack their UVs. Unwrap those' for name in mend_export(document)
    ]
    write_gltf(document, path)
    return Exported(lacking_files(objects), [*changed_looks(objects), *unmapped, *lost_motion(objects, document)])


def export_scene(path: Path, with_cameras: bool) -> Exported:
    """Write what a render of the current scene shows, as a GLB."""
    export_unmended(path, with_cameras)
    return mend(path)


def own_files() -> list[Path]:
    """Those that the open scene was read from, as far as Blender knows."""
    imported = (image.get(HOLDER) for image in bpy.data.images)
    return [Path(each) for each in (bpy.data.filepath, *image_files(), *imported) if each]


def active_camera(scene: Any) -> str:
    return str(scene.camera.name) if scene.camera else ""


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
