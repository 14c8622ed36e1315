"""Gathers images to export, each with every use that the open file makes of it and the choices saved for it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import bpy

from ...core.export.glitter import Bumps, bumps_of
from ...core.export.loose import files_beside
from ...core.export.palettes import with_swatches
from ...core.export.rules import Rule, read_rules, with_rules
from ...core.export.settings import ImageChoices
from ...core.export.source import Source
from ...core.export.usage import UNFOLLOWED, Usage, usage_of
from ...core.render.used_texels import UsedTexels
from ...core.scene.material import Material
from ...core.scene.texture import Texture
from ..settings import record_from
from .contents import materials_of, scene_objects
from .images import image_path, read_image
from .reader import SceneReader
from .shots import rendered_snapshots
from .wearers import Wearers

# What reads an image in ways that we do not follow.
OTHER_READERS = bpy.types.World, bpy.types.Light, bpy.types.Texture, bpy.types.GeometryNodeTree, bpy.types.Object


def image_choices(image: Any) -> ImageChoices:
    choices = record_from(image.mipscope, ImageChoices)
    return replace(choices, shipped=choices.shipped and bpy.path.abspath(choices.shipped, library=image.library))


def scene_rules(scene: Any) -> list[Rule]:
    return read_rules(Path(bpy.path.abspath(scene.mipscope.rules)) if scene.mipscope.rules else None)


def image_files() -> list[str]:
    """Every file that the open .blend takes an image from."""
    return [
        image_path(image, tile.number if image.source == "TILED" else 0)
        for image in bpy.data.images
        for tile in image.tiles
    ]


def users_of(image: Any, user_map: Any) -> set[Any]:
    """What uses an image, directly or through node groups."""
    users = list(user_map[image])
    for user in users:
        if isinstance(user, bpy.types.NodeTree):
            users += [each for each in user_map.get(user, ()) if each not in users]
    return set(users)


class _FileIndex:
    """Who uses what in the open file, by name, so that it holds no Blender data."""

    def __init__(self) -> None:
        user_map = bpy.data.user_map(key_types={"IMAGE", "NODETREE"})
        self.file_of = {image.name_full: image_path(image) or image.name_full for image in bpy.data.images}
        self.materials: dict[str, set[str]] = {}  # by file, since two images of one file are one texture
        self.read_otherwise: set[str] = set()
        for image in bpy.data.images:
            file, users = self.file_of[image.name_full], [each for each in users_of(image, user_map) if each.users]
            materials = (each.name_full for each in users if isinstance(each, bpy.types.Material))
            self.materials.setdefault(file, set()).update(materials)
            if any(isinstance(each, OTHER_READERS) and getattr(each, "type", "") != "EMPTY" for each in users):
                self.read_otherwise.add(file)


class SourceFinder:
    """Keeps what it has read, so it must be dropped when materials, images or meshes change."""

    def __init__(self) -> None:
        self.reader = SceneReader()
        self._usages: dict[Texture, Usage | None] = {}
        self._used: dict[Texture, UsedTexels | None] = {}
        self._bumps: dict[Texture, Bumps | None] = {}

    @cached_property
    def _index(self) -> _FileIndex:
        return _FileIndex()

    def _learn(self, textures: set[Texture], known: Iterable[Material]) -> None:
        """Join every use of these textures: in the known materials, and in all others of the file."""
        files = {self._index.file_of.get(texture.name, "") for texture in textures}
        names = {name for file in files for name in self._index.materials.get(file, ())}
        others = [each for each in bpy.data.materials if each.name_full in names]
        usages: dict[Texture, list[Usage]] = {}
        bumps: dict[Texture, set[Bumps | None]] = {}
        for material in dict.fromkeys([*known, *map(self.reader.material, others)]):
            for use in material.uses:
                if use.texture in textures:
                    usages.setdefault(use.texture, []).append(usage_of(material, use))
                    bumps.setdefault(use.texture, set()).add(bumps_of(material, use))
        wearers = Wearers(others, self.reader)
        self._usages |= dict.fromkeys(textures)
        for texture, own in usages.items():
            if self._index.file_of.get(texture.name) in self._index.read_otherwise:
                own.append(UNFOLLOWED)
            else:
                self._used[texture] = wearers.used_texels(texture)
                self._bumps[texture] = bumps[texture].pop() if len(bumps[texture]) == 1 else None
            self._usages[texture] = with_swatches(reduce(Usage.joined, own), texture, wearers.sampled_layouts(texture))

    def _sources(self, textures: list[Texture], known: Iterable[Material], rules: list[Rule]) -> list[Source]:
        if new := set(textures) - self._usages.keys():
            self._learn(new, known)
        names = {texture.name for texture in textures}
        choices = {image.name_full: image_choices(image) for image in bpy.data.images if image.name_full in names}
        sources: dict[Texture, Source] = {}
        for texture in textures:
            usage, path = self._usages[texture], Path(texture.file or texture.name)
            source = Source(texture, usage or Usage(), choices.get(texture.name, ImageChoices()))
            source = replace(source, used=self._used.get(texture), bumps=self._bumps.get(texture))
            if usage is None:
                source = replace(source, clue=files_beside(path).clue_for(path.stem, texture.is_color))
            sources[texture] = sources[texture].joined(source) if texture in sources else source
        return with_rules(sources.values(), rules)

    def of_materials(self, materials: Iterable[Material], rules: list[Rule]) -> list[Source]:
        materials = list(materials)
        named = {(use.texture, use.texture.name): use.texture for material in materials for use in material.uses}
        return self._sources(list(named.values()), materials, rules)

    def of_objects(self, objects: Iterable[Any], rules: list[Rule]) -> list[Source]:
        return self.of_materials(map(self.reader.material, materials_of(objects)), rules)

    def of_scene(self, scene: Any, rules: list[Rule]) -> list[Source]:
        """Also the images of what modifiers make for renders only."""
        objects = scene_objects(scene)
        materials = list(map(self.reader.material, materials_of(objects)))
        if any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for each in objects for modifier in each.modifiers):
            materials += [material for snapshot in rendered_snapshots(scene) for material in snapshot.materials]
        return self.of_materials(materials, rules)

    def of_image(self, image: Any, rules: list[Rule]) -> list[Source]:
        """One for each tile or frame. An image that no material uses is judged as a loose file is."""
        names = self._index.materials[self._index.file_of[image.name_full]]
        materials = [self.reader.material(each) for each in bpy.data.materials if each.name_full in names]
        used = [use.texture for each in materials for use in each.uses if use.texture.name == image.name_full]
        return self._sources(list(dict.fromkeys(used)) or read_image(image), materials, rules)
