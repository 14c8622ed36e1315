"""Finds the faces that wear each texture, in every scene of the open file, and tells when there may be more."""

from collections import defaultdict
from typing import Any

import bpy

from ...core.base.arrays import Array
from ...core.render.used_texels import UsedTexels
from ...core.scene.texture import Texture
from ...core.scene.uv_layout import Faces, mesh_faces
from .contents import DEFAULT_VARIANT, own_materials, slot_materials, variants_of
from .meshes import read_mesh
from .reader import SceneReader

SAMPLED_TRIANGLES = 20_000  # of a mesh, to tell whether it wears a palette
# Modifiers that leave the islands where they are, whether they are on or off, and on every frame.
KEEP_ISLANDS = frozenset(
    [
        "ARMATURE",
        "ARRAY",
        "BEVEL",
        "CAST",
        "CLOTH",
        "COLLISION",
        "CORRECTIVE_SMOOTH",
        "CURVE",
        "DISPLACE",
        "EDGE_SPLIT",
        "HOOK",
        "LATTICE",
        "MESH_DEFORM",
        "MIRROR",
        "MULTIRES",
        "NORMAL_EDIT",
        "SHRINKWRAP",
        "SIMPLE_DEFORM",
        "SMOOTH",
        "SOFT_BODY",
        "SOLIDIFY",
        "SUBSURF",
        "SURFACE_DEFORM",
        "TRIANGULATE",
        "WARP",
        "WAVE",
        "WEIGHTED_NORMAL",
        "WELD",
    ]
)
UV_SHIFTS = "offset_u", "offset_v", "use_mirror_u", "use_mirror_v"  # options of Array and Mirror


def _keeps_islands(modifier: Any) -> bool:
    if modifier.type == "NODES":
        return modifier.node_group is None or modifier.node_group.name.startswith("Smooth by Angle")
    return modifier.type in KEEP_ISLANDS and not any(getattr(modifier, name, 0) for name in UV_SHIFTS)


class Wearers:
    """The meshes that wear some materials."""

    def __init__(self, materials: list[Any], reader: SceneReader) -> None:
        self._reader = reader
        self._faces: dict[Texture, list[Faces]] = defaultdict(list)
        self._uncertain: set[Texture] = set()
        self._seen: set[tuple[Any, ...]] = set()
        followed: dict[Any, set[Any]] = {material: set() for material in materials}  # the objects and meshes of each
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for holder in bpy.data.objects:
            worn = followed.keys() & own_materials(holder) if holder.type == "MESH" else set()
            if not worn:
                continue
            for material in worn:
                followed[material] |= {holder, holder.data}
                if not all(map(_keeps_islands, holder.modifiers)):
                    self._doubt(material)
            for variant in DEFAULT_VARIANT, *variants_of([holder]):
                self._read(holder.evaluated_get(depsgraph), slot_materials(holder, variant))
        # Curves, text and Geometry Nodes use materials too, and one that nothing wears is meant for another file.
        for material, users in bpy.data.user_map(subset=materials).items():
            has_others = any(user.users and user not in followed[material] for user in users)
            if has_others or not followed[material] or reader.material(material).formula.is_animated:
                self._doubt(material)

    def _doubt(self, material: Any) -> None:
        self._uncertain.update(use.texture for use in self._reader.material(material).uses)

    def _read(self, evaluated: Any, slots: list[Any]) -> None:
        key = evaluated.original.data, *slots
        if key in self._seen:
            return
        self._seen.add(key)
        materials = [self._reader.material(each) for each in slots]
        uv_maps = frozenset(use.coordinates.uv_map for material in materials for use in material.uses)
        for texture, faces in mesh_faces(read_mesh(evaluated, uv_maps, len(slots) > 1), materials):
            if faces is None:
                self._uncertain.add(texture)
            else:
                self._faces[texture].append(faces)

    def sampled_layouts(self, texture: Texture) -> list[Array]:
        return [faces.layout(len(faces.triangles) // SAMPLED_TRIANGLES + 1) for faces in self._faces[texture]]

    def used_texels(self, texture: Texture) -> UsedTexels | None:
        if texture in self._uncertain or not self._faces[texture]:
            return None
        return UsedTexels.of(self._faces[texture])
