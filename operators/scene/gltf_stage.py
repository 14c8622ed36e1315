"""Has Blender's glTF exporter see what a render sees, for as long as it runs.

On its own it places only what the viewport evaluates, and either writes hidden objects or loses the rigs among them.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

HIDING_FLAGS = "hide_viewport", "hide_render", "hide_select"
SUBDIVIDING = {"SUBSURF", "MULTIRES"}
HARMLESS_TO_SHAPE_KEYS = {"ARMATURE", "NODES", "WEIGHTED_NORMAL"}  # nodes are mostly Smooth by Angle


def _rendered_in(branch: Any) -> Iterator[Any]:
    if not (branch.exclude or branch.collection.hide_render):
        yield from (each for each in branch.collection.objects if not each.hide_render)
        for child in branch.children:
            yield from _rendered_in(child)


def _movers(holder: Any) -> Iterator[Any]:
    """Its parents and armatures, as far as they have no looks of their own."""
    armatures = [each.object for each in holder.modifiers if each.type == "ARMATURE"]
    for mover in filter(None, [holder.parent, *armatures]):
        if mover.type in ("ARMATURE", "EMPTY") and mover.instance_type == "NONE":
            yield mover
        if mover == holder.parent:
            yield from _movers(mover)


def exported_objects(scene: Any) -> list[Any]:
    """What the active view layer renders, with all that moves it, and the camera."""
    found = [*_rendered_in(bpy.context.view_layer.layer_collection), *filter(None, [scene.camera])]
    while scene := scene.background_set:
        found += _rendered_in(scene.view_layers[0].layer_collection)
    return list(dict.fromkeys([*found, *(mover for each in found for mover in _movers(each))]))


def has_shape_keys(holder: Any) -> bool:
    return holder.type == "MESH" and bool(holder.data.shape_keys and holder.data.shape_keys.key_blocks[1:])


def subdivisions_to_skip(holder: Any) -> list[Any]:
    """The exporter drops the shape keys of a mesh whose vertices a modifier changes. They matter more."""
    modifiers = [each for each in holder.modifiers if each.show_viewport and each.type not in HARMLESS_TO_SHAPE_KEYS]
    return modifiers if has_shape_keys(holder) and all(each.type in SUBDIVIDING for each in modifiers) else []


def has_overlooked_instances(objects: list[Any]) -> bool:
    """True if the exporter has to be asked for some: those of Geometry Nodes, or of an object that it leaves out."""
    wanted = set(objects)
    with_nodes = {each for each in objects if any(modifier.type == "NODES" for modifier in each.modifiers)}
    instancers = {each for each in objects if each.instance_type != "COLLECTION"}
    return any(
        each.parent.original in with_nodes or each.object.original not in wanted
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.parent.original in instancers
    )


def _visibility_curves(holder: Any) -> list[Any]:
    if not (data := holder.animation_data):
        return []
    strips = (strip for layer in getattr(data.action, "layers", ()) for strip in layer.strips)  # since Blender 4.4
    bags = [bag for strip in strips for bag in strip.channelbags]
    curves = (curve for owner in bags or [data.action] for curve in getattr(owner, "fcurves", ()))
    return [each for each in (*data.drivers, *curves) if each.data_path in HIDING_FLAGS]


def _set(undo: ExitStack, holder: Any, flag: str, value: bool) -> None:
    if getattr(holder, flag) != value:
        undo.callback(setattr, holder, flag, not value)
        setattr(holder, flag, value)


def _return_to(mode: str) -> None:
    """The exporter goes to Object Mode."""
    if bpy.context.view_layer.objects.active.mode != mode:
        bpy.ops.object.mode_set(mode=mode)


@contextmanager
def staged(scene: Any, objects: list[Any]) -> Iterator[None]:
    """Show these objects, and select them alone."""
    layer, wanted = bpy.context.view_layer, set(objects)
    with ExitStack() as undo:
        if layer.objects.active:
            undo.callback(_return_to, layer.objects.active.mode)
        for each in layer.objects:
            undo.callback(each.select_set, each.select_get())
        stage = bpy.data.collections.new("Mipscope")  # an object shows if any of its collections does
        undo.callback(bpy.data.collections.remove, stage)
        for each in objects:
            stage.objects.link(each)
            for curve in _visibility_curves(each):
                _set(undo, curve, "mute", True)
            for flag in HIDING_FLAGS:
                _set(undo, each, flag, False)
            for modifier in subdivisions_to_skip(each):
                _set(undo, modifier, "show_viewport", False)
        scene.collection.children.link(stage)
        layer.update()
        for each in layer.objects:
            if each in wanted and each.hide_get():
                undo.callback(each.hide_set, True)
                each.hide_set(False)
            each.select_set(each in wanted)
        yield
