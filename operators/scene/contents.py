"""What a scene holds for a game: its objects with all that they bring along, and their materials in every variant."""

import re
from collections.abc import Iterable
from typing import Any

import bpy

# Engines make collision shapes of these, and do not draw them: Unreal's prefixes, and Godot's suffixes.
_NEVER_DRAWN = re.compile(r"^(UCX|UBX|USP|UCP|MCDCX)_|([-_$](?i:colonly|convcolonly|occonly|noimp)|-navmesh)[-._\d]*$")
DEFAULT_VARIANT = -1


def is_drawn_in_games(name: str) -> bool:
    return not _NEVER_DRAWN.search(name)


def with_instanced(objects: Iterable[Any]) -> list[Any]:
    """The objects, and those in the collections that they instance."""
    found = list(objects)
    known = set(found)
    for each in found:
        if each.instance_type == "COLLECTION" and each.instance_collection:
            found += [inner for inner in each.instance_collection.all_objects if inner not in known]
            known.update(each.instance_collection.all_objects)
    return [each for each in found if is_drawn_in_games(each.name)]


def scene_objects(scene: Any) -> list[Any]:
    """Also those of its Background Scene, and of that one's."""
    objects = []
    while scene is not None:
        objects += scene.objects
        scene = scene.background_set
    return with_instanced(objects)


def _variant_entries(holder: Any) -> list[tuple[int, int, Any]]:
    """Return (variant, slot, material), as the glTF add-on keeps them on a mesh."""
    mesh = holder.original.data
    entries = getattr(mesh, "gltf2_variant_mesh_data", ())
    return [
        (each.variant.variant_idx, entry.material_slot_index, entry.material)
        for entry in entries
        for each in entry.variants
    ]


def variants_of(objects: Iterable[Any]) -> list[int]:
    """The glTF variants that put another material in some slot."""
    return sorted(
        {
            variant
            for each in objects
            for variant, slot, material in _variant_entries(each)
            if slot < len(each.material_slots) and material != each.material_slots[slot].material
        }
    )


def slot_materials(holder: Any, variant: int = DEFAULT_VARIANT) -> list[Any]:
    """An object's material in each slot, or None; at least one."""
    materials = [slot.material for slot in holder.material_slots] or [None]
    if variant != DEFAULT_VARIANT:
        for number, slot, material in _variant_entries(holder):
            if number == variant and slot < len(materials):
                materials[slot] = material
    return materials


def own_materials(holder: Any) -> list[Any]:
    """Those in its slots, and those that a variant would put there."""
    variants = (material for _, _, material in _variant_entries(holder))
    return [material for material in (*slot_materials(holder), *variants) if material]


def materials_of(objects: Iterable[Any]) -> list[Any]:
    """Theirs, and those of whatever they instance, also if they are hidden."""
    objects = set(with_instanced(objects))
    found = {material for each in objects for material in own_materials(each)}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if (instance.parent or instance.object).original in objects:
            found |= {slot.material.original for slot in instance.object.material_slots if slot.material}
    return sorted(found, key=lambda material: material.name_full)
