"""Gathers images to export, with what the file's materials do with them and the choices saved for them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...core.export.rules import Rule, read_rules, ruled
from ...core.export.settings import ImageChoices
from ...core.export.source import Source, sources_of, usage_by_name
from ...core.scene.material import Material
from ..settings import record_from
from .images import image_path
from .reader import SceneReader
from .shots import rendered_snapshots


def image_choices(image: Any) -> ImageChoices:
    choices = record_from(image.mipscope, ImageChoices)
    return replace(choices, shipped=choices.shipped and bpy.path.abspath(choices.shipped, library=image.library))


def scene_rules(scene: Any) -> list[Rule]:
    return read_rules(Path(bpy.path.abspath(scene.mipscope.rules)) if scene.mipscope.rules else None)


def with_rules(sources: Iterable[Source], rules: list[Rule]) -> list[Source]:
    return [replace(source, choices=ruled(source.choices, source.texture, rules)) for source in sources]


def material_sources(materials: Iterable[Material], rules: list[Rule]) -> list[Source]:
    materials = list(materials)
    used = {use.texture.name for material in materials for use in material.uses}
    choices = {image.name_full: image_choices(image) for image in bpy.data.images if image.name_full in used}
    return with_rules(sources_of(materials, choices), rules)


def with_instanced(objects: Iterable[Any]) -> list[Any]:
    """The objects, and those in the collections that they instance."""
    found = list(objects)
    known = set(found)
    for each in found:
        if each.instance_type == "COLLECTION" and each.instance_collection:
            found += [inner for inner in each.instance_collection.all_objects if inner not in known]
            known.update(each.instance_collection.all_objects)
    return found


def materials_of(objects: Iterable[Any]) -> list[Any]:
    """Theirs, and those of whatever they instance, also if they are hidden."""
    objects = set(with_instanced(objects))
    found = {slot.material for each in objects for slot in each.material_slots}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if (instance.parent or instance.object).original in objects:
            found |= {slot.material.original for slot in instance.object.material_slots if slot.material}
    return sorted(found - {None}, key=lambda material: material.name_full)


def object_sources(objects: Iterable[Any], rules: list[Rule]) -> list[Source]:
    return material_sources(map(SceneReader().material, materials_of(objects)), rules)


def scene_sources(scene: Any, rules: list[Rule]) -> list[Source]:
    """Also the images of what modifiers make for renders only."""
    materials = list(map(SceneReader().material, materials_of(scene.objects)))
    modifiers = (modifier for each in with_instanced(scene.objects) for modifier in each.modifiers)
    if any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in modifiers):
        materials += [material for snapshot in rendered_snapshots(scene) for material in snapshot.materials]
    return material_sources(materials, rules)


def image_sources(image: Any, rules: list[Rule]) -> list[Source]:
    """One for each tile. An image that no material uses is judged by its name."""
    reader = SceneReader()
    used = {each.texture: each for each in material_sources(map(reader.material, _materials_with(image)), [])}
    loose = (
        Source(texture, usage_by_name(Path(texture.file or texture.name).stem, texture.is_color), image_choices(image))
        for texture in reader.textures_of(image)
    )
    return with_rules((used.get(source.texture, source) for source in loose), rules)


def users_of(image: Any, user_map: Any) -> set[Any]:
    """What uses an image, directly or through node groups."""
    users = list(user_map[image])
    for user in users:
        if isinstance(user, bpy.types.NodeTree):
            users += [each for each in user_map.get(user, ()) if each not in users]
    return set(users)


def _materials_with(image: Any) -> list[Any]:
    users = users_of(image, bpy.data.user_map(key_types={"IMAGE", "NODETREE"}))
    return sorted((each for each in users if isinstance(each, bpy.types.Material)), key=lambda each: each.name_full)


def image_files() -> list[str]:
    """Every file that the open .blend takes an image from."""
    return [
        image_path(image, tile.number * (image.source == "TILED")) for image in bpy.data.images for tile in image.tiles
    ]
