"""A scene as an audit sees it: all its images with their users, and its views."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import bpy

from ...core.audit.turntable import turntable
from ...core.export.rules import Rule
from ...core.export.source import Source
from ...core.jobs.audit import Inventory
from ...core.scene.snapshot import Shot, Snapshot
from ...core.scene.texture import Texture
from .reader import SceneReader
from .shots import Shots
from .sources import image_sources, material_sources, materials_of, users_of

UNRASTERIZED = {"CURVES": "hair", "POINTCLOUD": "a point cloud", "VOLUME": "a volume"}


def _other_uses(scene: Any) -> Iterator[tuple[Any, str]]:
    """Images that feed something other than a mesh's material."""
    user_map = bpy.data.user_map(key_types={"IMAGE", "NODETREE"})
    ours = {scene.world, *(each.data for each in scene.objects if each.type == "LIGHT")}
    for modifier in (modifier for each in scene.objects for modifier in each.modifiers):
        ours |= {
            getattr(modifier, "texture", None),
            getattr(modifier, "node_group", None),
            modifier.type == "NODES" and modifier.id_data,
        }
    for image in bpy.data.images:
        for user in sorted(users_of(image, user_map) & ours, key=lambda each: each.name):
            yield image, f'it also feeds the {user.bl_rna.name.lower()} "{user.name}", which we cannot follow'


def _inventory(scene: Any, name: str, snapshot: Snapshot, rules: list[Rule]) -> Inventory:
    reader = SceneReader()
    materials = [reader.material(each) for each in materials_of(scene.objects)]
    sources: list[Source] = material_sources([*snapshot.materials, *materials], rules)
    pairs = [(part.name, snapshot.materials[index]) for part in snapshot.parts for index in part.materials]
    obstacles: list[tuple[Texture, str]] = []
    for each in scene.objects:
        for material in (slot.material for slot in each.material_slots if slot.material):
            found = reader.material(material)
            pairs.append((each.name_full, found))
            if each.type in UNRASTERIZED:
                why = f'"{each.name}" is {UNRASTERIZED[each.type]}, which we cannot draw'
                obstacles += [(use.texture, why) for use in found.uses]
            if material.displacement_method != "BUMP":
                why = f'it moves the vertices of "{each.name}"'
                obstacles += [(use.texture, why) for use in found.uses if "displacement" in use.slots]
    for material in [*snapshot.materials, *materials]:
        obstacles += [(use.texture, f'in "{material.name}", {use.obstacle}') for use in material.uses if use.obstacle]
    for image, why in _other_uses(scene):
        others = image_sources(image, rules)
        sources += others
        obstacles += [(source.texture, why) for source in others]
    users = [(use.texture, owner, material.name) for owner, material in pairs for use in material.uses]
    return Inventory(name, sources, users, obstacles, snapshot, list(snapshot.problems))


class SceneSubject:
    """`reopen` brings the scene back, when others have been opened since."""

    def __init__(
        self, name: str, shots: Shots, meters: float, rules: list[Rule], reopen: Callable[[], Any] = lambda: None
    ) -> None:
        self._shots, self._reopen = shots, reopen
        scene = bpy.data.scenes[shots.scene_name]
        still = Shots(scene, "", shots.frames[:1], shots.size)
        still.cameras = shots.cameras[:1]
        (self._still,) = still
        self.inventory = _inventory(scene, name, self._still.snapshot, rules)
        self._around: Sequence[Any] = turntable(self._still.snapshot, meters, shots.size) if meters else []
        self.view_count = len(shots) * bool(shots.cameras) + len(self._around)

    def shots(self) -> Iterator[Shot]:
        if len(self._shots) == 1 and self._shots.cameras:
            yield self._still
        elif self._shots.cameras:
            self._reopen()
            yield from self._shots
        yield from (self._still._replace(camera=camera) for camera in self._around)
