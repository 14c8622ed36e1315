"""Reads a depsgraph into a Snapshot, and keeps what has not changed for the next time."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.base.arrays import Array
from ...core.scene.material import Extras, Material, Use, is_uv_map
from ...core.scene.meshes import Mesh, MeshPool
from ...core.scene.snapshot import Part, Snapshot
from ...core.scene.texture import Texture
from ..settings import meters_per_unit
from .contents import DEFAULT_VARIANT, is_drawn_in_games, slot_materials
from .images import read_image, sequence_frames
from .materials import read_material
from .meshes import read_mesh

HIDDEN = -1
LENGTH_UNITS = {
    "KILOMETERS": ("km", 1000.0),
    "CENTIMETERS": ("cm", 0.01),
    "MILLIMETERS": ("mm", 0.001),
    "FEET": ("ft", 0.3048),
    "INCHES": ("in", 0.0254),
}


class _Entry(NamedTuple):
    """An object's mesh and materials."""

    mesh: Mesh
    materials: tuple[Material, ...]
    attributes: frozenset[str]
    problems: tuple[str, ...]


class SceneReader:
    def __init__(self, extras: Extras = Extras()) -> None:
        self.extras = extras
        self.variant = DEFAULT_VARIANT  # of glTF's materials
        self._frame = bpy.context.scene.frame_current
        self._images: dict[str, dict[object, tuple[list[Texture], list[Texture]]]] = {}
        self._materials: dict[tuple[str, frozenset[str]], Material] = {}
        self._entries: dict[tuple[int, str], _Entry] = {}  # by evaluated mesh and object name
        self._stale_materials = False
        self._pool = MeshPool([])

    def forget_geometry(self, object_names: Iterable[str] | None = None) -> None:
        names = None if object_names is None else set(object_names)
        self._entries = {key: each for key, each in self._entries.items() if names is not None and key[1] not in names}

    def forget_materials(self) -> None:
        self._materials.clear()
        self._stale_materials = True

    def forget_images(self, image_names: Iterable[str] | None = None) -> None:
        for name in list(self._images if image_names is None else image_names):
            if self._images.pop(name, None):
                self.forget_materials()

    def _textures_of(self, node: Any) -> tuple[list[Texture], list[Texture]]:
        """What an image node shows now, and what it shows on other frames."""
        image, user = node.image.original, node.image_user
        timing = self._frame, user.frame_start, user.frame_offset, user.frame_duration, user.use_cyclic
        key = user.multilayer_layer, user.multilayer_pass, timing if image.source == "SEQUENCE" else None
        known = self._images.setdefault(image.name_full, {})
        if key not in known:
            shown = read_image(image, user, self._frame)
            known[key] = shown, [texture for texture in sequence_frames(image, user) if texture not in shown]
        return known[key]

    def material(self, material: Any, lacking: frozenset[str] = frozenset()) -> Material:
        """Read a material, as it is on a mesh without the UV maps in `lacking`."""
        key = material.name_full if material else "", lacking
        if key not in self._materials and lacking:
            self._materials[key] = self.material(material).with_uses(lambda use: _hindered(use, lacking))
        elif key not in self._materials:
            found = read_material(material, self._textures_of)
            checkers = tuple(filter(None, (*found.checkers, self.extras.virtual_checker)))
            self._materials[key] = replace(found, checkers=checkers, is_lit=self.extras.is_lit)
        return self._materials[key]

    def read(self, depsgraph: Any, is_shown: Callable[[Any], bool] | None = None) -> Snapshot:
        """`is_shown` may hide objects; it is asked about the instancer of an instance."""
        for_render = depsgraph.mode == "RENDER"
        if depsgraph.scene.frame_current != self._frame:
            self._frame = depsgraph.scene.frame_current
            self.forget_images(image.name_full for image in bpy.data.images if image.source == "SEQUENCE")
        entries: dict[tuple[int, str], _Entry] = {}
        shared: dict[int, _Entry] = {}
        numbers: dict[tuple[Any, str], int] = {}
        parts = []
        for instance in depsgraph.object_instances:
            evaluated = instance.object
            key = evaluated.data, evaluated.name_full
            part = numbers.get(key)
            if part is None:
                # Text and curves come again as mesh instances.
                is_drawn = evaluated.type == "MESH" and _is_drawn(evaluated, for_render)
                part = numbers[key] = len(entries) if is_drawn else HIDDEN
                if is_drawn:
                    address = key[0].as_pointer()
                    entries[address, key[1]] = shared[address] = self._entry(evaluated, address, shared.get(address))
            is_hidden = not instance.show_self or (is_shown and not is_shown(instance.parent or evaluated))
            parts.append(HIDDEN if is_hidden else part)
        matrices = np.empty((len(parts), 4, 4), np.float32)
        depsgraph.object_instances.foreach_get("matrix_world", matrices.ravel())
        self._entries, self._stale_materials = entries, False
        return self._snapshot(np.array(parts, np.int32), matrices, depsgraph.scene.unit_settings)

    def _entry(self, evaluated: Any, address: int, sibling: _Entry | None) -> _Entry:
        known = self._entries.get((address, evaluated.name_full))
        if known and not self._stale_materials:
            return known
        slots = slot_materials(evaluated, self.variant)
        materials = tuple(self.material(each) for each in slots)
        wanted = frozenset().union(*(material.attributes for material in materials))
        twin = known or sibling
        if twin and twin.attributes >= wanted and len(twin.materials) >= len(slots):
            mesh = twin.mesh
        else:
            mesh = read_mesh(evaluated, wanted, len(slots) > 1)
        uv_maps = frozenset(filter(is_uv_map, wanted))
        points = [name for name in uv_maps.intersection(mesh.attributes) if _is_one_point(mesh.attributes[name])]
        problems = ["has every UV at one point. Unwrap it"] if points else []
        if len(mesh.triangles) and (lacking := uv_maps.difference(mesh.attributes)):
            materials = tuple(self.material(each, lacking) for each in slots)
            problems += [f"has no {_uv_map_words(name)}. Unwrap it" for name in sorted(lacking)]
        return _Entry(mesh, materials, wanted, tuple(problems))

    def _snapshot(self, instance_parts: Array, matrices: Array, units: Any) -> Snapshot:
        meshes: dict[Mesh, int] = {}
        materials: dict[int, tuple[int, Material]] = {}
        parts, problems = [], []
        shown = np.unique(instance_parts[instance_parts != HIDDEN])
        entries = list(self._entries.items())
        for (_, name), entry in (entries[index] for index in shown.tolist()):
            slots = tuple(materials.setdefault(id(each), (len(materials), each))[0] for each in entry.materials)
            parts.append(Part(name, meshes.setdefault(entry.mesh, len(meshes)), slots))
            problems += [f'Object "{name}" {problem}' for problem in entry.problems]
        if not self._pool.holds(list(meshes)):
            self._pool = MeshPool(list(meshes))
        if self._pool.has_broken_vertices.any():
            broken = (part.name for part in parts if self._pool.has_broken_vertices[part.mesh])
            problems += [
                f'Object "{name}" has vertices that are not numbers; their faces are left out' for name in broken
            ]
        kept = instance_parts != HIDDEN
        return Snapshot(
            self._pool,
            tuple(parts),
            tuple(material for _, material in materials.values()),
            np.searchsorted(shown, instance_parts[kept]).astype(np.int32),
            matrices[kept].astype(np.float64),
            tuple(dict.fromkeys(problems)),
            meters_per_unit(units),
            LENGTH_UNITS.get(units.length_unit, ("m", 1.0)),
        )


def _is_drawn(evaluated: Any, for_render: bool) -> bool:
    if for_render:
        return bool(evaluated.visible_camera) and is_drawn_in_games(evaluated.name)
    return evaluated.display_type not in ("WIRE", "BOUNDS")


def _uv_map_words(name: str) -> str:
    return f'UV map "{name}"' if name else "UV map"


def _hindered(use: Use, lacking: frozenset[str]) -> Use:
    if use.obstacle or use.coordinates.attribute not in lacking:
        return use
    return replace(use, obstacle=f"a mesh has no {_uv_map_words(use.coordinates.uv_map)}")


def _is_one_point(values: Array) -> bool:
    return values[0].tolist() == values[1].tolist() and bool((values == values[0]).all())
