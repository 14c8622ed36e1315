"""Hands the open file to a second Blender as it is now, saved or not, and tells when that could not do our work."""

import json
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.errors import InputError
from .. import host
from .files import reason_for

BLEND, UNSAVED = "scene.blend", "unsaved.json"
EXPORTER_HOOKS = (
    "glTF2ExportUserExtension",
    "glTF2ExportUserExtensions",
    "glTF2_pre_export_callback",
    "glTF2_post_export_callback",
)
CACHING_MODIFIERS = {"CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "FLUID"}
CACHING_NODES = {"GeometryNodeSimulationOutput", "GeometryNodeBake"}


def _has_caches() -> bool:
    """They are in memory, or in a folder that is named after the file."""
    return (
        any(scene.rigidbody_world for scene in bpy.data.scenes)
        or any(modifier.type in CACHING_MODIFIERS for each in bpy.data.objects for modifier in each.modifiers)
        or any(node.bl_idname in CACHING_NODES for group in bpy.data.node_groups for node in group.nodes)
    )


def _runs_python() -> bool:
    """Drivers and other add-ons may have a say in what is exported."""
    holders = [*bpy.data.user_map(), *(material.node_tree for material in bpy.data.materials)]
    animations = filter(None, (getattr(each, "animation_data", None) for each in holders))
    drivers = [curve.driver for each in animations for curve in each.drivers]
    handlers = *bpy.app.handlers.frame_change_pre, *bpy.app.handlers.frame_change_post
    addons = [sys.modules.get(name) for name in bpy.context.preferences.addons.keys()]  # noqa: SIM118
    return (
        any(each.type == "SCRIPTED" and not each.is_simple_expression for each in drivers)
        or any(not getattr(each, "__module__", "").startswith(f"{host.PACKAGE}.") for each in handlers)
        or any(hasattr(addon, hook) for addon in addons for hook in EXPORTER_HOOKS)
    )


def can_hand_over() -> bool:
    has_unsaved_tiles = any(image.is_dirty and image.source == "TILED" for image in bpy.data.images)
    return not (has_unsaved_tiles or _has_caches() or _runs_python())


def hand_over(folder: Path) -> None:
    """The user's file, and what is unsaved in it, stay as they are."""
    packs, bpy.data.use_autopack = bpy.data.use_autopack, False  # or saving would pack into the open file
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / BLEND), copy=True, compress=False, relative_remap=True)
    except RuntimeError as error:
        raise InputError(
            f'A copy of the scene cannot be saved ({reason_for(error)}). Make room in "{folder.parent}"'
        ) from None
    finally:
        bpy.data.use_autopack = packs
    painted = [image for image in bpy.data.images if image.is_dirty and image.has_data and image.users]
    for index, image in enumerate(painted):
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        np.save(folder / f"{index}.npy", pixels)
    facts = [(image.name_full, image.is_float, *image.size) for image in painted]
    (folder / UNSAVED).write_text(json.dumps([bpy.context.scene.name, bpy.context.view_layer.name, facts]))


def take_over(folder: Path) -> None:
    """Open what `hand_over` wrote."""
    bpy.ops.wm.open_mainfile(filepath=str(folder / BLEND), load_ui=False, use_scripts=False)
    scene, layer, painted = json.loads((folder / UNSAVED).read_text())
    window: Any = bpy.context.window
    window.scene = bpy.data.scenes[scene]
    window.view_layer = window.scene.view_layers[layer]
    images = {image.name_full: image for image in bpy.data.images}
    for index, (name, is_float, *size) in enumerate(painted):
        if not images[name].size[0]:  # its file is gone
            images[name].source = "GENERATED"
            images[name].use_generated_float = is_float
        if list(images[name].size) != size:
            images[name].scale(*size)
        images[name].pixels.foreach_set(np.load(folder / f"{index}.npy"))
